package simulator

import (
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
)

func (r *run) judge(finished bool) instance.Report {
	outcome := r.outcome()
	var messages instance.Messages
	for class := range election.ClassControl + 1 {
		messages.Add(class, r.engine.Sent(class))
	}
	report := r.Report(outcome, messages)
	report.Simulation = &instance.Simulation{
		Schedule: r.options.Schedule, Seed: r.options.Seed,
		Time:  float64(r.decidedAt) / float64(r.options.maxDelay()),
		Ticks: r.engine.Now(), Steps: r.engine.Steps(),
	}
	if finished {
		for _, violation := range r.Judge(outcome) {
			if violation.Property != instance.OneLeader {
				r.violations = append(r.violations, violation)
			} else { // unless two were seen on the way
				r.violate(violation.Property, "%s", violation.Detail)
			}
		}
	}
	report.Fail(r.violations...)
	if report.OK && r.Algorithm.Model.SpanningTree {
		r.JudgeTree(&report, r.treePorts(outcome))
	}
	r.judgeCosts(&report, outcome)
	return report
}

func (r *run) outcome() instance.Outcome {
	o := instance.Outcome{
		Decisions: make([]election.ID, len(r.IDs)), Crashed: make([]bool, len(r.IDs)), Disturbed: r.disturbed,
	}
	for node := range r.IDs {
		o.Decisions[node], o.Crashed[node] = r.engine.Decision(node), r.engine.Crashed(node)
	}
	return o
}

func (r *run) treePorts(o instance.Outcome) func(int) []election.Port {
	return func(node int) []election.Port {
		if viewer, ok := r.engine.Process(node).(election.Viewer); ok && !o.Crashed[node] {
			return viewer.View().Tree
		}
		return nil
	}
}

// judgeCosts holds a run to the bounds, if it kept to the model that they were
// proved in. That model allows crashes before the election, and no other fault.
func (r *run) judgeCosts(report *instance.Report, outcome instance.Outcome) {
	var dead []election.ID
	if r.disturbed {
		report.Unjudged = append(report.Unjudged, instance.Winner)
	} else {
		dead = r.Dead(outcome)
	}
	if of := r.Algorithm.TimeBound.Of; of != nil {
		report.TimeBound = new(of(r.Instance(dead)))
	}
	cut := slices.ContainsFunc(r.options.Faults, func(f Fault) bool { return f.kind == cutFault })
	if r.disturbed || cut || r.options.Loss > 0 || r.options.Reorder && !r.Algorithm.Model.AnyOrder {
		report.Unjudged = append(report.Unjudged, instance.MessageBound, instance.TimeBound)
		return
	}
	report.JudgeMessages()
	unit := int64(r.options.maxDelay())
	if units := (int64(r.decidedAt)-1)/unit + 1; report.TimeBound != nil && r.decidedAt > 0 && units > *report.TimeBound {
		report.Fail(instance.Violated(instance.TimeBound, "the last decision came at time %v, past the bound of %d", report.Time, *report.TimeBound))
	}
}
