// Package hustingstest runs a cluster in memory, for tests of code that uses
// package hustings.
//
// The nodes are the real ones: only the network, the disks and the clock are
// replaced. Inside [testing/synctest.Test] time is virtual, so a failover takes
// none and [time.Sleep] is the way to let it happen.
package hustingstest

import (
	"cmp"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/cluster/memory"
	"github.com/hustings/hustings/internal/cluster/quorum"
)

// Config describes a cluster. The zero value is three nodes named a, b and c.
type Config struct {
	Names []string
	// Witnesses are further voters, which never lead. With these, Names may be empty.
	Witnesses   []string
	TTL, MaxTTL time.Duration // as in [hustings.Config]
	Mode        hustings.Mode
	// Durable gives each voter a data directory, in memory, that survives a restart.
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
	members map[string]*member
	sides   [][]string // of the partitions since the last Heal
}

// member is a node, through all its restarts.
type member struct {
	node     *hustings.Node
	disk     memory.Disk
	pausedAt atomic.Int64 // zero while it runs
}

// New starts a cluster, and panics if config is invalid. As on a real network,
// the first leader comes one TTL after the start.
func New(config Config) *Cluster {
	voters := slices.Concat(config.Names, config.Witnesses)
	if len(voters) == 0 {
		voters = []string{"a", "b", "c"}
	}
	if config.Logger == nil {
		config.Logger = slog.New(slog.DiscardHandler)
	}
	c := &Cluster{
		config: config, clock: clock.Go(), network: memory.NewNetwork(),
		peers: memory.Peers(voters...), members: map[string]*member{},
	}
	for _, name := range voters {
		c.add(name)
	}
	return c
}

// Join starts a node that may lead and does not vote, as with [hustings.Config.Join].
// It is among the rest in any partition that stands. Close the node to take it away.
func (c *Cluster) Join(name string) *hustings.Node {
	for _, side := range c.sides {
		c.network.Partition(side, []string{name})
	}
	c.add(name)
	return c.Node(name)
}

func (c *Cluster) add(name string) {
	if c.members[name] != nil {
		panic(fmt.Sprintf("hustingstest: two nodes are named %q", name))
	}
	c.start(name, new(member))
}

func (c *Cluster) start(name string, m *member) {
	config := quorum.Config{
		Member: driver.Member{
			Name: name, TTL: c.config.TTL, Logger: c.config.Logger.With("member", name),
			Clock: func() time.Duration {
				now := c.clock()
				return cmp.Or(time.Duration(m.pausedAt.Load()), now)
			},
		},
		MaxTTL: c.config.MaxTTL, Mode: string(c.config.Mode), Connect: c.network.Connect,
		Witness: slices.Contains(c.config.Witnesses, name),
	}
	if _, votes := c.peers[name]; !votes {
		config.Join = slices.Sorted(maps.Values(c.peers))
	} else if config.Peers = c.peers; c.config.Durable {
		config.DataDir, config.OpenDisk = name, m.disk.Open
	}
	started, err := quorum.Start(config)
	if err == nil {
		m.node, err = hustings.Open(started)
	}
	if err != nil {
		panic(fmt.Sprintf("hustingstest: starting %s: %v", name, err))
	}
	c.members[name] = m
}

// Close closes every node, which ends its work.
func (c *Cluster) Close() {
	var closing sync.WaitGroup
	for _, m := range c.members {
		m.pausedAt.Store(0)
		closing.Go(func() { _ = m.node.Close() }) // nothing in memory fails to close
	}
	closing.Wait()
}

func (c *Cluster) check(names ...string) {
	for _, name := range names {
		if c.members[name] == nil {
			panic(fmt.Sprintf("hustingstest: no node is named %q", name))
		}
	}
}

// Node returns the named node, as last started.
func (c *Cluster) Node(name string) *hustings.Node {
	c.check(name)
	return c.members[name].node
}

// Crash ends a node without a word to its peers, who must wait out its leases.
// Its work is cancelled with [hustings.ErrClosed], and Crash waits for it to return.
func (c *Cluster) Crash(name string) {
	c.check(name)
	c.network.Unplug(name)
	c.Resume(name)
	_ = c.Node(name).Close()
}

// Restart crashes a node if it is up, and returns a new one under its name. Like
// a new process, it has joined no election.
func (c *Cluster) Restart(name string) *hustings.Node {
	c.Crash(name)
	c.start(name, c.members[name])
	return c.Node(name)
}

// Pause stops a node's clock and its network until [Cluster.Resume], as a long pause
// of its process would. This is the case that fencing exists for: the others elect a
// successor, and the node's work is not told. Its context stays live and
// [hustings.Tenure.Check] passes, so each write that it makes stands for one that was
// checked before the pause and arrives after it.
func (c *Cluster) Pause(name string) {
	c.check(name)
	c.network.Isolate(name, true)
	c.members[name].pausedAt.CompareAndSwap(0, int64(c.clock()))
}

// Resume lets a paused node see how much time has passed. If its lease has run out,
// Check fails at once, and its work is cancelled with [hustings.ErrLost].
func (c *Cluster) Resume(name string) {
	c.check(name)
	if c.members[name].pausedAt.Swap(0) != 0 {
		c.network.Isolate(name, false)
	}
}

// Partition cuts the named nodes off from the rest, in both directions. They can
// still reach each other. Cuts add up until [Cluster.Heal].
func (c *Cluster) Partition(names ...string) {
	c.check(names...)
	c.sides = append(c.sides, slices.Clone(names))
	c.network.Partition(names, slices.Collect(maps.Keys(c.members)))
}

// Cut drops what one node sends to another. The other direction still works.
func (c *Cluster) Cut(from, to string) {
	c.check(from, to)
	c.network.Cut(from, to)
}

// Heal undoes every cut and partition. A paused node stays paused.
func (c *Cluster) Heal() {
	c.sides = nil
	c.network.Heal()
}
