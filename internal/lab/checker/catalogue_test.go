package checker

import (
	"fmt"
	"strings"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
)

// The counts are pinned so that a check cannot pass by exploring less. They
// change when an algorithm's state or the reduction does.
var pinned = map[string]struct {
	graph          string
	plain, reduced int64
}{
	"lcr":                {"ring:5", 149, 15},
	"lelann":             {"ring:4", 161, 24},
	"chang-roberts":      {"ring:5", 254, 21},
	"peterson":           {"ring:5", 272, 25},
	"dkr":                {"ring:5", 272, 25},
	"hs":                 {"biring:3", 278, 100},
	"franklin":           {"biring:4", 489, 153},
	"itai-rodeh":         {"ring:3", 850, 850},
	"raft":               {"complete:2", 340, 340},
	"time-slice":         {"ring:4", 24, 13},
	"variable-speeds":    {"ring:4", 40, 29},
	"floodmax":           {"biring:4", 1262, 501},
	"floodmax-opt":       {"biring:4", 1262, 501},
	"tree":               {"tree:5", 1059, 95},
	"phase":              {"ring:4", 117, 17},
	"ghs":                {"biring:4", 253, 135},
	"extinction":         {"complete:3", 288, 41},
	"kkm":                {"biring:4", 79, 39},
	"bully":              {"complete:3", 280, 224},
	"bully-direct":       {"complete:3", 280, 224},
	"next-in-line":       {"complete:3", 85, 66},
	"candidate-ordinary": {"complete:3", 364, 314},
	"invitation":         {"complete:3", 1217, 1026},
	"ring-list":          {"complete:2", 231, 171},
}

func TestEveryAlgorithmHolds(t *testing.T) {
	for _, name := range algorithm.Names() {
		t.Run(name, func(t *testing.T) {
			want, ok := pinned[name]
			if !ok {
				t.Fatal("it has no pinned instance")
			}
			s := catalogued(t, name, want.graph)
			plain, reduced := run(t, s, Options{NoReduction: true}), run(t, s, Options{})
			if plain.States != want.plain || reduced.States != want.reduced {
				t.Errorf("%d states, and %d reduced; want %d and %d", plain.States, reduced.States, want.plain, want.reduced)
			}
			// An algorithm that claims not to need FIFO links is held to that.
			wide := run(t, s, Options{AllInitiators: true, AllIDs: len(s.IDs) < 4, Reorder: s.Algorithm.Model.AnyOrder})
			for _, report := range []Report{plain, reduced, wide} {
				if report.Verdict != explore.Holds {
					t.Errorf("%+v: %+v", report, report.Counterexample)
				}
			}
		})
	}
}

func TestKnownFailuresAreFound(t *testing.T) {
	const two, none = "2 processes claim to lead", "no leader"
	reorder := Options{Reorder: true, AllIDs: true}
	for _, test := range []struct {
		name, graph string
		options     Options
		detail      string
		steps       int
	}{
		{"lelann", "ring:2", reorder, two, 6},
		{"ghs", "line:2", reorder, none, 7},
		{"kkm", "ring:2", reorder, none, 6},
		{"peterson", "ring:3", reorder, none, 12},
		{"dkr", "ring:3", reorder, none, 12},
		{"floodmax-opt", "line:3", Options{Reorder: true, AllIDs: true, SafetyOnly: true}, two, 9},
		{"bully", "complete:3", Options{LateTimeouts: true}, two, 3},
		{"bully", "complete:2", Options{Loss: true, SafetyOnly: true}, two, 5},
		{"lcr", "ring:3", Options{Loss: true}, none, 6},
		{"lcr", "ring:3", Options{Crashes: 1}, none, 4},
	} {
		t.Run(test.name, func(t *testing.T) {
			r := run(t, catalogued(t, test.name, test.graph), test.options)
			if r.Verdict != explore.Violated {
				t.Fatalf("got %+v", r.Summary)
			}
			if r.Property != instance.OneLeader || !strings.Contains(r.Detail, test.detail) || len(r.Steps) != test.steps {
				t.Errorf("got %s in %d steps, want %q in %d", r.Violation, len(r.Steps), test.detail, test.steps)
			}
		})
	}
}

func TestKnownTolerancesHold(t *testing.T) {
	crash := Options{Crashes: 1, AllInitiators: true}
	for _, test := range []struct {
		name, graph string
		options     Options
	}{
		{"bully", "complete:3", crash},
		{"bully-direct", "complete:3", crash},
		{"next-in-line", "complete:3", crash},
		{"candidate-ordinary", "complete:3", crash},
		{"invitation", "complete:2", Options{LateTimeouts: true}},
		{"chang-roberts", "ring:4", Options{Loss: true, Reorder: true, Crashes: 1, SafetyOnly: true}},
	} {
		if r := run(t, catalogued(t, test.name, test.graph), test.options); r.Verdict != explore.Holds {
			t.Errorf("%s, %s: %s: %+v", test.name, r.Model, r.Verdict, r.Counterexample)
		}
	}
}

func TestEveryInstanceIsTried(t *testing.T) {
	r := run(t, catalogued(t, "lelann", "ring:4"), Options{AllIDs: true, AllInitiators: true})
	if want := 4 * 3 * 2 * (1<<4 - 1); r.Instances != want {
		t.Errorf("%d instances, want %d", r.Instances, want)
	}
}

func TestReductionLeavesOneRunOfAOneWayRing(t *testing.T) {
	const n = 30
	// A step for each message. A token that is swallowed takes none, which makes up for the starts.
	if r := run(t, catalogued(t, "chang-roberts", fmt.Sprint("ring:", n)), Options{}); r.Verdict != explore.Holds || r.States != 1+n*(n+1)/2+n || r.Transitions != r.States-1 {
		t.Errorf("got %+v", r.Summary)
	}
}

func BenchmarkRun(b *testing.B) {
	for _, c := range []struct {
		name, graph string
		options     Options
	}{
		{"extinction", "complete:4", Options{NoReduction: true}},
		{"extinction", "complete:5", Options{}},
		{"chang-roberts", "ring:100", Options{}},
		{"ring-list", "complete:3", Options{}},
	} {
		b.Run(c.name+"-"+c.graph, func(b *testing.B) {
			s := catalogued(b, c.name, c.graph)
			for b.Loop() {
				b.ReportMetric(float64(run(b, s, c.options).States), "states")
			}
		})
	}
}
