package resolve_test

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/simulator"
)

func run(t *testing.T, spec instance.Spec) (instance.Report, error) {
	s, err := resolve.Resolve(spec)
	if err != nil {
		return instance.Report{}, err
	}
	options, err := resolve.SimOptions(spec)
	if err != nil {
		return instance.Report{}, err
	}
	options.MaxSteps = 2000
	return simulator.Run(t.Context(), s, options)
}

func TestEveryAlgorithmRunsByNameAlone(t *testing.T) {
	specs := []instance.Spec{{Algorithm: "kkm", Traversal: "ring"}, {Algorithm: "extinction", Traversal: "clique"}}
	for _, name := range algorithm.Names() {
		specs = append(specs, instance.Spec{Algorithm: name})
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
			spec := instance.Spec{
				Algorithm: a.Name, IDs: "random", Seed: rapid.Uint64().Draw(rt, "seed"),
				Crash:   []string{fmt.Sprintf("%d@%d", victim, tick)},
				Recover: []string{fmt.Sprintf("%d@%d", victim, tick+rapid.IntRange(0, 20).Draw(rt, "down"))},
				Loss:    rapid.SampledFrom([]float64{0, 0.05}).Draw(rt, "loss"),
				Reorder: a.Model.Timing != election.LockStep && rapid.Bool().Draw(rt, "reorder"),
			}
			report, err := run(t, spec)
			panicked := slices.ContainsFunc(report.Violations, func(v instance.Violation) bool { return v.Property == instance.NoPanic })
			if err != nil || panicked || report.OK && report.Leader == nil {
				rt.Fatalf("%+v: %v, %v", spec, err, report.Violations)
			}
		}
	})
}
