package algorithm_test

import (
	"cmp"
	"flag"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/algorithm/mesh"
	"github.com/hustings/hustings/algorithm/wave"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

var runs = flag.Uint64("runs", 300, "how many random elections to run with each algorithm")

// variants returns the catalogue, and the constructions over every traversal.
func variants() []election.Algorithm {
	all := algorithm.All()
	for _, traversal := range []wave.Traversal{wave.Ring(), wave.Clique(), wave.Tarry(), wave.DepthFirst()} {
		for _, a := range []election.Algorithm{wave.Extinction(wave.Traverse(traversal)), wave.KKM(traversal)} {
			a.Name += "+" + traversal.Name
			all = append(all, a)
		}
	}
	return all
}

// The simulator judges the winner, agreement, termination and both bounds.
func TestRandomElections(t *testing.T) {
	for _, a := range variants() {
		t.Run(a.Name, func(t *testing.T) {
			for seed := range *runs {
				c, _ := randomElection(t, a, seed)
				if result := elect(t, c); !a.Model.Draws && (result.MessageBound < 0 || result.TimeBound < 0) {
					t.Fatal("a bound is missing")
				}
			}
		})
	}
}

func TestRandomSuccessionsAndCandidates(t *testing.T) {
	for seed := range *runs {
		c, dead := randomElection(t, clique.Bully(), seed)
		list := subset(rand.New(rand.NewPCG(seed, 1)), c.IDs)
		isDead := func(id election.ID) bool { return slices.Contains(dead, id) }
		alive := slices.DeleteFunc(slices.Clone(list), isDead)
		heir, candidate := slices.Max(slices.DeleteFunc(slices.Clone(c.IDs), isDead)), election.None
		if len(alive) > 0 {
			heir, candidate = alive[0], slices.Max(alive)
		}

		c.Algorithm = clique.NextInLine(list...)
		if got := elect(t, c).Leader; got != heir {
			t.Fatalf("%s, list %v: %d won, want %d", describe(c), list, got, heir)
		}
		c.Algorithm = clique.CandidateOrdinary(list...)
		if got := run(t, c); got.Leader != candidate || candidate != election.None && !got.OK() || got.Messages.Election > got.MessageBound {
			t.Fatalf("%s, candidates %v: %+v, want %d to win", describe(c), list, got, candidate)
		}
	}
}

func TestGHSFindsKruskalsTree(t *testing.T) {
	for seed := range *runs {
		c, _ := randomElection(t, mesh.GHS(), seed)
		got := elect(t, c).Tree
		slices.SortFunc(got, comparePairs)
		if want := kruskal(c.Graph, c.IDs); !slices.Equal(got, want) {
			t.Fatalf("%s: tree is %v, want %v", describe(c), got, want)
		}
	}
}

func comparePairs(a, b [2]election.ID) int { return slices.Compare(a[:], b[:]) }

func kruskal(graph *topology.Graph, list ids) (tree [][2]election.ID) {
	ends := func(e topology.Edge) [2]election.ID {
		return [2]election.ID{min(list[e.From], list[e.To]), max(list[e.From], list[e.To])}
	}
	part := slices.Clone(list)
	for _, e := range slices.SortedFunc(graph.AllEdges(), func(a, b topology.Edge) int {
		return cmp.Or(cmp.Compare(a.Cost, b.Cost), comparePairs(ends(a), ends(b)))
	}) {
		if from, to := part[e.From], part[e.To]; from != to {
			tree = append(tree, ends(e))
			for i := range part {
				if part[i] == from {
					part[i] = to
				}
			}
		}
	}
	slices.SortFunc(tree, comparePairs)
	return tree
}

// Faults may break an election, but never a process.
func TestFaultsCauseNoPanic(t *testing.T) {
	for _, a := range variants() {
		for seed := range *runs / 3 {
			c, _ := randomElection(t, a, seed)
			random := rand.New(rand.NewPCG(seed, 2))
			victim, at := c.IDs[random.IntN(len(c.IDs))], election.Time(1+random.IntN(30))
			c.Faults = []sim.Fault{sim.Crash(victim, at), sim.Recover(victim, at+election.Time(1+random.IntN(10)))}
			c.Loss, c.MaxSteps = float64(random.IntN(2))/10, 2000
			c.Reorder = c.Schedule == sim.Random && random.IntN(2) == 0
			for _, violation := range run(t, c).Violations {
				if violation.Property == "no-panic" {
					t.Fatalf("%s, loss %v: %v", describe(c), c.Loss, violation)
				}
			}
		}
	}
}

// A network decodes only the types in Messages, and only their exported fields.
func TestMessagesCrossANetwork(t *testing.T) {
	for _, a := range variants() {
		sent := map[reflect.Type]bool{}
		watched := watch(a, func(m election.Message) {
			sent[reflect.TypeOf(m)] = true
			decoded := reflect.New(reflect.TypeOf(m))
			data, err := cbor.Marshal(m)
			if err == nil {
				err = cbor.Unmarshal(data, decoded.Interface())
			}
			if got := decoded.Elem().Interface(); err != nil || !reflect.DeepEqual(got, m) {
				t.Errorf("%s: %#v arrived as %#v, %v", a.Name, m, got, err)
			}
		})
		for seed := range uint64(5) {
			c, _ := randomElection(t, watched, seed)
			run(t, c)
		}
		if len(sent) == 0 {
			t.Errorf("%s sent nothing", a.Name)
		}
		for _, m := range a.Messages {
			delete(sent, reflect.TypeOf(m))
		}
		for kind := range sent {
			t.Errorf("%s sends %v, which is not in its Messages", a.Name, kind)
		}
	}
}

// watch returns a with processes that show each message that they receive.
func watch(a election.Algorithm, see func(election.Message)) election.Algorithm {
	build := a.New
	a.New = func(info election.Info) election.Process { return watcher{build(info), see} }
	return a
}

type watcher struct {
	election.Process
	see func(election.Message)
}

func (w watcher) Receive(env election.Env, from election.Port, m election.Message) {
	w.see(m)
	w.Process.Receive(env, from, m)
}

// randomElection draws everything that a's model leaves open.
func randomElection(t *testing.T, a election.Algorithm, seed uint64) (c sim.Config, dead ids) {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	c = sim.Config{Algorithm: a, Graph: randomGraph(t, random, a.Model.Network), Seed: seed}
	n := c.Graph.Nodes()
	for _, id := range random.Perm(2 * n)[:n] {
		c.IDs = append(c.IDs, election.ID(id+1))
	}
	if order := random.IntN(6); order < 2 { // the worst cases of several
		slices.SortFunc(c.IDs, func(a, b election.ID) int { return cmp.Compare(a, b) * (2*order - 1) })
	}
	if !a.Model.AllInitiate && random.IntN(4) > 0 {
		c.Initiators = subset(random, c.IDs)
	}
	if a.Model.Timing != election.LockStep && random.IntN(3) > 0 {
		c.Schedule, c.Reorder = sim.Random, a.Model.AnyOrder && random.IntN(2) == 0
	}
	if a.Model.Knows&election.KnowsDiameter != 0 && random.IntN(3) == 0 {
		c.Diameter = c.Graph.Diameter() + 1 + random.IntN(3)
	}
	if a.Model.Timing == election.BoundedDelay && random.IntN(3) > 0 {
		// An initiator survives, and so does one of the default candidates.
		spared := ids{c.IDs[0], slices.Sorted(slices.Values(c.IDs))[n/2]}
		if c.Initiators != nil {
			spared[0] = c.Initiators[0]
		}
		dead = slices.DeleteFunc(subset(random, c.IDs), func(id election.ID) bool { return slices.Contains(spared, id) })
		if a.Name == "raft" { // and so does a majority
			dead = dead[:min(len(dead), (n-1)/2)]
		}
		for _, id := range dead {
			c.Faults = append(c.Faults, sim.Crash(id, 0))
		}
	}
	return c, dead
}

// subset returns at least one of list, in random order.
func subset(random *rand.Rand, list ids) ids {
	list = slices.Clone(list)
	random.Shuffle(len(list), func(i, j int) { list[i], list[j] = list[j], list[i] })
	return list[:1+random.IntN(len(list))]
}

func randomGraph(t *testing.T, random *rand.Rand, network election.Network) *topology.Graph {
	t.Helper()
	n := 1 + random.IntN(16)
	switch network {
	case election.OneWayRing:
		return generate(t, "ring:%d", n)
	case election.TwoWayRing:
		return generate(t, "biring:%d", n+2)
	case election.Complete:
		return generate(t, "complete:%d", n)
	}
	directed := network == election.AnyNetwork && n > 1 && random.IntN(2) == 0
	var edges []topology.Edge
	link := func(from, to int) { // costs are few, so that many tie
		edges = append(edges, topology.Edge{From: from, To: to, Cost: float64(random.IntN(5))})
	}
	// A cycle, or a tree that may be bushy or stringy, keeps the graph connected.
	order, reach := random.Perm(n), 1+random.IntN(n)
	for i := range n {
		if directed {
			link(order[i], order[(i+1)%n])
		} else if i > 0 {
			link(order[i], order[i-1-random.IntN(min(i, reach))])
		}
	}
	if network != election.Tree {
		for range random.IntN(1 + n*random.IntN(n)) {
			link(random.IntN(n), random.IntN(n))
		}
	}
	build := topology.New
	if directed {
		build = topology.NewDirected
	}
	graph, err := build(n, edges)
	if err != nil {
		t.Fatal(err)
	}
	return graph
}
