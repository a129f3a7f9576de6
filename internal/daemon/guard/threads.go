//go:build linux || darwin || freebsd || openbsd

package guard

import (
	"runtime"
	"sync"
)

// The guard needs a thread for each goroutine that is running, and one for each
// that is in a system call, of which there are at most seven.
const (
	mostRunning = 2
	mostThreads = 11
)

// reserveThreads starts every thread that the guard can need, and Go keeps them.
// A tree that forks without end uses up the limit on tasks that it shares with
// its guard, and a Go program that is then refused a thread dies.
func reserveThreads() {
	runtime.GOMAXPROCS(mostRunning)
	var locked, unlocked sync.WaitGroup
	locked.Add(mostThreads)
	for range mostThreads {
		unlocked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	unlocked.Wait()
}
