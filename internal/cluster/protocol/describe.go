package protocol

import (
	"maps"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// hint is who leads, as far as a member can tell. The zero value is nobody.
type hint struct {
	name  string
	token lease.Token
}

// hint returns the leader and about when its lease ends. It takes a leader's own
// word, or else a voter's, but the latter only while it hears a majority: on the
// small side of a partition, what it last heard may be long dead.
func (s *seat) hint(now Time) (leader hint, until Time) {
	m, ttl := s.member, s.settings.TTL
	heard := 0
	for index := range s.voters() {
		if recent(now, s.views[index].heard, ttl) {
			heard++
		}
	}
	for index := range s.views {
		v := &s.views[index]
		if !recent(now, v.heard, ttl) {
			continue
		}
		if v.Leads > leader.token {
			leader, until = hint{m.peers[index].name, v.Leads}, v.heard.Add(ttl)
		}
		if v.Grant.Token > leader.token && v.GrantWon && v.grantUntil > now && heard >= m.majority() && !s.voter.HasReleased(v.Grant) {
			if grantee := m.indexOf(v.Grant.Member); grantee < 0 || !recent(now, s.views[grantee].heard, ttl) {
				leader, until = hint{v.Grant.Member, v.Grant.Token}, v.grantUntil
			}
		}
	}
	return leader, until
}

// Description is a member's view of one election, for a status report.
type Description struct {
	Leader     string // empty if none is known
	Token      lease.Token
	LeaseLeft  Duration
	NextInLine string
	Majority   int
	FreeIn     Duration // until a majority could grant, if one is present
	Peers      []PeerDescription
}

// PeerDescription is a member's view of another, or of itself.
type PeerDescription struct {
	State
	Name      string
	Voter     bool
	Witness   bool
	Heard     bool // lately
	Hears     []string
	RoundTrip Duration
	GrantLeft Duration
	TooShort  bool // its maximum TTL is below the describing member's TTL
}

// Describe returns the member's view of an election, which it need not have
// heard of.
func (m *Member) Describe(now Time, election string) Description {
	s := m.byName[election]
	if s == nil {
		s = newSeat(m, election)
	}
	s.look(now)
	leader, until := s.hint(now)
	d := Description{Leader: leader.name, Token: leader.token, LeaseLeft: max(0, until.Sub(now)), Majority: m.majority()}
	if next, _ := s.nextInLine(now); next >= 0 {
		d.NextInLine = m.peers[next].name
	}
	if free := s.freeAt(now); free != never {
		d.FreeIn = max(0, free.Sub(now))
	}
	for index, p := range m.peers {
		v := s.views[index]
		peer := PeerDescription{
			State: v.State, Name: p.name, Voter: index < len(m.config.Voters), Witness: p.latest.Witness,
			Heard: recent(now, p.heard, s.settings.TTL) && !p.down, RoundTrip: p.roundTrip,
			GrantLeft: max(0, v.grantUntil.Sub(now)), TooShort: index != m.self && p.latest.MaxTTL < s.settings.TTL,
		}
		contacts := p.latest.Contacts
		if index == m.self {
			peer.Witness, peer.Heard, contacts = m.config.Witness, true, m.contacts(now)
		}
		if peer.Heard {
			for _, contact := range contacts {
				peer.Hears = append(peer.Hears, contact.Name)
			}
		}
		if peer.Heard || peer.Voter {
			d.Peers = append(d.Peers, peer)
		}
	}
	return d
}

// WaitLeft returns how long the member must still refuse to vote.
func (m *Member) WaitLeft(now Time) Duration {
	if !m.floor.Waiting() {
		return 0
	}
	return max(1, m.floor.Until.Sub(now))
}

// RestoredLeft returns how long the member may still honour a stored grant that
// nobody has renewed, during which it would refuse the true leader.
func (m *Member) RestoredLeft(now Time) (left Duration) {
	for i, record := range m.config.Records {
		if grant, until := m.seats[i].voter.Grant(now); grant == record.Grantee && grant != m.seats[i].renewer {
			left = max(left, until.Sub(now))
		}
	}
	return left
}

// Full reports whether the member has no room for another election.
func (m *Member) Full() bool { return len(m.seats) >= MaxElections }

// Refusals counts the requests that its voters have refused.
func (m *Member) Refusals() map[lease.Verdict]uint64 { return maps.Clone(m.refusals) }

// PeerTTLs returns the longest TTL of each peer that has been heard lately.
func (m *Member) PeerTTLs(now Time) map[string]Duration {
	ttls := map[string]Duration{}
	for _, p := range m.peers {
		if recent(now, p.heard, m.longest) {
			ttls[p.name] = p.latest.Longest
		}
	}
	return ttls
}
