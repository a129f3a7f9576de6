package driver

import (
	"cmp"
	"context"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
)

// Grant is what an arbiter knows of a lease that it has just won.
type Grant struct {
	Token uint64
	// Sent is when the request that the lease counts from was sent. Read the clock
	// before sending: the arbiter may start its own count at any moment after that.
	Sent Instant
	// TTL is how long this grant and each of its renewals last, if that is shorter
	// than the TTL asked for. The grace period shrinks in proportion.
	TTL      time.Duration
	ChosenBy string // the nominator; the default is [election.NextInLine]
	Shared   bool   // other members may lead too
	Ticket   []byte // lets another process release the lease, by [Client.Evict]
}

// Lease keeps the rules that bind every holder: a deadline counts from the send
// time, and a lease that has lapsed never resumes. All its methods are safe for
// concurrent use, and none blocks.
type Lease struct {
	grant   Grant
	grace   time.Duration
	clock   func() Instant
	onRenew func(time.Duration)

	deadline atomic.Int64 // on clock; zero once over, and for ever after
	extended chan struct{}

	lost context.Context // done once no further extension is taken
	lose context.CancelFunc

	stopping context.Context // done once the work should stop
	stop     context.CancelCauseFunc
}

// NewLease starts a lease, with the settings that its seat was given.
func NewLease(settings Settings, grant Grant) *Lease {
	grant.TTL, grant.ChosenBy = min(cmp.Or(grant.TTL, settings.TTL), settings.TTL), cmp.Or(grant.ChosenBy, election.NextInLine)
	l := &Lease{grant: grant, clock: settings.Clock, onRenew: settings.OnRenew, extended: make(chan struct{}, 1)}
	l.grace = time.Duration(float64(settings.Grace) * (float64(grant.TTL) / float64(settings.TTL)))
	l.stopping, l.stop = context.WithCancelCause(context.Background())
	l.lost, l.lose = context.WithCancel(context.Background())
	l.deadline.Store(l.until(grant.Sent))
	return l
}

func (l *Lease) until(sent Instant) int64 {
	return int64(sent) + int64(lease.Validity(lease.Duration(l.grant.TTL)))
}

// Grant returns how the lease began, with the defaults filled in.
func (l *Lease) Grant() Grant { return l.grant }

// Grace returns how long before the deadline the work is told to stop.
func (l *Lease) Grace() time.Duration { return l.grace }

// Deadline returns when the lease ends, or zero if it is known to be over.
func (l *Lease) Deadline() Instant { return Instant(l.deadline.Load()) }

// Extended signals, to one reader, that the deadline has moved.
func (l *Lease) Extended() <-chan struct{} { return l.extended }

// Remaining reads the clock and returns how long the lease has left. Once it
// has returned zero it always does.
func (l *Lease) Remaining() time.Duration {
	for {
		deadline := l.deadline.Load()
		if left := time.Duration(deadline) - l.clock(); left > 0 {
			return left
		}
		// The swap settles a race with Extend: whichever is first stands.
		if l.deadline.CompareAndSwap(deadline, 0) {
			return 0
		}
	}
}

// Extend takes a renewal that was sent at a clock reading and has been granted.
// It reports false if the lease is lost, and then the arbiter must stop renewing.
func (l *Lease) Extend(sent Instant) bool { return l.ExtendAt(l.clock(), sent) }

// ExtendAt is Extend for a caller with many leases, and one reading of the clock
// from after their grants arrived.
func (l *Lease) ExtendAt(now, sent Instant) bool {
	for stored := false; !stored; {
		deadline := l.deadline.Load()
		if l.lost.Err() != nil || time.Duration(deadline)-now <= l.grace {
			l.Lose()
			return false
		}
		stored = l.deadline.CompareAndSwap(deadline, max(deadline, l.until(sent)))
	}
	l.moved()
	if l.onRenew != nil {
		l.onRenew(now - sent)
	}
	return true
}

func (l *Lease) moved() {
	select {
	case l.extended <- struct{}{}:
	default:
	}
}

// Stop asks the work to stop, while the lease goes on being renewed. The first
// cause stands.
func (l *Lease) Stop(cause error) { l.stop(cause) }

// Lose tells the work to stop and lets the lease run out at its deadline.
func (l *Lease) Lose() {
	l.stop(ErrLost)
	l.lose()
}

// Lost is closed once the lease is renewed no more.
func (l *Lease) Lost() <-chan struct{} { return l.lost.Done() }

// End makes the lease over at once, with no grace, as when another holds it already.
func (l *Lease) End() {
	l.deadline.Store(0)
	l.Lose()
	l.moved() // work that is already draining has no other way to hear of it
}

// Cause returns why the work was first told to stop, or nil if it has not been.
func (l *Lease) Cause() error { return context.Cause(l.stopping) }

// Stopping returns a context that ends, with that cause, when the work should stop.
func (l *Lease) Stopping() context.Context { return l.stopping }
