package clock

import "golang.org/x/sys/unix"

// FreeBSD has no clock that counts suspend.
const source = unix.CLOCK_MONOTONIC
