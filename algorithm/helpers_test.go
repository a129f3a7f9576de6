package algorithm_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

type ids = []election.ID

// generate returns a generated graph, such as generate(t, "ring:%d", 5).
func generate(t *testing.T, format string, sizes ...int) *topology.Graph {
	t.Helper()
	arguments := make([]any, len(sizes))
	for i, size := range sizes {
		arguments[i] = size
	}
	graph, err := topology.Generate(fmt.Sprintf(format, arguments...))
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

func fits(graph *topology.Graph) func(election.Network) bool {
	return func(network election.Network) bool { return graph.Suits(network) == nil }
}

// on returns a run of the named algorithm, with the defaults for the graph.
func on(t *testing.T, name string, graph *topology.Graph) sim.Config {
	t.Helper()
	a, err := algorithm.Configure(name, algorithm.Options{Fits: fits(graph)})
	if err != nil {
		t.Fatal(err)
	}
	return sim.Config{Algorithm: a, Graph: graph}
}

func describe(c sim.Config) string {
	return fmt.Sprintf("%s on %s, ids %v, initiators %v, faults %v, schedule %q, reorder %t, seed %d",
		c.Algorithm.Name, c.Graph.Name(), c.IDs, c.Initiators, c.Faults, c.Schedule, c.Reorder, c.Seed)
}

// run returns the result of an election, which may have failed.
func run(t *testing.T, c sim.Config) sim.Result {
	t.Helper()
	result, err := sim.Run(t.Context(), c)
	if err != nil {
		t.Fatalf("%s: %v", describe(c), err)
	}
	return result
}

// elect returns the result of an election that must succeed.
func elect(t *testing.T, c sim.Config) sim.Result {
	t.Helper()
	result := run(t, c)
	if err := result.Err(); err != nil {
		t.Fatalf("%s: %v", describe(c), err)
	}
	return result
}

func ascending(n int) ids {
	list := make(ids, n)
	for i := range list {
		list[i] = election.ID(i + 1)
	}
	return list
}

func descending(n int) ids {
	list := ascending(n)
	slices.Reverse(list)
	return list
}

// arrangements calls visit with every order of the ids 1 to n.
func arrangements(n int, visit func(ids)) {
	list := ascending(n)
	var fill func(int)
	fill = func(i int) {
		if i == n {
			visit(slices.Clone(list))
		}
		for j := i; j < n; j++ {
			list[i], list[j] = list[j], list[i]
			fill(i + 1)
			list[i], list[j] = list[j], list[i]
		}
	}
	fill(0)
}
