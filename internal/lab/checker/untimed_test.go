package checker

import (
	"strconv"
	"testing"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker/explore"
)

// sights returns every combination of the processes' states that a search meets,
// and whether all is quiet then. It is nil if the states are too many.
func sights(t *testing.T, m *model) map[string]bool {
	seen := map[string]bool{}
	system, x := m.system(), m.newExpander()
	system.NewExpander = func() explore.Expander {
		return func(state explore.State, next *explore.Successors) (bool, error) {
			_, err := x.expand(state, next)
			sight := strconv.AppendBool(nil, x.quiet)
			for _, l := range x.here {
				sight = strconv.AppendInt(append(sight, l.processKey...), int64(l.decision), 10)
				sight = strconv.AppendBool(sight, l.crashed)
			}
			seen[string(sight)] = true
			return false, err
		}
	}
	if result, err := explore.Search(t.Context(), system, small); err != nil || result.CutOff != nil {
		return nil
	}
	return seen
}

func TestEveryTimedRunIsAnUntimedOne(t *testing.T) {
	met := sometimes{}
	for seed := range *seeds {
		s, options := randomElection(t, seed)
		options.NoReduction, options.Reorder, options.LateTimeouts = true, false, false
		if s.Algorithm.Model.Timing != election.BoundedDelay {
			continue
		}
		under := func(r rules) map[string]bool {
			m, err := newModel(s, r)
			if err != nil {
				t.Fatal(err)
			}
			return sights(t, m)
		}
		r := options.rules(s)
		untimed := under(r.untimed())
		if untimed == nil {
			continue
		}
		for sight := range under(r) {
			if !untimed[sight] {
				t.Fatalf("seed %d: %s: the untimed model misses a state", seed, s.Algorithm.Name)
			}
		}
		late := r.untimed()
		if late.roundTrips = false; len(met) == 0 && len(untimed) < len(under(late)) {
			met["a round trip holds a timer back"]++
		}
	}
	met.demand(t, "a round trip holds a timer back")
}

func TestALargeSearchForgetsTime(t *testing.T) {
	if r := run(t, catalogued(t, "ring-list", "complete:4"), Options{}); r.Verdict != explore.Holds || r.States != 339_604 {
		t.Errorf("%+v", r)
	}
}
