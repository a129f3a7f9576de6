package checker

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/sim"
)

var seeds = flag.Uint64("seeds", 400, "how many random elections each property test tries")

var small = explore.Limits{States: 5000, Workers: 1}

// randomElection returns an algorithm of the catalogue, a mutant of one, or a
// random state machine, under random faults.
func randomElection(t *testing.T, seed uint64) (*instance.Setup, Options) {
	random := rand.New(rand.NewPCG(seed, 0))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	options := Options{Reorder: oneIn(3), Loss: oneIn(6), LateTimeouts: oneIn(8), SafetyOnly: oneIn(2), Limits: small}
	if oneIn(5) {
		options.Crashes, options.Recoveries = 1, random.IntN(2)
	}
	if oneIn(2) {
		graphs := []string{"line:2", "line:3", "ring:3", "ring:4", "complete:3", "star:4"}
		return on(t, newErratic(random), graphs[random.IntN(len(graphs))]), options
	}
	reducible := slices.DeleteFunc(algorithm.All(), func(a election.Algorithm) bool { return a.Model.Draws })
	a := reducible[random.IntN(len(reducible))]
	graph := fmt.Sprint(resolve.Family(a.Model.Network), ":", 3)
	s, err := resolve.Resolve(instance.Spec{Algorithm: a.Name, Topology: graph, IDs: "random", Seed: seed})
	if err != nil {
		t.Fatal(err)
	}
	config := s.Config
	if !a.Model.AllInitiate {
		config.Initiators = s.IDs[random.IntN(len(s.IDs)):]
	}
	if !oneIn(3) {
		config.Algorithm = mutate(s.Algorithm, random)
	}
	options.LateTimeouts = options.LateTimeouts && a.Model.Timing != election.LockStep
	if s, err = instance.New(config); err != nil {
		t.Fatal(err)
	}
	return s, options
}

// ends searches past every violation, and returns who leads in each quiet state.
// It reports false if the states are too many.
func ends(t *testing.T, m *model) (map[string][]election.ID, bool) {
	quiet := map[string][]election.ID{}
	system, x := m.system(), m.newExpander()
	system.NewExpander = func() explore.Expander {
		return func(state explore.State, next *explore.Successors) (bool, error) {
			_, err := x.expand(state, next)
			if x.quiet {
				quiet[fmt.Sprint(state)] = m.setup.Leaders(x.outcome())
			}
			return false, err
		}
	}
	result, err := explore.Search(t.Context(), system, small)
	if err != nil {
		t.Fatal(err)
	}
	return quiet, result.CutOff == nil
}

// sometimes counts what a property test has met, so that it cannot pass by meeting nothing.
type sometimes map[string]int

func (s sometimes) demand(t *testing.T, cases ...string) {
	t.Log(map[string]int(s))
	for _, c := range cases {
		if s[c] == 0 {
			t.Errorf("no seed gave the case %q", c)
		}
	}
}

func TestReductionKeepsTheVerdict(t *testing.T) {
	met := sometimes{}
	for seed := range *seeds {
		s, options := randomElection(t, seed)
		reduced := run(t, s, options)
		options.NoReduction = true
		plain := run(t, s, options)
		switch {
		case plain.Verdict == explore.Unknown || reduced.Verdict == explore.Unknown:
			met["too large"]++
		case plain.Verdict != reduced.Verdict:
			t.Errorf("seed %d: %s, %s: %s, but %s when reduced", seed, plain.Algorithm, plain.Model, plain.Verdict, reduced.Verdict)
		case plain.Verdict == explore.Violated:
			met[string(plain.Property)]++
		case reduced.States < plain.States:
			met["holds, in fewer states"]++
		}
	}
	met.demand(t, "holds, in fewer states", "one-leader", "agreement", "final-decision")
}

func TestReductionKeepsEveryFinalStateAndSomeCycle(t *testing.T) {
	met := sometimes{}
	for seed := range *seeds {
		s, options := randomElection(t, seed)
		// One model serves both searches, so that they number states alike.
		m, err := newModel(s, options.rules(s))
		if err != nil {
			t.Fatal(err)
		}
		reduced, finished := ends(t, m)
		if finished && m.dropIgnored && !m.ignoredForGood() {
			met["a message is ignored only for a while"]++
			m.dropIgnored = false
			reduced, finished = ends(t, m)
		}
		if !finished {
			continue
		}
		mustEnd := m.mustEnd()
		reducedCycle, _ := explore.FindCycle(t.Context(), m.system(), explore.Limits{})
		m.persistent, m.dropIgnored = false, false
		plain, finished := ends(t, m)
		if !finished {
			continue
		}
		cycle, _ := explore.FindCycle(t.Context(), m.system(), explore.Limits{})
		switch {
		case cycle.Found != reducedCycle.Found || cycle.Found && mustEnd:
			t.Errorf("seed %d: a cycle: %t; when reduced: %t; shown to end: %t", seed, cycle.Found, reducedCycle.Found, mustEnd)
		case cycle.Found:
			met["a cycle"]++
		case !maps.EqualFunc(plain, reduced, slices.Equal):
			t.Errorf("seed %d: %s, %s: %d final states, but %d when reduced", seed, s.Algorithm.Name, &m.rules, len(plain), len(reduced))
		case len(plain) > 1:
			met["several final states"]++
		}
	}
	met.demand(t, "a cycle", "several final states", "a message is ignored only for a while")
}

// The simulator shares no scheduling code with the checker, so it can tell if a schedule is missing.
func TestEverySimulatedEndIsAmongTheFinalStates(t *testing.T) {
	met := sometimes{}
	for seed := range *seeds {
		s, options := randomElection(t, seed)
		config := sim.Config{Algorithm: s.Algorithm, Graph: s.Graph, IDs: s.IDs, Initiators: s.Initiators}
		if s.Algorithm.Model.Timing == election.Asynchronous {
			config.Schedule, config.Reorder = sim.Random, options.Reorder
		}
		// The checker stops a process that changes its mind, and the simulator lets it go on.
		s.Algorithm.Model.Revises, config.Algorithm.Model.Revises = true, true
		m, err := newModel(s, Options{Reorder: config.Reorder}.rules(s))
		if err != nil {
			t.Fatal(err)
		}
		m.dropIgnored = false
		final, finished := ends(t, m)
		if !finished || !m.mustEnd() {
			continue
		}
		for config.Seed = range uint64(5) {
			result, err := sim.Run(t.Context(), config)
			if err != nil {
				t.Fatal(err)
			}
			if !slices.ContainsFunc(slices.Collect(maps.Values(final)), func(leaders []election.ID) bool { return slices.Equal(leaders, result.Leaders) }) {
				t.Errorf("seed %d: %s, %s: the simulator ends with leaders %v, and the checker with %v", seed, s.Algorithm.Name, &m.rules, result.Leaders, final)
			}
			met[fmt.Sprint(len(result.Leaders), " lead")]++
		}
	}
	met.demand(t, "0 lead", "1 lead", "2 lead")
}
