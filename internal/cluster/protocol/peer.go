package protocol

import (
	"slices"

	"github.com/hustings/hustings/internal/cluster/timing"
)

// maxPeers leaves room for guests: members that have yet to join this one's
// list of voters, or have left it, while the cluster is being changed.
const maxPeers = 4 * MaxVoters

// peer is what a member knows of another, across all elections.
type peer struct {
	name        string
	incarnation uint64
	met         Time   // when that incarnation was first heard
	shunned     Time   // when it was last ignored as a twin
	buried      uint64 // an incarnation that its guard has declared dead

	latest    Status // without its entries
	heard     Time   // when latest came, or zero
	down      bool   // its link has closed since: a hint, never proof
	echoed    Time   // the latest of our own Sent times that it has echoed
	roundTrip Duration

	due      []*seat // with an entry for it
	greet    bool    // it needs every entry, at once
	lastSent Time
}

// recent reports whether then is late enough for a member to count as present.
func recent(now, then Time, ttl Duration) bool {
	return then != 0 && now.Sub(then) <= timing.Presence(ttl)
}

func (m *Member) indexOf(name string) int {
	return slices.IndexFunc(m.peers, func(p *peer) bool { return p.name == name })
}

// pace returns the shortest TTL that this member or a peer relies on.
func (m *Member) pace(now Time) Duration {
	pace := m.shortest
	for _, p := range m.peers {
		if recent(now, p.heard, m.longest) {
			pace = min(pace, p.latest.Shortest)
		}
	}
	return pace
}

// echoedByMajority reports whether a majority that allows this TTL has lately
// heard this member and been heard back.
func (m *Member) echoedByMajority(now Time, ttl Duration) bool {
	count := 0
	for index, p := range m.peers[:len(m.config.Voters)] {
		if index == m.self || recent(now, p.echoed, ttl) && ttl <= p.latest.MaxTTL {
			count++
		}
	}
	return count >= m.majority()
}

// Link takes the news that a connection to a peer has opened or closed.
func (m *Member) Link(name string, up bool) {
	index := m.admit(name)
	if index < 0 {
		return
	}
	m.peers[index].down, m.peers[index].greet = !up, up
	for _, s := range m.seats {
		s.hurry = s.hurry || up // a request may have gone down with the old connection
		m.stir(s)
	}
}

// admit returns a peer's index, adding it as a guest if it is new, or -1.
func (m *Member) admit(name string) int {
	index := m.indexOf(name)
	if index < 0 && len(m.peers) < maxPeers {
		index, m.peers = len(m.peers), append(m.peers, &peer{name: name})
		for _, s := range m.seats {
			s.views, s.mail = append(s.views, view{}), append(s.mail, mail{})
		}
	}
	if index == m.self {
		return -1
	}
	return index
}

// forget drops all that an incarnation of a peer has said.
func (m *Member) forget(index int) {
	p := m.peers[index]
	p.latest, p.heard, p.echoed, p.shunned = Status{}, 0, 0, 0
	for _, s := range m.seats {
		m.stir(s).views[index] = view{}
	}
}

// Receive takes a status, and does not keep its entries. Now must be read after it arrived.
func (m *Member) Receive(now Time, from string, incarnation uint64, status *Status) {
	index := m.admit(from)
	if index < 0 || incarnation == m.peers[index].buried {
		return
	}
	p := m.peers[index]
	if incarnation != p.incarnation {
		m.forget(index)
		p.incarnation, p.met = incarnation, now
	}
	if _, twin := m.twinWitness(now, p); twin {
		p.shunned = now
		return
	}
	if status.Sent >= p.latest.Sent {
		p.greet = p.greet || !recent(now, p.heard, m.shortest)
		p.latest, p.heard, p.down = *status, now, false
		p.latest.Entries = nil
		if status.Echo > p.echoed && status.Echo <= now {
			p.echoed, p.roundTrip = status.Echo, max(0, now.Sub(status.Echo)-status.EchoAge)
		}
	}
	for i := range status.Entries {
		if s := m.seat(status.Entries[i].Election); s != nil {
			m.stir(s).receive(now, index, status.Sent, &status.Entries[i])
		}
	}
}
