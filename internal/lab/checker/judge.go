package checker

import (
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
)

// judge returns what is wrong with the state that was last surveyed, if anything.
func (x *expander) judge() *instance.Violation {
	leaders := 0
	for _, l := range x.here {
		if l.fault != nil {
			return l.fault
		}
		if l.decision == l.id {
			leaders++
		}
	}
	twoLeaders := leaders > 1 && (x.quiet || !x.setup.Algorithm.Model.Revises)
	if !twoLeaders && (!x.quiet || x.safetyOnly) {
		return nil
	}
	outcome := x.outcome()
	if violations := x.setup.Judge(outcome); len(violations) > 0 && (leaders > 0 || !x.excused(outcome)) {
		return &violations[0]
	}
	return nil
}

func (x *expander) outcome() (o instance.Outcome) {
	for _, l := range x.here {
		o.Decisions, o.Crashed = append(o.Decisions, l.decision), append(o.Crashed, l.crashed)
		o.Disturbed = o.Disturbed || l.crashed && l.started
	}
	return o
}

// excused reports whether crashes explain why no live process leads. One
// election cannot make up for the death of its winner, of every initiator or of
// everyone who may win.
func (x *expander) excused(o instance.Outcome) bool {
	dead := x.setup.Dead(o)
	if len(dead) == 0 {
		return false
	}
	var choices []election.ID
	initiatorLives := false
	for node, crashed := range o.Crashed {
		if !crashed {
			choices = append(choices, o.Decisions[node])
			initiatorLives = initiatorLives || x.setup.Initiates(node)
		}
	}
	winner := x.setup.Algorithm.Winner.Of
	return !initiatorLives ||
		len(slices.Compact(choices)) == 1 && slices.Contains(dead, choices[0]) ||
		winner != nil && winner(x.setup.Instance(dead)) == election.None
}
