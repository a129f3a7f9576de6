//go:build linux && netns

package torture

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

// A host is a member's index, or the outsider: the test itself.
const outsider = size

// address is in a range that is kept for examples, and routed nowhere.
func address(host int) string { return fmt.Sprintf("192.0.2.%d", host+1) }

// link is one direction between two hosts.
type link struct{ from, to int }

// rule is what one fault does to the packets on some links.
type rule struct {
	links []link
	loss  float64
	delay time.Duration // each packet gets from half of it to all, so some overtake
	hits  int
}

// network gives each member a namespace whose only way out is a TUN device, and
// relays IP packets between those. So the members' own TCP meets the loss and the
// delay, with its real retransmissions and back-off, and the kernel needs no netem.
type network struct {
	devices    [size + 1]*os.File
	namespaces [size]string

	mutex  sync.Mutex
	random *rand.Rand
	rules  []*rule
}

func newNetwork(t *testing.T, seed uint64) *network {
	interfaces, err := net.Interfaces()
	if err != nil || slices.ContainsFunc(interfaces, func(i net.Interface) bool { return i.Flags&net.FlagUp != 0 }) {
		t.Fatalf("this is not an empty network namespace: %v (%v)", interfaces, err)
	}
	n := &network{random: rand.New(rand.NewPCG(seed, 1))}
	var relays sync.WaitGroup
	t.Cleanup(relays.Wait)
	for host := range n.devices {
		device, where := fmt.Sprint("torture", host), ""
		if n.devices[host], err = openTUN(device); err != nil {
			t.Fatalf("cannot make a TUN device: %v", err)
		}
		t.Cleanup(func() { n.devices[host].Close() })
		if host != outsider {
			name := fmt.Sprintf("torture-%d-%s", seed, names[host])
			ip(t, "netns add %s", name)
			t.Cleanup(func() { ip(t, "netns delete %s", name) })
			ip(t, "link set %s netns %s", device, name)
			n.namespaces[host], where = name, "-netns "+name
		}
		ip(t, "%s address add %s/24 dev %s", where, address(host), device)
		ip(t, "%s link set %s up", where, device)
	}
	for host := range n.devices {
		relays.Go(func() { n.relay(host) })
	}
	return n
}

func ip(t *testing.T, format string, arguments ...any) {
	t.Helper()
	cmd := exec.Command("ip", strings.Fields(fmt.Sprintf(format, arguments...))...)
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v: %v\n%s", cmd, err, output)
	}
}

func openTUN(name string) (*os.File, error) {
	request, err := unix.NewIfreq(name)
	if err != nil {
		return nil, err
	}
	request.SetUint16(unix.IFF_TUN | unix.IFF_NO_PI)
	descriptor, err := unix.Open("/dev/net/tun", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	if err := unix.IoctlIfreq(descriptor, unix.TUNSETIFF, request); err != nil {
		unix.Close(descriptor)
		return nil, err
	}
	return os.NewFile(uintptr(descriptor), name), nil
}

// relay carries what one host sends, until its device is closed.
func (n *network) relay(from int) {
	const ipv4Header = 20 // which ends with the destination
	for buffer := make([]byte, 1<<16); ; {
		length, err := n.devices[from].Read(buffer)
		if err != nil {
			return
		}
		to := int(buffer[ipv4Header-1]) - 1
		if length < ipv4Header || buffer[0]>>4 != 4 || to < 0 || to > outsider {
			continue
		}
		packet := bytes.Clone(buffer[:length])
		deliver := func() { _, _ = n.devices[to].Write(packet) } // it may have been closed
		switch delay, lost := n.fate(link{from, to}); {
		case lost:
		case delay > 0:
			time.AfterFunc(delay, deliver)
		default:
			deliver()
		}
	}
}

// fate applies the rules to one packet. Delays do not add up, so that two which
// are each within what the product tolerates are so together.
func (n *network) fate(way link) (delay time.Duration, lost bool) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, r := range n.rules {
		switch {
		case !slices.Contains(r.links, way):
		case n.random.Float64() < r.loss:
			lost = true
			r.hits++
		case r.delay > 0:
			delay = max(delay, r.delay/2+time.Duration(n.random.Int64N(int64(r.delay/2))))
			r.hits++
		}
	}
	return delay, lost
}

func (n *network) add(r *rule) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.rules = append(n.rules, r)
}

// remove reports whether the rule ever met a packet.
func (n *network) remove(r *rule) bool {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.rules = slices.DeleteFunc(n.rules, func(other *rule) bool { return other == r })
	return r.hits > 0
}

// harmful reports whether a rule is beyond the terms on which a leader is
// promised: no loss, and round trips under 0.2 TTL.
func (r *rule) harmful() bool { return r.loss > 0 || 2*r.delay >= *ttl/5 }

// connect takes the links among some hosts out of every harmful rule.
func (n *network) connect(hosts []int) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, r := range n.rules {
		r.links = slices.DeleteFunc(r.links, func(l link) bool {
			return r.harmful() && slices.Contains(hosts, l.from) && slices.Contains(hosts, l.to)
		})
	}
}

// broken returns the links under a harmful rule, as the log names them.
func (n *network) broken() (links []string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	for _, r := range n.rules {
		for _, l := range r.links {
			if r.harmful() {
				links = append(links, names[l.from]+">"+names[l.to])
			}
		}
	}
	return links
}
