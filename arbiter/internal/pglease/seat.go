package pglease

import (
	"context"
	"errors"
	"reflect"
	"slices"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// seat is a member's part in an election. Candidates take a place in a line, and the
// oldest takes the lease when it is free.
type seat struct {
	*remote.Member
	stake

	outcome chan outcome // of the campaign; nil outside one
	vacant  driver.Instant
	claims  map[claim]chan bool
	shown   *remote.Sight
}

type outcome struct {
	lease *driver.Lease
	err   error
}

// Follow leaves the reading to the agent, which all seats share.
func (s *seat) Follow(ctx context.Context) error {
	<-ctx.Done()
	s.agent.leave(s)
	return nil
}

func (s *seat) Acquire(ctx context.Context) (*driver.Lease, error) {
	defer s.Campaign()()
	result := make(chan outcome, 1)
	s.agent.update(func() { s.outcome, s.active, s.agent.look = result, true, min(s.agent.look, s.agent.asked+quickPoll) })
	defer context.AfterFunc(ctx, func() {
		s.agent.update(func() {
			if s.outcome == result {
				s.finish(outcome{err: ctx.Err()})
			}
		})
	})()
	got := <-result
	return got.lease, got.err
}

// finish ends the campaign, and gives up the place in the line.
func (s *seat) finish(result outcome) {
	if place := s.place(s.agent.mirror.topic(s.id)); place != nil {
		place.spent = true
	}
	s.outcome <- result
	s.outcome, s.active = nil, false
}

func (s *seat) Release(lease *driver.Lease) {
	s.Drop()
	s.agent.release(lease)
}

func (s *seat) wants(*entry) bool { return s.outcome != nil }
func (s *seat) note(*entry)       {}

// awaits is true of the holder, who may have been asked to resign, and of its successor.
func (s *seat) awaits() bool {
	m := &s.agent.mirror
	t := m.topic(s.id)
	if holder := t.leases[""]; holder != nil && holder.Session == s.session {
		return true
	}
	return s.position(t, s.Now()) == 0
}

// position is -1 for a member that is not in the line.
func (s *seat) position(t topic, now driver.Instant) int {
	if s.outcome == nil || s.place(t) == nil {
		return -1
	}
	return slices.IndexFunc(s.agent.mirror.line(t, now), func(e *entry) bool { return e.Session == s.session })
}

func (s *seat) plan(t topic, now driver.Instant, next *changes) (change, look driver.Instant) {
	for c := range s.claims {
		next.Claim = append(next.Claim, c)
	}

	change, look = never, never
	position, holder := s.position(t, now), t.leases[""]
	var held session
	if holder != nil {
		if held = s.agent.mirror.sessions[holder.Session]; held.shown() > s.agent.asked {
			look = held.shown() // so as not to name it any longer
		}
	}
	if held.over > now {
		s.vacant = never
	} else {
		s.vacant = min(s.vacant, now)
	}
	if s.outcome != nil && s.place(t) == nil && next.size() < mostChanges {
		next.Put = append(next.Put, s.put(candidateKind, placeKey(s.session), ""))
	}
	if position < 0 {
		return change, look
	}

	if position == 0 {
		// The count of a TTL begins when a beat is seen, so look just after the next one.
		if due := held.made + remote.RenewalInterval(held.ttl) + beatSlack; holder != nil && due > s.agent.asked {
			look = min(look, due)
		}
		if overdue := held.made+remote.RenewalInterval(held.ttl) < now; overdue || !s.agent.link.listening {
			look = min(look, s.agent.asked+quickPoll)
		}
	}
	if change = held.over; s.vacant != never {
		change = max(s.vacant, s.quiet()) + driver.Instant(position)*turn(s.settings.TTL)
	}
	if change <= now && next.size() < mostChanges {
		next.Put = append(next.Put, s.put(electionKind, "", s.settings.Advertise))
	}
	return change, look
}

var errQuiet = errors.New("the tables are new, or the database has been restarted or restored, so any older lease must first run out")

func (s *seat) settle(t topic, now driver.Instant, renewed bool) {
	a := s.agent
	sight := remote.Sight{Problem: a.problem}
	if a.problem == nil {
		if sight = a.mirror.sight(t, now); s.outcome == nil && t.leases[""] == nil && len(sight.Line) > 0 && now < s.quiet() {
			sight.Warning = errQuiet.Error() // a candidate has it as its trouble
		}
	}
	// The revision alone is no news, and there may be thousands of seats.
	if s.shown == nil || !reflect.DeepEqual(*s.shown, sight) {
		if s.shown = new(sight); a.problem == nil {
			sight.Revision = a.mirror.cursor
		}
		s.Show(sight)
	}
	switch won := s.won(t.leases[""]); {
	case s.outcome == nil:
	case remote.IsFatal(a.problem):
		s.finish(outcome{err: withRemedy(a.problem)})
	case won != nil && renewed:
		won.lease = s.Hold(remote.Bid{
			ID: won.candidate().ID, Token: won.Token, Revision: won.Revision, Sent: a.renewed, Ticket: ticket(won.Token),
			Claim: func(ctx context.Context, c remote.Claim) error {
				return s.claim(ctx, claim{won.Token, c.Tick.UnixNano(), c.ID})
			},
		})
		s.finish(outcome{lease: won.lease})
	case a.problem == nil && t.leases[""] == nil && now < s.quiet():
		s.Trouble(errQuiet)
	default:
		s.Trouble(nil)
	}
}

func (s *seat) claim(ctx context.Context, c claim) error {
	verdict := make(chan bool, 1)
	s.agent.update(func() { s.claims[c] = verdict })
	defer s.agent.update(func() { delete(s.claims, c) })
	select {
	case won := <-verdict:
		if !won {
			return driver.ErrClaimed
		}
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (s *seat) judge(verdicts map[string]bool) {
	for c, verdict := range s.claims {
		if won, judged := verdicts[c.ID]; judged {
			verdict <- won
			delete(s.claims, c)
		}
	}
}
