//go:build darwin || freebsd

package clock

import "golang.org/x/sys/unix"

// On macOS this clock counts sleep. FreeBSD has none that does.
const throughSuspend = unix.CLOCK_MONOTONIC
