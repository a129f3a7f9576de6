package spawn

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

// orders go by a pipe, which keeps the secret out of other users' sight.
type orders struct {
	Election description
	ID       election.ID
	Peers    map[election.ID]string
	Secret   []byte
	Timeout  time.Duration
	Record   bool
	Crowded  bool
	Keep     bool // it answers at each change of its decision, and never ends
	MaxDelay time.Duration
}

type answer struct {
	Result  netrun.Result
	Problem string
}

// A description lets a child rebuild the election without opening the
// topology's file, which may have been a pipe.
type description struct {
	Spec     instance.Spec
	Nodes    int // 0 if Spec names a generator
	Directed bool
	Edges    []topology.Edge
}

func describe(spec instance.Spec, s *instance.Setup) description {
	if _, err := topology.Generate(spec.Topology); err == nil {
		return description{Spec: spec}
	}
	spec.Undirected, spec.LargestComponent = false, false
	spec.IDs = strings.ReplaceAll(strings.Trim(fmt.Sprint(s.IDs), "[]"), " ", ",")
	return description{spec, s.Graph.Nodes(), s.Graph.Directed(), slices.Collect(s.Graph.AllEdges())}
}

func (d description) resolve() (*instance.Setup, error) {
	if d.Nodes == 0 {
		return resolve.Resolve(d.Spec)
	}
	build := topology.New
	if d.Directed {
		build = topology.NewDirected
	}
	graph, err := build(d.Nodes, d.Edges)
	if err != nil {
		return nil, err
	}
	return resolve.OnGraph(d.Spec, graph)
}

// Serve is the whole life of a child of [Run].
func Serve(ctx context.Context, input io.Reader, output io.Writer) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer listener.Close()
	encoder := json.NewEncoder(output)
	if err := encoder.Encode(listener.Addr().String()); err != nil {
		return err
	}
	var o orders
	if err := json.NewDecoder(input).Decode(&o); err != nil {
		return fmt.Errorf("read orders: %w", err)
	}
	s, err := o.Election.resolve()
	if err != nil {
		return err
	}
	ctx, orphaned := context.WithCancel(ctx)
	defer orphaned()
	go func() {
		_, _ = io.Copy(io.Discard, input)
		orphaned()
	}()
	var a answer
	node := netrun.Config{
		Setup: s, ID: o.ID, Peers: o.Peers, Listener: listener,
		Security: transport.Security{Secret: o.Secret}, Timeout: o.Timeout, Record: o.Record, Crowded: o.Crowded, MaxDelay: o.MaxDelay,
	}
	if o.Keep {
		err = netrun.Keep(ctx, node, func(leader election.ID) {
			_ = encoder.Encode(answer{Result: netrun.Result{Decision: leader}}) // if the parent has gone, so has the input
		})
	} else {
		a.Result, err = netrun.Run(ctx, node)
	}
	if err != nil {
		a.Problem = err.Error()
	}
	return encoder.Encode(a)
}
