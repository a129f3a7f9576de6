package clock

import "golang.org/x/sys/unix"

// This clock counts suspend.
const source = unix.CLOCK_BOOTTIME
