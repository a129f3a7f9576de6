package algorithm_test

import (
	"math"
	"math/bits"
	"testing"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
)

func TestChangRobertsAtItsBestAndWorst(t *testing.T) {
	for n := 1; n <= 40; n++ {
		for _, test := range []struct {
			name string
			ids  ids
			want int
		}{
			{"chang-roberts", ascending(n), n * (n + 1) / 2},
			{"chang-roberts", descending(n), 2*n - 1},
			{"lcr", descending(n), n * (n + 1) / 2},
			{"lcr", ascending(n), 2*n - 1},
		} {
			c := on(t, test.name, generate(t, "ring:%d", n))
			c.IDs = test.ids
			if got := elect(t, c).Messages; got.Election != int64(test.want) || got.Announce != int64(n) {
				t.Errorf("%s: %+v, want %d and then %d", describe(c), got, test.want, n)
			}
		}
	}
}

func TestChangRobertsAveragesNTimesHarmonicN(t *testing.T) {
	for _, name := range []string{"chang-roberts", "lcr"} {
		for n := 1; n <= 6; n++ {
			c := on(t, name, generate(t, "ring:%d", n))
			var total, orders, want int64
			arrangements(n, func(order ids) {
				c.IDs = order
				total += elect(t, c).Messages.Election
				orders++
			})
			for i := range int64(n) { // N!·N·H_N, which is whole
				want += orders * int64(n) / (i + 1)
			}
			if total != want {
				t.Errorf("%s: the %d rings of %d took %d messages, want %d", name, orders, n, total, want)
			}
		}
	}
}

func TestBoundsThatAreMetExactly(t *testing.T) {
	for _, a := range variants() {
		switch a.Name {
		case "lelann", "time-slice", "floodmax", "phase", "tree":
			for seed := range uint64(50) {
				c, _ := randomElection(t, a, seed)
				got := elect(t, c)
				if got.Messages.Election != got.MessageBound || a.Name == "tree" && got.Messages.Total != int64(4*(c.Graph.Nodes()-1)) {
					t.Fatalf("%s: %+v, want exactly %d", describe(c), got.Messages, got.MessageBound)
				}
			}
		}
	}
}

func TestLockStepTimes(t *testing.T) {
	for _, test := range []struct {
		name, graph string
		ids         ids
		want        float64 // when the last process decides
	}{
		{"lcr", "ring:5", nil, 5 + 4},
		{"hs", "biring:5", nil, 1<<4 - 2 + 5 + 2},
		{"time-slice", "ring:4", ids{9, 3, 1 << 62, 7}, 3*4 - 1},
		{"variable-speeds", "ring:4", ids{9, 3, 1 << 62, 7}, 4<<3 + 3},
		{"variable-speeds", "ring:3", ids{64, 40, 62}, 3<<40 + 2},
		{"floodmax", "line:6", nil, 5},
	} {
		c := on(t, test.name, generate(t, test.graph))
		c.IDs = test.ids
		if got := elect(t, c).Time; got != test.want {
			t.Errorf("%s: took %v ticks, want %v", describe(c), got, test.want)
		}
	}
}

func TestTimeBoundsSaturate(t *testing.T) {
	for name, smallest := range map[string]election.ID{"time-slice": 1 << 62, "variable-speeds": 62} {
		bound := on(t, name, generate(t, "ring:2")).Algorithm.TimeBound
		for _, id := range (ids{smallest, smallest + 2, math.MaxInt64 - 1}) {
			if got := bound.Of(election.Instance{IDs: ids{id, id + 1}}); got != math.MaxInt64 {
				t.Errorf("%s with id %d: bound is %d, want the largest int64", name, id, got)
			}
		}
	}
}

// On a ring in bit-reversed order, exactly half the values survive each phase.
func TestPetersonAndDKRAtTheirWorst(t *testing.T) {
	const n, logN = 64, 6
	for _, name := range []string{"peterson", "dkr"} {
		c := on(t, name, generate(t, "ring:%d", n))
		for i := range uint8(n) {
			c.IDs = append(c.IDs, election.ID(bits.Reverse8(i))+1)
		}
		if got := elect(t, c).Messages.Total; got != 2*n*(logN+1) {
			t.Errorf("%s: %d messages with the announcement, want 2N(log N + 1)", name, got)
		}
	}
}

func TestOneWaveAndItsAnnouncement(t *testing.T) {
	for _, a := range variants() {
		switch a.Name {
		case "extinction", "extinction+clique", "extinction+tarry", "extinction+dfs":
			for seed := range uint64(30) {
				c, _ := randomElection(t, a, seed)
				c.Initiators = c.IDs[:1]
				got, announce := elect(t, c), int64(2*c.Graph.Edges()-c.Graph.Nodes()+1)
				if got.Messages.Election != got.MessageBound || got.Messages.Announce != announce {
					t.Fatalf("%s: %+v, want %d and then %d", describe(c), got.Messages, got.MessageBound, announce)
				}
			}
		}
	}
}

func TestFloodMaxOptCountsTheSameUnderAnySchedule(t *testing.T) {
	a := on(t, "floodmax-opt", generate(t, "line:2")).Algorithm
	for seed := range uint64(50) {
		c, _ := randomElection(t, a, seed)
		c.Schedule = sim.LockStep
		want := elect(t, c).Messages
		c.Schedule = sim.Random
		if got := elect(t, c); got.Messages != want || want.Total != got.MessageBound {
			t.Fatalf("%s: %+v, want %+v, which with Fillers is DL", describe(c), got.Messages, want)
		}
	}
}

func TestTheBullyReturns(t *testing.T) {
	for _, name := range []string{"bully", "bully-direct", "next-in-line", "candidate-ordinary", "invitation", "ring-list"} {
		c := on(t, name, generate(t, "complete:5"))
		c.Initiators, c.Faults = ids{1}, []sim.Fault{sim.Crash(5, 0)}
		if got := elect(t, c).Leader; got != 4 {
			t.Errorf("%s: %d leads while 5 is down, want 4", name, got)
		}
		c.Faults = append(c.Faults, sim.Recover(5, 100))
		if got := elect(t, c).Leader; got != 5 {
			t.Errorf("%s: %d leads after 5 has returned", name, got)
		}
		c.Faults = []sim.Fault{sim.Crash(2, 0), sim.Recover(2, 100)}
		if got := elect(t, c).Leader; got != 5 {
			t.Errorf("%s: %d leads after 2 has returned, want 5 still", name, got)
		}
	}
}
