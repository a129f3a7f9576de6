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
	report.Note = r.note(&report)
	return report
}

// note says what a user may not have expected of the faults.
func (r *run) note(report *instance.Report) string {
	switch {
	case len(r.crashed) == len(r.IDs) && len(r.Dead(r.outcome())) == len(r.IDs):
		return "Every process has crashed."
	case r.terms.endless:
		return r.Algorithm.Name + " keeps calling elections while any process cannot reach a majority."
	case len(r.crashed) == 0:
		return ""
	case !r.later.notices:
		return r.CrashNote(r.disturbed)
	case r.later.scripted && !report.OK:
		return "Once a notice is given, no other process notices a crashed leader by itself."
	}
	return ""
}

func (r *run) outcome() instance.Outcome {
	o := instance.Outcome{
		Decisions: make([]election.ID, len(r.IDs)), Crashed: make([]bool, len(r.IDs)),
		Disturbed: r.disturbed && !r.later.notices,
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

// judgeCosts holds each election to the bounds, if it kept to the model that they
// were proved in. That model allows crashes before an election, and no other fault.
func (r *run) judgeCosts(report *instance.Report, outcome instance.Outcome) {
	r.end()
	elections := r.later.elections
	if outcome.Disturbed {
		report.Unjudged = append(report.Unjudged, instance.Winner)
		elections = []*period{{initiators: r.Initiators, disturbed: true}}
	}
	unreliable := r.options.has(cutFault) || r.options.Loss > 0 || r.options.Reorder && !r.Algorithm.Model.AnyOrder
	if unreliable || slices.ContainsFunc(elections, func(p *period) bool { return p.disturbed }) {
		report.Unjudged = append(report.Unjudged, instance.MessageBound, instance.TimeBound)
	}
	for i, p := range elections {
		e := r.summarise(p, i == 0)
		excused := unreliable || p.disturbed
		if !excused {
			r.judgeElection(report, e)
		}
		if len(elections) == 1 {
			report.Bound, report.TimeBound = e.Bound, e.TimeBound
			return
		}
		if excused {
			e.Bound, e.TimeBound = nil, nil
		}
		report.Bound, report.Elections = nil, append(report.Elections, e)
	}
}

func (r *run) summarise(p *period, first bool) instance.Election {
	e := instance.Election{Tick: p.began, Messages: p.messages, Time: float64(p.decidedAt-p.began) / float64(r.options.maxDelay())}
	if len(p.leaders) == 1 {
		e.Leader = &p.leaders[0]
	}
	in := r.Instance(p.dead)
	if !first {
		in.Initiators = slices.Compact(slices.Sorted(slices.Values(p.initiators)))
	}
	if of := r.Algorithm.MessageBound.Of; of != nil && len(in.Initiators) > 0 {
		e.Bound = new(of(in))
	}
	if of := r.Algorithm.TimeBound.Of; of != nil && len(in.Initiators) > 0 {
		e.TimeBound = new(of(in))
	}
	return e
}

func (r *run) judgeElection(report *instance.Report, e instance.Election) {
	report.Fail(instance.JudgeMessages(e.Messages, e.Bound)...)
	if e.TimeBound != nil && e.Time > float64(*e.TimeBound) {
		report.Fail(instance.Violated(instance.TimeBound, "the last decision came at time %v, past the bound of %d", e.Time, *e.TimeBound))
	}
}
