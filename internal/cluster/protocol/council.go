package protocol

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// claimMemory is how long, in microseconds, a finished election's claim is kept
// apart. Folded into the floor, it would count earlier ticks of others as claimed.
const claimMemory = 10 * 60 * 1e6

// council is a member's view of the voters, for all of its elections.
type council struct {
	task
	places   []*peer // nil where one is free
	charter  lease.Charter
	roll     lease.Roll
	outdated table[outdated]
	tidied   Time

	turnout
	ttl Duration // the member's usual one, or the longest allowed if that is less

	profile  *Profile // replaced, never changed
	edition  uint64
	rebooked bool // the caller has yet to get the profile's book
}

// turnout is what every election's choices depend on.
type turnout struct {
	heard, reached lease.Set
	listed         lease.Set // those that the terms name, and so whose advice is taken
	stranded       bool      // those reached are no quorum
	allowed        Duration  // the longest TTL that a quorum allows, when last there was one
}

// outdated is a member that speaks version 1.
type outdated struct {
	voters []string
	until  Time
}

// HearOutdated takes the news that a member of version 1 is alive until some
// time, with its list of voters if that is known. It may be leading on that list.
func (m *Member) HearOutdated(name string, voters []string, until Time) {
	if voters == nil {
		voters = m.council.outdated.get(name).voters
	}
	m.council.outdated.set(name, outdated{slices.Sorted(slices.Values(voters)), until})
	m.stir(&m.council.task)
}

// seatVoter gives a peer a place on the roll, if there is room.
func (m *Member) seatVoter(now Time, p *peer) {
	c := &m.council
	if p.place != noPlace {
		return
	}
	if place := slices.Index(c.places, nil); place >= 0 {
		p.place, c.places[place] = place, p
	} else if len(c.places) < lease.MaxRoll {
		p.place, c.places = len(c.places), append(c.places, p)
	}
	p.petitions = map[Duration]*petition{}
	m.standAll(now, p)
}

func (m *Member) unseat(p *peer) {
	if c := &m.council; p.place != noPlace {
		m.forgetNews(p)
		gone := lease.One(p.place)
		c.heard, c.reached, c.listed = c.heard&^gone, c.reached&^gone, c.listed&^gone
		c.places[p.place], p.place, p.petitions = nil, noPlace, nil
		m.stir(&c.task)
	}
}

func (p *peer) asVoter() lease.Peer {
	if p == nil || p.profile == nil {
		return lease.Peer{}
	}
	return lease.Peer{Identity: lease.Identity{Name: p.name, Incarnation: p.incarnation}, Stance: p.profile.Stance}
}

// convene applies the rules on terms, and takes stock of the voters.
func (m *Member) convene(now Time) Time {
	c := &m.council
	if now >= c.tidied.Add(m.config.MaxTTL) {
		c.tidied = now
		m.voter.Tidy(m.wall - min(m.wall, claimMemory))
	}
	var heard []lease.Peer
	for _, p := range c.places {
		if p != nil && p != m.self && p.presence.heard && p.profile != nil && !m.config.Available {
			heard = append(heard, p.asVoter())
		}
	}
	if m.votes() && !m.config.Available {
		m.voter.HearOutdated(m.outdatedLists(now))
	}
	wake := m.voter.Advance(now, m.wall, heard)
	changed := !c.charter.Equal(m.voter.Charter())
	if changed {
		c.charter = m.voter.Charter()
		m.holder.Honour(c.charter)
	}
	book := m.compileBook(now, heard)
	before := c.turnout
	m.count()
	m.regroup(now)
	if changed || c.turnout != before {
		m.stirParts()
	}
	m.restate(now, book, c.stranded != before.stranded)
	return min(wake, now.Add(timing.Review(c.ttl)))
}

// outdatedLists returns the lists of the members of version 1. One whose list is
// unknown could be its own majority.
func (m *Member) outdatedLists(now Time) (lists [][]string) {
	known := &m.council.outdated
	for i, name := range slices.Backward(known.names) {
		switch p, old := m.peers.get(name), known.values[i]; {
		case now >= old.until, p != nil && p.presence.heard:
			known.remove(name)
		case len(old.voters) == 0:
			lists = append(lists, []string{name})
		default:
			lists = append(lists, old.voters)
		}
	}
	slices.SortFunc(lists, slices.Compare)
	return slices.CompactFunc(lists, slices.Equal)
}

