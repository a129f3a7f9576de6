package scenario_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/scenario"
	"github.com/hustings/hustings/internal/setup"
	"github.com/hustings/hustings/internal/simulate"
)

func run(t *testing.T, spec setup.Spec) (setup.Report, error) {
	s, err := scenario.Resolve(spec)
	if err != nil {
		return setup.Report{}, err
	}
	options, err := scenario.SimOptions(spec)
	if err != nil {
		return setup.Report{}, err
	}
	options.MaxSteps = 2000
	return simulate.Run(t.Context(), s, options)
}

func TestEveryAlgorithmRunsByNameAlone(t *testing.T) {
	specs := []setup.Spec{{Algorithm: "kkm", Traversal: "ring"}, {Algorithm: "extinction", Traversal: "clique"}}
	for _, name := range algorithm.Names() {
		specs = append(specs, setup.Spec{Algorithm: name})
	}
	for _, spec := range specs {
		if report, err := run(t, spec); err != nil || !report.OK {
			t.Errorf("%s: %v, %v", spec.Algorithm, err, report.Violations)
		}
	}
}

// Faults may break an election, but the report must say how, and not be a panic.
func TestFaultsGiveAVerdict(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		victim, tick := rapid.IntRange(1, 8).Draw(rt, "victim"), rapid.IntRange(0, 20).Draw(rt, "tick")
		for _, a := range algorithm.All() {
			spec := setup.Spec{
				Algorithm: a.Name, IDs: "random", Seed: rapid.Uint64().Draw(rt, "seed"),
				Crash:   []string{fmt.Sprintf("%d@%d", victim, tick)},
				Recover: []string{fmt.Sprintf("%d@%d", victim, tick+rapid.IntRange(0, 20).Draw(rt, "down"))},
				Loss:    rapid.SampledFrom([]float64{0, 0.05}).Draw(rt, "loss"),
				Reorder: a.Model.Timing != election.LockStep && rapid.Bool().Draw(rt, "reorder"),
			}
			report, err := run(t, spec)
			panicked := slices.ContainsFunc(report.Violations, func(v setup.Violation) bool { return v.Property == setup.NoPanic })
			if err != nil || panicked || report.OK && report.Leader == nil {
				rt.Fatalf("%+v: %v, %v", spec, err, report.Violations)
			}
		}
	})
}
