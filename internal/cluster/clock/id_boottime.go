//go:build linux || openbsd

package clock

import "golang.org/x/sys/unix"

const throughSuspend = unix.CLOCK_BOOTTIME
