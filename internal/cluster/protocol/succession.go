package protocol

import (
	"cmp"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// Next-in-line is the default nominator, which is also every other's fallback.
// Each voter names the best member that it hears, and the best of those asks for
// the lease the moment a quorum is free to grant it. All know the order
// beforehand, so there is no round of voting and no random back-off.

// Rank orders members. All compare alike, so all pick the same. The zero value is nobody.
type Rank struct {
	_         struct{} `cbor:",toarray"`
	Appointed bool
	Standing  Standing
	Aside     lease.Token
	Priority  int
	Name      string
}

func (c *Candidacy) rank(name string, standing Standing) Rank {
	return Rank{Standing: standing, Aside: c.Aside, Priority: c.Priority, Name: name}
}

// compare is positive if r is the better. Of two that stand aside, that is the one
// that began to first, so that each resignation moves the lead.
func (r Rank) compare(other Rank) int {
	return cmp.Or(
		order(r.Appointed, other.Appointed), cmp.Compare(r.Standing, other.Standing), cmp.Compare(other.Aside, r.Aside),
		cmp.Compare(r.Priority, other.Priority), cmp.Compare(other.Name, r.Name),
	)
}

// nextInLine returns the best member that any voter names.
func (s *Seat) nextInLine() (next Rank) {
	for place := range (s.part.advisers() & s.member.council.reached).All() {
		if named := s.dockets[place].Next; named.compare(next) > 0 {
			next = named
		}
	}
	return next
}

// free returns the voters that could grant this member the lease now.
func (s *Seat) free(now Time, g *group) (free lease.Set) {
	for place := range (s.member.backers(now, g) & s.part.known).All() {
		if d := &s.dockets[place]; d.Grantee.Name == "" || d.yours {
			free |= lease.One(place)
		}
	}
	return free
}

// contend moves the bid on. A step can call for the next, so the phases follow one another.
func (s *Seat) contend(now Time) {
	if s.attempt != nil {
		s.acquire(now)
	}
	if s.attempt == nil && !s.working {
		s.await(now)
	}
	if s.Leads(now) {
		s.hold(now)
		s.yieldToBetter(now)
	}
}

// await begins a tenure when there is a vacancy and this member is chosen for it.
func (s *Seat) await(now Time) {
	m, g := s.member, s.member.groupFor(s.settings.TTL)
	if g == nil {
		return
	}
	free, own, next := s.free(now, g), s.candidacy(now), s.nextInLine()
	vacant := m.council.roll.Quorum(free) && (!m.config.Available || s.unopposed(now))
	// A voter that names this member by an earlier rank has yet to hear its news.
	appointed := next.Appointed
	next.Appointed = false
	chosen, chosenBy := next == own.rank(m.config.Name, own.Standing), election.NextInLine
	if nominated, decides := s.consultNominator(now, g.ttl, vacant); decides && !appointed {
		chosen, chosenBy = nominated, s.settings.Nominator.Name
	}
	since := cmp.Or(s.unclaimed, now)
	s.unclaimed = 0
	// Whoever is ahead may never ask, if its own quorum has a voter that must wait.
	open := since.Add(timing.OpenTurn(g.ttl))
	if now >= open {
		open = open.Add(timing.Retry(g.ttl) * s.ahead(own, next.Name))
	}
	if !chosen && now >= open && !m.config.Available {
		chosen, chosenBy = true, election.NextInLine
	}
	switch {
	case own.Standing < Reserve || m.council.stranded || !vacant:
	case !chosen:
		if s.unclaimed = since; now < open {
			s.wakeBy(open)
		}
	default:
		s.attempt = newAttempt(now, g, chosenBy, s.latest)
		for place := range s.part.known.All() {
			s.attempt.promise(place, s.dockets[place].Promise)
		}
		if s.vacancy != nil {
			s.vacancy.spent = true
		}
		// Voters that are about to be free count too, or a wild clock among the first would set the token.
		s.begin(now, g, m.token(s.attempt, m.backers(now, g)))
		s.wakeBy(s.attempt.until)
	}
}

// ahead counts the members that rank better, up to a few, so that they ask in
// turn. A member that joins may not know them, and goes last.
func (s *Seat) ahead(own Candidacy, passedOver string) (count Duration) {
	const few = 8
	rank := own.rank(s.member.config.Name, own.Standing)
	if len(s.stands()) == 0 {
		return few
	}
	for _, other := range s.stands() {
		if other.canBeChosen() && other.peer.name != passedOver && other.rank().compare(rank) > 0 {
			count++
		}
	}
	return min(count, few)
}

func (s *Seat) acquire(now Time) {
	switch a := s.attempt; {
	case !s.campaigning || s.unhealthy:
		s.giveUp(now)
	case !s.pursue(now) && s.beaten():
		s.giveUp(now)
	case s.attempt == nil:
	case now >= a.until:
		s.aside = aside{since: now, ttl: s.group.ttl, after: s.tenure.Token}
		s.giveUp(now)
	default:
		s.wakeBy(a.until)
	}
}

// beaten reports whether a live rival with a grant has won or has the better rank.
// So if two candidates split the vote, just one withdraws.
func (s *Seat) beaten() bool {
	own := Rank{Priority: s.settings.Priority, Name: s.member.config.Name}
	for place := range (s.attempt.taken & s.part.known & s.member.council.heard).All() {
		d := &s.dockets[place]
		if d.Grantee.Name != "" && !d.yours && !d.Silent && (d.Leader.Name == d.Grantee.Name || d.Grantee.compare(own) > 0) {
			return true
		}
	}
	return false
}

// yieldToBetter asks the work to hand over, under pre-emption, once a higher
// priority has been eligible for long enough.
func (s *Seat) yieldToBetter(now Time) {
	if s.member.config.Available {
		s.yieldToRival(now)
	}
	if !s.settings.Preempt || s.yielded {
		return
	}
	next := s.nextInLine()
	if next.Standing != Eligible || next.Priority <= s.settings.Priority || next.Name == s.member.config.Name {
		s.outranked = 0
		return
	}
	s.outranked = cmp.Or(s.outranked, now)
	if due := s.outranked.Add(s.settings.PreemptIn); now < due {
		s.wakeBy(due)
		return
	}
	s.yielded, s.heir = true, next.Name
	s.worker.Yield(next.Name)
}
