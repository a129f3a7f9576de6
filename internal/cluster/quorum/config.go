package quorum

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/cluster/store"
	"github.com/hustings/hustings/internal/cluster/timing"
	"github.com/hustings/hustings/internal/common/transport"
)

// The modes, and the cluster's name unless another is given.
const (
	ModeQuorum     = "quorum"
	ModeAvailable  = "available"
	DefaultCluster = "default"
)

// ErrDataDir is exported and documented by the root package.
var ErrDataDir = errors.New("the data directory cannot be used")

// Config is the root package's Config, with the machine made replaceable.
type Config struct {
	driver.Member
	Cluster    string
	Peers      map[string]string
	Join, Lost []string
	Listen     string
	Listener   net.Listener
	Security   transport.Security
	DataDir    string
	MaxTTL     time.Duration
	Mode       string
	Witness    bool

	Capacity int // stands in for [protocol.MaxElections], if set
	Connect  func(transport.Config) (Network, error)
	OpenDisk func(dir, cluster, member string) (Disk, store.State, error)
}

// Network carries frames between members, as [transport.Mesh] does.
type Network interface {
	Send(peer string, frame []byte)
	SetPeers(peers map[string]string)
	Links() []transport.Link
	Refusals() map[string]uint64
	Close() error
}

// Disk stores bounds and terms, as [store.Store] does.
type Disk interface {
	Write(store.State) error
	Gone() bool
	Close() error
}

func (c Config) withDefaults() (_ Config, err error) {
	c.Member, err = c.Complete()
	c.Peers, c.Join, c.Lost = maps.Clone(c.Peers), slices.Clone(c.Join), slices.Clone(c.Lost)
	c.Cluster = cmp.Or(c.Cluster, DefaultCluster)
	c.MaxTTL = cmp.Or(c.MaxTTL, c.TTL)
	c.Mode = cmp.Or(c.Mode, ModeQuorum)
	if c.Connect == nil {
		c.Connect = func(config transport.Config) (Network, error) { return transport.Start(config) }
	}
	if c.OpenDisk == nil {
		c.OpenDisk = func(dir, cluster, member string) (Disk, store.State, error) { return store.Open(dir, cluster, member) }
	}
	return c, cmp.Or(err, driver.CheckTTL("maximum TTL", c.MaxTTL))
}

// links checks the configuration, and returns the transport's part of it.
func (c Config) links() (transport.Config, error) {
	credentials, err := c.Security.Credentials()
	links := transport.Config{
		Cluster: c.Cluster, Name: c.Name, Peers: c.Peers, Seeds: c.Join, Listen: c.Listen, Listener: c.Listener,
		Credentials: credentials, Terms: map[string]string{"mode": c.Mode}, Silence: timing.Presence(c.TTL), Logger: c.Logger,
		MaxGuests: transport.DefaultMaxGuests,
	}
	if err := cmp.Or(c.check(), c.checkVoters(), err, links.Validate()); err != nil {
		return transport.Config{}, fmt.Errorf("%w: %w", driver.ErrConfig, err)
	}
	return links, nil
}

func (c Config) check() error {
	switch {
	case c.TTL > c.MaxTTL:
		return fmt.Errorf("the TTL of %v is above the maximum TTL of %v", c.TTL, c.MaxTTL)
	case len(c.Peers) > protocol.MaxVoters:
		return fmt.Errorf("%d voters are more than the limit of %d", len(c.Peers), protocol.MaxVoters)
	case c.Mode != ModeQuorum && c.Mode != ModeAvailable:
		return fmt.Errorf("the mode %q is neither %s nor %s", c.Mode, ModeQuorum, ModeAvailable)
	case c.Mode == ModeAvailable && c.DataDir != "":
		return errors.New("the available mode makes no promises, so it takes no data directory")
	default:
		return nil
	}
}

// checkVoters checks that the member either votes or joins.
func (c Config) checkVoters() error {
	_, listed := c.Peers[c.Name]
	switch joins := len(c.Join) > 0; {
	case joins && len(c.Peers) > 0:
		return errors.New("a member either votes, with a list of peers (--peers), or joins (--join), not both")
	case joins && (c.Witness || c.DataDir != "" || len(c.Lost) > 0):
		return errors.New("a member that joins does not vote, so it cannot be a witness, and takes no data directory and no lost voters")
	case c.Mode == ModeAvailable && (joins || len(c.Lost) > 0):
		return errors.New("the available mode has no voters to join or to lose")
	case !joins && !listed:
		return fmt.Errorf("this member's name, %q, is not among the peers %q: correct it, or use --join (Config.Join) for a member that does not vote",
			c.Name, slices.Sorted(maps.Keys(c.Peers)))
	}
	for _, name := range c.Lost {
		if err := driver.CheckName(name); err != nil {
			return fmt.Errorf("a lost voter: %w", err)
		}
		if _, listed := c.Peers[name]; listed {
			return fmt.Errorf("%s is called lost, but is among the peers: take it out of one or the other", name)
		}
	}
	return nil
}
