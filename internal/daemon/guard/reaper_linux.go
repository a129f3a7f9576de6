package guard

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

// Package os/exec collects a child's status at once. So a child that is still
// dead after this many sweeps is an orphan, which nobody is waiting for.
const (
	sweepsToWait  = 3
	sweepInterval = 500 * time.Millisecond
)

// reaper looks after the orphans that the node adopts: the tree of a guard that
// has died, what hooks leave behind and, for PID 1, everyone else's. It leaves
// alone the children that the node started itself, whatever code did that.
type reaper struct{ stop func() }

// reaping is held by any job that reaps, so that a search sees every child that there was.
var reaping sync.Mutex

func isGuard(pid int) bool {
	guards.mutex.Lock()
	defer guards.mutex.Unlock()
	return guards.processes[pid] != nil
}

func startReaper() *reaper {
	ctx, cancel := context.WithCancel(context.Background())
	r := &reaper{stop: cancel}
	go r.run(ctx)
	return r
}

func (r *reaper) run(ctx context.Context) {
	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, unix.SIGCHLD)
	defer signal.Stop(deaths)
	for dead := r.sweep(nil); ; dead = r.sweep(dead) {
		if len(dead) == 0 {
			select {
			case <-deaths:
			case <-ctx.Done():
			}
		}
		select {
		case <-time.After(sweepInterval):
		case <-ctx.Done():
			return
		}
	}
}

// sweep takes and returns how many sweeps in a row have found each child dead.
func (r *reaper) sweep(before map[int]int) map[int]int {
	reaping.Lock()
	defer reaping.Unlock()
	dead := map[int]int{}
	for _, child := range childLister()(os.Getpid()) {
		var death unix.Siginfo
		if unix.Waitid(unix.P_PID, child, &death, unix.WEXITED|unix.WNOHANG|unix.WNOWAIT, nil) != nil || death.Signo == 0 {
			continue
		}
		if dead[child] = before[child] + 1; dead[child] >= sweepsToWait {
			reap(child)
		}
	}
	return dead
}

// endOrphans ends the tree of a guard that has been reaped. No process can join
// another's session, so the tree is outside the node's, and hooks are inside.
// Another job's tree is below its own guard, or else must end too.
func (r *reaper) endOrphans(int) {
	reaping.Lock()
	defer reaping.Unlock()
	ours, _ := unix.Getsid(0) // cannot fail for oneself
	orphans := func(children func(int) []int) []int {
		return slices.DeleteFunc(children(os.Getpid()), func(child int) bool {
			session, err := unix.Getsid(child)
			return err != nil || session == ours || isGuard(child)
		})
	}
	for round := 1; ; round++ {
		children := childLister()
		found := orphans(children)
		if len(found) == 0 { // only a scan proves it
			children = scanChildren()
			if found = orphans(children); len(found) == 0 {
				return
			}
		}
		for target := range groups(slices.Clone(found), children) {
			_ = unix.Kill(target, unix.SIGKILL) // it may have gone
		}
		time.Sleep(pauseAfter(round))
		for _, child := range found {
			reap(child)
		}
	}
}

// reap collects a child if it is dead.
func reap(child int) { _, _ = unix.Wait4(child, nil, unix.WNOHANG, nil) }
