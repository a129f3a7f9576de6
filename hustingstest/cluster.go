// Package hustingstest runs a cluster in memory, for tests of code that uses
// package hustings.
//
// The nodes are the real ones: only the network, the disks and the clock are
// replaced. Inside [testing/synctest.Test] time is virtual, so a failover takes
// none and [time.Sleep] is the way to let it happen.
package hustingstest

import (
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/cluster/memory"
	"github.com/hustings/hustings/internal/cluster/quorum"
)

// Config describes a cluster. The zero value is three nodes named a, b and c.
type Config struct {
	Names       []string
	TTL, MaxTTL time.Duration // as in [hustings.Config]
	Mode        hustings.Mode
	// Durable gives each node a data directory, in memory, that survives a restart.
	Durable bool
	// Logger gets the nodes' logs. The default discards them.
	Logger *slog.Logger
}

// Cluster is a set of nodes on a network that a test controls. Call its methods
// from one goroutine. They panic on a name that is not the cluster's.
type Cluster struct {
	config  Config
	clock   clock.Clock
	network *memory.Network
	peers   map[string]string
	disks   map[string]*memory.Disk
	nodes   map[string]*hustings.Node
}

// New starts a cluster, and panics if config is invalid. As on a real network,
// the first leader comes one TTL after the start.
func New(config Config) *Cluster {
	if len(config.Names) == 0 {
		config.Names = []string{"a", "b", "c"}
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	c := &Cluster{
		config: config, clock: clock.Go(), network: memory.NewNetwork(),
		peers: memory.Peers(config.Names...), disks: map[string]*memory.Disk{}, nodes: map[string]*hustings.Node{},
	}
	for _, name := range config.Names {
		if c.disks[name] != nil {
			panic(fmt.Sprintf("hustingstest: two nodes are named %q", name))
		}
		c.disks[name] = &memory.Disk{}
		c.start(name)
	}
	return c
}

func (c *Cluster) start(name string) {
	config := quorum.Config{
		Member: driver.Member{Name: name, TTL: c.config.TTL, Logger: c.config.Logger.With("member", name), Clock: c.clock},
		Peers:  c.peers, MaxTTL: c.config.MaxTTL, Mode: string(c.config.Mode), Connect: c.network.Connect,
	}
	if c.config.Durable {
		config.DataDir, config.OpenDisk = name, c.disks[name].Open
	}
	started, err := quorum.Start(config)
	if err == nil {
		c.nodes[name], err = hustings.Open(started)
	}
	if err != nil {
		panic(fmt.Sprintf("hustingstest: starting %s: %v", name, err))
	}
}

// Close closes every node, which ends its work.
func (c *Cluster) Close() {
	var closing sync.WaitGroup
	for _, n := range c.nodes {
		closing.Go(func() { _ = n.Close() }) // nothing in memory fails to close
	}
	closing.Wait()
}

func (c *Cluster) check(names ...string) {
	for _, name := range names {
		if c.nodes[name] == nil {
			panic(fmt.Sprintf("hustingstest: no node is named %q", name))
		}
	}
}

// Node returns the named node, as last started.
func (c *Cluster) Node(name string) *hustings.Node {
	c.check(name)
	return c.nodes[name]
}

// Crash ends a node without a word to its peers, who must wait out its leases.
// Its work is cancelled with [hustings.ErrClosed], and Crash waits for it to return.
func (c *Cluster) Crash(name string) {
	c.check(name)
	c.network.Unplug(name)
	_ = c.nodes[name].Close()
}

// Restart crashes a node if it is up, and returns a new one under its name. Like
// a new process, it has joined no election.
func (c *Cluster) Restart(name string) *hustings.Node {
	c.Crash(name)
	c.start(name)
	return c.Node(name)
}

// Partition cuts the named nodes off from the rest, in both directions. They can
// still reach each other. Cuts add up until [Cluster.Heal].
func (c *Cluster) Partition(names ...string) {
	c.check(names...)
	c.network.Partition(names, c.config.Names)
}

// Cut drops what one node sends to another. The other direction still works.
func (c *Cluster) Cut(from, to string) {
	c.check(from, to)
	c.network.Cut(from, to)
}

// Heal undoes every cut and partition.
func (c *Cluster) Heal() { c.network.Heal() }
