package protocol

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// manyBids is the size from which a group's deadlines move no oftener than [timing.Sweep].
const manyBids = 10_000

// group is a member's tenures of one TTL, which one heartbeat to each voter keeps
// alive. A candidate keeps it beating while it has none, so that it can win in one
// round trip.
type group struct {
	task
	ttl  Duration
	bids table[*Bid]
	used Time

	answered bool // since the last sweep
	swept    Time
	earliest Time // no lease ends before this
	lapsing  Time // nor any that is still renewed
}

// petition is what a group has to ask of one voter. Each ask is repeated until an
// answer shows that it was heard.
type petition struct {
	queue    queue[string]
	sent     []batch
	later    []string // refused for now
	answered Time
}

type batch struct {
	sequence, epoch uint64
	elections       []string
}

func (m *Member) holds() bool {
	return slices.ContainsFunc(m.groups, func(g *group) bool { return len(g.bids.names) > 0 })
}

// groupFor returns the group for a TTL that a part wants, or nil if no quorum has been heard yet.
func (m *Member) groupFor(wanted Duration) *group {
	return m.group(min(wanted, m.council.allowed))
}

func (m *Member) group(ttl Duration) *group {
	if i, found := slices.BinarySearchFunc(m.groups, ttl, func(g *group, ttl Duration) int { return cmp.Compare(g.ttl, ttl) }); found {
		return m.groups[i]
	}
	return nil
}

// regroup keeps a group for each TTL that is in use. One that is not lingers, for its last releases.
func (m *Member) regroup(now Time) {
	c := &m.council
	for _, wanted := range slices.Sorted(maps.Keys(m.wanted)) {
		if c.allowed == 0 || m.config.Witness {
			break
		}
		if m.groupFor(wanted) == nil {
			g := &group{ttl: min(wanted, c.allowed), earliest: never, lapsing: never}
			g.run = func(now Time) Time { return m.sweep(now, g) }
			m.groups = append(m.groups, g)
			slices.SortFunc(m.groups, func(a, b *group) int { return cmp.Compare(a.ttl, b.ttl) })
			m.promptVoters(now)
		}
		m.groupFor(wanted).used = now
	}
	m.groups = slices.DeleteFunc(m.groups, func(g *group) bool {
		if len(g.bids.names) > 0 {
			g.used = now
		}
		if now <= g.used.Add(g.ttl) {
			return false
		}
		m.holder.Drop(g.ttl)
		for _, p := range c.places {
			if p != nil {
				delete(p.petitions, g.ttl)
			}
		}
		return true
	})
}

func (m *Member) promptVoters(now Time) {
	for _, p := range m.council.places {
		if p != nil {
			p.flags |= Prompt
			m.urge(p, now)
		}
	}
}

// sweep moves the deadlines of a group's leases, and ends those that have passed.
func (m *Member) sweep(now Time, g *group) (wake Time) {
	pause := timing.Sweep(g.ttl) * Duration(min(len(g.bids.names), manyBids)) / manyBids
	// When answers come late, the leases cannot spare the whole pause.
	due := min(g.swept.Add(pause), max(g.swept.Add(pause/4), g.lapsing.Add(-timing.Urgency(g.ttl))))
	if now >= g.earliest || g.answered && now >= due {
		pressed := g.lapsing
		g.answered, g.swept, g.earliest, g.lapsing = false, now, never, never
		for _, b := range slices.Backward(g.bids.values) {
			b.extend(now)
		}
		if g.lapsing != pressed {
			m.rouseVoters()
		}
	}
	if g.answered {
		return min(g.earliest, due)
	}
	return g.earliest
}

// rouseVoters has the voters' alarms set again.
func (m *Member) rouseVoters() {
	for _, p := range m.council.places {
		if p != nil {
			m.stir(&p.task)
		}
	}
}

