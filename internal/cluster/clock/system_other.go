//go:build !(linux || darwin || freebsd || openbsd)

package clock

import "time"

var process = Go()

// System is Go's monotonic clock, which on Windows runs through suspend.
// Readings from different processes cannot be compared.
func System() time.Duration { return process() }

func boottime() time.Duration { return System() }

// Shared reports whether other processes can read the clock of [Boottime].
const Shared = false