// compileBook returns the addresses of the voters that the member must reach.
// Nobody dials a member that joins, so it also seeks those that a voter only proposes.
func (m *Member) compileBook(now Time, heard []lease.Peer) map[string]string {
	c := &m.council
	names := slices.Collect(maps.Keys(m.config.Voters))
	for terms := range c.charter.Terms() {
		names = append(names, terms.Voters...)
	}
	for _, voter := range heard {
		if !m.votes() && (len(c.charter) == 0 || c.charter.Lists(voter.Name)) {
			names = append(names, voter.Own.Voters...)
		}
	}
	slices.Sort(names)
	book := map[string]string{}
	for _, name := range slices.Compact(names) {
		p := m.peer(now, name)
		p.listed, book[name] = true, m.config.Voters[name]
		if p.profile != nil && p != m.self {
			book[name] = cmp.Or(book[name], p.profile.Book[name]) // it knows best where it is
		}
		book[name] = cmp.Or(book[name], c.profile.Book[name])
		for _, voter := range heard {
			book[name] = cmp.Or(book[name], m.peers.get(voter.Name).profile.Book[name])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.profile.Book)) {
		if _, kept := book[name]; !kept {
			p := m.peer(now, name)
			p.listed = false
			m.stir(&p.task)
		}
	}
	return book
}

// count works out who can make a quorum, and for how long a lease.
func (m *Member) count() {
	c := &m.council
	voters := make([]lease.Peer, len(c.places))
	c.heard, c.reached, c.listed = 0, 0, 0
	var limits []Duration
	for place, p := range c.places {
		if p == nil || p.profile == nil || m.config.Available && p != m.self {
			continue
		}
		voters[place] = p.asVoter()
		if p.listed {
			c.listed |= lease.One(place)
		}
		if p.presence.heard {
			c.heard |= lease.One(place)
		}
		if p.presence.reached {
			c.reached, limits = c.reached|lease.One(place), append(limits, p.profile.Stance.Limit())
		}
	}
	c.roll = lease.NewRoll(c.charter, voters)
	c.stranded = !c.roll.Quorum(c.reached)
	slices.Sort(limits)
	for _, limit := range slices.Backward(limits) {
		if c.roll.Quorum(c.those(c.reached, func(p *peer) bool { return p.profile.Stance.Limit() >= limit })) {
			c.allowed, c.ttl = limit, min(m.config.TTL, limit)
			break
		}
	}
}

// those returns the voters of a set that pass a test.
func (c *council) those(voters lease.Set, test func(*peer) bool) (passed lease.Set) {
	for place := range voters.All() {
		if p := c.places[place]; p != nil && p.profile != nil && test(p) {
			passed |= lease.One(place)
		}
	}
	return passed
}

// restate brings the profile up to date, and tells the peers if that is news.
func (m *Member) restate(now Time, book map[string]string, news bool) {
	c := &m.council
	old := c.profile
	profile := &Profile{
		Started: old.Started, TTL: c.ttl, Pace: c.ttl, Stance: m.voter.Stance(), Book: book,
		Contacts: m.contacts(), Witness: m.config.Witness, Full: m.full(),
	}
	for _, g := range m.groups {
		profile.Pace = min(profile.Pace, g.ttl)
	}
	rebooked := c.edition == 0 || !maps.Equal(book, old.Book)
	if rebooked || profile.TTL != old.TTL || profile.Pace != old.Pace || profile.Stance != old.Stance ||
		profile.Full != old.Full || !slices.Equal(profile.Contacts, old.Contacts) {
		c.profile, c.rebooked, news = profile, c.rebooked || rebooked, true
		c.edition++
	}
	if !news {
		return
	}
	for _, p := range m.peers.values {
		if p.turnedAway && !profile.Full {
			p.turnedAway, p.behind = false, true // so that it says again where it stands
		}
		m.urge(p, m.soon(now, p, len(m.peers.values)))
	}
}
