package topology

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hustings/hustings/election"
)

func generate(t testing.TB, spec string) *Graph {
	t.Helper()
	g, err := Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

// picture writes a graph's edges by label, with their costs if it has any.
func picture(g *Graph) string {
	var edges []string
	for e := range g.AllEdges() {
		text := g.Label(e.From) + map[bool]string{false: "-", true: ">"}[g.Directed()] + g.Label(e.To)
		if g.Weighted() {
			text += fmt.Sprint(":", e.Cost)
		}
		edges = append(edges, text)
	}
	return strings.Join(edges, " ")
}

// plainHops is the naive twin of the searches: -1 marks a node out of reach.
func plainHops(g *Graph, start int) []int {
	hops := slices.Repeat([]int{-1}, g.Nodes())
	hops[start] = 0
	for queue := []int{start}; len(queue) > 0; queue = queue[1:] {
		for port := range election.Port(g.OutDegree(queue[0])) {
			if to, _ := g.Link(queue[0], port); hops[to] < 0 {
				hops[to] = hops[queue[0]] + 1
				queue = append(queue, to)
			}
		}
	}
	return hops
}

func plainDiameter(g *Graph) int {
	diameter := 0
	for node := range g.Nodes() {
		hops := plainHops(g, node)
		if slices.Contains(hops, -1) {
			return -1
		}
		diameter = max(diameter, slices.Max(hops))
	}
	return diameter
}

// checkPorts verifies what hosts rely on: each link has its own receiving port,
// two-way links mirror each other, and ports ascend unless the graph is a biring.
func checkPorts(t testing.TB, g *Graph) {
	t.Helper()
	arrivals, links := map[[2]int]bool{}, 0
	for node := range g.Nodes() {
		previous := -1
		for port := range election.Port(g.OutDegree(node)) {
			to, toPort := g.Link(node, port)
			if arrival := [2]int{to, int(toPort)}; arrivals[arrival] || int(toPort) >= g.InDegree(to) || g.linkIndex(node, port) != links {
				t.Fatalf("%s: link %d, from node %d port %d, arrives at %v", g.Name(), links, node, port, arrival)
			}
			arrivals[[2]int{to, int(toPort)}] = true
			if !g.Directed() {
				if back, backPort := g.Link(to, toPort); back != node || backPort != port || g.Cost(node, port) != g.Cost(to, toPort) {
					t.Fatalf("%s: node %d port %d is not mirrored", g.Name(), node, port)
				}
			}
			if to <= previous && (!strings.HasPrefix(g.Name(), "biring") || g.Nodes() == 3) {
				t.Fatalf("%s: the ports of node %d do not ascend", g.Name(), node)
			}
			previous = to
			links++
		}
	}
	if links != g.Links() {
		t.Fatalf("%s: counted %d links, but Links() = %d", g.Name(), links, g.Links())
	}
}

func TestGeneratedShapes(t *testing.T) {
	for spec, want := range map[string]string{
		"ring:1":      "0>0",
		"ring:2":      "0>1 1>0",
		"Ring:3":      "0>1 1>2 2>0",
		"biring:4":    "0-1 0-3 1-2 2-3",
		"complete:3":  "0-1 0-2 1-2",
		"line:3":      "0-1 1-2",
		"star:4":      "0-1 0-2 0-3",
		"tree:6":      "0-1 0-2 1-3 1-4 2-5",
		"grid:2x3":    "0-1 0-3 1-2 1-4 2-5 3-4 4-5",
		"torus:2X3":   "0-1 0-2 0-3 1-2 1-4 2-5 3-4 3-5 4-5",
		"hypercube:2": "0-1 0-2 1-3 2-3",
		// Pinned, since a seed must give the same graph on every machine.
		"random:6":   "0-1 1-2 1-3 1-4 1-5 2-4 3-4 3-5 4-5",
		"random:6:2": "0-1 0-2 0-3 1-5 2-3 3-4",
	} {
		if got := picture(generate(t, spec)); got != want {
			t.Errorf("%s = %s, want %s", spec, got, want)
		}
	}
}

func TestGeneratorsAgreeWithSearch(t *testing.T) {
	var specs []string
	for n := 1; n <= 26; n++ {
		for _, family := range []string{"ring", "complete", "line", "star", "tree", "random"} {
			specs = append(specs, fmt.Sprint(family, ":", n))
		}
		size := fmt.Sprint(1+n/5, "x", 1+n%5)
		specs = append(specs, fmt.Sprint("biring:", n+2), fmt.Sprint("hypercube:", n%6), "grid:"+size, "torus:"+size)
	}
	for _, spec := range append(specs, "random:1500", "random:700:2", "random:700:3") {
		g := generate(t, spec)
		checkPorts(t, g)
		if want := plainDiameter(g); want < 0 || g.Diameter() != want {
			t.Errorf("%s: diameter %d, want %d", spec, g.Diameter(), want)
		}
	}
}

func TestBiringTurnsOneWay(t *testing.T) {
	g := generate(t, "biring:5")
	for node := range 5 {
		if to, port := g.Link(node, 0); to != (node+1)%5 || port != 1 {
			t.Errorf("port 0 of node %d leads to node %d port %d", node, to, port)
		}
	}
}

func TestCompleteGraphStoresNoEdges(t *testing.T) {
	if allocations := testing.AllocsPerRun(1, func() {
		if g := generate(t, "complete:30000"); g.arcs != nil || g.Edges() != 449_985_000 || g.Suits(election.Complete) != nil {
			t.Error("complete:30000 is not an implicit complete graph")
		}
	}); allocations > 20 {
		t.Errorf("%v allocations", allocations)
	}
}

func TestBadSpecs(t *testing.T) {
	for spec, want := range map[string]string{
		"ring":                      "a size is missing (the form is ring:N)",
		"ring:0":                    "at least 1",
		"ring:-99999999999999999":   "at least 1",
		"ring:99999999999999999999": "limit of 4000000 nodes",
		"biring:2":                  "at least 3",
		"complete:100001":           "limit of 100000 nodes",
		"grid:3":                    "the form is grid:RxC",
		"torus:3000x3000":           "limit of 4000000 nodes",
		"hypercube:64":              "limit of 10000000 edges",
		"hypercube:-1":              "not a whole number",
		"random:5:x":                `the seed "x"`,
		"testdata/sites.csv":        "the generators are ring:N, biring:N",
	} {
		if _, err := Generate(spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", spec, err, want)
		}
	}
}

func TestRandomGraphsAgreeWithSearch(t *testing.T) {
	connected := map[bool]int{}
	for seed := range uint64(1500) {
		source := rand.New(rand.NewPCG(seed, 0))
		nodes := 1 + source.IntN(30)
		edges := make([]Edge, source.IntN(4*nodes))
		for i := range edges {
			edges[i] = Edge{source.IntN(nodes), source.IntN(nodes), float64(source.IntN(5))}
		}
		g, err := fromEdges(nodes, edges, seed%2 == 0)
		if err != nil {
			t.Fatalf("seed %d: %v", seed, err)
		}
		connected[g.Connected()]++
		if got, want := g.LargestComponent().Nodes(), plainLargestComponent(g); got != want {
			t.Fatalf("seed %d: the largest component has %d nodes, want %d", seed, got, want)
		}
		for _, g := range []*Graph{g, g.Undirected(), g.LargestComponent()} {
			checkPorts(t, g)
			if want := plainDiameter(g); g.Diameter() != want || g.Connected() != (want >= 0) {
				t.Fatalf("seed %d: diameter %d, want %d: %s", seed, g.Diameter(), want, picture(g))
			}
		}
	}
	if connected[true] < 100 || connected[false] < 100 {
		t.Errorf("too few of one kind among the connected and the others: %v", connected)
	}
}

func plainLargestComponent(g *Graph) int {
	hops := make([][]int, g.Nodes())
	for node := range hops {
		hops[node] = plainHops(g, node)
	}
	largest := 0
	for a := range hops {
		size := 0
		for b := range hops {
			if hops[a][b] >= 0 && hops[b][a] >= 0 {
				size++
			}
		}
		largest = max(largest, size)
	}
	return largest
}

func TestDiameterCanBeStoppedAndShared(t *testing.T) {
	g, err := New(600, slices.Collect(generate(t, "torus:20x30").AllEdges()))
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if low, high := g.DiameterBounds(ctx); low > 25 || high <= 25 {
		t.Errorf("a stopped search gave %d to %d, want loose bounds on 25", low, high)
	}
	var callers sync.WaitGroup
	for range 4 {
		callers.Go(func() {
			if got := g.Diameter(); got != 25 {
				t.Errorf("diameter %d, want 25", got)
			}
		})
	}
	callers.Wait()
}

func TestSuits(t *testing.T) {
	for _, test := range []struct {
		graph   string
		network election.Network
		reason  string
	}{
		{"digraph {c->a->b->c}", election.OneWayRing, ""},
		{"graph {c--a--b--c}", election.TwoWayRing, ""},
		{"graph {c--a--b--c}", election.Complete, ""},
		{"graph {a}", election.Tree, ""},
		{"graph {c--a--b--c}", election.OneWayRing, "its links run both ways"},
		{"graph {c--a--b--c}", election.Tree, "it has a cycle"},
		{"graph {a--b--c}", election.TwoWayRing, `node "a" has 1 neighbour, not 2`},
		{"graph {a--b--c}", election.Complete, `node "a" is linked to 1 of the other 2`},
		{"digraph {a->b->c->a->c}", election.OneWayRing, `node "a" sends on 2 links`},
		{"digraph {a->b->c->a}", election.TwoWayRing, "is directed"},
		{"digraph {a->b->a->c}", election.AnyNetwork, `no round trip joins "a" and "c"`},
		{"digraph {a->b->a->c}", election.OneWayRing, "not strongly connected"},
		{"graph {a--b--c--a d--e--f--d}", election.TwoWayRing, "it has 2 components"},
		{"digraph {a->b c}", election.Tree, "is directed"},
	} {
		g := readString(t, "g.dot", test.graph)
		err := g.Suits(test.network)
		if (err == nil) != (test.reason == "") || err != nil && !strings.Contains(err.Error(), test.reason) {
			t.Errorf("%s as network %d: got %v, want %q", test.graph, test.network, err, test.reason)
		}
	}
}

func TestAdaptedGraphsKeepLabelsPointsAndCosts(t *testing.T) {
	g := readString(t, "g.dot", `digraph {z; a [pos="1,2"]; a->b [weight=5]; b->a [weight=3]; c->b [weight=7]}`)
	g = g.Undirected().LargestComponent()
	if point, _ := g.Point(0); picture(g) != "a-b:3 b-c:7" || point != (Point{1, 2}) || len(g.Notes()) != 2 {
		t.Errorf("got %s, with node 0 at %v and the notes %q", picture(g), point, g.Notes())
	}
}

func TestNewRefusesBadEdges(t *testing.T) {
	for want, edge := range map[string]Edge{"the nodes are 0 to 1": {0, 2, 1}, "not a finite number": {0, 1, noWeight}} {
		if _, err := New(2, []Edge{edge}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
