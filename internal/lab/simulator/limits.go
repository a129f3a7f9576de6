package simulator

import (
	"context"
	"errors"
	"runtime/metrics"

	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/simulator/engine"
)

// The limits at which a run is stopped.
const (
	minBudget   = 10_000_000 // steps; the default budget lies between these two
	maxBudget   = 1_000_000_000
	maxInFlight = 10_000_000 // messages and timers
	maxGrowth   = 2 << 30    // bytes of live heap, for messages or states that keep growing
)

// drive reports whether the run went quiet, rather than meet a limit or a panic.
func (r *run) drive(ctx context.Context) (finished bool, err error) {
	defer func() {
		// Only a process's panic is a result. Any other is a bug here.
		if node := r.engine.Running(); node != engine.NoNode {
			r.violate(instance.NoPanic, "%d panicked at tick %d: %v", r.IDs[node], r.engine.Now(), recover())
		}
	}()
	budget, heap := r.budget(), liveHeap()
	// One step may send on every port, so a dense graph is looked at more often.
	stride := int64(max(1, (1<<16)/(1+r.Graph.Links()/r.Graph.Nodes())))
	for looks := 1; !r.engine.Run(min(stride, budget-r.engine.Steps())); looks++ {
		switch now := r.engine.Now(); {
		case ctx.Err() != nil:
			return false, context.Cause(ctx)
		case r.recorder != nil && r.recorder.Err() != nil:
			return false, r.recorder.Err()
		case r.terms.endless:
			r.violate(instance.Termination, "stopped at tick %d: %d terms have passed since the last fault, and no leader has lasted", now, maxTerms)
		case r.engine.Steps() >= budget:
			r.violate(instance.Termination, "stopped at the budget of %d steps, at tick %d, with the run still going", budget, now)
		case r.engine.InFlight() > maxInFlight:
			r.violate(instance.Termination, "stopped at tick %d, past the limit of %d messages and timers pending at once", now, maxInFlight)
		case looks%16 == 0 && liveHeap() > heap+maxGrowth:
			r.violate(instance.Termination, "stopped at tick %d, past the limit of %d GiB of memory", now, maxGrowth>>30)
		default:
			continue
		}
		return false, nil
	}
	if r.engine.Stranded() {
		return false, errors.New("the tick count would overflow: a process is waiting for longer than the clock can count")
	}
	return true, nil
}

// budget allows several times what the algorithm can need without faults.
func (r *run) budget() int64 {
	if r.options.MaxSteps > 0 {
		return r.options.MaxSteps
	}
	bound := r.Algorithm.MessageBound.Of
	if bound == nil {
		return maxBudget / 10
	}
	needed := min(bound(r.Instance(nil)), maxBudget) + int64(r.Graph.Links()+r.Graph.Nodes())
	return min(max(8*needed, minBudget), maxBudget)
}

func liveHeap() uint64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return sample[0].Value.Uint64()
}
