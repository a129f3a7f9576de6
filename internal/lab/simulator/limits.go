package simulator

import (
	"context"
	"errors"
	"fmt"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/simulator/engine"
	"github.com/hustings/hustings/topology"
)

// The limits at which a run is stopped.
const (
	minSteps    = 10_000_000 // steps; the default budget lies between these two
	MaxSteps    = 1_000_000_000
	MaxInFlight = 10_000_000 // messages and timers
	// maxGrowth, in bytes of live heap, stops a runaway in a program that has not enforced a budget.
	maxGrowth = 3 << 30
)

// drive reports whether the run went quiet, rather than meet a limit or a panic.
func (r *run) drive(ctx context.Context) (finished bool, err error) {
	defer func() {
		// Only a process's panic is a result. Any other is a bug here.
		if node := r.engine.Running(); node != engine.NoNode {
			r.violate(instance.NoPanic, "%d panicked at tick %d: %v", r.IDs[node], r.engine.Now(), recover())
		}
	}()
	limit, heap := r.stepLimit(), budget.Live()
	// One step may send on every port, so a dense graph is looked at more often.
	stride := int64(max(1, (1<<16)/(1+r.Graph.Links()/r.Graph.Nodes())))
	for looks := 1; !r.engine.Run(min(stride, limit-r.engine.Steps())); looks++ {
		switch now := r.engine.Now(); {
		case ctx.Err() != nil:
			return false, context.Cause(ctx)
		case r.recorder != nil && r.recorder.Err() != nil:
			return false, r.recorder.Err()
		case r.terms.endless:
			r.violate(instance.Termination, "stopped at tick %d: %d terms have passed since the last fault, and no leader has lasted", now, maxTerms)
		case r.engine.Steps() >= limit:
			r.violate(instance.Termination, "stopped at the budget of %d steps, at tick %d, with the run still going", limit, now)
		case r.engine.InFlight() > MaxInFlight:
			r.violate(instance.Termination, "stopped at tick %d, past the limit of %d messages and timers pending at once", now, MaxInFlight)
		case looks%16 == 0 || stride >= 1<<12:
			if r.options.Progress != nil {
				r.options.Progress(r.engine.Steps())
			}
			// The queue of messages may be about to double.
			err := budget.Check(2 * bytesInFlight * int64(r.engine.InFlight()))
			if err == nil && budget.Live() > heap+maxGrowth {
				err = fmt.Errorf("%w (a run may grow by %d GiB)", budget.ErrExceeded, maxGrowth>>30)
			}
			if err == nil {
				continue
			}
			if r.options.Shared {
				return false, err
			}
			r.violate(instance.Termination, "stopped at tick %d, %v", now, err)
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

// stepLimit allows several times what the algorithm can need without faults.
func (r *run) stepLimit() int64 {
	if r.options.MaxSteps > 0 {
		return r.options.MaxSteps
	}
	bound := r.Algorithm.MessageBound.Of
	if bound == nil {
		return MaxSteps / 10
	}
	needed := min(bound(r.Instance(nil)), MaxSteps) + int64(r.Graph.Links()+r.Graph.Nodes())
	return min(max(8*needed, minSteps), MaxSteps)
}

// What a run holds, in bytes. These are the least that any algorithm takes.
const (
	bytesOfNode   = 128 // in the engine, and for a small process
	bytesOfLink   = 16
	bytesOfWeight = 24
	bytesInFlight = 32
)

// reserve refuses a run that cannot fit in memory, before it is built.
func reserve(s *instance.Setup) error {
	nodes, links := int64(s.Graph.Nodes()), int64(s.Graph.Links())
	bytes := bytesOfNode * nodes
	if links <= engine.DenseDegree*nodes {
		bytes += bytesOfLink * links
	}
	if s.Algorithm.Model.Knows&election.KnowsWeights != 0 {
		bytes += bytesOfWeight * links
	}
	return budget.Reserve(s.Algorithm.Name+" on "+s.Graph.Name(), bytes)
}

// Footprint is a generous guess at the bytes that a run on a graph will hold, with its setup.
func Footprint(graph *topology.Graph) int64 {
	return 3*bytesOfNode*int64(graph.Nodes()) + (bytesOfLink+bytesOfWeight+2*bytesInFlight)*int64(min(graph.Links(), MaxInFlight))
}
