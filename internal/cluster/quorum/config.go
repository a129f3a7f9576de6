package quorum

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"os"
	"slices"
	"time"

	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/cluster/lead"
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
	Name, Cluster string
	Peers         map[string]string
	Listen        string
	Listener      net.Listener
	Security      transport.Security
	DataDir       string
	TTL, MaxTTL   time.Duration
	Mode          string
	Witness       bool
	Logger        *slog.Logger

	Clock    clock.Clock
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

func (c Config) withDefaults() Config {
	if c.Name == "" {
		c.Name, _ = os.Hostname() // an empty name is refused later
	}
	c.Peers = maps.Clone(c.Peers)
	c.Cluster = cmp.Or(c.Cluster, DefaultCluster)
	c.TTL = cmp.Or(c.TTL, lead.DefaultTTL)
	c.MaxTTL = cmp.Or(c.MaxTTL, c.TTL)
	c.Mode = cmp.Or(c.Mode, ModeQuorum)
	c.Logger = cmp.Or(c.Logger, slog.Default())
	if c.Clock == nil {
		c.Clock = clock.System
	}
	if c.Connect == nil {
		c.Connect = func(config transport.Config) (Network, error) { return transport.Start(config) }
	}
	if c.OpenDisk == nil {
		c.OpenDisk = func(dir, cluster, member string) (Disk, store.State, error) { return store.Open(dir, cluster, member) }
	}
	return c
}

// links checks the configuration, and returns the transport's part of it.
func (c Config) links() (transport.Config, error) {
	if err := cmp.Or(lead.CheckTTL("TTL", c.TTL), lead.CheckTTL("maximum TTL", c.MaxTTL)); err != nil {
		return transport.Config{}, err
	}
	credentials, err := c.Security.Credentials()
	links := transport.Config{
		Cluster: c.Cluster, Name: c.Name, Peers: c.Peers, Listen: c.Listen, Listener: c.Listener,
		Credentials: credentials, Terms: map[string]string{"mode": c.Mode}, Silence: timing.Presence(c.TTL), Logger: c.Logger,
		Voters: slices.Sorted(maps.Keys(c.Peers)), MaxGuests: transport.DefaultMaxGuests,
	}
	if err := cmp.Or(c.check(), err, links.Validate()); err != nil {
		return transport.Config{}, fmt.Errorf("%w: %w", lead.ErrConfig, err)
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
