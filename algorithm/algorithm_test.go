package algorithm_test

import (
	"go/build"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
)

func TestEveryEntryIsComplete(t *testing.T) {
	if names := algorithm.Names(); len(slices.Compact(slices.Sorted(slices.Values(names)))) != len(names) {
		t.Errorf("a name is used twice: %v", names)
	}
	for _, a := range algorithm.All() {
		if slices.Contains([]string{a.Idea, a.Origin, a.Winner.Rule, a.MessageBound.Formula, a.TimeBound.Formula}, "") {
			t.Errorf("%s is not fully described", a.Name)
		}
	}
}

func TestTheManualHasEveryEntry(t *testing.T) {
	manual, err := os.ReadFile("../docs/lab/algorithms.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range algorithm.All() {
		cells := strings.Join([]string{a.Winner.Rule, a.MessageBound.Formula, a.TimeBound.Formula, a.Origin}, " | ")
		if !regexp.MustCompile("\\| `" + a.Name + "` \\|.* " + regexp.QuoteMeta(cells)).Match(manual) {
			t.Errorf("no row for %s ends in %q", a.Name, cells)
		}
	}
}

func TestLookupIgnoresCaseAndPunctuation(t *testing.T) {
	for _, name := range []string{"chang-roberts", "ChangRoberts", "chang_roberts", "Chang Roberts"} {
		if a, err := algorithm.Lookup(name); err != nil || a.Name != "chang-roberts" {
			t.Errorf("%q found %q, %v", name, a.Name, err)
		}
	}
}

func TestConfigureRefuses(t *testing.T) {
	for _, test := range []struct {
		name    string
		options algorithm.Options
		want    string
	}{
		{"paxos", algorithm.Options{}, `unknown algorithm "paxos": choose from lcr, lelann,`},
		{"", algorithm.Options{}, `unknown algorithm "": choose from`},
		{"petersen", algorithm.Options{}, "did you mean peterson?"},
		{"lcr", algorithm.Options{Traversal: "ring"}, "lcr takes no traversal: that is for extinction and kkm"},
		{"kkm", algorithm.Options{Wave: "echo"}, "kkm takes no wave"},
		{"kkm", algorithm.Options{Traversal: "bfs"}, `unknown traversal "bfs": choose from ring, clique, tarry, dfs`},
		{"extinction", algorithm.Options{Wave: "tarry"}, `unknown wave "tarry"`},
		{"extinction", algorithm.Options{Wave: "echo", Traversal: "dfs"}, "give only one"},
		{"bully", algorithm.Options{Succession: ids{1}}, "that is for next-in-line"},
		{"next-in-line", algorithm.Options{Candidates: ids{1}}, "that is for candidate-ordinary"},
		{"next-in-line", algorithm.Options{Succession: ids{2, 1, 2}}, "names 2 twice"},
		{"next-in-line", algorithm.Options{Succession: ids{0}}, "names 0, which is no process's id"},
		{"candidate-ordinary", algorithm.Options{Candidates: ids{7}, IDs: ids{2, 1}}, "names 7, which is no process's id"},
	} {
		if _, err := algorithm.Configure(test.name, test.options); err == nil || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s with %+v: got %v, want %q", test.name, test.options, err, test.want)
		}
	}
}

func TestConfigureChooses(t *testing.T) {
	for _, test := range []struct {
		name, graph string
		options     algorithm.Options
		want        election.Network
	}{
		{"extinction", "ring:4", algorithm.Options{}, election.OneWayRing},
		{"extinction", "ring:4", algorithm.Options{Wave: "echo"}, election.Undirected},
		{"extinction", "complete:4", algorithm.Options{}, election.Undirected},
		{"extinction", "complete:4", algorithm.Options{Traversal: "Clique"}, election.Complete},
		{"kkm", "ring:4", algorithm.Options{}, election.OneWayRing},
		{"kkm", "complete:4", algorithm.Options{}, election.Complete},
		{"kkm", "complete:4", algorithm.Options{Traversal: "dfs"}, election.Undirected},
		{"kkm", "grid:2x3", algorithm.Options{}, election.Undirected},
	} {
		test.options.Fits = fits(generate(t, test.graph))
		if a, err := algorithm.Configure(test.name, test.options); err != nil || a.Model.Network != test.want {
			t.Errorf("%s on %s: needs a %v, %v; want a %v", test.name, test.graph, a.Model.Network, err, test.want)
		}
	}
}

func TestSuiting(t *testing.T) {
	for graph, want := range map[string]string{
		"ring:4": "lcr lelann chang-roberts peterson dkr itai-rodeh time-slice variable-speeds floodmax floodmax-opt phase extinction kkm",
		"star:4": "floodmax floodmax-opt tree phase ghs extinction kkm",
	} {
		var got []string
		for _, a := range algorithm.Suiting(fits(generate(t, graph))) {
			got = append(got, a.Name)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%s suits %v, want %s", graph, got, want)
		}
	}
}

// With only these, a process cannot reach a clock, a random source or the world.
func TestAlgorithmsImportOnlyPurePackages(t *testing.T) {
	const module = "github.com/hustings/hustings/"
	pure := []string{"cmp", "errors", "fmt", "math", "math/bits", "slices", "strconv", "strings", module + "election"}
	for _, dir := range []string{".", "ring", "mesh", "wave", "clique", "internal/formula", "internal/spread", "../election"} {
		pkg, err := build.ImportDir(dir, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, path := range pkg.Imports {
			ownSource := dir == "." && (path == "embed" || path == "io/fs")
			if !slices.Contains(pure, path) && !ownSource && !strings.HasPrefix(path, module+"algorithm/") {
				t.Errorf("%s imports %s", dir, path)
			}
		}
	}
}
