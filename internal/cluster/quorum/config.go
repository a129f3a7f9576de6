package quorum

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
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
	Cluster  string
	Peers    map[string]string
	Listen   string
	Listener net.Listener
	Security transport.Security
	DataDir  string
	MaxTTL   time.Duration
	Mode     string
	Witness  bool

	Connect  func(transport.Config) (Network, error)
	OpenDisk func(dir, cluster, member string) (Disk, store.State, error)
}

// Network carries frames between members, as [transport.Mesh] does.
type Network interface {
	Send(peer string, frame []byte)
	Links() []transport.Link
	Refusals() map[string]uint64
	Close() error
}

// Disk stores promises, as [store.Store] does.
type Disk interface {
	Write(floor uint64, changed []store.Record) error
	Close() error
}

func (c Config) withDefaults() (_ Config, err error) {
	c.Member, err = c.Complete()
	c.Peers = maps.Clone(c.Peers)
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
		Cluster: c.Cluster, Name: c.Name, Peers: c.Peers, Listen: c.Listen, Listener: c.Listener,
		Credentials: credentials, Terms: map[string]string{"mode": c.Mode}, Silence: timing.Presence(c.TTL), Logger: c.Logger,
		MaxGuests: transport.DefaultMaxGuests,
	}
	if err := cmp.Or(c.check(), err, links.Validate()); err != nil {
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
