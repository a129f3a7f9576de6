package lead

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings/internal/clock"
	"github.com/hustings/hustings/internal/lease"
)

// Win is what an arbiter knows of a tenure that it has just won.
type Win struct {
	Token    uint64
	Sent     time.Duration // when the request that the lease counts from was sent
	ChosenBy string
	Shared   bool   // others may lead too: the available mode
	Ticket   []byte // lets another process release this tenure
}

// Term is a tenure as its work sees it. All its methods are safe for
// concurrent use, and none blocks.
type Term struct {
	win      Win
	clock    clock.Clock
	settings Settings

	deadline atomic.Int64 // on clock; zero once over, and for ever after
	lost     atomic.Bool  // no further extension is taken
	extended chan struct{}

	stopping context.Context // done once the work should stop
	stop     context.CancelCauseFunc
}

// NewTerm starts a term.
func NewTerm(now clock.Clock, settings Settings, win Win) *Term {
	t := &Term{win: win, clock: now, settings: settings, extended: make(chan struct{}, 1)}
	t.stopping, t.stop = context.WithCancelCause(context.Background())
	t.deadline.Store(t.until(win.Sent))
	return t
}

func (t *Term) until(sent time.Duration) int64 {
	return int64(sent) + int64(lease.Validity(lease.Duration(t.settings.TTL)))
}

// Win returns how the term began.
func (t *Term) Win() Win { return t.win }

// Grace returns how long before the deadline the work is told to stop.
func (t *Term) Grace() time.Duration { return t.settings.Grace }

// Deadline returns the clock reading at which the lease ends, or zero if it is
// known to be over.
func (t *Term) Deadline() time.Duration { return time.Duration(t.deadline.Load()) }

// Extended signals, to one reader, that the deadline has moved.
func (t *Term) Extended() <-chan struct{} { return t.extended }

// Remaining reads the clock and returns how long the lease has left. Once it
// has returned zero it always does.
func (t *Term) Remaining() time.Duration {
	for {
		deadline := t.deadline.Load()
		if left := time.Duration(deadline) - t.clock(); left > 0 {
			return left
		}
		// The swap settles a race with Extend: whichever is first stands.
		if t.deadline.CompareAndSwap(deadline, 0) {
			return 0
		}
	}
}

// Extend takes a renewal that was sent at a clock reading and has been granted.
// It reports false if the term is lost, and then the arbiter must stop renewing.
func (t *Term) Extend(sent time.Duration) bool {
	deadline := t.deadline.Load()
	if t.untilLost() <= 0 || !t.deadline.CompareAndSwap(deadline, max(deadline, t.until(sent))) {
		t.Lose()
		return false
	}
	t.moved()
	if t.settings.OnRenew != nil {
		t.settings.OnRenew(t.clock() - sent)
	}
	return true
}

func (t *Term) moved() {
	select {
	case t.extended <- struct{}{}:
	default:
	}
}

// untilLost returns how long the work may go on with no further renewal.
func (t *Term) untilLost() time.Duration {
	if t.lost.Load() {
		return 0
	}
	return t.Remaining() - t.settings.Grace
}

// Stop asks the work to stop, while the lease goes on being renewed. The first
// cause stands.
func (t *Term) Stop(cause error) { t.stop(cause) }

// Lose tells the work to stop and lets the lease run out at its deadline.
func (t *Term) Lose() {
	t.lost.Store(true)
	t.stop(ErrLost)
}

// End makes the term over at once.
func (t *Term) End() {
	t.deadline.Store(0)
	t.Lose()
	t.moved() // work that is already draining has no other way to hear of it
}

// Cause returns why the work was first told to stop, or nil if it has not been.
func (t *Term) Cause() error { return context.Cause(t.stopping) }

// watch declares the term lost a grace period before its deadline. It returns
// then, or when done is closed.
func (t *Term) watch(done <-chan struct{}) {
	for left := t.untilLost(); left > 0; left = t.untilLost() {
		select {
		case <-time.After(left):
		case <-done:
			return
		}
	}
	t.Lose()
}
