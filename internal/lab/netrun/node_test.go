package netrun

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/trace"
)

func resolved(tb testing.TB, spec instance.Spec, nodes int) *instance.Setup {
	tb.Helper()
	var err error
	if spec.Topology, err = resolve.DefaultTopology(spec, nodes); err != nil {
		tb.Fatal(err)
	}
	s, err := resolve.Resolve(spec)
	if err != nil {
		tb.Fatal(err)
	}
	return s
}

func nodeAt(s *instance.Setup, id election.ID) *node {
	p, _ := locate(s, id)
	return newNode(s, p, true)
}

// converse carries frames between nodes, losing, repeating and reordering them,
// until all have an outcome.
func converse(t *testing.T, seed uint64, nodes []*node, beforeStep func(*node)) {
	t.Helper()
	type flight struct {
		from  election.ID
		to    *node
		frame frame
	}
	var flights []flight
	random := rand.New(rand.NewPCG(seed, 0))
	for step := 0; slices.ContainsFunc(nodes, func(n *node) bool { return n.outcome == nil }); step++ {
		if step > 1_000_000 {
			t.Fatalf("seed %d: no outcome", seed)
		}
		from, to := nodes[random.IntN(len(nodes))], nodes[random.IntN(len(nodes))]
		beforeStep(from)
		if c := from.channels[to.id]; c != nil {
			flights = append(flights, flight{from.id, to, c.nextFrame()})
		}
		if len(flights) > 4 {
			i := random.IntN(len(flights))
			if f := flights[i]; random.IntN(5) > 0 {
				f.to.receive(f.from, f.frame)
			}
			if random.IntN(5) > 0 || len(flights) > 20 {
				flights = slices.Delete(flights, i, i+1)
			}
		}
	}
}

// setups returns elections on the algorithm's own kind of network, and on any
// other that it can use. Each one's index is its seed.
func setups(t *testing.T, name string) (all []*instance.Setup) {
	for seed := range uint64(12) {
		all = append(all, resolved(t, instance.Spec{Algorithm: name, IDs: "random", Seed: seed}, 3+int(seed%4)))
	}
	for _, topology := range []string{"ring:1", "complete:1", "complete:2", "ring:5", "biring:5", "line:5", "star:5", "grid:2x3", "hypercube:3", "complete:4"} {
		if s, err := resolve.Resolve(instance.Spec{Algorithm: name, Topology: topology, IDs: "random", Seed: uint64(len(all))}); err == nil {
			all = append(all, s)
		}
	}
	return all
}

func TestEveryAlgorithmElectsOverHostileLinks(t *testing.T) {
	for _, name := range algorithm.Names() {
		for seed, s := range setups(t, name) {
			var nodes []*node
			for _, id := range s.IDs {
				nodes = append(nodes, nodeAt(s, id))
			}
			converse(t, uint64(seed), nodes, func(n *node) { n.muster(n.neighbours, false) })
			var outcome instance.Outcome
			var inFlight int64
			for _, n := range nodes {
				outcome.Decisions = append(outcome.Decisions, n.observer.decision)
				told := n.observer.decision == election.Another && n.outcome.Leader != n.id
				if n.outcome.Problem != "" || n.outcome.Leader != n.observer.decision && !told {
					t.Fatalf("%s, seed %d: %d ends with %+v", name, seed, n.id, n.outcome)
				}
				inFlight += n.observer.messages.Total
				for _, step := range n.observer.steps {
					if step.Kind == trace.Deliver {
						inFlight--
					}
				}
			}
			if violations := s.Judge(outcome); violations != nil || inFlight != 0 {
				t.Fatalf("%s, seed %d: %v, with %d messages undelivered", name, seed, violations, inFlight)
			}
		}
	}
}

func TestAlgorithmsWithTimeoutsElectAmongTheLiving(t *testing.T) {
	for _, a := range algorithm.All() {
		if a.Model.Timing != election.BoundedDelay {
			continue
		}
		s := resolved(t, instance.Spec{Algorithm: a.Name}, 4)
		for subset := range uint64(15) {
			var nodes []*node
			var living, dead []election.ID
			for position, id := range s.IDs {
				if subset>>position&1 == 1 {
					dead = append(dead, id)
				} else {
					living, nodes = append(living, id), append(nodes, nodeAt(s, id))
				}
			}
			converse(t, subset, nodes, func(n *node) {
				others := slices.DeleteFunc(slices.Clone(living), func(id election.ID) bool { return id == n.id })
				n.muster(others, n.id == slices.Max(living)) // one node's patience is enough
			})
			for _, n := range nodes {
				var want election.ID
				if a.Winner.Of != nil {
					want = a.Winner.Of(s.Instance(dead))
				} else if len(living) > len(dead) { // any of a majority
					want = living[max(0, slices.Index(living, nodes[0].outcome.Leader))]
				}
				if n.outcome.Leader != want || (n.outcome.Problem == "") != (want != election.None) {
					t.Errorf("%s without %v: %d ends with %+v, want %d", a.Name, dead, n.id, n.outcome, want)
				}
			}
		}
	}
}

