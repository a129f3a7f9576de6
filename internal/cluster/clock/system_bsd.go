//go:build darwin || freebsd || openbsd

package clock

import (
	"time"

	"golang.org/x/sys/unix"
)

// System is the machine's clock. All processes on the machine read the same value.
func System() time.Duration {
	var now unix.Timespec
	if err := unix.ClockGettime(source, &now); err != nil {
		// No lease is safe without it.
		panic("hustings: cannot read the system clock: " + err.Error())
	}
	return time.Duration(now.Nano())
}

func boottime() time.Duration { return System() }

// Shared reports whether other processes can read the clock of [Boottime].
const Shared = true
