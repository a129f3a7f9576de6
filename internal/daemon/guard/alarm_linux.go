package guard

import (
	"fmt"
	"os"
	"time"

	"golang.org/x/sys/unix"
)

// alarm rings by a reading of clock.System, even if the machine has slept
// meanwhile. It rings early, or for an earlier setting, and must then be set again.
type alarm struct {
	rings      chan struct{}
	descriptor int
	file       *os.File
}

func newAlarm() (*alarm, error) {
	descriptor, err := unix.TimerfdCreate(unix.CLOCK_BOOTTIME, unix.TFD_CLOEXEC|unix.TFD_NONBLOCK)
	if err != nil {
		return nil, fmt.Errorf("cannot make a timer: %w", err)
	}
	a := &alarm{make(chan struct{}, 1), descriptor, os.NewFile(uintptr(descriptor), "timer")}
	go func() {
		for expiries := make([]byte, 8); ; {
			if _, err := a.file.Read(expiries); err != nil {
				return
			}
			select {
			case a.rings <- struct{}{}:
			default:
			}
		}
	}()
	return a, nil
}

func (a *alarm) set(at time.Duration) {
	if err := unix.TimerfdSettime(a.descriptor, unix.TFD_TIMER_ABSTIME, ringAt(at), nil); err != nil {
		// The node then ends the tree, whichever process this is.
		panic("hustings: cannot set a timer: " + err.Error())
	}
}

func (a *alarm) close() { a.file.Close() }
