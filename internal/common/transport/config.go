package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net"
	"net/netip"
	"slices"
	"time"

	"github.com/hustings/hustings/internal/common/wire"
)

// DefaultMaxGuests is the limit on guests that a cluster's members use.
const DefaultMaxGuests = 2048

// Config describes one member's end of a mesh.
//
// The callbacks may be called before [Start] returns, and are not called
// after [Mesh.Close] returns. For one peer, Receive and Changed are called one at a
// time, and Receive only while the link is up; calls about different peers overlap.
// They may use any method of the mesh but Close.
type Config struct {
	Cluster, Name string
	// Incarnation tells this process from others that have used its name.
	Incarnation uint64
	// Peers maps this member, and those that it links with, to their HOST:PORT.
	// [Mesh.SetPeers] changes the others.
	Peers map[string]string
	// Seeds are addresses at which to link with whoever answers, while there are no
	// other peers or no link is up. A member with seeds may leave itself out of
	// Peers. It then joins: it listens on no port.
	Seeds []string
	// Awaited names the peers that this member never dials, as they dial it.
	Awaited []string
	// MaxGuests is how many members from outside Peers may be linked at once.
	MaxGuests int
	// Patience is how long a dial is left to finish before another starts beside
	// it. Set it where a slow handshake means a busy processor, not a lost packet.
	Patience time.Duration
	// Listen is the address to bind. The default is this member's port, on
	// loopback if every peer is written so, and otherwise on all interfaces.
	Listen string
	// Listener, if set, overrides Listen. The mesh closes it, even if Start fails.
	Listener net.Listener
	// Dial, if set, stands in for TCP, with no restriction to loopback.
	Dial func(ctx context.Context, address string) (net.Conn, error)
	// Expand, if set, stands in for [Expand].
	Expand      func(ctx context.Context, address string) ([]string, error)
	Credentials Credentials
	// Terms are settings that must be equal at both ends of a link.
	Terms map[string]string
	// Silence is how long a link may carry nothing before a replacement is dialled,
	// and a new process may take the peer's name. Unless replaced, the link is kept
	// for 8 times as long. The caller sends to each peer at least every Silence/4.
	Silence time.Duration
	Logger  *slog.Logger

	// Receive takes a frame, and may keep it. An error drops the link.
	Receive func(from string, incarnation uint64, frame []byte) error
	// Changed reports that a link came up or went down. A link that comes up while
	// it is up has lost frames, to a new connection or a full queue, and both ends
	// hear of that. Every frame sent from the start of the call arrives, in order,
	// until the next call; so may one sent an instant before it. A new incarnation of
	// the peer comes up only after a down.
	Changed func(peer string, up bool)
	// Outdated reports a member of this cluster that speaks version 1, each time
	// that it dials and is refused, with its list of voters. When such a member
	// refuses our own dial, there is no list. Calls overlap, with any other too.
	Outdated func(name string, voters []string)
	// Serve answers a client's request; calls overlap. The context ends when
	// the client goes away or the mesh closes.
	Serve func(ctx context.Context, request []byte) []byte
}

// Validate reports what Start would refuse, short of binding the port.
func (c *Config) Validate() error {
	if err := wire.ValidateName(c.Cluster); err != nil {
		return fmt.Errorf("cluster: %w", err)
	}
	if err := wire.ValidateName(c.Name); err != nil {
		return fmt.Errorf("member: %w", err)
	}
	if c.Silence <= 0 {
		return errors.New("the limit on a link's silence must be positive")
	}
	if err := c.validatePeers(); err != nil {
		return err
	}
	if err := writeGreeting(io.Discard, c.hello()); err != nil {
		return fmt.Errorf("the terms are too long for the handshake: %w", err)
	}
	if c.joins() {
		if c.Listen != "" || c.Listener != nil {
			return errors.New("a member that joins listens on no port, so it takes no address to listen on")
		}
		return nil
	}
	address := c.listenAddress()
	if c.Listener != nil {
		if _, ok := c.Listener.Addr().(*net.TCPAddr); !ok {
			return nil
		}
		address = c.Listener.Addr().String()
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return fmt.Errorf("the address to listen on, %q, is not HOST:PORT or :PORT", address)
	}
	if c.Credentials.IsZero() && !IsLoopback(address) {
		return fmt.Errorf("cannot listen on %s: %w", address, ErrNotLoopback)
	}
	return nil
}

func (c *Config) validatePeers() error {
	names := slices.Sorted(maps.Keys(c.Peers))
	if c.joins() && len(c.Seeds) == 0 {
		return fmt.Errorf("this member's name, %q, is not among the peers %q", c.Name, names)
	}
	owners := map[string]string{}
	for _, name := range names {
		address := c.Peers[name]
		if err := errors.Join(wire.ValidateName(name), ValidateAddress(address)); err != nil {
			return fmt.Errorf("peer %.40q: %w", name, err)
		}
		if owner, taken := owners[address]; taken {
			return fmt.Errorf("peers %q and %q have the same address, %s", owner, name, address)
		}
		owners[address] = name
		if c.isOutOfBounds(address) {
			return fmt.Errorf("peer %q is at %s: %w", name, address, ErrNotLoopback)
		}
	}
	for _, address := range c.Seeds {
		if err := ValidateAddress(address); err != nil {
			return fmt.Errorf("cannot join: %w", err)
		}
		if c.isOutOfBounds(address) {
			return fmt.Errorf("cannot join %s: %w", address, ErrNotLoopback)
		}
	}
	return nil
}

// isOutOfBounds reports whether an address is sure to need credentials that are
// missing. A host name may yet resolve to loopback, so it is judged when dialled.
func (c *Config) isOutOfBounds(address string) bool {
	_, err := netip.ParseAddr(hostOf(address))
	return err == nil && c.Credentials.IsZero() && c.Dial == nil && !IsLoopback(address)
}

func (c *Config) joins() bool {
	_, listed := c.Peers[c.Name]
	return !listed
}

func (c *Config) listenAddress() string {
	if c.Listen != "" {
		return c.Listen
	}
	own := c.Peers[c.Name]
	for _, address := range c.Peers {
		if !IsLoopback(address) {
			_, port, _ := net.SplitHostPort(own)
			return ":" + port
		}
	}
	return own
}

func (c *Config) handshakeLimit() time.Duration { return max(handshakeTimeout, c.Patience) }

func (c *Config) hello() hello {
	return hello{
		Version: version, Cluster: c.Cluster, Name: c.Name, Incarnation: c.Incarnation,
		Address: c.Peers[c.Name], Terms: maps.Clone(c.Terms),
	}
}
