package hustings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/clock"
)

// Tenure is one unbroken spell of leadership, given to the work that
// [Election.Lead] runs. It may be copied and shared between goroutines. The zero
// value is a tenure that is over.
type Tenure struct {
	lease    *driver.Lease
	election *Election
}

// never is the lease of the zero Tenure.
var never = func() *driver.Lease {
	lease := driver.NewLease(driver.Settings{Member: driver.Member{TTL: driver.DefaultTTL, Clock: clock.System}}, driver.Grant{Shared: true})
	lease.End()
	return lease
}()

func (t Tenure) held() *driver.Lease { return cmp.Or(t.lease, never) }

// Token returns the fencing token, which is larger than that of any earlier
// tenure of this election. No lease can stop work that was paused in mid-step
// and then resumes, so send the token with every write, and have the resource
// refuse a token below the highest that it has seen.
func (t Tenure) Token() uint64 { return t.held().Grant().Token }

// Check reads the clock, and returns nil if the lease holds at this instant and
// [ErrLost] if not. Once it has failed it always fails. It takes no lock and
// allocates nothing, so call it before each step of the work.
func (t Tenure) Check() error {
	if t.held().Remaining() == 0 {
		return ErrLost
	}
	return nil
}

// Remaining returns how long the lease would last with no further renewal, or
// zero once it is over. It suits the timeout of a call that must not outlive it.
func (t Tenure) Remaining() time.Duration { return t.held().Remaining() }

// Lost returns a channel that is closed when the lease is renewed no more, which
// is at most one grace period before it ends. It is for work that is still draining
// after a resignation or a shutdown, and whose context has already been cancelled.
func (t Tenure) Lost() <-chan struct{} { return t.held().Lost() }

// Exclusive reports whether no other member can lead during this tenure. It is
// false only in [ModeAvailable], where tokens fence nothing.
func (t Tenure) Exclusive() bool { return !t.held().Grant().Shared }

// Claim takes a tick of a schedule, so that its job runs at most once however the
// lead moves. It succeeds at most once for each tick of an election, across all
// members and tenures, and returns [ErrClaimed] if that tick or a later one has
// been taken. It rides out passing faults until ctx ends, or returns [ErrLost].
// After those the tick may have been recorded, and then nobody runs it. An arbiter
// that may have lost its records, as after a start, counts all earlier ticks as taken.
//
// A tick in the future would block all before it. So Claim waits for a tick that
// is less than a TTL away, and refuses a later one. On an arbiter that records no
// claims, the error is [errors.ErrUnsupported].
func (t Tenure) Claim(ctx context.Context, tick time.Time) error {
	if err := t.Check(); err != nil {
		return err
	}
	if t.election == nil {
		return fmt.Errorf("%w: the keys of a shard set record no claims", errors.ErrUnsupported)
	}
	claimer, ok := t.election.seat.(driver.Claimer)
	if !ok {
		return fmt.Errorf("%w: %s records no claims", errors.ErrUnsupported, t.election.node.arbiter.Kind())
	}
	tick = tick.Round(0) // the wall clock alone, which is all that members share
	if !tick.After(time.Unix(0, 0)) {
		return fmt.Errorf("%w: the tick %v is not after 1970", ErrConfig, tick)
	}
	for early := time.Until(tick); early > 0; early = time.Until(tick) {
		if early > t.election.ttl {
			return fmt.Errorf("%w: the tick %v is %v in the future", ErrConfig, tick, early.Round(time.Millisecond))
		}
		select {
		case <-time.After(early):
		case <-t.Lost():
			return ErrLost
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return claimer.Claim(ctx, t.lease, tick)
}

// Lease returns what a supervisor needs to enforce the tenure on another process.
// Work that runs in this process has no use for it.
func (t Tenure) Lease() Lease { return t.held() }

// Lease is the part of a [driver.Lease] that its holder may use, which leaves
// out all that could prolong it. The methods are documented there.
type Lease interface {
	Grant() driver.Grant
	Grace() time.Duration
	Deadline() driver.Instant
	Remaining() time.Duration
	Extended() <-chan struct{}
	Cause() error
	Lose()
}
