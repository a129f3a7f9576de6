package lead

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/cluster/lease"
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
	extended chan struct{}

	lost context.Context // done once no further extension is taken
	lose context.CancelFunc

	stopping context.Context // done once the work should stop
	stop     context.CancelCauseFunc
}

// NewTerm starts a term.
func NewTerm(now clock.Clock, settings Settings, win Win) *Term {
	t := &Term{win: win, clock: now, settings: settings, extended: make(chan struct{}, 1)}
	t.stopping, t.stop = context.WithCancelCause(context.Background())
	t.lost, t.lose = context.WithCancel(context.Background())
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
func (t *Term) Extend(sent time.Duration) bool { return t.ExtendAt(t.clock(), sent) }

// ExtendAt is Extend for a caller with many terms, and one reading of the clock
// from after their grants arrived.
func (t *Term) ExtendAt(now, sent time.Duration) bool {
	deadline := t.deadline.Load()
	if t.lost.Err() != nil || time.Duration(deadline)-now <= t.settings.Grace || !t.deadline.CompareAndSwap(deadline, max(deadline, t.until(sent))) {
		t.Lose()
		return false
	}
	t.moved()
	if t.settings.OnRenew != nil {
		t.settings.OnRenew(now - sent)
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
	if t.lost.Err() != nil {
		return 0
	}
	return t.Remaining() - t.settings.Grace
}

// Stop asks the work to stop, while the lease goes on being renewed. The first
// cause stands.
func (t *Term) Stop(cause error) { t.stop(cause) }

// Lose tells the work to stop and lets the lease run out at its deadline.
func (t *Term) Lose() {
	t.stop(ErrLost)
	t.lose()
}

// Lost is closed once the term is renewed no more.
func (t *Term) Lost() <-chan struct{} { return t.lost.Done() }

// End makes the term over at once.
func (t *Term) End() {
	t.deadline.Store(0)
	t.Lose()
	t.moved() // work that is already draining has no other way to hear of it
}

// Cause returns why the work was first told to stop, or nil if it has not been.
func (t *Term) Cause() error { return context.Cause(t.stopping) }

// watch declares the term lost a grace period before its deadline.
func (t *Term) watch() {
	if left := t.untilLost(); left > 0 {
		time.AfterFunc(left, t.watch)
	} else {
		t.Lose()
	}
}
