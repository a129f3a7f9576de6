package clock

import (
	"math"
	"sync/atomic"
	"time"
)

// unslewed makes a clock that is not slewed and counts suspend out of Linux's
// three, none of which does both.
type unslewed struct {
	boot      Clock // slewed, and counts suspend
	monotonic Clock // slewed alike, and does not
	raw       Clock // neither

	suspended atomic.Int64 // the most that boot has been seen ahead of monotonic
}

func newUnslewed(boot, monotonic, raw Clock) *unslewed {
	u := &unslewed{boot: boot, monotonic: monotonic, raw: raw}
	u.suspended.Store(math.MinInt64) // in a time namespace, boot can be behind
	return u
}

// now depends on the order of its readings. A pause after the first makes the
// suspended time seem shorter, never longer, and raw then includes that pause.
// So the result is the true time at some moment of the call, whatever this
// process has seen before, and two processes can share a deadline.
func (u *unslewed) now() time.Duration {
	boot := u.boot()
	seen := int64(boot - u.monotonic())
	for {
		if most := u.suspended.Load(); seen <= most || u.suspended.CompareAndSwap(most, seen) {
			return u.raw() + time.Duration(max(most, seen))
		}
	}
}
