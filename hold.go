package hustings

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hustings/hustings/driver"
)

// spell is a tenure whose work has begun. Its fields are under the election's mutex.
type spell struct {
	lease    *driver.Lease
	working  context.Context // the work's; it ends when a drain begins
	holds    int
	released chan struct{} // made when the work returns, and closed by the last hold
}

// draining returns why the spell is coming to an end, or nil.
func (s *spell) draining() error {
	switch {
	case s.lease.Cause() != nil:
		return s.lease.Cause()
	case untilLost(s.lease) <= 0:
		return ErrLost
	}
	return context.Cause(s.working)
}

// Hold lends this member's tenure to a request handler, or to other work that runs
// outside [Election.Lead]. It never waits: ok is false unless the work of Lead has
// been started and has not been told to stop.
//
// A handover waits until done is called, and the lease is renewed meanwhile. No hold
// can keep a lease that is lost, so check the tenure, and fence with its token, as
// work does. It is harmless to call done twice, or when ok is false.
func (e *Election) Hold() (tenure Tenure, done func(), ok bool) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	s := e.spell
	if s == nil || s.draining() != nil {
		return Tenure{}, func() {}, false
	}
	s.holds++
	return Tenure{s.lease, e}, sync.OnceFunc(func() {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		if s.holds--; s.holds == 0 && s.released != nil {
			close(s.released)
		}
	}), true
}

// outwaitHolds returns once every hold of a spell that is draining is done, or its
// lease is over.
func (e *Election) outwaitHolds(s *spell) {
	e.mutex.Lock()
	holds := s.holds
	s.released = make(chan struct{})
	e.mutex.Unlock()
	if holds == 0 {
		return
	}
	e.news.tell()
	select {
	case <-s.released:
		return
	case <-s.lease.Lost():
	}
	for left := s.lease.Remaining(); left > 0; left = s.lease.Remaining() {
		select {
		case <-s.released:
			return
		case <-time.After(left):
		}
	}
}

// Await is [Election.Leader], but waits out a vacancy, and this member's own drain.
// If ctx ends first, the error wraps its cause and [ErrNoLeader].
func (e *Election) Await(ctx context.Context) (Leader, error) {
	for {
		changed := e.news.next()
		if err := context.Cause(e.open); err != nil {
			return Leader{}, err
		}
		if leader, draining := e.hint(); leader.Name != "" && !draining {
			return leader, nil
		}
		select {
		case <-changed:
		case <-e.open.Done():
		case <-ctx.Done():
			reason := "the leader is handing over"
			if report := e.Status(); report.Leader == nil {
				reason = report.Reason
			}
			return Leader{}, fmt.Errorf("%w: %s (%w)", ErrNoLeader, reason, context.Cause(ctx))
		}
	}
}

// hint returns who leads without asking the arbiter, and whether that is this
// member in a drain.
func (e *Election) hint() (_ Leader, draining bool) {
	self := e.node.member.Name
	if s := e.current(); s != nil && s.lease.Remaining() > 0 {
		return Leader{self, s.lease.Grant().Token, e.advertise}, s.draining() != nil
	}
	// A view that names this member may be of a tenure that has just ended.
	if leader := e.board.latest(); leader.Name != self {
		return leader, false
	}
	return Leader{}, false
}
