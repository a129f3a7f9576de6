package guard

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/guard/gate"
)

// The tree is searched for new groups often at first, when wrappers such as
// timeout make them, and then at the usual pause. A large tree is searched less
// often, to keep the cost near one part in searchShare of a core.
const (
	firstSearchPause = 2 * time.Millisecond
	usualSearchPause = 200 * time.Millisecond
	mostSearchPause  = 2 * time.Second
	searchShare      = 100

	mostTethers = 1024
)

// tether is a pair of sockets, each set to send KILL to a process group when the
// other closes. The guard holds both, so its death kills the group, whichever
// the kernel closes first. The kernel remembers the group itself, not its id, so
// a stranger who is later given that id is safe.
type tether [2]int

func newTether() (tether, error) {
	ends, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return ends, err
	}
	t := tether(ends)
	if err := errors.Join(t.control(unix.F_SETSIG, int(unix.SIGKILL)), t.control(unix.F_SETFL, unix.O_ASYNC)); err != nil {
		t.cut()
		return t, err
	}
	return t, nil
}

func (t tether) control(command, argument int) error {
	for _, end := range t {
		if _, err := unix.FcntlInt(uintptr(end), command, argument); err != nil {
			return err
		}
	}
	return nil
}

// cut kills whatever is left of the group.
func (t tether) cut() {
	for _, end := range t {
		unix.Close(end)
	}
}

// tethers ties the process groups of one tree to the life of the guard.
type tethers struct {
	most int
	done chan struct{}

	mutex sync.Mutex
	held  map[int]tether // by argument of kill(2); nil once cut
}

func newTethers() *tethers {
	// Half of the descriptors stay free, or the guard could not read /proc to kill.
	var files unix.Rlimit
	_ = unix.Getrlimit(unix.RLIMIT_NOFILE, &files) // cannot fail
	return &tethers{most: int(min(files.Cur/4, mostTethers)), done: make(chan struct{}), held: map[int]tether{}}
}

// start starts a command that leads a group, and ties the group before it runs.
func (t *tethers) start(cmd *exec.Cmd) error {
	err := gate.Start(cmd, func(pid int) error {
		if err := t.tie(-pid); err != nil {
			return fmt.Errorf("cannot tie it to its guard: %w", err)
		}
		return nil
	})
	if err == nil {
		go t.follow()
	}
	return err
}

var errNoTether = errors.New("no more groups can be tied")

func (t *tethers) tie(target int) (err error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	pair, known := t.held[target]
	if !known {
		if t.held == nil || len(t.held) >= t.most {
			return errNoTether
		}
		if pair, err = newTether(); err != nil {
			return err
		}
		t.held[target] = pair
	}
	// Even if it is known: the id may have passed to a new group.
	return pair.control(unix.F_SETOWN, target)
}

// follow ties the groups that appear. It has a goroutine to itself, because a
// tree can grow faster than it is read, and the deadline must not wait for that.
func (t *tethers) follow() {
	for pause, rest := firstSearchPause, firstSearchPause; ; {
		select {
		case <-time.After(rest):
		case <-t.done:
			return
		}
		t.forgetEmpty()
		began := time.Now()
		for target := range targets(os.Getpid(), 0) {
			// After any other error the group has gone, or the next search tries again.
			if errors.Is(t.tie(target), errNoTether) {
				break
			}
		}
		pause = min(2*pause, usualSearchPause)
		if rest = pause; pause == usualSearchPause {
			rest = min(max(pause, searchShare*time.Since(began)), mostSearchPause)
		}
	}
}

// forgetEmpty asks the kernel, as a search can miss a group that is alive.
func (t *tethers) forgetEmpty() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for target, pair := range t.held {
		if errors.Is(unix.Kill(target, 0), unix.ESRCH) {
			pair.cut()
			delete(t.held, target)
		}
	}
}

// cut kills every group that is tied, and ties no more.
func (t *tethers) cut() {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.held == nil {
		return
	}
	for _, pair := range t.held {
		pair.cut()
	}
	t.held = nil
	close(t.done)
}
