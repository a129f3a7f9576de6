package algorithm_test

import (
	"math"
	"slices"
	"testing"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
)

// These tests pin claims that are often made, and false, and show that each
// assumption in a model is needed.

func broke(result sim.Result, property string) bool {
	return slices.ContainsFunc(result.Violations, func(v sim.Violation) bool { return v.Property == property })
}

func TestTheSmallestInitiatorNeedNotWin(t *testing.T) {
	for _, name := range []string{"tree", "phase", "ghs", "kkm"} {
		c := on(t, name, generate(t, "line:3"))
		c.IDs, c.Initiators = ids{2, 1, 3}, ids{2, 3}
		if got := elect(t, c).Leader; got == 2 {
			t.Errorf("%s: the smallest initiator won", describe(c))
		}
	}
}

func TestReorderingBreaksThoseThatNeedFIFO(t *testing.T) {
	for _, test := range []struct {
		name, graph string
		leaders     int
	}{
		{"lelann", "ring:2", 2},
		{"peterson", "ring:3", 0},
		{"dkr", "ring:3", 0},
		{"floodmax-opt", "line:3", 2},
		{"ghs", "line:2", 0},
		{"kkm", "ring:2", 0},
	} {
		c := on(t, test.name, generate(t, test.graph))
		claimed := map[election.ID]bool{} // at any time in the run
		c.Algorithm = recording(c.Algorithm, func(id, leader election.ID) {
			if id == leader {
				claimed[id] = true
			}
		})
		c.Schedule, c.Reorder = sim.Random, true
		found := false
		arrangements(c.Graph.Nodes(), func(order ids) {
			for c.IDs, c.Seed = order, 0; c.Seed < 1000 && !found; c.Seed++ {
				clear(claimed)
				found = broke(run(t, c), "one-leader") && len(claimed) == test.leaders
			}
		})
		if !found || c.Algorithm.Model.AnyOrder {
			t.Errorf("%s on %s: no reordering gave %d leaders", test.name, test.graph, test.leaders)
		}
	}
}

func TestOnlySomeFitOneMessageATick(t *testing.T) {
	for _, name := range []string{"tree", "phase", "extinction", "ghs", "kkm", "bully", "next-in-line", "invitation", "ring-list"} {
		a := on(t, name, generate(t, "grid:2x2")).Algorithm
		found, claimed := false, a.Model.OnePerTick
		a.Model.OnePerTick = true
		for seed := uint64(0); seed < 300 && !found; seed++ {
			c, _ := randomElection(t, a, seed)
			found = broke(run(t, c), "one-per-tick")
		}
		if !found || claimed {
			t.Errorf("%s: claims one message a tick: %t; seen to send more: %t", name, claimed, found)
		}
	}
}

// misinformed returns a whose processes are built from altered knowledge.
func misinformed(a election.Algorithm, alter func(*election.Info)) election.Algorithm {
	build := a.New
	a.New = func(info election.Info) election.Process {
		alter(&info)
		return build(info)
	}
	return a
}

func TestUnderestimatesElectSeveral(t *testing.T) {
	for _, test := range []struct {
		name, graph string
		ids         ids
		alter       func(*election.Info)
	}{
		{"floodmax", "line:4", ids{4, 1, 2, 3}, func(info *election.Info) { info.Diameter-- }},
		{"time-slice", "ring:4", ids{1, 3, 4, 2}, func(info *election.Info) { info.N = 2 }},
		{"bully", "complete:3", nil, func(info *election.Info) { info.MaxDelay = 0 }},
	} {
		c := on(t, test.name, generate(t, test.graph))
		c.IDs, c.Algorithm = test.ids, misinformed(c.Algorithm, test.alter)
		if test.name == "bully" {
			c.Initiators = ids{1}
		}
		if result := run(t, c); !broke(result, "one-leader") {
			t.Errorf("%s: %+v, want several leaders", describe(c), result)
		}
	}
}

func TestInvitationSurvivesShortTimeouts(t *testing.T) {
	a := misinformed(on(t, "invitation", generate(t, "complete:2")).Algorithm, func(info *election.Info) { info.MaxDelay = 0 })
	for seed := range uint64(100) {
		c, _ := randomElection(t, a, seed)
		elect(t, c)
	}
}

func TestTheBulliesAgreeAfterACrashInMidElection(t *testing.T) {
	for _, name := range []string{"bully", "bully-direct", "next-in-line", "candidate-ordinary"} {
		c := on(t, name, generate(t, "complete:5"))
		c.Initiators, c.Schedule = ids{1}, sim.Random
		for at := range election.Time(60) {
			decided := map[election.ID]election.ID{}
			c := c
			c.Algorithm = recording(c.Algorithm, func(id, leader election.ID) { decided[id] = leader })
			c.Faults, c.Seed = []sim.Fault{sim.Crash(5, at)}, uint64(at)
			run(t, c)
			for _, id := range ascending(4) {
				if decided[id] < 4 || decided[id] != decided[1] {
					t.Fatalf("%s: decisions are %v", describe(c), decided)
				}
			}
		}
	}
}

// recording returns a with processes that report each decision.
func recording(a election.Algorithm, decided func(id, leader election.ID)) election.Algorithm {
	build := a.New
	a.New = func(info election.Info) election.Process {
		return &recorder{process: build(info), id: info.ID, decided: decided}
	}
	return a
}

type recorder struct {
	election.Env
	process election.Process
	id      election.ID
	decided func(id, leader election.ID)
}

func (r *recorder) in(env election.Env) election.Env           { r.Env = env; return r }
func (r *recorder) Start(env election.Env)                     { r.process.Start(r.in(env)) }
func (r *recorder) Timeout(env election.Env, t election.Timer) { r.process.Timeout(r.in(env), t) }
func (r *recorder) Decide(leader election.ID)                  { r.decided(r.id, leader); r.Env.Decide(leader) }

func (r *recorder) Receive(env election.Env, from election.Port, m election.Message) {
	r.process.Receive(r.in(env), from, m)
}

func TestHSCanExceedFourNLogN(t *testing.T) {
	c := on(t, "hs", generate(t, "biring:9"))
	c.IDs = ids{34, 21, 8, 15, 23, 27, 25, 13, 22}
	if got := elect(t, c).Messages.Election; float64(got) <= 4*9*math.Log2(9) {
		t.Errorf("%d messages are within 4N log N", got)
	}
}

func TestTreeOfTwoTakesLongerThanTwoD(t *testing.T) {
	c := on(t, "tree", generate(t, "line:2"))
	c.Initiators = ids{2}
	if got := elect(t, c).Time; got != 3 {
		t.Errorf("took %v ticks, want 3", got)
	}
}

func TestExtinctionIsQuadratic(t *testing.T) {
	const n = 64
	if got := elect(t, on(t, "extinction", generate(t, "biring:%d", n))).Messages.Election; got < n*n/4 {
		t.Errorf("an ascending ring took %d messages, want at least N²/4", got)
	}
}

func TestGHSKeepsItsBoundOnADenseGraphOfTiedCosts(t *testing.T) {
	elect(t, on(t, "ghs", generate(t, "complete:32")))
}
