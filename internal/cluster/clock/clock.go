// Package clock reads the time that leases are measured in.
//
// Go's monotonic clock and its timers stop while a machine is suspended, so a
// leader that slept would wake believing in its lease. This clock runs on.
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
