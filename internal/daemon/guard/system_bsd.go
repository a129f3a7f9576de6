//go:build darwin || freebsd || openbsd

package guard

import (
	"errors"
	"iter"
	"os"
	"os/exec"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Here orphans go to init, so the tree is taken to be the command's process group.

func adoptOrphans() error { return nil }

// These kernels cannot be asked to end the tree when the guard dies or freezes.
type (
	fuse    struct{}
	tethers struct{}
)

func newFuse() (fuse, error)               { return fuse{}, nil }
func (fuse) light(time.Duration)           {}
func (fuse) putOut()                       {}
func newTethers() *tethers                 { return &tethers{} }
func (*tethers) start(cmd *exec.Cmd) error { return cmd.Start() }
func (*tethers) cut()                      {}

func nameProcess(string) {}

func executable() (string, error) { return os.Executable() }

func ownSession(syscall.Signal) *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// targets yields the argument of kill(2) that reaches the tree, if it is known.
func targets(_, command int) iter.Seq[int] {
	return func(yield func(int) bool) {
		if command > 1 {
			yield(-command)
		}
	}
}

func groupExists(command int) bool {
	return command > 1 && !errors.Is(unix.Kill(-command, 0), unix.ESRCH)
}

// awaitOrphans waits for the part of the tree that this process cannot reap.
func awaitOrphans(command int) {
	for round := 1; groupExists(command); round++ {
		time.Sleep(pauseAfter(round))
	}
}

type reaper struct{}

func startReaper() *reaper { return &reaper{} }

func (*reaper) stop() {}

// endOrphans ends the tree of a guard that has died.
func (*reaper) endOrphans(command int) {
	for round := 1; groupExists(command); round++ {
		killTree(0, command)
		time.Sleep(pauseAfter(round))
	}
}
