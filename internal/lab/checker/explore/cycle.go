package explore

import (
	"context"
	"slices"
)

// FindCycle looks for a state that can be reached from itself, and returns a
// shortest path to it and a shortest loop through it. It ignores bad states.
func FindCycle(ctx context.Context, system System, limits Limits) (Result, error) {
	target, result, err := stateOnCycle(ctx, system, limits)
	if target == nil {
		return result, err
	}
	var path, loop Result
	if !slices.Equal(system.Initial, target) {
		if path, err = stepsTo(ctx, system, target, limits); !path.Found {
			return path, err
		}
	}
	system.Initial = target
	if loop, err = stepsTo(ctx, system, target, limits); !loop.Found {
		return loop, err
	}
	result.Found, result.Path, result.Loop = true, path.Path, loop.Path
	return result, nil
}

// stateOnCycle searches depth first for a step back to a state on the stack.
func stateOnCycle(ctx context.Context, system System, limits Limits) (State, Result, error) {
	type frame struct {
		hash  uint64
		first int // where the state's successors begin in pending
	}
	var (
		m       = meter{Limits: limits, system: system}
		expand  = system.NewExpander()
		seen    visited
		pending Successors
		stack   []frame
		onStack = map[uint64]bool{}
		state   State
		room    int // in pending, at the last check
	)
	const frameBytes, checkEvery = 64, 1024
	for pending.Add(system.Initial); pending.Len() > 0; m.Transitions++ {
		if m.Transitions%checkEvery == 0 || cap(pending.words) > room {
			room = cap(pending.words)
			if cutOff := m.check(ctx, seen.bytes()+int64(4*room+frameBytes*len(stack)), seen.bytes()/2+int64(8*room)); cutOff != nil {
				return nil, Result{Stats: m.Stats, CutOff: cutOff}, nil
			}
		}
		last := pending.Len() - 1
		for len(stack) > 0 && stack[len(stack)-1].first > last {
			delete(onStack, stack[len(stack)-1].hash)
			stack = stack[:len(stack)-1]
		}
		state = append(state[:0], pending.At(last)...)
		pending.Truncate(last)
		hash := fingerprint(state)
		if onStack[hash] {
			return state, Result{Stats: m.Stats}, nil
		}
		if !seen.shardOf(hash).add(hash) {
			continue
		}
		m.Stats.States++
		onStack[hash] = true
		stack = append(stack, frame{hash, last})
		if _, err := expand(state, &pending); err != nil || pending.full != nil {
			return nil, Result{Stats: m.Stats, CutOff: pending.full}, err
		}
	}
	return nil, Result{Stats: m.Stats}, nil
}

// stepsTo finds a shortest path to target that has at least one step.
func stepsTo(ctx context.Context, system System, target State, limits Limits) (Result, error) {
	lastStep, newExpander := 0, system.NewExpander
	limits.Workers = 1
	system.NewExpander = func() Expander {
		expand := newExpander()
		return func(state State, next *Successors) (bool, error) {
			first := next.Len()
			_, err := expand(state, next)
			for lastStep = 0; first+lastStep < next.Len(); lastStep++ {
				if slices.Equal(next.At(first+lastStep), target) {
					return true, err
				}
			}
			return false, err
		}
	}
	result, err := Search(ctx, system, limits)
	result.Path = append(result.Path, lastStep)
	return result, err
}
