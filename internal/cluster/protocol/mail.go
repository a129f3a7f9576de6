package protocol

import (
	"cmp"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

const (
	// maxLoad is about how many bytes a status may fill. After a full one, the rest
	// waits for its echo. It is small, as every heartbeat waits while a voter reads one.
	maxLoad = 64 << 10
	// overhead is about what an item takes beside its texts.
	overhead = 32
	// crowd is how many members may be told of a change at once. Beyond that, those
	// who need not act are told a little later, out of the successor's way.
	crowd = 32
)

// outbox is what a member has yet to tell a peer. The queues name what has
// changed, and a status says how it stands by then.
type outbox struct {
	own  queue[string] // the elections of this member's stands
	news queue[topic]  // from this voter

	answers      []lease.Answer
	nominations  []Nomination
	resignations []Resignation
	flags        Flags
	unstored     bool // it was refused for want of a write

	numbered, told uint64 // the last status's number, and the last edition of the profile
	opened         Time   // when the present account began
	blocked        Time   // when a full status went that it has yet to echo, or zero
	urged          Time   // when the next status must go, or never
	prompt         Time   // when this member last prompted it
	prompted       Time   // when it last prompted this member
	mailing        bool   // it is among the member's mailing
}

// topic names a docket, a colleague or an owner.
type topic struct{ election, colleague string }

// urge has a status go to a peer by some time.
func (m *Member) urge(p *peer, by Time) {
	if by < p.urged {
		p.urged = by
		m.stir(&p.task)
	}
}

// soon returns when to pass on news that may wait if there is a crowd to tell.
func (m *Member) soon(now Time, p *peer, listeners int) Time {
	if listeners <= crowd || p.place != noPlace {
		return now
	}
	return now.Add(timing.Retry(m.council.ttl))
}

// open begins a new account.
func (m *Member) open(now Time, p *peer) {
	p.linked, p.seen, p.own, p.news, p.blocked = true, now, queue[string]{}, queue[topic]{}, 0
	p.flags |= Fresh | Prompt
	m.standAll(now, p)
	for _, s := range p.stands.values {
		m.brief(s)
	}
	m.urge(p, now)
	m.stir(&p.task)
}

// beatAt returns when a peer is next prompted. One of the two prompts and the
// other answers, which halves the packets. It is the one in more need of a quick
// answer, and the other takes over if that falls silent.
func (m *Member) beatAt(now Time, p *peer) Time {
	pace, first := m.council.profile.Pace, true
	if p.profile != nil && p != m.self {
		first = cmp.Or(
			cmp.Compare(p.profile.Pace, pace), order(p.place != noPlace, m.votes()),
			order(m.holds(), p.said&Holds != 0), cmp.Compare(p.name, m.config.Name),
		) > 0
		pace = min(pace, p.profile.Pace)
	}
	// On multiples of the beat, the prompts to all voters go out in one step.
	beat := Time(max(1, timing.Beat(pace)))
	at := (p.prompt/beat + 1) * beat
	if !first {
		at = max(p.prompt, p.prompted).Add(timing.Stopgap(pace))
	}
	return min(at, m.pressAt(now, p))
}

// order is positive if only a is true.
func order(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	default:
		return -1
	}
}

func (m *Member) due(now Time, p *peer) bool {
	return p.linked && now >= min(p.urged, m.beatAt(now, p))
}

// flush composes the statuses that are due, and sets the peers' alarms.
func (m *Member) flush(now Time) (sends []Envelope) {
	for _, p := range m.mailing {
		if p.mailing = false; m.peers.get(p.name) != p {
			continue
		}
		if m.due(now, p) {
			sends = append(sends, Envelope{p.name, m.compose(now, p), p.said&Behind != 0})
		}
		wake := m.forgetAt(p)
		if p.linked {
			wake = min(wake, p.urged, m.beatAt(now, p))
		}
		for _, then := range [...]Time{p.heard, p.shunned} {
			if absent := then.Add(m.patience(p) + 1); then != 0 && absent > now && p != m.self {
				wake = min(wake, absent)
			}
		}
		m.schedule(&p.task, wake)
	}
	m.mailing = m.mailing[:0]
	return sends
}

func (m *Member) compose(now Time, p *peer) *Status {
	c := &m.council
	p.numbered++
	m.statuses++
	status := &Status{
		Number: p.numbered, Sent: now, Edition: c.edition, Flags: p.flags,
		Answers: p.answers, Nominations: p.nominations, Resignations: p.resignations,
	}
	if p.heard != 0 {
		status.Echo, status.EchoAge = p.sent, now.Sub(p.heard)
	}
	if p.flags&Fresh != 0 {
		p.opened = now
	}
	if p.flags&Fresh != 0 || p.told != c.edition {
		status.Profile, p.told = c.profile, c.edition
	}
	prompt := now >= m.beatAt(now, p)
	p.flags, p.urged, p.answers, p.nominations, p.resignations = 0, never, nil, nil, nil

	room := maxLoad
	if p.blocked != 0 {
		room = 0
	}
	room = m.addStands(p, status, room)
	room = m.addRequests(now, p, status, room)
	if room = m.addNews(now, p, status, room); room <= 0 && p.blocked == 0 {
		p.blocked, prompt = now, true
	}
	status.Flags |= Prompt.when(prompt) | Holds.when(m.holds()) | Stranded.when(c.stranded) | Behind.when(p.behind)
	if status.Flags&Prompt != 0 {
		p.prompt = now
	}
	return status
}

// Backlog reports whether a voter that is in touch has yet to be sent a release
// or a stand, which a member that is closing should wait for.
func (m *Member) Backlog() bool {
	for place := range m.council.reached.All() {
		p := m.council.places[place]
		for _, petition := range p.petitions {
			if p.blocked != 0 && !petition.queue.empty() {
				return true
			}
		}
		if !p.own.empty() {
			return true
		}
	}
	return false
}
