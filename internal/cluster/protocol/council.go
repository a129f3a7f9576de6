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

// wildLead is how far, in microseconds, one voter's floor may be above another's and raise no doubt.
const wildLead = 1e6

// council is a member's view of the voters, for all of its elections.
type council struct {
	task
	places   []*peer // nil where one is free
	named    []*peer // those in the book, by name
	charter  lease.Charter
	roll     lease.Roll
	stale    bool // some voter's stance or book has changed since the roll was made
	outdated table[outdated]
	tidied   Time

	turnout
	ttl Duration // the member's usual one, or the longest allowed if that is less

	profile   *Profile // replaced, never changed
	edition   uint64
	rebooked  bool // the caller has yet to get the profile's book
	reprinted bool // and so has the profile
}

// turnout is what every election's choices depend on.
type turnout struct {
	heard, reached lease.Set
	listed         lease.Set // those that the terms name, and so whose advice is taken
	wild           lease.Set // see [council.wildOnes]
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
		m.reconvene()
	}
}

// reconvene has the roll and the book made again.
func (m *Member) reconvene() {
	m.council.stale = true
	m.stir(&m.council.task)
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
	heard := make([]lease.Peer, 0, len(c.places))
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
	book, before := c.profile.Book, c.turnout
	if c.stale || changed {
		c.stale, book = false, m.compileBook(now)
		voters := make([]lease.Peer, len(c.places))
		for place, p := range c.places {
			if !m.config.Available || p == m.self {
				voters[place] = p.asVoter()
			}
		}
		c.roll = lease.NewRoll(c.charter, voters)
	}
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
func (m *Member) compileBook(now Time) map[string]string {
	c := &m.council
	names := slices.Collect(maps.Keys(m.config.Voters))
	for terms := range c.charter.Terms() {
		names = append(names, terms.Voters...)
	}
	known := slices.DeleteFunc(slices.Clone(c.places), func(p *peer) bool { return p == nil || p.profile == nil })
	for _, voter := range known {
		if !m.votes() && (len(c.charter) == 0 || c.charter.Lists(voter.name)) {
			names = append(names, voter.profile.Stance.Own.Voters...)
		}
	}
	slices.Sort(names)
	var named []*peer
	book := map[string]string{}
	for _, name := range slices.Compact(names) {
		p := m.peer(now, name)
		p.listed, book[name], named = true, m.config.Voters[name], append(named, p)
		if p.profile != nil && p != m.self {
			book[name] = cmp.Or(book[name], p.profile.Book[name]) // it knows best where it is
		}
		book[name] = cmp.Or(book[name], c.profile.Book[name])
		for _, voter := range known {
			if book[name] == "" {
				book[name] = voter.profile.Book[name]
			}
		}
	}
	for _, p := range c.named {
		if _, p.listed = book[p.name]; !p.listed {
			m.stir(&p.task)
		}
	}
	if c.named = named; maps.Equal(book, c.profile.Book) && c.edition != 0 {
		return c.profile.Book
	}
	c.rebooked, c.reprinted = true, true
	return book
}

// count works out who can make a quorum, and for how long a lease.
func (m *Member) count() {
	c := &m.council
	c.heard, c.reached, c.listed = 0, 0, 0
	limits := make([]Duration, 0, lease.MaxRoll)
	for place, p := range c.places {
		if p == nil || p.profile == nil || m.config.Available && p != m.self {
			continue
		}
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
	c.stranded, c.wild = !c.roll.Quorum(c.reached), c.wildOnes()
	slices.Sort(limits)
	for _, limit := range slices.Backward(slices.Compact(limits)) {
		if c.roll.Quorum(c.those(c.reached, func(p *peer) bool { return p.profile.Stance.Limit() >= limit })) {
			c.allowed, c.ttl = limit, min(m.config.TTL, limit)
			break
		}
	}
}

// wildOnes returns the voters that have just begun to vote with a floor far above
// another's. Their wall clocks may be wrong.
func (c *council) wildOnes() lease.Set {
	ready := c.those(c.heard&c.listed, func(p *peer) bool { return !p.profile.Stance.Waiting() })
	return c.those(ready, func(p *peer) bool {
		return p.sent.Sub(p.profile.Started) < p.profile.Stance.Wait+c.ttl &&
			c.those(ready, func(other *peer) bool { return other.profile.Stance.Floor+wildLead < p.profile.Stance.Floor }) != 0
	})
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
	profile := Profile{
		Started: old.Started, TTL: c.ttl, Pace: c.ttl, Stance: m.voter.Stance(), Book: book,
		Contacts: m.contacts(), Witness: m.config.Witness, Full: m.full(),
	}
	for _, g := range m.groups {
		profile.Pace = min(profile.Pace, g.ttl)
	}
	if c.reprinted || profile.TTL != old.TTL || profile.Pace != old.Pace || profile.Stance != old.Stance ||
		profile.Full != old.Full || !slices.Equal(profile.Contacts, old.Contacts) {
		c.profile, c.reprinted, news = new(profile), false, true
		c.edition++
	}
	if news {
		for _, p := range m.peers.values {
			m.urge(p, m.soon(now, p, len(m.peers.values)))
		}
	}
	// Those that found no room are asked to say again where they stand.
	for !profile.Full && !m.turnedAway.empty() {
		m.Missed(now, m.turnedAway.pop())
	}
}
