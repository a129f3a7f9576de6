package checker

import (
	"bytes"
	"testing"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/topology"
)

func catalogued(t testing.TB, name, graph string) *instance.Setup {
	t.Helper()
	s, err := resolve.Resolve(instance.Spec{Algorithm: name, Topology: graph})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func on(t testing.TB, a election.Algorithm, spec string) *instance.Setup {
	t.Helper()
	graph, err := topology.Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	s, err := instance.New(instance.Config{Algorithm: a, Graph: graph})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// run checks an election, and that any counterexample can be replayed.
func run(t testing.TB, s *instance.Setup, options Options) Report {
	t.Helper()
	report, err := Run(t.Context(), s, options)
	if err != nil {
		t.Fatal(err)
	}
	if report.Counterexample == nil {
		return report
	}
	var file bytes.Buffer
	var replayed trace.Trace
	if err := report.Trace.Play(trace.NewWriter(&file)); err != nil {
		t.Fatal(err)
	}
	if err := trace.Read("run.jsonl", &file, &replayed); err != nil {
		t.Fatalf("the trace of %v cannot be read: %v", report.Steps, err)
	}
	if got := replayed.End.Result.Violations; len(got) != 1 || got[0] != report.Violation {
		t.Fatalf("the trace ends with %v, want %v", got, report.Violation)
	}
	return report
}
