// Package clock reads the time that leases are measured in.
//
// Go's monotonic clock and its timers stop while a machine is suspended, so a
// leader that slept would wake believing in its lease. They are also slewed: a
// time daemon that corrects the wall clock changes their rate by up to a tenth.
// [System] runs through suspend, at the rate of the hardware. So a timer only
// says when to look: whatever must be safe then reads the clock.
package clock

import "time"

// Clock returns the time since some fixed moment. It never goes back.
type Clock func() time.Duration

// Go returns a clock on Go's own time, which package testing/synctest controls.
func Go() Clock {
	origin := time.Now()
	// The offset keeps every reading positive, as System's are.
	return func() time.Duration { return time.Since(origin) + time.Hour }
}

// Early shortens a wait, so that a timer on a slewed clock is not late for its
// end. Linux lets a time daemon slow its clocks by 10.1%, and this takes off 11.1%.
func Early(wait time.Duration) time.Duration { return wait - max(wait, 0)/9 }

// Boottime converts a deadline on [System] to the clock that timers and other
// programs can use: CLOCK_BOOTTIME on Linux, and elsewhere System's own source.
// The result is [Early], so convert again as the deadline nears.
func Boottime(deadline time.Duration) time.Duration { return convert(deadline, boottime, System) }

func convert(deadline time.Duration, to, from Clock) time.Duration {
	base := to() // first, so that a pause between the readings makes the result earlier
	return base + Early(deadline-from())
}
