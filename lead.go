package hustings

import (
	"context"
	"errors"
	"fmt"

	"github.com/hustings/hustings/driver"
)

// Lead campaigns, and calls work, on the caller's goroutine, each time this
// member is elected. A member campaigns only inside Lead, and one call may run
// at a time: a second gets [ErrBusy].
//
// When work must stop, its context is cancelled, and [context.Cause] says why:
//
//   - [ErrLost]: the lease could not be renewed, and ends in one grace period, or
//     at once if the arbiter has dropped it. Work must have stopped by then, or it
//     may overlap its successor.
//   - [ErrResigned]: the member resigned, turned unhealthy or was pre-empted.
//   - [ErrClosed], or the cause of ctx: the caller is shutting down.
//
// In all but the first case, the member goes on renewing while work drains, and
// [Tenure.Lost] tells if that fails. The lease is released once work has returned
// or panicked, and every [Election.Hold] is done.
//
// After a loss or a resignation, Lead drops work's result and campaigns again.
// Otherwise it returns that result. If it ends while no work is running, it
// returns the cause of ctx, or [ErrClosed].
func (e *Election) Lead(ctx context.Context, work func(ctx context.Context, tenure Tenure) error) error {
	leave, err := e.enter()
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(e.open, func() { cancel(ErrClosed) })()

	for e.ended(ctx) == nil {
		lease, err := e.campaign(ctx)
		if err != nil {
			return err
		}
		if lease == nil {
			continue
		}
		if again, err := e.serve(ctx, lease, work); !again {
			return err
		}
	}
	return e.ended(ctx)
}

// ended returns why Lead must return, if it must. It asks e.open too, because
// that reaches ctx only by way of another goroutine.
func (e *Election) ended(ctx context.Context) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return context.Cause(e.open)
}

func (e *Election) enter() (leave func(), err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.leading != nil {
		return nil, ErrBusy
	}
	e.leading = make(chan struct{})
	return func() {
		e.mutex.Lock()
		defer e.mutex.Unlock()
		close(e.leading)
		e.leading = nil
	}, nil
}

// campaign returns a lease, or nil when ctx ends or the member's health changes.
func (e *Election) campaign(ctx context.Context) (*driver.Lease, error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	e.mutex.Lock()
	healthy := e.problem == nil
	e.wake = cancel
	e.mutex.Unlock()

	if !healthy {
		<-ctx.Done()
		return nil, nil
	}
	lease, err := e.seat.Acquire(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, nil
	}
	return lease, err
}

// serve runs work for one lease, and reports whether to campaign again.
func (e *Election) serve(ctx context.Context, lease *driver.Lease, work func(context.Context, Tenure) error) (again bool, err error) {
	// Deferred, so that a panic in work does not leave the lease renewing.
	defer e.seat.Release(lease)
	defer lease.End()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	s := &spell{lease: lease, working: ctx}
	if e.ended(ctx) != nil || untilLost(lease) <= 0 || !e.begin(s) {
		return true, nil
	}
	defer e.end(lease)
	defer context.AfterFunc(ctx, e.news.tell)()
	defer context.AfterFunc(lease.Stopping(), func() { cancel(lease.Cause()) })()
	defer e.node.sentry.watch(lease)()
	defer e.outwaitHolds(s)
	defer lease.Stop(errPanicked) // any other end has given its cause by then

	err = work(ctx, Tenure{lease, e})

	if untilLost(lease) <= 0 {
		lease.Lose() // the work may have seen the lapse before the timer
	}
	if cause := context.Cause(ctx); cause != nil {
		lease.Stop(cause)
	}
	lease.Stop(errReturned)
	switch cause := lease.Cause(); {
	case errors.Is(cause, ErrLost), errors.Is(cause, ErrResigned):
		return true, nil
	case errors.Is(cause, ErrClosed) && errors.Is(err, context.Canceled):
		return false, fmt.Errorf("%w: %w", ErrClosed, err)
	default:
		return false, err
	}
}

var (
	errReturned = errors.New("the work returned")
	errPanicked = errors.New("the work panicked")
)

// begin makes a spell the current one, unless the member has just turned unhealthy.
func (e *Election) begin(s *spell) bool {
	defer e.news.tell()
	lease := s.lease
	e.mutex.Lock()
	healthy := e.problem == nil
	if healthy {
		e.spell = s
		if e.tenures == nil {
			e.tenures = map[string]uint64{}
		}
		e.tenures[lease.Grant().ChosenBy]++
	}
	e.mutex.Unlock()
	if healthy {
		e.node.member.Logger.Info("elected", "election", e.name, "token", lease.Grant().Token, "chosen_by", lease.Grant().ChosenBy)
	}
	return healthy
}

func (e *Election) end(lease *driver.Lease) {
	lease.End()
	e.mutex.Lock()
	e.spell = nil
	e.mutex.Unlock()
	e.news.tell()
	e.node.member.Logger.Info("deposed", "election", e.name, "token", lease.Grant().Token, "cause", lease.Cause().Error())
}

// current returns the spell that is under way, or nil.
func (e *Election) current() *spell {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.spell
}

// shut begins to close the election: the work is told to stop, and Lead and
// Watch end. The channel is closed once Lead has returned.
func (e *Election) shut() <-chan struct{} {
	e.close(ErrClosed)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.leading == nil {
		return e.open.Done()
	}
	return e.leading
}
