//go:build linux

package rig

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"runtime"
	"sync"
	"time"

	"github.com/vishvananda/netlink"
	"github.com/vishvananda/netns"
	"golang.org/x/sys/unix"
)

const (
	prefixBits = 16
	cardName   = "eth0"
)

// network is a bridge with hosts on it. Hosts are used again and never destroyed,
// because the kernel holds up every change to a link while it destroys one.
type network struct {
	bridge *netlink.Bridge

	mutex sync.Mutex
	last  netip.Addr
	free  map[time.Duration][]*host // by round trip
}

// host is a network namespace with one address.
type host struct {
	address   netip.Addr
	roundTrip time.Duration
	namespace netns.NsHandle
	port      netlink.Link // the bridge's end of its cable
	card      int          // the index of its own end
	unplugged bool
}

// newNetwork refuses any namespace but an empty one, so as never to touch a real network.
func newNetwork() (*network, error) {
	if addresses, err := net.InterfaceAddrs(); err != nil || len(addresses) > 0 {
		return nil, errors.Join(err, errors.New("the comparison runs only in an empty network namespace"))
	}
	n := &network{bridge: &netlink.Bridge{LinkAttrs: netlink.NewLinkAttrs()}, free: map[time.Duration][]*host{}, last: netip.MustParseAddr("10.0.0.0")}
	n.bridge.Name, n.bridge.Flags = "bridge", net.FlagUp
	return n, errors.Join(disableIPv6(), netlink.LinkAdd(n.bridge))
}

// disableIPv6 keeps its announcements out of the bytes that are counted.
func disableIPv6() error {
	err := os.WriteFile("/proc/sys/net/ipv6/conf/default/disable_ipv6", []byte("1"), 0)
	if errors.Is(err, os.ErrNotExist) {
		return nil
	}
	return err
}

func (n *network) take(roundTrip time.Duration) (*host, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if free := n.free[roundTrip]; len(free) > 0 {
		n.free[roundTrip] = free[1:]
		return free[0], nil
	}
	n.last = n.last.Next()
	h := &host{address: n.last, roundTrip: roundTrip}
	if err := n.create(h); err != nil {
		return nil, fmt.Errorf("cannot make the host %v: %w", h.address, err)
	}
	return h, nil
}

func (n *network) create(h *host) error {
	err := onThread(func() (err error) {
		h.namespace, err = netns.New()
		return errors.Join(err, disableIPv6())
	})
	if err != nil {
		return err
	}
	lay := layCable
	if h.roundTrip > 0 {
		lay = layLongCable
	}
	if err := lay(h); err != nil {
		return err
	}
	if err := n.plug(h); err != nil {
		return err
	}
	return h.inside(func() error {
		loopback, err := netlink.LinkByName("lo")
		if err != nil {
			return err
		}
		card, err := netlink.LinkByName(cardName)
		if err != nil {
			return err
		}
		h.card = card.Attrs().Index
		address := &netlink.Addr{IPNet: &net.IPNet{IP: h.address.AsSlice(), Mask: net.CIDRMask(prefixBits, 32)}}
		return errors.Join(netlink.LinkSetHardwareAddr(card, h.hardwareAddress()), netlink.AddrAdd(card, address), netlink.LinkSetUp(card), netlink.LinkSetUp(loopback))
	})
}

func layCable(h *host) error {
	cable := netlink.NewVeth(netlink.NewLinkAttrs())
	cable.Name, cable.Flags = h.address.String(), net.FlagUp
	cable.PeerName, cable.PeerNamespace = cardName, netlink.NsFd(h.namespace)
	h.port = cable
	return netlink.LinkAdd(cable)
}

func (h *host) hardwareAddress() net.HardwareAddr {
	return append(net.HardwareAddr{2, 0}, h.address.AsSlice()...)
}

// introduce spares a host from ARP, whose failures would outlast a cut and whose
// cache all namespaces share.
func (h *host) introduce(others []*host) error {
	return h.inside(func() error {
		for _, other := range others {
			entry := netlink.Neigh{LinkIndex: h.card, State: netlink.NUD_PERMANENT, IP: other.address.AsSlice(), HardwareAddr: other.hardwareAddress()}
			if err := netlink.NeighSet(&entry); err != nil {
				return err
			}
		}
		return nil
	})
}

// give takes a host back. Its processes must have ended.
func (n *network) give(h *host) error {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if h.unplugged {
		if err := n.plug(h); err != nil {
			return err
		}
		h.unplugged = false
	}
	n.free[h.roundTrip] = append(n.free[h.roundTrip], h)
	return nil
}

// plug tells the bridge where a host is, and not to flood it. Otherwise every frame
// for a host that is unplugged would be copied to hundreds of others.
func (n *network) plug(h *host) error {
	entry := netlink.Neigh{LinkIndex: h.port.Attrs().Index, Family: unix.AF_BRIDGE, Flags: netlink.NTF_MASTER, State: netlink.NUD_NOARP, HardwareAddr: h.hardwareAddress()}
	return errors.Join(netlink.LinkSetMaster(h.port, n.bridge), netlink.LinkSetFlood(h.port, false), netlink.NeighSet(&entry))
}

// unplug drops all that a host sends or is sent, and tells nobody: its own link
// stays up. It returns the moment of the cut.
func (n *network) unplug(h *host) (time.Time, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	h.unplugged = true
	at := time.Now()
	return at, netlink.LinkSetNoMaster(h.port)
}

// sent returns the bytes that a host has sent, with all their headers.
func (h *host) sent() (uint64, error) {
	port, err := netlink.LinkByIndex(h.port.Attrs().Index)
	if err != nil {
		return 0, err
	}
	return port.Attrs().Statistics.RxBytes, nil
}

// inside calls f in the host's namespace, which any process that it starts inherits.
func (h *host) inside(f func() error) error {
	return onThread(func() error {
		if err := netns.Set(h.namespace); err != nil {
			return err
		}
		return f()
	})
}

// onThread calls f on a thread that nothing else uses, then or afterwards.
func onThread(f func() error) error {
	done := make(chan error)
	go func() {
		runtime.LockOSThread()
		done <- f()
	}()
	return <-done
}
