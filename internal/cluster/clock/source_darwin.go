package clock

import "golang.org/x/sys/unix"

// On macOS this clock counts sleep, and is not slewed.
const source = unix.CLOCK_MONOTONIC_RAW
