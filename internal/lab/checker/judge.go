package checker

import (
	"math/bits"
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
	if x.terms > 0 {
		if violation := x.judgeTerms(); violation != nil {
			return violation
		}
	}
	// A process that recovers has forgotten the election, and may claim before the leader hears of it.
	twoLeaders := leaders > 1 && (x.quiet || !x.setup.Algorithm.Model.Revises && x.recovered == 0)
	if !twoLeaders && (!x.quiet || x.safetyOnly) {
		return nil
	}
	outcome := x.outcome()
	if violations := x.setup.Judge(outcome); len(violations) > 0 && (leaders > 0 || !x.excused(outcome)) {
		return &violations[0]
	}
	return nil
}

func (x *expander) judgeTerms() *instance.Violation {
	for node, l := range x.here {
		for _, other := range x.here[:node] {
			if shared := l.led & other.led; shared != 0 {
				return new(instance.Violated(instance.OneLeader, "two leaders in term %d: %d and %d", bits.TrailingZeros64(shared), other.id, l.id))
			}
		}
	}
	return nil
}

func (x *expander) outcome() (o instance.Outcome) {
	for _, l := range x.here {
		o.Decisions, o.Crashed = append(o.Decisions, l.decision), append(o.Crashed, l.crashed)
		o.Disturbed = o.Disturbed || !x.notices && (l.crashed && l.started || l.lives > 0)
	}
	return o
}

// excused reports whether crashes explain why no live process leads. No algorithm
// can make up for the death of everyone who may win, nor can one election for that
// of its winner or of every initiator.
func (x *expander) excused(o instance.Outcome) bool {
	dead := x.setup.Dead(o)
	if len(dead) == 0 {
		return false
	}
	winner := x.setup.Algorithm.Winner.Of
	if len(dead) == x.nodes || winner != nil && winner(x.setup.Instance(dead)) == election.None {
		return true
	}
	var choices []election.ID
	initiatorLives := false
	for node, crashed := range o.Crashed {
		if !crashed {
			choices = append(choices, o.Decisions[node])
			initiatorLives = initiatorLives || x.setup.Initiates(node) || x.here[node].lives > 0
		}
	}
	return !x.notices && (!initiatorLives || len(slices.Compact(choices)) == 1 && slices.Contains(dead, choices[0]))
}
