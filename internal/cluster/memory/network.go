// Package memory is a network and a disk that exist only in memory, for running
// real nodes in tests.
package memory

import (
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/internal/common/transport"
)

// Peers gives each name an address, which is never dialled.
func Peers(names ...string) map[string]string {
	peers := map[string]string{}
	for i, name := range names {
		peers[name] = fmt.Sprintf("localhost:%d", i+1)
	}
	return peers
}

// Network delivers frames at once and in order, unless their way is cut.
type Network struct {
	mutex sync.Mutex
	ports map[string]*port
	cut   map[[2]string]bool
	alone map[string]bool
}

// NewNetwork returns a network with nobody on it.
func NewNetwork() *Network {
	return &Network{ports: map[string]*port{}, cut: map[[2]string]bool{}, alone: map[string]bool{}}
}

// port is one node's attachment to the network.
type port struct {
	network *Network
	config  transport.Config
	peers   map[string]string
	linked  map[*port]bool
}

// Connect attaches a node. It suits [quorum.Config.Connect].
func (n *Network) Connect(config transport.Config) (quorum.Network, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.ports[config.Name] = &port{network: n, config: config, linked: map[*port]bool{}}
	return n.ports[config.Name], nil
}

// Unplug detaches a node for good.
func (n *Network) Unplug(name string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	delete(n.ports, name)
}

// Cut drops the frames from one node to another.
func (n *Network) Cut(from, to string) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.cut[[2]string{from, to}] = true
}

// Isolate drops all of a node's frames, in both directions, or stops doing so.
func (n *Network) Isolate(name string, alone bool) {
	n.mutex.Lock()
	n.alone[name] = alone
	n.mutex.Unlock()
	if !alone {
		n.link(true)
	}
}

// Partition cuts every link between a side and the rest of all.
func (n *Network) Partition(side, all []string) {
	for _, inside := range side {
		for _, outside := range all {
			if !slices.Contains(side, outside) {
				n.Cut(inside, outside)
				n.Cut(outside, inside)
			}
		}
	}
}

// Heal undoes every cut.
func (n *Network) Heal() {
	n.mutex.Lock()
	clear(n.cut)
	n.mutex.Unlock()
	n.link(true)
}

// link tells both ends of each connection that one of them wants: of the new ones,
// or of all. A member that joins finds every voter.
func (n *Network) link(again bool) {
	var news [][2]*port
	n.mutex.Lock()
	for _, from := range n.ports {
		for name, to := range n.ports {
			_, wanted := from.peers[name]
			if wanted = wanted || len(from.config.Seeds) > 0 && len(to.config.Seeds) == 0; wanted && from != to && (again || !from.linked[to]) {
				from.linked[to], to.linked[from], news = true, true, append(news, [2]*port{from, to}, [2]*port{to, from})
			}
		}
	}
	n.mutex.Unlock()
	for _, ends := range news {
		ends[0].config.Changed(ends[1].config.Name, true)
	}
}

func (p *port) SetPeers(peers map[string]string) {
	p.network.mutex.Lock()
	p.peers = peers
	p.network.mutex.Unlock()
	p.network.link(false)
}

// reach returns a peer's port, or why it cannot be reached.
func (p *port) reach(peer string) (*port, string) {
	n := p.network
	n.mutex.Lock()
	defer n.mutex.Unlock()
	switch {
	case n.ports[p.config.Name] != p || n.cut[[2]string{p.config.Name, peer}] || n.alone[p.config.Name] || n.alone[peer]:
		return nil, "cut off"
	case n.ports[peer] == nil:
		return nil, "down"
	default:
		return n.ports[peer], ""
	}
}

// Send may call the receiver directly, since that only takes a brief lock.
func (p *port) Send(peer string, frame []byte) {
	if to, _ := p.reach(peer); to != nil {
		_ = to.config.Receive(p.config.Name, p.config.Incarnation, frame) // a refused frame is a lost one
	}
}

func (p *port) Links() []transport.Link {
	p.network.mutex.Lock()
	peers := p.peers
	p.network.mutex.Unlock()
	var links []transport.Link
	for _, name := range slices.Sorted(maps.Keys(peers)) {
		if name != p.config.Name {
			to, cause := p.reach(name)
			links = append(links, transport.Link{Name: name, Address: peers[name], Up: to != nil, Cause: cause})
		}
	}
	return links
}

func (p *port) Refusals() map[string]uint64 { return map[string]uint64{} }

func (p *port) Close() error {
	p.network.mutex.Lock()
	defer p.network.mutex.Unlock()
	if p.network.ports[p.config.Name] == p {
		delete(p.network.ports, p.config.Name)
	}
	return nil
}
