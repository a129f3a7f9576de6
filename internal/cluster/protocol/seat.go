package protocol

import (
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// seat is a member's part in one election. This file carries the lease's
// messages; succession.go decides when to send them.
type seat struct {
	member   *Member
	name     string
	settings Settings
	voter    *lease.Voter
	holder   *lease.Holder // nil until joined

	views []view // by peer, its own included
	mail  []mail // by peer

	campaigning bool
	unhealthy   bool
	working     bool // from Elected until Release
	lapsed      bool // Lapsed has been reported for that tenure

	attempt     attempt
	retryAt     Time // when an unanswered request is repeated
	hurry       bool // repeat it now
	unclaimed   Time // since when the lease has been free for this member to take, or zero
	asideUntil  Time
	appointment appointment
	outranked   Time // since when a higher priority has been eligible, or zero
	vacancy     *vacancy
	inbox       []arrival

	renewer lease.Tenure // the last that asked this voter to renew
	leader  hint         // as last reported
	latest  lease.Token  // the highest token known to have led
	told    State        // as last sent to everyone

	stirred bool
	wake    Time
}

// view is the latest state of one member.
type view struct {
	State
	sent       Time // on its clock
	heard      Time
	grantUntil Time          // never too early, as it counts from the status's arrival
	verdict    lease.Verdict // its answer to this member's latest attempt
}

func newSeat(m *Member, name string) *seat {
	return &seat{
		member: m, name: name, settings: Settings{TTL: m.config.TTL},
		voter: lease.NewVoter(m.config.Durable),
		views: make([]view, len(m.peers)), mail: make([]mail, len(m.peers)),
	}
}

func (s *seat) join(settings Settings) {
	config := &s.member.config
	voters := len(config.Voters)
	if config.Available {
		voters = 1
	}
	s.leader = hint{} // so that the user is told of a sitting one
	s.settings, s.holder = settings, lease.NewHolder(config.Name, config.Incarnation, voters, settings.TTL)
}

// voters returns the views of the members whose votes this one counts.
func (s *seat) voters() []view { return s.views[:len(s.member.config.Voters)] }

// active reports whether anyone is known to have joined the election. One that
// all have left is not spoken of, and so costs nothing.
func (s *seat) active(now Time) bool {
	return slices.ContainsFunc(s.views, func(v view) bool {
		return v.Standing != Passive && recent(now, v.heard, s.settings.TTL)
	})
}

func (s *seat) advance(now Time, wall lease.Token, beat bool) {
	s.wake = never
	s.look(now)
	if s.holder != nil {
		s.contend(now, wall, beat)
		s.look(now)
	}
	s.hurry = false
	if leader, _ := s.hint(now); leader != s.leader {
		s.leader, s.latest = leader, max(s.latest, leader.token)
		s.emit(Event{Kind: Leader, Name: leader.name, Tenure: lease.Tenure{Token: leader.token}})
	}

	own := s.views[s.member.self].State
	changed := own != s.told
	s.told = own
	if (changed || beat) && s.active(now) {
		for to := range s.mail {
			if changed || !s.mail[to].answered {
				s.post(to)
			}
			s.mail[to].answered = false
		}
	}
}

// look brings this member's view of itself up to date.
func (s *seat) look(now Time) {
	m := s.member
	own := &s.views[m.self]
	own.heard = now
	own.State = State{Standing: s.standing(now), Priority: s.settings.Priority}
	if s.holder != nil && s.holder.Phase(now) == lease.Leading {
		own.Leads = s.holder.Tenure().Token
	}
	if now >= s.appointment.until || s.newest() > s.appointment.after {
		s.appointment = appointment{}
	}
	own.Heir = s.appointment.heir
	own.Promise, own.Waiting = s.voter.Promise(m.floor), m.floor.Waiting()
	own.Grant, own.grantUntil = s.voter.Grant(now)
	if own.Waiting {
		own.grantUntil = max(m.floor.Until, now+1)
	}
	if grantee := m.indexOf(own.Grant.Member); grantee >= 0 {
		own.GrantWon, own.GrantPriority = own.Grant == s.renewer, s.views[grantee].Priority
	}
}

func (s *seat) emit(event Event) {
	event.Election = s.name
	s.member.events = append(s.member.events, event)
}

func (s *seat) wakeBy(t Time) { s.wake = min(s.wake, t) }

func (s *seat) receive(now Time, from int, sent Time, entry *Entry) {
	if v := &s.views[from]; sent >= v.sent {
		if !recent(now, v.heard, s.settings.TTL) && entry.Standing != Passive {
			s.post(from) // a newcomer needs this member's state before it can stand
		}
		// A voter that has come free need not wait for the next retry.
		freed := entry.GrantLeft == 0 && (v.Waiting || v.Grant != lease.Tenure{})
		s.hurry = s.hurry || freed && !s.working
		v.State, v.sent, v.heard, v.grantUntil = entry.State, sent, now, now.Add(entry.GrantLeft)
	}
	for _, tenure := range entry.Releases {
		s.voter.Release(tenure)
	}
	// Rule 9. A release is a fact, so any member that knows of one passes it on.
	if entry.Grant.Member != "" && (s.voter.HasReleased(entry.Grant) || s.holder != nil && s.holder.HasReleased(entry.Grant)) {
		s.postRelease(from, entry.Grant)
	}
	if entry.Request != nil {
		s.vote(now, from, *entry.Request)
	}
	if entry.Answer != nil {
		s.count(now, from, *entry.Answer)
	}
	for _, nomination := range entry.Nominations {
		s.receiveNomination(now, from, nomination)
	}
}

// request asks every voter for the lease.
func (s *seat) request(now Time) {
	request, ok := s.holder.Request(now)
	if !ok {
		return
	}
	s.retryAt = s.nextRetry(now)
	if s.member.config.Available {
		s.grantOwn(now, request)
		return
	}
	for to := range s.voters() {
		if to != s.member.self {
			s.post(to).request = &request
		}
	}
	s.vote(now, s.member.self, request)
}

// nextRetry returns the next multiple of [timing.Retry], on which the retries of many
// elections coincide and share a message.
func (s *seat) nextRetry(now Time) Time {
	step := Time(timing.Retry(s.settings.TTL))
	return (now/step + 1) * step
}

func (s *seat) vote(now Time, from int, request lease.Request) {
	if request.Renew {
		s.renewer = request.Tenure
	}
	answer, ready := s.voter.Vote(now, s.member.floor, request)
	if !ready {
		s.member.disk.grantDue = true
		return
	}
	if answer.Verdict != lease.Granted {
		s.member.refusals[answer.Verdict]++
	}
	s.reply(now, from, answer)
}

func (s *seat) reply(now Time, to int, answer lease.Answer) {
	if to == s.member.self {
		s.count(now, to, answer)
	} else if to >= 0 {
		s.post(to).answer = &answer
	}
}

func (s *seat) count(now Time, from int, answer lease.Answer) {
	if s.holder == nil || from >= len(s.voters()) {
		return
	}
	if answer.Tenure == s.holder.Tenure() {
		s.views[from].verdict = answer.Verdict
	}
	if !s.holder.Count(now, from, answer) {
		return
	}
	event := Event{Kind: Renewed, Tenure: answer.Tenure, Sent: s.holder.Deadline().Add(-lease.Validity(s.settings.TTL))}
	if !s.working {
		// The first Renew goes at once, to tell the voters that it has won.
		s.working, s.hurry = true, true
		event.Kind, event.Name = Elected, s.attempt.chosenBy
	}
	s.emit(event)
}

// release ends the tenure, whose work must have ended or never begun.
func (s *seat) release() {
	tenure, ok := s.holder.Release()
	if !ok {
		return
	}
	s.working, s.lapsed, s.outranked = false, false, 0
	s.voter.Release(tenure)
	for to := range s.voters() {
		if to != s.member.self {
			s.postRelease(to, tenure)
			s.mail[to].request = nil
		}
	}
}

func (s *seat) postRelease(to int, tenure lease.Tenure) {
	if box := s.post(to); !slices.Contains(box.releases, tenure) {
		box.releases = append(box.releases, tenure)
	}
}
