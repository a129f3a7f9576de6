//go:build linux || darwin || freebsd || openbsd

package guard

import (
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"os/exec"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/cluster/clock"
)

// The exit codes that shells use.
const (
	codeCannotRun = 126
	codeNotFound  = 127
	codeSignal    = 128
)

// KILL has failed once it has been sent for this many rounds, or about this long.
const (
	stuckRounds = 140
	stuckAfter  = time.Second
)

const never = time.Duration(math.MaxInt64)

// tree is the command of one tenure, as the guard sees it.
type tree struct {
	command  int // its process id, which is also its group and session
	deadline time.Duration
	grace    time.Duration
	killAt   time.Duration // never, until it is to stop
	warned   bool          // TERM has been sent
	rounds   int           // of KILL
	outcome  outcome

	process *os.Process // the command
	fuse    fuse
	tethers *tethers
}

func newTree(deadline, grace time.Duration, f fuse) *tree {
	return &tree{deadline: deadline, grace: max(grace, killMargin(grace)), killAt: never, fuse: f, tethers: newTethers()}
}

// close is for when the tree is gone.
func (t *tree) close() {
	t.standDown()
	if t.process != nil {
		_ = t.process.Release() // reapTree has waited for it, with the rest
	}
}

// lightFuse has the kernel end the tree if the guard has not sent KILL in time.
// It returns when to call it again, which is well before the fuse would blow.
func (t *tree) lightFuse(now time.Duration) time.Duration {
	at := t.deadline - killMargin(t.grace)/2
	t.fuse.light(at)
	return now + (at-now)/4
}

// standDown has the kernel kill all that it would on the guard's death. The fuse
// can then add nothing, and the guard must live to hunt the rest and to release.
func (t *tree) standDown() {
	t.tethers.cut()
	t.fuse.putOut()
}

// start reports whether the command is running. If not, the outcome says why.
func (t *tree) start(command *launch) bool {
	cmd := &exec.Cmd{
		Path: command.Path, Args: command.Args, Env: append(os.Environ(), command.Env...),
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, SysProcAttr: ownSession(unix.SIGKILL),
	}
	now := clock.System()
	if t.lapsed(now) {
		return false
	}
	t.lightFuse(now)
	if err := t.tethers.start(cmd); err != nil {
		t.outcome.Exit = &Exit{codeCannotRun, "could not be started: " + err.Error()}
		if errors.Is(err, fs.ErrNotExist) {
			t.outcome.Exit.Code = codeNotFound
		}
		return false
	}
	t.process, t.command = cmd.Process, cmd.Process.Pid
	return true
}

// lapsed reports whether the deadline has ever been within the grace.
func (t *tree) lapsed(now time.Duration) bool {
	t.outcome.Lapsed = t.outcome.Lapsed || now >= t.deadline-t.grace
	return t.outcome.Lapsed
}

func (t *tree) stopping() bool { return t.killAt != never }

func (t *tree) stop(killAt time.Duration) { t.killAt = min(t.killAt, killAt) }

func (t *tree) obey(next order) {
	if !t.outcome.Lapsed || next.Deadline < t.deadline {
		t.deadline = next.Deadline
	}
	if next.Stop {
		t.stop(next.KillAt)
	}
	if next.Signal != 0 {
		_ = t.process.Signal(next.Signal) // it may have gone
	}
}

// commandExited gives what the command has left behind one grace to follow it.
// A tree that is already draining keeps the time that it was given.
func (t *tree) commandExited(status unix.WaitStatus) {
	if now := clock.System(); !t.lapsed(now) && !t.stopping() {
		t.outcome.Exit = exitOf(status)
		t.stop(now + t.grace)
	}
}

// enforce sends whatever signal is due, and returns when to call it again.
func (t *tree) enforce() time.Duration {
	now := clock.System()
	if t.lapsed(now) {
		t.stop(t.deadline - killMargin(t.grace))
	}
	if now >= t.killAt {
		t.rounds++
		t.standDown()
		killTree(os.Getpid(), t.command)
		return clock.System() + pauseAfter(t.rounds)
	}
	again := min(t.killAt, t.lightFuse(now))
	if t.stopping() && !t.warned {
		t.warned = true
		t.warn(now + min(t.killAt-now, t.grace)/2)
	}
	if t.outcome.Lapsed {
		return again
	}
	return min(again, t.deadline-t.grace)
}

// warn sends TERM, once to each process. It finds them all first, because a
// death moves children out from under the search, but gives up searching at a
// limit, because a tree can grow faster than it is read.
func (t *tree) warn(limit time.Duration) {
	var found []int
	for target := range targets(os.Getpid(), t.command) {
		if found = append(found, target); clock.System() >= limit {
			break
		}
	}
	for _, target := range found {
		_ = unix.Kill(target, unix.SIGTERM) // it may have gone
		_ = unix.Kill(target, unix.SIGCONT) // or be stopped, and so unable to obey
	}
}

// killTree is one round of KILL. What escapes by forking is left for the next.
func killTree(guard, command int) {
	for target := range targets(guard, command) {
		_ = unix.Kill(target, unix.SIGKILL) // it may have gone
	}
}

// pauseAfter spaces the rounds of KILL: closely at first, and then so as not to
// spin on a process that is stuck in the kernel.
func pauseAfter(rounds int) time.Duration {
	return time.Duration(min(1+rounds/10, 100)) * time.Millisecond
}

// reapTree reaps every child of this process. It sends the command's status, and
// closes the channel when nothing of the tree is left.
func reapTree(command int, exited chan<- unix.WaitStatus) {
	defer close(exited)
	for reaped := false; ; {
		var status unix.WaitStatus
		pid, err := unix.Wait4(-1, &status, 0, nil)
		if errors.Is(err, unix.ECHILD) {
			awaitOrphans(command)
			return
		}
		if pid == command && !reaped {
			reaped = true // its id may be used again
			exited <- status
		}
	}
}

func exitOf(status unix.WaitStatus) *Exit {
	if status.Signaled() {
		signal := status.Signal()
		return &Exit{codeSignal + int(signal), fmt.Sprintf("was ended by signal %d (%v)", signal, signal)}
	}
	return &Exit{status.ExitStatus(), fmt.Sprintf("exited with code %d", status.ExitStatus())}
}
