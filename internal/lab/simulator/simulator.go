// Package simulator runs one election on the engine and judges it. Package sim
// is its public face; the commands and the lab use it directly, for traces in
// memory and for sizes.
package simulator

import (
	"context"
	"fmt"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/simulator/engine"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/internal/lab/trace/inspect"
)

// run is one election in progress.
type run struct {
	*instance.Setup
	options  Options
	engine   *engine.Engine
	recorder *trace.Recorder // nil without a trace
	sizer    inspect.Sizer

	disturbed  bool // a process crashes after tick 0, recovers or is made to notice
	recovers   bool
	crashed    map[int]election.Process // by node: what it ran when it last crashed
	later      later
	terms      terms
	claimants  []int // the live nodes that claim to lead, while that is watched
	decidedAt  election.Time
	violations []instance.Violation // found on the way, one of each property
}

// Run runs an election to its end and judges it. A failed election is a report
// that is not OK. The error is for bad options, a cancelled context or a trace
// that could not be written.
func Run(ctx context.Context, s *instance.Setup, options Options) (instance.Report, error) {
	if err := options.settle(s); err != nil {
		return instance.Report{}, err
	}
	if err := reserve(s); err != nil {
		return instance.Report{}, err
	}
	r := &run{Setup: s, options: options, crashed: map[int]election.Process{}, recovers: options.has(recoverFault)}
	r.disturbed = slices.ContainsFunc(options.Faults, func(f Fault) bool {
		return f.kind == recoverFault || f.kind == noticeFault || f.kind == crashFault && f.at > 0
	})
	r.later = later{scripted: options.has(noticeFault), elections: []*period{{initiators: s.Initiators}}}
	r.engine = engine.New(r.engineConfig())
	for _, fault := range options.Faults {
		r.engine.At(fault.at, func() { r.inject(fault) })
	}
	finished, err := r.drive(ctx)
	if err != nil {
		return instance.Report{}, err
	}
	report := r.judge(finished)
	if r.recorder != nil {
		err = r.recorder.Close(report)
	}
	return report, err
}

func (r *run) engineConfig() engine.Config {
	o := &r.options
	config := engine.Config{
		Network: r.Graph, New: r.newProcess, Seed: o.Seed, OnDecide: r.decided,
		ID:         func(node int) election.ID { return r.IDs[node] },
		Conditions: engine.Conditions{MaxDelay: o.maxDelay(), Loss: o.Loss, Reorder: o.Reorder},
	}
	if r.Algorithm.Model.OnePerTick && o.Schedule == instance.LockStep && len(o.Faults) == 0 && o.Loss == 0 {
		config.OnCrowded = func(from, to int) {
			r.violate(instance.OnePerTick, "%d sent %d two messages at tick %d", r.IDs[from], r.IDs[to], r.engine.Now())
		}
	}
	if o.Trace != nil {
		o.TraceOptions.Source, o.TraceOptions.Unit = "sim", o.maxDelay()
		r.recorder = trace.NewRecorder(r.Setup, o.Trace, o.TraceOptions)
	}
	if o.Trace != nil || o.Sizes != nil {
		config.Observe, config.AfterStep = r.observe, r.afterStep
	}
	if r.Algorithm.Model.Draws && (len(o.Faults) > 0 || o.Loss > 0) {
		config.AfterStep = r.afterStep
	}
	if r.disturbed {
		config.OnIdle = r.idle
	}
	return config
}

func (r *run) newProcess(node int) (process election.Process) {
	if previous, recovering := r.crashed[node]; recovering {
		process = r.Reborn(node, r.options.maxDelay(), previous)
	} else {
		process = r.Algorithm.New(r.Info(node, r.options.maxDelay()))
	}
	if len(r.options.Faults) > 0 {
		_, r.later.notices = process.(election.Noticer)
	}
	return process
}

func (r *run) inject(fault Fault) {
	node, _ := r.Position(fault.id)
	peer, _ := r.Position(fault.peer)
	event := trace.Event{Tick: r.engine.Now(), Node: node}
	switch fault.kind {
	case crashFault:
		event.Kind = trace.Crash
		if process := r.engine.Process(node); process != nil || r.crashed[node] == nil {
			r.crashed[node] = process
		}
		r.engine.Crash(node)
		r.withdraw(node)
		r.afterCrash(node)
	case recoverFault:
		event.Kind = trace.Recover
		_, event.Kept = r.crashed[node].(election.Durable)
		r.afterRecovery()
		r.engine.Restart(node)
	case noticeFault:
		r.notice(node, func() bool { return true })
		return
	case cutFault:
		event.Kind, event.Peer = trace.Cut, &peer
		r.engine.Cut(node, peer)
		r.engine.Cut(peer, node)
	case healFault:
		event.Kind, event.Node = trace.Heal, trace.NoNode
		r.engine.HealAll()
	}
	if r.recorder != nil {
		r.recorder.Record(event)
	}
}

// decided watches for what cannot be seen at the end: two leaders at once, and
// a decision that changes.
func (r *run) decided(node int, previous, leader election.ID) {
	r.decidedAt = r.engine.Now()
	if r.disturbed {
		r.watchLeader(node, leader)
	}
	if leader == r.IDs[node] {
		r.claimTerm(node)
	}
	// A process that returns has forgotten the election, and holds another.
	if r.Algorithm.Model.Revises || r.recovers {
		return
	}
	id := r.IDs[node]
	if previous != election.None && !r.disturbed {
		r.violate(instance.FinalDecision, "%d changed its decision from %d to %d at tick %d", id, previous, leader, r.decidedAt)
	}
	if previous == id {
		r.withdraw(node)
	}
	if leader == id && len(r.claimants) < 2 {
		r.claimants = append(r.claimants, node)
		if len(r.claimants) == 2 {
			r.violate(instance.OneLeader, "two leaders at tick %d: %d and %d", r.decidedAt, r.IDs[r.claimants[0]], id)
		}
	}
}

func (r *run) withdraw(node int) {
	r.claimants = slices.DeleteFunc(r.claimants, func(claimant int) bool { return claimant == node })
}

func (r *run) violate(property instance.Property, format string, args ...any) {
	if !slices.ContainsFunc(r.violations, func(v instance.Violation) bool { return v.Property == property }) {
		r.violations = append(r.violations, instance.Violation{Property: property, Detail: fmt.Sprintf(format, args...)})
	}
}
