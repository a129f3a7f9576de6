package protocol

import (
	"cmp"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// Next-in-line is the default nominator, which is also every other's fallback:
// the best member that can be chosen asks for the lease the moment a majority is
// free to grant it. All know the order beforehand, so there is no round of
// voting and no random back-off.

// attempt is one try at a vacancy, which may take several tenures if a token
// proves too low.
type attempt struct {
	began    Time
	chosenBy string
}

// appointment is a resigning leader's choice of successor. It holds for one
// vacancy, or the heir could not hand over in its turn.
type appointment struct {
	heir  string
	after lease.Token
	until Time
}

// rank orders members. All compare alike, so all pick the same.
type rank struct {
	standing Standing
	priority int
	name     string
}

// compare is positive if r is the better.
func (r rank) compare(other rank) int {
	return cmp.Or(cmp.Compare(r.standing, other.standing), cmp.Compare(r.priority, other.priority), cmp.Compare(other.name, r.name))
}

func (s *seat) rank(index int) rank {
	return rank{s.views[index].Standing, s.views[index].Priority, s.member.peers[index].name}
}

func (s *seat) standing(now Time) Standing {
	switch {
	case s.holder == nil:
		return Passive
	case s.unhealthy:
		return Unhealthy
	case !s.campaigning || s.holder.Phase(now) == lease.Over:
		return Idle
	case !s.member.config.Available && !s.member.echoedByMajority(now, s.settings.TTL):
		return CutOff
	case now < s.asideUntil:
		return Reserve
	default:
		return Eligible
	}
}

func (s *seat) standAside(now Time) { s.asideUntil = now.Add(timing.StandAside(s.settings.TTL)) }

// present reports whether a member's view is fresh enough to act on.
func (s *seat) present(now Time, index int) bool {
	return recent(now, s.views[index].heard, s.settings.TTL) && !s.member.peers[index].down
}

func (s *seat) canBeChosen(now Time, index int) bool {
	return s.present(now, index) && s.views[index].Standing >= Reserve && s.views[index].Leads == 0
}

// best returns the index of the best member that can be chosen, or -1.
func (s *seat) best(now Time) int {
	best := -1
	for index := range s.views {
		if s.canBeChosen(now, index) && (best < 0 || s.rank(index).compare(s.rank(best)) > 0) {
			best = index
		}
	}
	return best
}

// nextInLine returns the index of a resigning leader's heir, or else of the best.
func (s *seat) nextInLine(now Time) (index int, appointed bool) {
	for from := range s.views {
		if v := &s.views[from]; v.Heir != "" && recent(now, v.heard, s.settings.TTL) {
			if heir := s.member.indexOf(v.Heir); heir >= 0 && s.canBeChosen(now, heir) {
				return heir, true
			}
		}
	}
	return s.best(now), false
}

// newest returns the highest token known to have led, as of this moment.
func (s *seat) newest() lease.Token { return max(s.latest, s.renewer.Token) }

// freeAt returns when a majority of voters will be free to grant, if the leader
// renews no more.
func (s *seat) freeAt(now Time) Time {
	if s.member.config.Available {
		return s.unclaimedAt()
	}
	times := make([]Time, 0, MaxVoters)
	for index := range s.voters() {
		if s.present(now, index) {
			times = append(times, s.views[index].grantUntil)
		}
	}
	if len(times) < s.member.majority() {
		return never
	}
	slices.Sort(times)
	return times[s.member.majority()-1]
}

// contend moves the holder on. A step can call for the next, as when a lone
// voter wins at once, so the phases follow one another.
func (s *seat) contend(now Time, wall lease.Token, beat bool) {
	for index := range s.views {
		s.holder.Observe(max(s.views[index].Promise, s.views[index].Leads))
	}
	if s.holder.Phase(now) == lease.Idle {
		s.await(now, wall)
	}
	if s.holder.Phase(now) == lease.Acquiring {
		s.acquire(now, wall)
	}
	if s.holder.Phase(now) == lease.Leading {
		s.renew(now, beat)
		s.yieldToBetter(now)
	}
	if s.holder.Phase(now) == lease.Over && !s.lapsed {
		s.lapsed = true
		s.emit(Event{Kind: Lapsed, Tenure: s.holder.Tenure()})
	}
}

// await begins a tenure when there is a vacancy and this member is chosen for it.
func (s *seat) await(now Time, wall lease.Token) {
	free := s.freeAt(now)
	next, appointed := s.nextInLine(now)
	chosen, chosenBy := next == s.member.self, election.NextInLine
	if nominated, decides := s.consultNominator(now, free); decides && !appointed {
		chosen, chosenBy = nominated, s.settings.Nominator.Name
	}
	since := cmp.Or(s.unclaimed, now)
	s.unclaimed = 0
	// Whoever is ahead may never ask, if its own majority has a voter that must wait.
	if !chosen && now.Sub(since) >= timing.OpenTurn(s.settings.TTL) && !s.member.config.Available {
		chosen, chosenBy = true, election.NextInLine
	}
	switch {
	case s.standing(now) < Reserve:
	case now < free:
		s.wakeBy(free)
	case !chosen:
		s.unclaimed = since
		s.wakeBy(s.nextRetry(now)) // it may fall silent, too
	default:
		s.attempt = attempt{began: now, chosenBy: chosenBy}
		if s.vacancy != nil {
			s.vacancy.spent = true
		}
		s.begin(wall)
	}
}

func (s *seat) begin(wall lease.Token) {
	s.holder.Begin(wall)
	s.hurry = true
	for index := range s.views {
		s.views[index].verdict = 0
	}
}

func (s *seat) acquire(now Time, wall lease.Token) {
	switch {
	case !s.campaigning || s.unhealthy || s.outvoted(now):
		s.release()
		return
	case now >= s.attempt.began.Add(timing.Attempt(s.settings.TTL)):
		s.release()
		s.standAside(now)
		s.wakeBy(s.nextRetry(now))
		return
	case slices.ContainsFunc(s.views, func(v view) bool { return v.verdict == lease.Stale }):
		// The refusal named a promise, which the next token will exceed.
		s.release()
		s.begin(wall)
	}
	if s.hurry || now >= s.retryAt {
		s.hurry = false
		s.request(now)
	}
	s.wakeBy(s.retryAt)
}

// outvoted reports whether other tenures hold so many grants that this one
// cannot win, and one of them has won or has the better rank. Of two that split
// the grants, just one gives way.
func (s *seat) outvoted(now Time) bool {
	if s.member.config.Available {
		return false
	}
	own := rank{priority: s.settings.Priority, name: s.member.config.Name}
	soon := now.Add(timing.Jitter(s.settings.TTL))
	open, beaten := 0, false
	for index := range s.voters() {
		switch v := &s.views[index]; {
		case !s.present(now, index):
		case v.grantUntil <= soon || v.Grant.Member == own.name:
			open++
		case !v.Waiting:
			beaten = beaten || v.GrantWon || own.compare(rank{priority: v.GrantPriority, name: v.Grant.Member}) < 0
		}
	}
	return beaten && open < s.member.majority()
}

// renew rides on each beat, and presses harder once half the lease has gone.
func (s *seat) renew(now Time, beat bool) {
	pressAt := s.holder.Deadline().Add(-timing.Urgency(s.settings.TTL))
	if beat || s.hurry || now >= max(pressAt, s.retryAt) {
		s.request(now)
	}
	s.wakeBy(min(max(pressAt, s.retryAt), s.holder.Deadline()))
}

// yieldToBetter asks the work to hand over, under pre-emption, once a higher
// priority has been eligible for long enough.
func (s *seat) yieldToBetter(now Time) {
	if s.member.config.Available {
		s.yieldToRival(now)
	}
	if !s.settings.Preempt || s.outranked == never {
		return
	}
	best := s.best(now)
	if best < 0 || s.views[best].Standing != Eligible || s.views[best].Priority <= s.settings.Priority {
		s.outranked = 0
		return
	}
	s.outranked = cmp.Or(s.outranked, now)
	if due := s.outranked.Add(s.settings.PreemptIn); now < due {
		s.wakeBy(due)
		return
	}
	s.outranked = never
	s.emit(Event{Kind: Outranked, Name: s.member.peers[best].name, Tenure: s.holder.Tenure()})
}
