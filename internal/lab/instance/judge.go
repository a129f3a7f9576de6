package instance

import (
	"fmt"
	"slices"
	"strings"

	"github.com/hustings/hustings/election"
)

// Property is something that an election must get right.
type Property string

// The properties that are judged.
const (
	OneLeader     Property = "one-leader"     // never two at once, and one in the end
	Agreement     Property = "agreement"      // every live process knows it
	Winner        Property = "winner"         // it is the one that the algorithm promises
	FinalDecision Property = "final-decision" // nobody changes its mind, unless the model allows it
	Termination   Property = "termination"    // all goes quiet within the budget
	MessageBound  Property = "message-bound"
	TimeBound     Property = "time-bound"
	OnePerTick    Property = "one-per-tick"
	SpanningTree  Property = "spanning-tree"
	NoPanic       Property = "no-panic"
)

// Violation is a property that did not hold.
type Violation struct {
	Property Property `json:"property"`
	Detail   string   `json:"detail"`
}

// Violated returns a violation with a formatted detail.
func Violated(property Property, format string, args ...any) Violation {
	return Violation{Property: property, Detail: fmt.Sprintf(format, args...)}
}

func (v Violation) String() string { return string(v.Property) + ": " + v.Detail }

// Outcome is the state of an election when all is quiet.
type Outcome struct {
	Decisions []election.ID // by position; election.None if undecided
	Crashed   []bool        // by position; nil if none is
	// Disturbed says that a process crashed or recovered during the election, and
	// that the algorithm holds no later one. It promises no particular winner then.
	Disturbed bool
}

func (o Outcome) live(node int) bool { return o.Crashed == nil || !o.Crashed[node] }

// Leaders returns the live processes that claim to lead, in ascending order.
func (s *Setup) Leaders(o Outcome) []election.ID {
	leaders := []election.ID{}
	for node, id := range s.IDs {
		if o.live(node) && o.Decisions[node] == id {
			leaders = append(leaders, id)
		}
	}
	slices.Sort(leaders)
	return leaders
}

// Dead returns the ids of the crashed processes.
func (s *Setup) Dead(o Outcome) []election.ID {
	var dead []election.ID
	for node, crashed := range o.Crashed {
		if crashed {
			dead = append(dead, s.IDs[node])
		}
	}
	return dead
}

// Judge returns what is wrong with an outcome. There must be one live leader,
// known to every live process, and it must be the algorithm's winner.
func (s *Setup) Judge(o Outcome) []Violation {
	leaders := s.Leaders(o)
	if len(leaders) > 1 {
		return []Violation{Violated(OneLeader, "%d processes claim to lead: %s", len(leaders), List(leaders))}
	}
	if len(leaders) == 0 {
		return []Violation{s.leaderless(o)}
	}
	leader := leaders[0]
	violations := s.disagreements(o, leader)
	if winner := s.Algorithm.Winner; winner.Of != nil && !o.Disturbed {
		switch expected := winner.Of(s.Instance(s.Dead(o))); expected {
		case leader:
		case election.None:
			violations = append(violations, Violated(Winner, "%d leads, but nobody should (%s)", leader, winner.Rule))
		default:
			violations = append(violations, Violated(Winner, "%d leads, but %d should (%s)", leader, expected, winner.Rule))
		}
	}
	return violations
}

func (s *Setup) leaderless(o Outcome) Violation {
	for node, choice := range o.Decisions {
		if position, known := s.Position(choice); known && o.live(node) && !o.live(position) {
			return Violated(OneLeader, "no live process leads: %d follows %d, which has crashed", s.IDs[node], choice)
		}
	}
	return Violated(OneLeader, "no leader: all is quiet, and nobody claims to lead")
}

func (s *Setup) disagreements(o Outcome, leader election.ID) (violations []Violation) {
	var undecided, dissenting []election.ID
	for node, choice := range o.Decisions {
		switch {
		case !o.live(node) || choice == leader:
		case choice == election.Another && s.Algorithm.Model.Anonymous:
		case choice == election.None:
			undecided = append(undecided, s.IDs[node])
		default:
			dissenting = append(dissenting, s.IDs[node])
		}
	}
	if len(undecided) > 0 {
		violations = append(violations, Violated(Agreement, "%s never learnt that %d leads", List(undecided), leader))
	}
	if len(dissenting) > 0 {
		violations = append(violations, Violated(Agreement, "%d leads, but %s decided on another", leader, List(dissenting)))
	}
	return violations
}

// List writes a few ids as "1, 2 and 3", and counts the rest.
func List(ids []election.ID) string {
	const shown = 8
	var words []string
	for _, id := range ids[:min(len(ids), shown)] {
		words = append(words, fmt.Sprint(id))
	}
	if len(ids) > shown {
		words = append(words, fmt.Sprintf("%d more", len(ids)-shown))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}