// pressAt returns when to prompt a voter ahead of the beat: while an ask has no
// answer, or once half of a lease has gone.
func (m *Member) pressAt(now Time, p *peer) Time {
	at := never
	for _, g := range m.groups {
		petition := p.petitions[g.ttl]
		if petition == nil {
			continue
		}
		retry := p.prompt.Add(timing.Retry(g.ttl))
		if petition.live(now, g) && p.presence.heard && len(petition.sent)+len(petition.later) > 0 {
			at = min(at, retry)
		} else if g.lapsing != never {
			at = min(at, max(retry, g.lapsing.Add(-timing.Urgency(g.ttl))))
		}
	}
	return at
}

// live reports whether the holder names an epoch, without which no ask is heeded.
func (p *petition) live(now Time, g *group) bool {
	return p.answered != 0 && now < p.answered.Add(g.ttl)
}

func (p *petition) askAgain(elections []string) {
	for _, election := range elections {
		p.queue.add(election)
	}
}

// ask has some voters asked for whatever a tenure needs of them. A voter that
// gives no support is asked when it does.
func (m *Member) ask(now Time, b *Bid, voters lease.Set) {
	for place, p := range m.council.places {
		if p == nil || !voters.Has(place) {
			continue
		}
		if petition := p.petitions[b.group.ttl]; petition != nil && (petition.live(now, b.group) || b.asked.Has(place)) {
			petition.queue.add(b.election)
			b.asked |= lease.One(place)
			m.urge(p, now)
		}
	}
}

// addRequests gives a status its heartbeats, and returns the room that is left.
func (m *Member) addRequests(now Time, p *peer, status *Status, room int) int {
	if p.place == noPlace || m.config.Available && p != m.self {
		return room
	}
	for _, g := range m.groups {
		if p.petitions[g.ttl] == nil {
			p.petitions[g.ttl] = new(petition)
		}
		petition := p.petitions[g.ttl]
		if now >= p.prompt.Add(timing.Retry(g.ttl)) {
			petition.askAgain(petition.later)
			petition.later = nil
		}
		var elections []string
		for room > 0 && petition.live(now, g) && !petition.queue.empty() {
			elections = append(elections, petition.queue.pop())
			room -= overhead + len(elections[len(elections)-1])
		}
		request := m.holder.Request(now, p.place, g.ttl, elections)
		if len(request.Asks) > 0 {
			petition.sent = append(petition.sent, batch{request.Sequence, request.Epoch, elections})
			status.Flags |= Prompt
		}
		status.Requests = append(status.Requests, request)
	}
	return room
}

func (m *Member) takeAnswers(now Time, p *peer, status *Status) {
	for _, answer := range status.Answers {
		if g, petition := m.group(answer.TTL), p.petitions[answer.TTL]; g != nil && petition != nil {
			m.takeAnswer(now, p, g, petition, answer)
		}
	}
	if status.Flags&Stored != 0 {
		for _, petition := range p.petitions {
			petition.askAgain(petition.later)
			petition.later = nil
		}
		m.urge(p, now)
	}
}

func (m *Member) takeAnswer(now Time, p *peer, g *group, petition *petition, answer lease.Answer) {
	backers, lapsed := m.holder.Backers(now, g.ttl), !petition.live(now, g)
	opened := m.holder.Count(now, p.place, p.asVoter(), p.sent.Sub(p.profile.Started), answer)
	petition.answered = now
	for len(petition.sent) > 0 && petition.sent[0].sequence <= answer.Sequence {
		if sent := petition.sent[0]; sent.sequence != answer.Sequence || sent.epoch != answer.Epoch {
			petition.askAgain(sent.elections)
		}
		petition.sent = petition.sent[1:]
	}
	if opened || lapsed {
		for _, b := range g.bids.values {
			m.ask(now, b, lease.One(p.place))
		}
	}
	for _, reply := range answer.Replies {
		if tenure := m.holder.Attempt(reply); tenure != nil && tenure.TTL == g.ttl {
			g.bids.get(tenure.Election).takeReply(now, p, petition, reply)
		}
	}
	if !petition.queue.empty() && p.blocked == 0 {
		m.urge(p, now)
	}
	if g.answered = true; len(g.bids.names) > 0 {
		m.stir(&g.task)
	}
	if m.holder.Backers(now, g.ttl) != backers {
		m.stirParts()
	}
}
