package simulator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/trace"
)

// Options say how an election is run. The zero value is lock step without faults.
type Options struct {
	Schedule instance.Schedule // by default LockStep, or Random with Reorder
	Seed     uint64
	Faults   []Fault
	Loss     float64
	Reorder  bool
	MaxSteps int64 // 0 for a budget that follows the algorithm's bound

	// Shared makes a lack of memory an error and not a result, as other work may be the cause.
	Shared bool
	// Progress, unless it is nil, is told many times a second how many steps have been taken.
	Progress func(steps int64)

	// Trace receives the run, unless it is nil.
	Trace trace.Sink
	// TraceOptions go into the trace's header, and limit its length.
	TraceOptions trace.Options
	// Sizes, unless it is nil, is raised to the largest seen.
	Sizes *Sizes
}

// Sizes are the largest seen in a run.
type Sizes struct {
	Message, State int // in words: see [inspect.Sizer]
	Pending        int // messages and timers at once
}

// Fault is something that goes wrong, or is put right, as a tick begins.
type Fault struct {
	kind     faultKind
	at       election.Time
	id, peer election.ID
}

// faultKind also orders the faults of one tick.
type faultKind uint8

const (
	crashFault faultKind = iota
	recoverFault
	noticeFault
	healFault
	cutFault
)

// Crash stops a process.
func Crash(id election.ID, at election.Time) Fault { return Fault{kind: crashFault, id: id, at: at} }

// Recover starts a crashed process afresh, as an initiator.
func Recover(id election.ID, at election.Time) Fault {
	return Fault{kind: recoverFault, id: id, at: at}
}

// Notice makes a process suspect its leader, rightly or not.
func Notice(id election.ID, at election.Time) Fault { return Fault{kind: noticeFault, id: id, at: at} }

// Cut severs the link between two processes, both ways.
func Cut(a, b election.ID, at election.Time) Fault {
	return Fault{kind: cutFault, id: a, peer: b, at: at}
}

// Heal restores every link that was cut before that tick.
func Heal(at election.Time) Fault { return Fault{kind: healFault, at: at} }

// String returns the fault as it is given on the command line.
func (f Fault) String() string {
	switch f.kind {
	case crashFault:
		return fmt.Sprintf("crash %d@%d", f.id, f.at)
	case recoverFault:
		return fmt.Sprintf("recover %d@%d", f.id, f.at)
	case noticeFault:
		return fmt.Sprintf("notice %d@%d", f.id, f.at)
	case cutFault:
		return fmt.Sprintf("cut %d-%d@%d", f.id, f.peer, f.at)
	default:
		return fmt.Sprintf("heal %d", f.at)
	}
}

// maxFaultTick leaves the run that follows a fault room on the clock.
const maxFaultTick election.Time = 1 << 62

// Check returns the reason why [Run] would refuse these options, if any.
func (o Options) Check(s *instance.Setup) error { return o.settle(s) }

// settle checks the options, fills in the schedule and sorts the faults.
func (o *Options) settle(s *instance.Setup) error {
	if o.Schedule == "" {
		o.Schedule = instance.LockStep
		if o.Reorder {
			o.Schedule = instance.Random
		}
	}
	switch {
	case o.Schedule != instance.LockStep && o.Schedule != instance.Random:
		return fmt.Errorf("unknown schedule %q: choose lockstep or random", o.Schedule)
	case o.Schedule == instance.Random && s.Algorithm.Model.Timing == election.LockStep:
		return fmt.Errorf("%s counts ticks, so it runs only in lock step, without random delays or reordering", s.Algorithm.Name)
	case o.Schedule == instance.LockStep && o.Reorder:
		return errors.New("in lock step no message can overtake another: reordering needs the random schedule")
	case !(o.Loss >= 0 && o.Loss <= 1):
		return fmt.Errorf("the loss is %v: it must be a probability, from 0 to 1", o.Loss)
	case o.MaxSteps < 0:
		return fmt.Errorf("the budget is %d steps: it must be positive", o.MaxSteps)
	case o.Trace != nil:
		if err := trace.Fits(s.Graph); err != nil {
			return err
		}
	}
	o.Faults = slices.SortedStableFunc(slices.Values(o.Faults), func(a, b Fault) int {
		return cmp.Or(cmp.Compare(a.at, b.at), cmp.Compare(a.kind, b.kind))
	})
	if o.has(noticeFault) && !s.Notices() {
		return fmt.Errorf("%s holds one election and never replaces its leader, so its processes have nothing to notice", s.Algorithm.Name)
	}
	down := map[election.ID]bool{}
	for _, fault := range o.Faults {
		if err := fault.check(s, down); err != nil {
			return fmt.Errorf("%v: %w", fault, err)
		}
	}
	return nil
}

// check is called on the faults in order, and keeps track of who is down.
func (f Fault) check(s *instance.Setup, down map[election.ID]bool) error {
	node, known := s.Position(f.id)
	peer, peerKnown := s.Position(f.peer)
	switch {
	case f.at < 0 || f.at > maxFaultTick:
		return fmt.Errorf("the tick must be from 0 to %d, or the clock would overflow", maxFaultTick)
	case f.kind == healFault:
	case !known:
		return fmt.Errorf("no process has id %d", f.id)
	case f.kind == cutFault && !peerKnown:
		return fmt.Errorf("no process has id %d", f.peer)
	case f.kind == cutFault && !linked(s, node, peer) && !linked(s, peer, node):
		return fmt.Errorf("there is no link between %d and %d", f.id, f.peer)
	case f.kind == crashFault && down[f.id]:
		return fmt.Errorf("%d has already crashed", f.id)
	case f.kind == recoverFault && !down[f.id]:
		return fmt.Errorf("%d has not crashed by then", f.id)
	case f.kind == noticeFault && down[f.id]:
		return fmt.Errorf("%d has crashed by then", f.id)
	case f.kind == crashFault || f.kind == recoverFault:
		down[f.id] = f.kind == crashFault
	}
	return nil
}

func linked(s *instance.Setup, from, to int) bool {
	for port := range election.Port(s.Graph.OutDegree(from)) {
		if peer, _ := s.Graph.Link(from, port); peer == to {
			return true
		}
	}
	return false
}

func (o *Options) has(kind faultKind) bool {
	return slices.ContainsFunc(o.Faults, func(f Fault) bool { return f.kind == kind })
}

func (o *Options) maxDelay() election.Duration {
	if o.Schedule == instance.Random {
		return instance.RandomDelay
	}
	return 1
}
