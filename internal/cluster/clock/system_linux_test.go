package clock

import (
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func TestTheRuntimesClockIsTheKernelsMonotonicOne(t *testing.T) {
	before, got, after := read(unix.CLOCK_MONOTONIC), time.Duration(nanotime()), read(unix.CLOCK_MONOTONIC)
	if got < before || got > after {
		t.Errorf("read %v between %v and %v", got, before, after)
	}
}
