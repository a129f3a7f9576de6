package explore

import (
	"context"
	"errors"
	"math/rand/v2"
	"reflect"
	"testing"
)

// graph lists the successors of each node. Node 0 is the initial one.
type graph [][]uint32

func randomGraph(random *rand.Rand, size int, forwardOnly bool) graph {
	g := make(graph, size)
	for node := range g {
		for range random.IntN(5) {
			if to := random.IntN(size); !forwardOnly || to > node {
				g[node] = append(g[node], uint32(to))
			}
		}
	}
	return g
}

// system pads its states, so that even a small level is shared between workers.
func (g graph) system(bad func(uint32) bool) System {
	return System{Initial: make(State, 200), NewExpander: func() Expander {
		return func(state State, next *Successors) (bool, error) {
			for _, to := range g[state[0]] {
				next.Add(state)[0] = to
			}
			return bad(state[0]), nil
		}
	}}
}

func (g graph) distances(from ...uint32) map[uint32]int {
	distance := map[uint32]int{}
	for _, node := range from {
		distance[node] = 0
	}
	for queue := append([]uint32(nil), from...); len(queue) > 0; queue = queue[1:] {
		for _, to := range g[queue[0]] {
			if _, seen := distance[to]; !seen {
				distance[to] = distance[queue[0]] + 1
				queue = append(queue, to)
			}
		}
	}
	return distance
}

func (g graph) follow(node uint32, path []int) uint32 {
	for _, step := range path {
		node = g[node][step]
	}
	return node
}

func never(uint32) bool { return false }

func TestSearchAgreesWithANaiveOneForAnyNumberOfWorkers(t *testing.T) {
	for seed := range uint64(40) {
		random := rand.New(rand.NewPCG(seed, 0))
		g := randomGraph(random, 1+random.IntN(1500), false)
		distance, target := g.distances(0), random.Uint32N(uint32(len(g)))
		var first Result
		for workers := 1; workers <= 3; workers++ {
			limits := Limits{Workers: workers}
			all, _ := Search(t.Context(), g.system(never), limits)
			if all.Found || all.States != int64(len(distance)) {
				t.Fatalf("seed %d: got %+v, want %d states", seed, all, len(distance))
			}
			result, _ := Search(t.Context(), g.system(func(node uint32) bool { return node == target }), limits)
			steps, reachable := distance[target]
			if result.Found != reachable || reachable && (len(result.Path) != steps || g.follow(0, result.Path) != target) {
				t.Fatalf("seed %d: got %+v, want %d steps to %d", seed, result, steps, target)
			}
			if result.Bytes = 0; workers == 1 {
				first = result
			} else if !reflect.DeepEqual(result, first) {
				t.Fatalf("seed %d: %d workers gave %+v, one gave %+v", seed, workers, result, first)
			}
		}
	}
}

func TestFindCycleAgreesWithANaiveSearch(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(400) {
		random := rand.New(rand.NewPCG(seed, 1))
		g := randomGraph(random, 1+random.IntN(20), seed%2 == 0)
		cyclic := false
		for node := range g.distances(0) {
			_, returns := g.distances(g[node]...)[node]
			cyclic = cyclic || returns
		}
		outcomes[cyclic]++
		result, _ := FindCycle(t.Context(), g.system(never), Limits{})
		entry := g.follow(0, result.Path)
		if result.Found != cyclic || cyclic && (len(result.Loop) == 0 || g.follow(entry, result.Loop) != entry) {
			t.Fatalf("seed %d: got %+v; cyclic is %t", seed, result, cyclic)
		}
	}
	if outcomes[true] == 0 || outcomes[false] == 0 {
		t.Fatalf("only one kind of graph was tried: %v", outcomes)
	}
}

func TestLimitsCutOffAnEndlessSearch(t *testing.T) {
	endless := System{Initial: State{0}, NewExpander: func() Expander {
		return func(state State, next *Successors) (bool, error) {
			next.Add(state)[0]++
			return false, nil
		}
	}}
	for _, search := range []func(context.Context, System, Limits) (Result, error){Search, FindCycle} {
		ctx, cancel := context.WithCancel(t.Context())
		for _, c := range []struct {
			limits Limits
			want   error
		}{
			{Limits{Memory: 1 << 16}, ErrMemory},
			{Limits{States: 100}, ErrStates},
			{Limits{Progress: func(Stats) { cancel() }}, context.Canceled},
		} {
			if result, err := search(ctx, endless, c.limits); err != nil || result.Found || !errors.Is(result.CutOff, c.want) {
				t.Errorf("got %+v, %v; want to be cut off by %v", result, err, c.want)
			}
		}
		cancel()
	}
}
