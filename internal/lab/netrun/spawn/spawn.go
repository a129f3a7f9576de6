// Package spawn holds an election on this machine, with an operating-system
// process for each node, and judges it as the simulator would.
//
// Each child binds a port and prints its address, reads its orders, and prints its
// result. It gives up when its standard input closes, so none outlives the parent.
package spawn

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"strings"
	"sync"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun"
	"github.com/hustings/hustings/internal/lab/trace"
)

// The largest network that one machine is asked to run.
const (
	MaxNodes = 256
	maxEdges = 5000
)

// Config describes a local election.
type Config struct {
	Spec     instance.Spec
	Setup    *instance.Setup // what Spec resolves to
	Command  []string        // runs [Serve]
	Timeout  time.Duration
	MaxDelay time.Duration // for [Keep] alone
	Trace    trace.Sink    // may be nil
	// Route, if set, maps a node's address to the one that its neighbours dial. The
	// nodes then treat their links as they would a real network's.
	Route func(address string) string
}

// Check refuses an election that cannot be run on one machine.
func Check(s *instance.Setup) error {
	if g := s.Graph; g.Nodes() > MaxNodes || g.Edges() > maxEdges {
		return fmt.Errorf("%s has %d nodes and %d edges, and the limits on one machine are %d and %d",
			g.Name(), g.Nodes(), g.Edges(), MaxNodes, maxEdges)
	}
	return netrun.Check(s)
}

// Run holds the election. An error means that it did not run to its end.
func Run(ctx context.Context, config Config) (instance.Report, error) {
	s := config.Setup
	if err := Check(s); err != nil {
		return instance.Report{}, err
	}
	results, err := elect(ctx, config)
	if err != nil {
		return instance.Report{}, err
	}
	var outcome instance.Outcome
	var messages instance.Messages
	for _, result := range results {
		outcome.Decisions = append(outcome.Decisions, result.Decision)
		messages.Add(election.ClassElection, result.Messages.Election)
		messages.Add(election.ClassAnnounce, result.Messages.Announce)
		messages.Add(election.ClassControl, result.Messages.Control)
	}
	report := s.Report(outcome, messages)
	report.Fail(s.Judge(outcome)...)
	report.Fail(instance.JudgeMessages(messages.Election, report.Bound)...)
	if s.Algorithm.Model.SpanningTree {
		s.JudgeTree(&report, func(node int) []election.Port { return results[node].Tree })
	}
	if config.Trace != nil {
		err = merge(config, results, report)
	}
	return report, err
}

// launch starts a child for each node, and returns the orders that they share.
// The caller must reap the children, even after an error.
func launch(ctx context.Context, config Config) (children []*child, common orders, err error) {
	for _, id := range config.Setup.IDs {
		c, err := startChild(ctx, id, config.Command)
		if err != nil {
			return children, common, fmt.Errorf("cannot start node %d: %w", id, err)
		}
		children = append(children, c)
	}
	common = orders{
		Election: describe(config.Spec, config.Setup), Peers: map[election.ID]string{},
		Secret: []byte(rand.Text()), Timeout: config.Timeout, Record: config.Trace != nil,
		Crowded: config.Route == nil,
	}
	for _, c := range children {
		var address string
		if err := c.read(&address); err != nil {
			return children, common, cmp.Or(context.Cause(ctx), err)
		}
		if config.Route != nil {
			address = config.Route(address)
		}
		common.Peers[c.id] = address
	}
	return children, common, nil
}

func reap(children []*child) {
	for _, c := range children {
		_ = c.command.Wait() // what matters is its answer, which has been read
	}
}

// elect returns each node's result, by position.
func elect(ctx context.Context, config Config) ([]netrun.Result, error) {
	ctx, abort := context.WithCancelCause(ctx)
	children, common, err := launch(ctx, config)
	defer func() { abort(nil); reap(children) }()
	if err != nil {
		return nil, err
	}
	results := make([]netrun.Result, len(children))
	var group sync.WaitGroup
	for position, c := range children {
		group.Go(func() {
			var err error
			if results[position], err = c.run(common); err != nil {
				abort(err)
			}
		})
	}
	group.Wait()
	return results, context.Cause(ctx)
}

type child struct {
	id         election.ID
	command    *exec.Cmd
	input      io.Writer
	output     *json.Decoder
	complaints strings.Builder
}

func startChild(ctx context.Context, id election.ID, arguments []string) (*child, error) {
	c := &child{id: id, command: exec.CommandContext(ctx, arguments[0], arguments[1:]...)}
	c.command.Stderr = &c.complaints
	// The processes outnumber the processors, so threads would only spin.
	c.command.Env = append(c.command.Environ(), "GOMAXPROCS=1")
	input, inputErr := c.command.StdinPipe()
	output, outputErr := c.command.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	c.input, c.output = input, json.NewDecoder(output)
	return c, c.command.Start()
}

func (c *child) read(into any) error {
	if err := c.output.Decode(into); err != nil {
		return c.lost(err)
	}
	return nil
}

// lost explains why a child stopped talking.
func (c *child) lost(err error) error {
	_ = c.command.Process.Kill() // in case it is only talking nonsense
	err = cmp.Or(c.command.Wait(), err)
	return fmt.Errorf("node %d ended early (%w) %s", c.id, err, strings.TrimSpace(c.complaints.String()))
}

func (c *child) run(own orders) (netrun.Result, error) {
	own.ID = c.id
	if err := json.NewEncoder(c.input).Encode(own); err != nil {
		return netrun.Result{}, c.lost(err)
	}
	var a answer
	if err := c.read(&a); err != nil {
		return netrun.Result{}, err
	}
	if !a.Result.Quiet { // a quiet election that went wrong is for the judge
		return netrun.Result{}, errors.New(a.Problem)
	}
	return a.Result, nil
}
