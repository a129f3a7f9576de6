package protocol

import (
	"maps"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

const noPlace = -1

// peer is what a member knows of another, or of its own other side.
type peer struct {
	task
	outbox
	name   string
	place  int    // on the roll, if it votes
	listed bool   // some terms name it, so it is never forgotten
	linked bool   // a hint, never proof
	buried uint64 // an incarnation that its guard has declared dead
	seen   Time   // when it last showed any sign of life

	incarnation uint64
	met         Time // when that incarnation was first heard
	shunned     Time // when it was last ignored as a twin
	inbox

	// As the rest of the member last took it to be:
	presence presence

	stands    table[*stand]          // with this voter
	petitions map[Duration]*petition // to that voter, by TTL
}

// inbox is what one incarnation of a peer has said.
type inbox struct {
	number, edition uint64
	sent            Time // on its clock
	heard           Time
	said            Flags
	profile         *Profile // nil until one comes
	outdated        bool     // a later profile has gone missing
	behind          bool     // a status of its present account has gone missing
	hearsUs         bool
	roundTrip       Duration
}

// presence is how well a peer is in touch.
type presence struct {
	contact  bool // its statuses arrive
	heard    bool // and are heeded
	reached  bool // and it hears this member in good time
	stranded bool // it says that no quorum hears it
}

// peer finds or adds a peer.
func (m *Member) peer(now Time, name string) *peer {
	p := m.peers.get(name)
	if p == nil {
		// Numbers must rise even for a peer that has been forgotten, and has not forgotten.
		p = &peer{name: name, place: noPlace, seen: now, outbox: outbox{numbered: m.statuses, urged: never}}
		p.run = func(now Time) Time { return m.attend(now, p) }
		m.peers.set(name, p)
	}
	return p
}

// patience returns how long a peer counts as present after it was last heard.
func (m *Member) patience(p *peer) Duration {
	if p.profile == nil {
		return timing.Presence(m.council.ttl)
	}
	return timing.Presence(min(m.council.ttl, p.profile.TTL))
}

// attend notices that a peer has come or gone. [Member.flush] sets its alarm.
func (m *Member) attend(now Time, p *peer) Time {
	recent := func(then Time) bool {
		return p == m.self || p.linked && then != 0 && now.Sub(then) <= m.patience(p)
	}
	is := presence{contact: recent(max(p.heard, p.shunned)), heard: p.profile != nil && recent(p.heard)}
	is.reached, is.stranded = is.heard && (p.hearsUs || p == m.self), p.said&Stranded != 0
	if is != p.presence {
		p.presence = is
		for _, s := range p.stands.values {
			m.stir(&s.file.task)
		}
		if p.listed || p.place != noPlace {
			m.stir(&m.council.task)
		}
	}
	if now >= m.forgetAt(p) {
		m.reset(p)
		m.unseat(p)
		m.peers.remove(p.name)
		p.linked = false
	} else if !p.mailing {
		p.mailing, m.mailing = true, append(m.mailing, p)
	}
	return never
}

// forgetAt returns when a silent peer is dropped, by which time its supports have ended.
func (m *Member) forgetAt(p *peer) Time {
	if p.listed || p == m.self {
		return never
	}
	return p.seen.Add(timing.Memory(m.config.MaxTTL))
}

// Link takes the news that a connection to a peer has opened or closed. Either
// may have cost some statuses.
func (m *Member) Link(now Time, name string, up bool) {
	switch p := m.peers.get(name); {
	case p == m.self:
	case up:
		m.open(now, m.peer(now, name))
	case p != nil:
		p.linked, p.own, p.news = false, queue[string]{}, queue[topic]{}
		m.stir(&p.task)
	}
}

// Missed takes the news that a status has come from a peer and could not be read
// for want of an earlier one.
func (m *Member) Missed(now Time, name string) {
	if p := m.peers.get(name); p != nil && !p.behind {
		p.behind = true
		m.urge(p, now)
	}
}

// reset drops all that an incarnation of a peer has said.
func (m *Member) reset(p *peer) {
	p.inbox, p.shunned = inbox{}, 0
	for _, s := range slices.Backward(p.stands.values) {
		m.withdraw(s)
	}
	if m.forgetNews(p); p.place != noPlace {
		m.reconvene()
	}
}

// Bury takes a guard's word that a tenure's work has ended and its member is dead.
// That member's other tenures stand, as their work may not have ended.
func (m *Member) Bury(now Time, election string, holder lease.Identity, token lease.Token) {
	m.voter.Evict(election, holder, token)
	m.touch(now, election)
	if holder.Name == m.config.Name {
		return
	}
	p := m.peer(now, holder.Name)
	if p.buried != holder.Incarnation && p.incarnation == holder.Incarnation {
		m.reset(p)
	}
	p.buried = holder.Incarnation
	m.stir(&p.task)
}

// Receive takes a status. Now must be read after it arrived, and wall is the wall clock.
func (m *Member) Receive(now Time, wall lease.Token, from string, incarnation uint64, status *Status) {
	if p := m.peer(now, from); p != m.self && incarnation != p.buried {
		m.wall = wall
		m.receive(now, p, incarnation, status)
	}
}

func (m *Member) receive(now Time, p *peer, incarnation uint64, status *Status) {
	p.seen = now
	m.stir(&p.task)
	replaced := p.incarnation != 0 && incarnation != p.incarnation
	if replaced {
		m.reset(p)
	}
	if incarnation != p.incarnation {
		p.incarnation, p.met = incarnation, now
	}
	if replaced || !p.linked {
		m.open(now, p)
	}
	if _, twin := m.twinWitness(p); twin {
		p.shunned = now
		return
	}
	if status.Number <= p.number {
		return
	}
	m.takeHeader(now, p, status)
	if status.Profile != nil {
		m.takeProfile(now, p, status)
	}
	p.outdated = status.Edition != p.edition
	if m.votes() {
		m.takeStands(now, p, status)
		for _, request := range status.Requests {
			m.vote(now, p, request)
		}
	}
	if p.place != noPlace {
		// An answer counts only beside the stance with which it was sent.
		if p.profile != nil && !p.outdated {
			m.takeAnswers(now, p, status)
		}
		m.takeNews(now, p, status)
	}
}

// takeHeader keeps the two accounts in step, and the beat going.
func (m *Member) takeHeader(now Time, p *peer, status *Status) {
	if status.Flags&Fresh != 0 {
		p.behind = false
		m.forgetNews(p)
	} else if p.number == 0 || status.Number != p.number+1 {
		m.Missed(now, p.name)
	}
	p.number, p.sent, p.heard, p.said = status.Number, status.Sent, now, status.Flags
	if p.hearsUs = status.Echo != 0 && status.Echo <= now; p.hearsUs {
		p.roundTrip = max(0, now.Sub(status.Echo)-status.EchoAge)
		p.hearsUs = max(status.EchoAge, p.roundTrip) <= m.patience(p)
	}
	if status.Flags&Behind != 0 && status.Echo >= p.opened && p.flags&Fresh == 0 {
		m.open(now, p)
	}
	if p.blocked != 0 && status.Echo >= p.blocked {
		p.blocked = 0
		m.urge(p, now)
	}
	if status.Flags&Prompt != 0 {
		p.prompted = now
		m.urge(p, now)
	}
}

func (m *Member) takeProfile(now Time, p *peer, status *Status) {
	profile := *status.Profile
	news := p.profile == nil || !maps.Equal(p.profile.Book, profile.Book)
	if p.profile != nil && p.profile.Stance.Equal(profile.Stance) {
		profile.Stance = p.profile.Stance // the holder compares pointers
	} else if news = true; profile.Stance.Own.TTL != 0 {
		p.flags |= Prompt // it may support this member now
		m.urge(p, now)
	}
	p.profile, p.edition = &profile, status.Edition
	if profile.Stance.Own.TTL != 0 {
		m.seatVoter(now, p)
	} else {
		m.unseat(p)
	}
	if !news {
		return
	}
	if p.place != noPlace {
		m.reconvene()
	} else if known := m.voter.Charter(); m.votes() && !m.config.Available {
		if m.voter.Learn(p.name, profile.Stance.Honours); !known.Equal(m.voter.Charter()) {
			m.stir(&m.council.task)
		}
	}
}
