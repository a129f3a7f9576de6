package hustings

import (
	"time"

	"github.com/hustings/hustings/driver"
)

// Tenure is one unbroken spell of leadership, given to the work that
// [Election.Lead] runs. It may be copied and shared between goroutines.
type Tenure struct{ lease *driver.Lease }

// Token returns the fencing token, which is larger than that of any earlier
// tenure of this election. No lease can stop work that was paused in mid-step
// and then resumes, so send the token with every write, and have the resource
// refuse a token below the highest that it has seen.
func (t Tenure) Token() uint64 { return t.lease.Grant().Token }

// Check reads the clock, and returns nil if the lease holds at this instant and
// [ErrLost] if not. Once it has failed it always fails. It takes no lock and
// allocates nothing, so call it before each step of the work.
func (t Tenure) Check() error {
	if t.lease.Remaining() == 0 {
		return ErrLost
	}
	return nil
}

// Remaining returns how long the lease would last with no further renewal, or
// zero once it is over. It suits the timeout of a call that must not outlive it.
func (t Tenure) Remaining() time.Duration { return t.lease.Remaining() }

// Lost returns a channel that is closed when the lease is renewed no more, which
// is one grace period before it ends. It is for work that is still draining after
// a resignation or a shutdown, and whose context has already been cancelled.
func (t Tenure) Lost() <-chan struct{} { return t.lease.Lost() }

// Exclusive reports whether no other member can lead during this tenure. It is
// false only in [ModeAvailable], where tokens fence nothing.
func (t Tenure) Exclusive() bool { return !t.lease.Grant().Shared }

// Lease returns what a supervisor needs to enforce the tenure on another process.
// Work that runs in this process has no use for it.
func (t Tenure) Lease() Lease { return t.lease }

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
