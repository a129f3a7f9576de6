package hustings

import (
	"context"

	"github.com/hustings/hustings/internal/cluster/lead"
)

// Election is one member's part in one named election. Its methods are safe
// for concurrent use. Get one from [Node.Election].
type Election lead.Election

func (e *Election) core() *lead.Election { return (*lead.Election)(e) }

// Name returns the election's name.
func (e *Election) Name() string { return e.core().Name() }

// Lead campaigns, and calls work, on the caller's goroutine, each time this
// member is elected. A member campaigns only inside Lead, and one call may run
// at a time: a second gets [ErrBusy].
//
// When work must stop, its context is cancelled, and [context.Cause] says why:
//
//   - [ErrLost]: the lease could not be renewed, and ends in one grace period.
//     Work must have stopped by then, or it may overlap its successor.
//   - [ErrResigned]: the member resigned, turned unhealthy or was pre-empted.
//   - [ErrClosed], or the cause of ctx: the caller is shutting down.
//
// In all but the first case, the member goes on renewing while work drains, and
// [Tenure.Lost] tells if that fails. The lease is released once work has returned,
// or has panicked.
//
// After a loss or a resignation, Lead drops work's result and campaigns again.
// Otherwise it returns that result. If it ends while no work is running, it
// returns the cause of ctx, or [ErrClosed].
func (e *Election) Lead(ctx context.Context, work func(ctx context.Context, tenure Tenure) error) error {
	return e.core().Lead(ctx, func(ctx context.Context, term *lead.Term) error {
		return work(ctx, Tenure{term})
	})
}

// Leader is a hint of who leads, good for routing and display but never for
// deciding to act: only a [Tenure] can say that. The zero value means that no
// leader is known.
type Leader struct {
	Name  string
	Token uint64
}

// Leader returns who leads, as far as this member knows. Without a leader, the
// error wraps [ErrNoLeader] and says why, in words for an operator.
func (e *Election) Leader() (Leader, error) {
	leader, err := e.core().Leader()
	return Leader(leader), err
}

// Watch returns a channel that gives the current leader and then each change.
// A slow reader holds nothing up: it skips to the latest. The channel is closed
// when ctx ends or the node closes.
func (e *Election) Watch(ctx context.Context) <-chan Leader {
	return lead.Watch[Leader](ctx, e.core())
}

// Resign hands leadership over, if this member has it. It returns at once: the
// lease is kept until the work returns. For two TTLs afterwards, this member is
// chosen only if no other can be.
func (e *Election) Resign() {
	_, _ = e.core().Resign("") // only an heir can be refused
}

// ResignTo is like [Election.Resign], and asks that the named member succeed.
// If that member is not eligible, it returns an error and nothing changes.
func (e *Election) ResignTo(name string) error {
	_, err := e.core().Resign(name)
	return err
}

// SetPriority changes this member's rank, without blocking. The higher is chosen
// at the next vacancy; a sitting leader yields only under [WithPreemption]. It
// fails, with [errors.ErrUnsupported], only on an arbiter that has no ranks.
func (e *Election) SetPriority(priority int) error { return e.core().SetPriority(priority) }

// SetHealth reports a problem with this member, or nil for none, without
// blocking. An unhealthy member votes but does not campaign, and an unhealthy
// leader hands over.
func (e *Election) SetHealth(problem error) { e.core().SetHealth(problem) }
