package protocol

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// Description is a member's view of one election, for a status report.
type Description struct {
	Leader     Leader
	LeaseLeft  Duration // an estimate
	NextInLine string
	Quorum     bool     // the member hears one
	FreeIn     Duration // until a quorum of those that it hears could grant
	Peers      []PeerDescription
}

// PeerDescription is a member's view of another, or of itself.
type PeerDescription struct {
	Bearing
	Name, Address string
	Voter         bool // some terms name it
	Heard         bool // lately
	Witness, Full bool
	Hears         []string
	RoundTrip     Duration

	Stance    *lease.Stance // nil unless it is heard
	WaitLeft  Duration
	Grantee   string
	GrantLeft Duration
}

// Describe returns the member's view of an election, which it need not have heard of.
func (m *Member) Describe(now Time, election string) Description {
	c, s, f := &m.council, m.seat(election), m.files.get(election)
	d := Description{Quorum: c.roll.Quorum(c.heard)}
	switch {
	case s != nil:
		d.Leader, d.NextInLine = s.hint(now), s.nextInLine().Name
	case f != nil:
		d.Leader, d.NextInLine = m.ownHint(f), f.entry.Next.Name
	}
	if !d.Quorum && !m.config.Available {
		d.NextInLine = ""
	}
	d.Peers = m.describePeers(now, election)
	var waits []Duration
	for _, peer := range d.Peers {
		if peer.Heard && peer.Grantee != "" && peer.Grantee == d.Leader.Name && (d.LeaseLeft == 0 || peer.Name == m.config.Name) {
			d.LeaseLeft = peer.GrantLeft
		}
		waits = append(waits, max(peer.WaitLeft, peer.GrantLeft))
	}
	if own := m.standOf(d.Leader.Name, election); d.LeaseLeft == 0 && own != nil {
		d.LeaseLeft = max(0, own.peer.heard.Add(own.TTL).Sub(now))
	}
	for _, wait := range slices.Sorted(slices.Values(waits)) {
		free := c.those(c.heard, func(p *peer) bool {
			i := slices.IndexFunc(d.Peers, func(peer PeerDescription) bool { return peer.Name == p.name })
			return i >= 0 && waits[i] <= wait
		})
		if d.FreeIn = wait; c.roll.Quorum(free) {
			break
		}
	}
	return d
}

// ownHint is [Seat.hint] for a voter that has not joined the election.
func (m *Member) ownHint(f *file) Leader {
	if f.entry.Silent && !m.council.roll.Quorum(m.council.heard) {
		return Leader{}
	}
	return f.entry.Leader
}

// describePeers returns the voters, this member and the members in an election, by name.
func (m *Member) describePeers(now Time, election string) []PeerDescription {
	bearings := map[string]Bearing{m.config.Name: {}}
	for _, p := range m.council.places {
		if p != nil && p.presence.heard {
			bearings[p.name] = Bearing{}
		}
	}
	for name := range m.council.profile.Book {
		bearings[name] = Bearing{}
	}
	part, s := m.parts.get(election), m.seat(election)
	if part != nil {
		for _, name := range part.colleagues.names {
			if bearing := part.bearingOf(name); bearing.Standing != Passive {
				bearings[name] = bearing
			}
		}
		bearings[m.config.Name] = Bearing{Standing: part.stand.Standing, Priority: part.stand.Priority}
	}
	if f := m.files.get(election); f != nil {
		for _, stand := range f.stands {
			if stand.peer.presence.heard {
				bearings[stand.peer.name] = stand.bearing()
			}
		}
	}
	var peers []PeerDescription
	for _, name := range slices.Sorted(maps.Keys(bearings)) {
		d := PeerDescription{Bearing: bearings[name], Name: name}
		d.Address, d.Voter = m.council.profile.Book[name]
		p := m.peers.get(name)
		if d.Heard = !d.Voter; p != nil && p.presence.heard && p.profile != nil {
			m.describePeer(now, p, &d)
		}
		if grant := m.voter.Grant(election); p == m.self {
			d.Grantee, d.GrantLeft = grant.Holder.Name, max(0, grant.Expires.Sub(now))
		} else if s != nil && p != nil && p.place != noPlace && s.part.advisers().Has(p.place) {
			d.Grantee, d.GrantLeft = s.dockets[p.place].grant(now, p, m.council.ttl)
		}
		peers = append(peers, d)
	}
	return peers
}

