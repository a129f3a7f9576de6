// Memberlist is a candidate that uses hashicorp/memberlist, which has no election
// of its own. The live member whose name sorts first leads, if it sees a majority.
package main

import (
	"context"
	"maps"
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/memberlist"

	"github.com/hustings/hustings/bench/internal/candidate"
)

type member struct {
	name string
	size int
	list *memberlist.Memberlist

	mutex sync.Mutex
	live  map[string]bool
	leads bool
}

func main() { candidate.Main(start) }

func start(s candidate.Settings) candidate.Candidate {
	m := &member{name: s.Name, size: len(s.Peers), live: map[string]bool{}}
	address := netip.MustParseAddrPort(s.Peers[s.Name])
	config := memberlist.DefaultLANConfig()
	config.Name, config.Events = s.Name, m
	config.BindAddr, config.BindPort = address.Addr().String(), int(address.Port())
	if s.Timeout != 0 { // the suspicion timeout, with the rest in the proportions of the defaults
		probe := s.Timeout / time.Duration(config.SuspicionMult)
		config.ProbeInterval, config.ProbeTimeout, config.GossipInterval = probe, probe/2, probe/5
	}
	var err error
	m.list, err = memberlist.Create(config)
	candidate.Must(err)
	for name, peer := range s.Peers {
		if name < s.Name {
			go m.join(peer)
		}
	}
	return m
}

func (m *member) join(peer string) {
	for {
		if _, err := m.list.Join([]string{peer}); err == nil {
			return
		}
		time.Sleep(5 * time.Millisecond) // it has yet to start
	}
}

func (m *member) NotifyJoin(node *memberlist.Node)  { m.see(node.Name, true) }
func (m *member) NotifyLeave(node *memberlist.Node) { m.see(node.Name, false) }
func (m *member) NotifyUpdate(*memberlist.Node)     {}

func (m *member) see(name string, alive bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.live[name] = true; !alive {
		delete(m.live, name)
	}
	led := m.leads
	m.leads = len(m.live) > m.size/2 && slices.Min(slices.Collect(maps.Keys(m.live))) == m.name
	if m.leads && !led {
		candidate.Announce()
	}
}

func (m *member) Leads() bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.leads
}

func (m *member) Verify(context.Context) bool { return m.Leads() }

func (m *member) Resign() error { return m.list.Leave(5 * time.Second) }
