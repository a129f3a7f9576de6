//go:build linux

// Package rig runs clusters of real processes, each on a host of its own, and puts
// them through the same faults. The hosts are network namespaces on one bridge.
//
// It must run in new network and process namespaces, which take with them whatever
// it leaves behind.
package rig

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/hustings/hustings/bench/internal/candidate"
	"github.com/hustings/hustings/bench/internal/observer"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/demo/local"
)

// Rig makes clusters. It is safe for concurrent use.
type Rig struct {
	programs, dir, secretFile string
	network                   *network

	// turn is held to start or stop a cluster, which is what takes processor time,
	// and through whatever is quick enough for that to disturb.
	turn     sync.Mutex
	clusters int
}

// New returns a rig that finds its programs in one directory, and writes in another.
func New(programs, dir string) (*Rig, error) {
	n, err := newNetwork()
	if err != nil {
		return nil, err
	}
	r := &Rig{programs: programs, dir: dir, secretFile: filepath.Join(dir, "secret"), network: n}
	return r, os.WriteFile(r.secretFile, []byte(config.NewSecret()), 0o600)
}

// cluster is some processes, one to a host.
type cluster struct {
	observer.Observer
	rig       *Rig
	dir       string
	port      uint16
	hosts     []*host
	processes []*process
}

type process struct {
	*observer.Member
	host   *host
	cmd    *exec.Cmd
	output *os.File
}

// newCluster takes hosts, and a port that no earlier packet to them is for. The
// caller holds the turn.
func (r *Rig) newCluster(size int, roundTrip time.Duration, servers []*host) (*cluster, error) {
	r.clusters++
	c := &cluster{rig: r, dir: filepath.Join(r.dir, fmt.Sprint(r.clusters)), port: uint16(10000 + r.clusters%20000)}
	for i := range size {
		h, err := r.network.take(roundTrip)
		if err != nil {
			return nil, err
		}
		c.hosts = append(c.hosts, h)
		if err := os.MkdirAll(filepath.Join(c.dir, name(i)), 0o711); err != nil {
			return nil, err
		}
	}
	all := slices.Concat(c.hosts, servers)
	for _, h := range all {
		if err := h.introduce(all); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func name(i int) string { return string(rune('a' + i)) }

func (c *cluster) address(i int) string {
	return netip.AddrPortFrom(c.hosts[i].address, c.port).String()
}

// launch starts the next member's process.
func (c *cluster) launch(cmd *exec.Cmd) error {
	output, sink, err := os.Pipe()
	if err != nil {
		return err
	}
	defer sink.Close()
	i := len(c.processes)
	p := &process{host: c.hosts[i], cmd: cmd, output: output}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = local.Environ(), sink, sink
	input, err := p.cmd.StdinPipe()
	if err == nil {
		err = p.host.inside(p.cmd.Start)
	}
	if err != nil {
		return errors.Join(err, output.Close())
	}
	p.Member = c.Watch(name(i), input, output)
	c.processes = append(c.processes, p)
	return nil
}

// start starts an entrant's members together, and returns the moment before the
// first. It keeps the turn until all are running, and then for up to calm.
func (r *Rig) start(ctx context.Context, e Entrant, servers *Servers, calm time.Duration) (*cluster, time.Time, error) {
	r.turn.Lock()
	defer r.turn.Unlock()
	settings := candidate.Settings{Peers: map[string]string{}, Timeout: e.Timeout, Secret: config.NewSecret()}
	var serverHosts []*host
	if servers != nil {
		settings.Servers, serverHosts = servers.endpoints, servers.hosts
	}
	c, err := r.newCluster(e.Nodes, e.RoundTrip, serverHosts)
	if err != nil {
		return nil, time.Time{}, err
	}
	for i := range e.Nodes {
		settings.Peers[name(i)] = c.address(i)
	}
	began := time.Now()
	for i := range e.Nodes {
		settings.Name, settings.Dir = name(i), filepath.Join(c.dir, name(i))
		command, err := r.command(e.System, settings)
		if err == nil {
			err = c.launch(exec.Command(command[0], command[1:]...))
		}
		if err != nil {
			return nil, began, errors.Join(err, c.stop())
		}
	}
	for _, p := range c.processes {
		select {
		case <-p.Spoke:
		case <-time.After(10 * time.Second):
			return nil, began, errors.Join(fmt.Errorf("%s did not start", p.Name), c.stop())
		}
	}
	c.awaitBriefly(ctx, observer.Announcement{}, calm)
	return c, began, nil
}

func (c *cluster) awaitBriefly(ctx context.Context, old observer.Announcement, most time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, most)
	defer cancel()
	_, _ = c.Successor(ctx, old) // the caller goes on to wait for longer
}

// finish stops the cluster in its turn. To an error, it adds what each member last said.
func (c *cluster) finish(err *error) {
	if *err != nil {
		var said []string
		for _, p := range c.processes {
			said = append(said, fmt.Sprintf("%s: %.160q", p.Name, p.LastLine()))
		}
		*err = fmt.Errorf("%w (%s)", *err, strings.Join(said, "; "))
	}
	c.rig.turn.Lock()
	defer c.rig.turn.Unlock()
	*err = errors.Join(*err, c.stop())
}

func (c *cluster) stop() error {
	for _, p := range c.processes {
		_ = p.cmd.Process.Kill() // a fault may have killed it
	}
	var problems []error
	for _, p := range c.processes {
		<-p.Ended
		_ = p.cmd.Wait() // it was killed
		problems = append(problems, p.output.Close())
	}
	for _, h := range c.hosts {
		problems = append(problems, c.rig.network.give(h))
	}
	return errors.Join(append(problems, os.RemoveAll(c.dir))...)
}

// whole returns an error if any member has ended, for then a trial is not what it claims.
func (c *cluster) whole() error {
	for _, p := range c.processes {
		select {
		case <-p.Ended:
			return fmt.Errorf("%s ended by itself", p.Name)
		default:
		}
	}
	return nil
}