func TestALateNodeIsToldSoAndDisturbsNobody(t *testing.T) {
	s := resolved(t, instance.Spec{Algorithm: "bully"}, 3)
	nodes := []*node{nodeAt(s, 1), nodeAt(s, 2), nodeAt(s, 3)}
	nodes[0].muster([]election.ID{2}, true)
	converse(t, 1, nodes, func(*node) {})
	if nodes[0].outcome.Leader != 2 || nodes[2].outcome.Problem != "3 is too late: the election began among 1 and 2" {
		t.Errorf("outcomes: %+v and %+v", nodes[0].outcome, nodes[2].outcome)
	}
}

func TestRivalListsOfTheLivingNeverGiveTwoLeaders(t *testing.T) {
	s := resolved(t, instance.Spec{Algorithm: "bully"}, 4)
	for seed := range uint64(500) {
		nodes := []*node{nodeAt(s, 1), nodeAt(s, 2), nodeAt(s, 3), nodeAt(s, 4)}
		nodes[0].muster([]election.ID{3}, true)
		nodes[1].muster([]election.ID{3, 4}, true)
		converse(t, seed, nodes, func(*node) {})
		leaders := map[election.ID]bool{election.None: true}
		for _, n := range nodes {
			leaders[n.outcome.Leader] = true
		}
		if len(leaders) > 2 {
			t.Fatalf("seed %d: leaders %v", seed, leaders)
		}
	}
}

func TestABadMessageIsAnError(t *testing.T) {
	token := item{Kind: kindMessage, Type: "Token", Body: []byte{0xa0}}
	for i, test := range []struct {
		algorithm string
		from      election.ID
		frame     frame
		want      string
	}{
		{"lcr", 1, frame{Received: 99}, "bad message from 1: it confirms 99 items"},
		{"lcr", 1, frame{Items: []item{{Kind: kindMessage, Type: "Ballot"}}}, `no message of kind "Ballot"`},
		{"lcr", 1, frame{Items: []item{{Kind: kindMessage, Type: "Token", Body: []byte{0xff}}}}, "malformed Token"},
		{"lcr", 3, frame{Items: []item{token}}, "the link runs the other way"},
		{"lcr", 1, frame{Items: []item{{Kind: 99}}}, "out of turn"},
		{"lcr", 1, frame{Items: []item{{Kind: kindCredit}}}, "out of turn"},
		{"lcr", 1, frame{Items: []item{{Kind: kindPoll}}}, "out of turn"},
		{"lcr", 3, frame{Items: []item{{Kind: kindVote, Leader: 3}}}, "out of turn"},
		{"lcr", 1, frame{Items: []item{{Kind: kindEnd, Leader: 1}}}, "out of turn"},
		{"lcr", 1, frame{Items: []item{{Kind: kindBegin, Living: []election.ID{1, 2}}}}, "out of turn"},
		{"bully", 1, frame{Items: []item{{Kind: kindMessage, Type: "Victory", Body: []byte{0xa0}}}}, "out of turn"},
		{"bully", 1, frame{Items: []item{{Kind: kindBegin, Living: []election.ID{1, 2, 9}}}}, "not a list of ids"},
		{"bully", 1, frame{Items: []item{{Kind: kindBegin}}}, "list of the living is empty"},
	} {
		n := nodeAt(resolved(t, instance.Spec{Algorithm: test.algorithm}, 3), 2)
		if n.receive(test.from, test.frame); n.outcome == nil || !strings.Contains(n.outcome.Problem, test.want) {
			t.Errorf("case %d: got %+v, want %q", i, n.outcome, test.want)
		}
	}
}

func TestAFrameFitsTheTransport(t *testing.T) {
	var c channel
	for _, size := range []int{maxMessage - 1, maxMessage, 1} {
		for range 5 {
			c.push(item{Kind: kindMessage, Body: make([]byte, size)})
		}
	}
	for c.due() {
		if data, err := wire.Marshal(c.nextFrame()); err != nil || len(data) > transport.MaxFrame {
			t.Fatalf("%d bytes, %v", len(data), err)
		}
	}
}

// FuzzNode gives a node whatever a neighbour might send. It must not panic, nor
// accept a leader that it has not decided on.
func FuzzNode(f *testing.F) {
	var targets []*instance.Setup
	for i, a := range algorithm.All() {
		s := resolved(f, instance.Spec{Algorithm: a.Name}, 3)
		targets = append(targets, s)
		sender := nodeAt(s, 1)
		sender.muster(sender.neighbours, false)
		data, _ := wire.Marshal(sender.channels[sender.neighbours[0]].nextFrame())
		f.Add(uint8(i), data)
	}
	f.Fuzz(func(t *testing.T, choice uint8, data []byte) {
		var received frame
		if wire.Unmarshal(data, &received) != nil {
			return
		}
		n := nodeAt(targets[int(choice)%len(targets)], 2)
		n.receive(n.neighbours[0], received)
		if n.outcome != nil && n.outcome.Problem == "" && (n.outcome.Leader != n.observer.decision || n.outcome.Leader == election.None) {
			t.Errorf("outcome %+v after deciding on %d", n.outcome, n.observer.decision)
		}
	})
}
