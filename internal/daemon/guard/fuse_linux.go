package guard

import (
	"fmt"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/cluster/clock"
)

// fuse is a POSIX timer that kills this process, even while it is stopped. The
// guard's death then sets off its [tethers].
type fuse struct{ id int32 }

// sigevent is the kernel's struct, with room for the rest of its 64 bytes.
type sigevent struct {
	_      uintptr
	signal int32
	_      [56]byte // begins with SIGEV_SIGNAL, which is zero
}

func newFuse() (f fuse, err error) {
	event := sigevent{signal: int32(unix.SIGKILL)}
	_, _, errno := unix.RawSyscall(unix.SYS_TIMER_CREATE, unix.CLOCK_BOOTTIME, uintptr(unsafe.Pointer(&event)), uintptr(unsafe.Pointer(&f.id)))
	if errno != 0 {
		return f, fmt.Errorf("cannot make the timer that ends a frozen guard (see ulimit -i): %w", errno)
	}
	return f, nil
}

// light makes the fuse blow by a reading of clock.System. It blows early, as
// [clock.Boottime] says, unless it is lit again meanwhile.
func (f fuse) light(at time.Duration) { f.set(ringAt(at)) }

func (f fuse) putOut() { f.set(&unix.ItimerSpec{}) }

func (f fuse) set(setting *unix.ItimerSpec) {
	_, _, errno := unix.RawSyscall6(unix.SYS_TIMER_SETTIME, uintptr(f.id), unix.TIMER_ABSTIME, uintptr(unsafe.Pointer(setting)), 0, 0, 0)
	if errno != 0 {
		panic("hustings: cannot set a timer: " + errno.Error())
	}
}

// ringAt is the setting of a timer on CLOCK_BOOTTIME for a reading of clock.System.
func ringAt(at time.Duration) *unix.ItimerSpec {
	// Zero would disarm it.
	return &unix.ItimerSpec{Value: unix.NsecToTimespec(int64(max(clock.Boottime(at), 1)))}
}
