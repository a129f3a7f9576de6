package lead

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"sync"

	"github.com/hustings/hustings/status"
)

// Work is what runs while a member leads.
type Work func(context.Context, *Term) error

// Election is one member's part in one election.
type Election struct {
	name     string
	settings Settings
	arbiter  Arbiter
	log      *slog.Logger
	board    board

	open  context.Context // done once closed
	close context.CancelCauseFunc

	mutex   sync.Mutex
	leading chan struct{}      // closed when Lead returns; nil outside Lead
	term    *Term              // nil unless work is running
	problem error              // nil while healthy
	wake    context.CancelFunc // interrupts a campaign, or a wait for health
	tenures map[string]uint64  // by who chose them
}

// New returns an election on an arbiter.
func New(name string, settings Settings, arbiter Arbiter, log *slog.Logger) *Election {
	e := &Election{
		name: name, settings: settings, arbiter: arbiter, log: log.With("election", name),
		problem: settings.Unhealthy, wake: func() {}, tenures: map[string]uint64{},
	}
	e.open, e.close = context.WithCancelCause(context.Background())
	return e
}

// Name returns the election's name.
func (e *Election) Name() string { return e.name }

// Lead campaigns, runs work for each tenure won, and campaigns again after a
// loss or a resignation.
func (e *Election) Lead(ctx context.Context, work Work) error {
	leave, err := e.enter()
	if err != nil {
		return err
	}
	defer leave()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(e.open, func() { cancel(ErrClosed) })()

	for e.ended(ctx) == nil {
		term, err := e.campaign(ctx)
		if err != nil {
			return err
		}
		if term == nil {
			continue
		}
		if again, err := e.serve(ctx, term, work); !again {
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

// campaign returns a term, or nil when ctx ends or the member's health changes.
func (e *Election) campaign(ctx context.Context) (*Term, error) {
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
	term, err := e.arbiter.Acquire(ctx)
	if err != nil && ctx.Err() != nil {
		return nil, nil
	}
	return term, err
}

// serve runs work for one term, and reports whether to campaign again.
func (e *Election) serve(ctx context.Context, term *Term, work Work) (again bool, err error) {
	// Deferred, so that a panic in work does not leave the lease renewing.
	defer e.arbiter.Release(term)
	defer term.End()
	if e.ended(ctx) != nil || term.untilLost() <= 0 || !e.seat(term) {
		return true, nil
	}
	defer e.unseat(term)

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(term.stopping, func() { cancel(term.Cause()) })()
	if term.watch(); term.lost.Err() != nil {
		return true, nil // the log was slow to take the news
	}

	err = work(ctx, term)

	if term.untilLost() <= 0 {
		term.Lose() // the work may have seen the lapse before the timer
	}
	if cause := context.Cause(ctx); cause != nil {
		term.Stop(cause)
	}
	term.Stop(errReturned)
	switch cause := term.Cause(); {
	case errors.Is(cause, ErrLost), errors.Is(cause, ErrResigned):
		return true, nil
	case errors.Is(cause, ErrClosed) && errors.Is(err, context.Canceled):
		return false, fmt.Errorf("%w: %w", ErrClosed, err)
	default:
		return false, err
	}
}

var errReturned = errors.New("the work returned")

// seat makes term the current one, unless the member has just turned unhealthy.
func (e *Election) seat(term *Term) bool {
	e.mutex.Lock()
	healthy := e.problem == nil
	if healthy {
		e.term = term
		e.tenures[term.win.ChosenBy]++
	}
	e.mutex.Unlock()
	if healthy {
		e.log.Info("elected", "token", term.win.Token, "chosen_by", term.win.ChosenBy)
	}
	return healthy
}

func (e *Election) unseat(term *Term) {
	term.End()
	e.mutex.Lock()
	e.term = nil
	e.mutex.Unlock()
	e.log.Info("deposed", "token", term.win.Token, "cause", term.Cause().Error())
}

// Term returns the term whose work is running, or nil.
func (e *Election) Term() *Term {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.term
}

// Resign asks the running work to stop, in favour of heir if that is not
// empty. It returns the token given up, or zero if this member does not lead.
func (e *Election) Resign(heir string) (uint64, error) {
	term := e.Term()
	if term == nil {
		return 0, nil
	}
	if heir != "" {
		if err := e.arbiter.Appoint(heir); err != nil {
			return 0, err
		}
	}
	term.Stop(ErrResigned)
	return term.win.Token, nil
}

// SetPriority changes this member's rank.
func (e *Election) SetPriority(priority int) error { return e.arbiter.SetPriority(priority) }

// SetHealth keeps the member from leading while problem is not nil.
func (e *Election) SetHealth(problem error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if (problem == nil) != (e.problem == nil) {
		e.wake()
	}
	e.problem = problem
	e.arbiter.SetHealth(problem)
	if problem != nil && e.term != nil {
		e.term.Stop(fmt.Errorf("%w: unhealthy: %w", ErrResigned, problem))
	}
}

// Shut begins to close the election: the work is told to stop, and Lead and
// Watch end. The channel is closed once Lead has returned.
func (e *Election) Shut() <-chan struct{} {
	e.close(ErrClosed)
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.leading == nil {
		return e.open.Done()
	}
	return e.leading
}

// Report describes the election as this member sees it now.
func (e *Election) Report() status.Report {
	report := e.arbiter.Report()
	report.Election = e.name
	report.TTLMs = status.Milliseconds(e.settings.TTL)
	report.Changes = e.board.history()
	if term := e.Term(); term != nil {
		// The clock has the last word, and is read last.
		if left := term.Remaining(); left > 0 {
			report.IsLeader, report.ChosenBy, report.LeaseLeftMs = true, term.win.ChosenBy, status.Milliseconds(left)
			report.Leader, report.Token, report.Reason = new(report.Name), new(term.win.Token), ""
			return report
		}
	}
	if report.Leader != nil && *report.Leader == report.Name {
		report.Leader, report.Token, report.LeaseLeftMs = nil, nil, 0
		report.Reason = "this member is between tenures"
	}
	return report
}

// Counters returns the running totals.
func (e *Election) Counters() status.Counters {
	counters := status.Counters{LeaderChanges: e.board.leaders(), Refusals: e.arbiter.Refusals()}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	counters.Tenures = maps.Clone(e.tenures)
	return counters
}
