package clock

import (
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

var machine = newUnslewed(boottime,
	func() time.Duration { return time.Duration(nanotime()) },
	func() time.Duration { return read(unix.CLOCK_MONOTONIC_RAW) })

// System is the machine's clock: CLOCK_MONOTONIC_RAW plus the time spent
// suspended. All processes on the machine read the same value. It takes no lock
// and allocates nothing.
func System() time.Duration { return machine.now() }

func boottime() time.Duration { return read(unix.CLOCK_BOOTTIME) }

// nanotime is CLOCK_MONOTONIC without a system call. Package time would not do,
// as testing/synctest replaces its clock.
//
//go:linkname nanotime runtime.nanotime
func nanotime() int64

// read bypasses Go's scheduler, as the call cannot block.
func read(id uintptr) time.Duration {
	var now unix.Timespec
	if _, _, errno := unix.RawSyscall(unix.SYS_CLOCK_GETTIME, id, uintptr(unsafe.Pointer(&now)), 0); errno != 0 {
		// No lease is safe without it.
		panic("hustings: cannot read the system clock: " + errno.Error())
	}
	return time.Duration(now.Nano())
}

// Shared reports whether other processes can read the clock of [Boottime].
const Shared = true