// grant returns a voter's grantee, and about the least that its grant has left.
func (d *docket) grant(now Time, voter *peer, usual Duration) (grantee string, left Duration) {
	ends := d.ends
	if ttl := cmp.Or(d.Leader.TTL, usual); d.Grantee.Name != "" && !d.Silent {
		ends = voter.heard.Add(ttl - timing.Presence(ttl))
	}
	return d.Grantee.Name, max(0, ends.Sub(now))
}

func (m *Member) describePeer(now Time, p *peer, d *PeerDescription) {
	profile := p.profile
	d.Heard, d.Witness, d.Full, d.Stance = true, profile.Witness, profile.Full, profile.Stance
	for _, contact := range profile.Contacts {
		d.Hears = append(d.Hears, contact.Name)
	}
	if p != m.self {
		d.RoundTrip = p.roundTrip
	}
	if p.place != noPlace && profile.Stance.Waiting() {
		d.WaitLeft = max(1, profile.Stance.Wait-p.sent.Sub(profile.Started)-now.Sub(p.heard))
	}
}

// Listing is an election or a shard set that is in use.
type Listing struct {
	Name   string // a set's ends with [KeyMark]
	Leader Leader
	Owners map[string]int // nil but for a set: how many keys this voter has granted to each
}

// List returns the shard sets, and the elections in which anybody but a witness takes
// part, as far as this voter knows and in no order.
func (m *Member) List(now Time) []Listing {
	all := make([]Listing, 0, len(m.files.values))
	for _, f := range m.files.values {
		line := Listing{Name: f.name, Leader: m.ownHint(f)}
		if s := m.seat(f.name); s != nil {
			line.Leader = s.hint(now)
		}
		if f.isSet() {
			line.Owners = map[string]int{}
			maps.Copy(line.Owners, f.owners)
		}
		// The members of "run --shards" watch the election of their set's name, which is not vacant for that.
		shadowed := m.files.get(f.name+KeyMark) != nil
		uses := func(s *stand) bool {
			return s.peer.profile != nil && !s.peer.profile.Witness && (!shadowed || s.Standing > Unhealthy)
		}
		if f.isSet() || line.Leader.Name != "" || slices.ContainsFunc(f.stands, uses) {
			all = append(all, line)
		}
	}
	return all
}

// Owners counts the keys of a shard set that this voter has granted to each member.
func (m *Member) Owners(set string) map[string]int {
	if f := m.files.get(set + KeyMark); f != nil {
		return maps.Clone(f.owners)
	}
	return nil
}

// Notes returns the notes of the members of a shard set that this voter hears.
func (m *Member) Notes(set string) map[string]string {
	notes := map[string]string{}
	if f := m.files.get(set + KeyMark); f != nil {
		for _, s := range f.stands {
			if s.shown.Note != "" {
				notes[s.peer.name] = s.shown.Note
			}
		}
	}
	return notes
}

// WaitLeft returns how long the member must still refuse to vote.
func (m *Member) WaitLeft(now Time) Duration {
	if stance := m.voter.Stance(); m.votes() && stance.Waiting() {
		return max(1, m.council.profile.Started.Add(stance.Wait).Sub(now))
	}
	return 0
}

// Charter returns the terms that the member knows of.
func (m *Member) Charter() lease.Charter { return m.council.charter }

// Outdated returns the names of the members of version 1 that it hears.
func (m *Member) Outdated() []string { return slices.Sorted(slices.Values(m.council.outdated.names)) }

// Refusals counts the requests that its voter has refused.
func (m *Member) Refusals() map[lease.Verdict]uint64 { return maps.Clone(m.refusals) }
