// Package budget keeps the lab within the memory that its process may use. There
// is one budget, for every network, run and search in the process together.
//
// Go cannot recover from a failed allocation, so work asks before it takes much
// memory, and again as it grows.
package budget

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"
)

// Default is the most memory that a command uses, unless it is asked to use more.
const Default = 4 << 30

// The parts of the budget, in percent. Garbage fills the gap between the two, and
// the rest is for what is allocated between two checks.
const (
	livePercent = 70
	heapPercent = 85
)

// ErrExceeded is in every error that says that the memory would not suffice.
var ErrExceeded = errors.New("past the limit on memory")

var (
	system = sync.OnceValue(func() allowance {
		return systemAllowance(os.DirFS("/"), debug.SetMemoryLimit(-1), runtime.GOMAXPROCS(0))
	})
	enforced atomic.Pointer[allowance]
)

func current() allowance {
	if a := enforced.Load(); a != nil {
		return *a
	}
	return system()
}

// Enforce lowers the budget to a ceiling, and has the runtime keep its garbage and
// its threads within it. That is for a command to do: without it, a program that
// imports the lab is held only to the system's cap, and its runtime is left alone.
func Enforce(ceiling int64) (undo func()) {
	a := system()
	a.lower(ceiling, fmt.Sprintf("the budget of %d MiB", ceiling>>20))
	before, limit := enforced.Swap(&a), debug.SetMemoryLimit(a.part(heapPercent))
	if a.threads < runtime.GOMAXPROCS(0) {
		runtime.GOMAXPROCS(a.threads)
	}
	return func() {
		enforced.Store(before)
		debug.SetMemoryLimit(limit)
	}
}

// heap returns the bytes in all objects, and in those that the last collection found live.
func heap() (all, live int64) {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	return int64(samples[0].Value.Uint64()), int64(samples[1].Value.Uint64())
}

// Live returns the bytes that the last collection found in use.
func Live() int64 {
	_, live := heap()
	return live
}

// Capacity returns how many bytes all the work in the process may hold.
func Capacity() int64 { return current().part(livePercent) }

// Check returns an error unless what the process holds, and that many bytes more,
// fit in the budget. It takes about a microsecond while there is room.
func Check(more int64) error {
	a := current()
	limit := a.part(livePercent)
	if all, live := heap(); all+more <= limit || live+more <= limit && all+more <= a.part(heapPercent) {
		return nil
	}
	if more <= limit {
		if runtime.GC(); Live()+more <= limit {
			return nil
		}
	}
	return fmt.Errorf("%w (%s leaves %d MiB for data)", ErrExceeded, a.source, limit>>20)
}

// Reserve is [Check] for something that is about to be built. What is too small to matter always fits.
func Reserve(what string, bytes int64) error {
	if bytes < 1<<20 {
		return nil
	}
	if err := Check(bytes); err != nil {
		return fmt.Errorf("%s needs %d MiB more, which is %w", what, bytes>>20, err)
	}
	return nil
}

const allShares = 1 << 20

var shares = semaphore.NewWeighted(allShares)

// Share runs work beside others, once there is room for the bytes that it expects
// to hold. If it fails with [ErrExceeded] it is run again alone, so its result
// does not depend on what else was running. Calls must not nest.
func Share(ctx context.Context, bytes int64, work func(alone bool) error) error {
	attempt := func(wanted int64) error {
		if !shares.TryAcquire(wanted) && shares.Acquire(ctx, wanted) != nil { // with room, the work says how ctx ends it
			return context.Cause(ctx)
		}
		defer shares.Release(wanted)
		return work(wanted == allShares)
	}
	// A quarter is left for the networks, which outlive the runs on them.
	wanted := int64(math.Min(allShares, 1+allShares*float64(bytes)/(0.75*float64(Capacity()))))
	if err := attempt(wanted); wanted == allShares || !errors.Is(err, ErrExceeded) {
		return err
	}
	return attempt(allShares)
}
