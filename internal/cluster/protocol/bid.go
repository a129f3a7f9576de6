package protocol

import (
	"cmp"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// Worker is the user of a lease. The member calls it during [Member.Advance],
// and it must not call the member back.
type Worker interface {
	// Elected offers a tenure. If the worker takes it, it must call [Bid.Release]
	// once its work has ended.
	Elected(Win) (taken bool)
	// Renewed moves the deadline. If the worker refuses, the tenure is given up.
	Renewed(now, sent Time) (taken bool)
	// Lapsed says that the tenure is renewed no more, or that a key was not won.
	Lapsed()
	// Yield asks for a handover: to a member that outranks this one, or, with no
	// name, because the TTL that the voters allow has changed.
	Yield(to string)
	// Claimed gives the outcome of [Bid.Claim].
	Claimed(won bool)
}

// Win is how a tenure begins.
type Win struct {
	Token    lease.Token
	TTL      Duration
	Sent     Time // what the lease counts from
	ChosenBy string
}

// Bid seeks and holds one election's lease, for one tenure after another.
type Bid struct {
	member   *Member
	task     *task
	election string
	wanted   Duration // its TTL, if the voters allow it
	worker   Worker

	tenure  *lease.Tenure // nil once released
	group   *group
	asked   lease.Set // the voters that may have granted it
	attempt *attempt  // nil unless it is acquiring

	working bool // from Elected until Release
	lapsed  bool // the worker has been told
	yielded bool
}

// attempt is one try at a vacancy, which may take several tenures if a token
// proves too low.
type attempt struct {
	until    Time
	asked    Time // for the present token
	chosenBy string
	least    lease.Token   // the highest known to have led
	promises []lease.Token // by place
	taken    lease.Set     // who refused for another's grant
	refused  lease.Set     // for any reason
}

func (a *attempt) promise(place int, promise lease.Token) {
	a.promises = append(a.promises, make([]lease.Token, max(0, place+1-len(a.promises)))...)
	a.promises[place] = max(a.promises[place], promise)
}

// backers returns the voters that are in touch and would count for a lease.
func (m *Member) backers(now Time, g *group) lease.Set {
	c := &m.council
	backers := m.holder.Backers(now, g.ttl) & c.heard
	if c.heard&c.listed&^backers != 0 {
		return backers &^ c.wild // another is about to vote, and its floor may be sane
	}
	return backers
}

// token returns the lowest token that a quorum of some voters would grant, or zero
// if they are none. So one wild wall clock sets no token unless its voter is needed.
func (m *Member) token(a *attempt, voters lease.Set) lease.Token {
	c := &m.council
	var buffer [lease.MaxRoll]int
	places := buffer[:0]
	for place := range voters.All() {
		if p := c.places[place]; p != nil && p.profile != nil {
			a.promise(place, p.profile.Stance.Floor)
			places = append(places, place)
		}
	}
	slices.SortStableFunc(places, func(p, q int) int { return cmp.Compare(a.promises[p], a.promises[q]) })
	var willing lease.Set
	for _, place := range places {
		if willing |= lease.One(place); c.roll.Quorum(willing) {
			return max(a.promises[place], a.least, c.charter.Inherited().Token) + 1
		}
	}
	return 0
}

func (b *Bid) begin(now Time, g *group, token lease.Token) {
	m := b.member
	b.tenure, b.group = m.holder.Begin(b.election, token, g.ttl), g
	b.attempt.asked, b.attempt.taken, b.attempt.refused = now, 0, 0
	g.bids.set(b.election, b)
	m.ask(now, b, everyone)
}

const everyone = ^lease.Set(0)

// pursue moves an attempt on, and reports whether a quorum could still grant it.
func (b *Bid) pursue(now Time) (hopeful bool) {
	m, a, g := b.member, b.attempt, b.group
	if m.holder.Extend(now, b.tenure) {
		b.win(now)
		return true
	}
	voters := m.backers(now, g) &^ a.taken
	token := m.token(a, voters)
	if now.Sub(a.asked) >= timing.Reluctance(g.ttl) {
		token = max(token, m.token(a, voters&^b.reluctant()))
	}
	if token > b.tenure.Token {
		b.drop(now)
		b.begin(now, g, token)
	}
	return token != 0
}

// reluctant returns the voters that refuse although the token is high enough for
// them, as one with a full disk does. A quorum without them may need a higher token.
func (b *Bid) reluctant() (voters lease.Set) {
	a := b.attempt
	for place := range (a.refused &^ b.tenure.Granted()).All() {
		if place >= len(a.promises) || a.promises[place] < b.tenure.Token {
			voters |= lease.One(place)
		}
	}
	return voters
}

func (b *Bid) win(now Time) {
	m, a, t := b.member, b.attempt, b.tenure
	b.attempt, b.lapsed, b.yielded = nil, false, false
	if b.working = b.worker.Elected(Win{t.Token, t.TTL, t.Deadline().Add(-lease.Validity(t.TTL)), a.chosenBy}); !b.working {
		b.drop(now)
		return
	}
	m.ask(now, b, a.refused) // a Renew needs neither a higher token nor a write
	b.group.earliest, b.group.lapsing = min(b.group.earliest, t.Deadline()), min(b.group.lapsing, t.Deadline())
	m.stir(&b.group.task)
	m.rouseVoters()
}

func (b *Bid) takeReply(now Time, p *peer, petition *petition, reply lease.Reply) {
	b.member.stir(b.task)
	a := b.attempt
	switch reply.Verdict {
	case lease.Granted, lease.Recorded, lease.Claimed:
		return
	case lease.Taken:
		if a != nil {
			a.taken |= lease.One(p.place)
		}
	case lease.Stale:
		if a == nil {
			b.member.ask(now, b, lease.One(p.place))
		} else {
			a.promise(p.place, reply.Value)
		}
	default:
		petition.later = append(petition.later, b.election)
	}
	if a != nil {
		a.refused |= lease.One(p.place)
	}
}

// seeFree asks a voter again that has come free.
func (b *Bid) seeFree(now Time, place int) {
	if b.tenure == nil || b.tenure.Granted().Has(place) {
		return
	}
	if a := b.attempt; a != nil {
		if !a.taken.Has(place) {
			return
		}
		a.taken &^= lease.One(place)
	}
	b.member.ask(now, b, lease.One(place))
}

// extend is a sweep's part for one tenure.
func (b *Bid) extend(now Time) {
	t, g := b.tenure, b.group
	if b.attempt != nil {
		return
	}
	if b.member.holder.Extend(now, t) && !b.worker.Renewed(now, t.Deadline().Add(-lease.Validity(t.TTL))) {
		t.GiveUp()
	}
	if t.Phase(now) == lease.Leading {
		g.lapsing = min(g.lapsing, t.Deadline())
	} else if !b.lapsed {
		b.lapsed = true
		b.worker.Lapsed()
		b.member.stir(b.task)
	}
	if now >= t.Deadline() {
		b.drop(now) // even if the work hangs, as the support would keep the grants for ever
	} else {
		g.earliest = min(g.earliest, t.Deadline())
	}
}

// Leads reports whether the lease holds and is being renewed.
func (b *Bid) Leads(now Time) bool { return b.tenure != nil && b.tenure.Phase(now) == lease.Leading }

// hold settles a leader's claim, and hands over if its TTL is outdated.
func (b *Bid) hold(now Time) {
	if outcome := b.member.holder.Settle(now, b.tenure); outcome != 0 {
		b.worker.Claimed(outcome == lease.Recorded)
	}
	if !b.yielded && b.outdated(now) {
		b.yielded = true
		b.worker.Yield("")
	}
}

// outdated reports whether the tenure's TTL, which it keeps for life, is no longer
// allowed, or is a stopgap for one that a quorum would now grant.
func (b *Bid) outdated(now Time) bool {
	m := b.member
	if b.tenure.TTL > m.council.allowed {
		return true
	}
	g := m.group(b.wanted)
	return b.tenure.TTL < b.wanted && g != nil && b.wanted <= m.council.allowed && m.council.roll.Quorum(m.backers(now, g))
}

// drop lets the tenure's grants go. Its work must have ended or never begun, or
// its deadline must have passed.
func (b *Bid) drop(now Time) {
	if m := b.member; b.tenure != nil {
		m.holder.Release(b.tenure)
		m.ask(now, b, b.asked)
		b.group.bids.remove(b.election)
		b.group.used, b.tenure, b.asked = now, nil, 0
		if len(b.group.bids.names) == 0 {
			b.group.earliest, b.group.lapsing = never, never
		}
	}
}

func (b *Bid) giveUp(now Time) {
	b.drop(now)
	b.attempt = nil
}

// Release reports that the work of the last tenure has ended.
func (b *Bid) Release(now Time) {
	b.giveUp(now)
	b.working = false
	b.member.stir(b.task)
}

// Claim asks for a tick, in place of any that is being asked for. It reports false
// if no outcome will come, as the tenure is over or has that tick or a later one.
func (b *Bid) Claim(now Time, tick lease.Token) bool {
	if !b.Leads(now) || !b.tenure.Claim(tick) {
		return false
	}
	b.member.ask(now, b, everyone)
	b.member.stir(b.task)
	return true
}

func newAttempt(now Time, g *group, chosenBy string, least lease.Token) *attempt {
	return &attempt{until: now.Add(timing.Attempt(g.ttl)), chosenBy: chosenBy, least: least}
}
