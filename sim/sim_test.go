package sim_test

import (
	"bytes"
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/algorithm/mesh"
	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

func graph(t testing.TB, spec string) *topology.Graph {
	t.Helper()
	g, err := topology.Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func run(t testing.TB, config sim.Config) sim.Result {
	t.Helper()
	result, err := sim.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func succeed(t testing.TB, config sim.Config) sim.Result {
	t.Helper()
	result := run(t, config)
	if err := result.Err(); err != nil {
		t.Fatal(err)
	}
	return result
}

// script is a process that does what a test tells it to.
type script struct {
	id      election.ID
	start   func(election.Env, election.ID)
	receive func(election.Env)
}

func (s script) Start(env election.Env) { s.start(env, s.id) }
func (s script) Receive(env election.Env, _ election.Port, _ election.Message) {
	if s.receive != nil {
		s.receive(env)
	}
}
func (s script) Timeout(env election.Env, _ election.Timer) { s.receive(env) }

func limit(n int64) election.Bound {
	return election.Bound{Of: func(election.Instance) int64 { return n }}
}

func TestEachPropertyCanFail(t *testing.T) {
	type env = election.Env
	type id = election.ID
	chatty := func(e env, _ id) { e.Send(0, 0); e.Send(0, 0); e.Decide(1) }
	for _, test := range []struct {
		want      string
		algorithm election.Algorithm
		script    script
	}{
		{want: "one-leader: no leader", script: script{start: func(env, id) {}}},
		{want: "one-leader: two leaders at tick 0: 1 and 2", script: script{start: func(e env, self id) { e.Decide(self) }}},
		{
			want: "one-leader: 3 processes claim to lead: 1, 2 and 3", algorithm: election.Algorithm{Model: election.Model{Revises: true}},
			script: script{start: func(e env, self id) { e.Decide(self) }},
		},
		{want: "agreement: 2 never learnt", script: script{start: func(e env, self id) { e.Decide(self % 2) }}},
		{want: "agreement: 1 leads, but 3 decided", script: script{start: func(e env, self id) { e.Decide(max(1, self-1)) }}},
		{want: "final-decision: 1 changed", script: script{start: func(e env, _ id) { e.Decide(9); e.Decide(1) }}},
		{
			want: "winner: 1 leads, but 3 should", script: script{start: chatty},
			algorithm: election.Algorithm{Winner: election.Winner{Of: func(election.Instance) id { return 3 }}},
		},
		{want: "message-bound: 6 election messages", algorithm: election.Algorithm{MessageBound: limit(5)}, script: script{start: chatty}},
		{want: "one-per-tick: 1 sent 2", algorithm: election.Algorithm{Model: election.Model{OnePerTick: true}}, script: script{start: chatty}},
		{want: "spanning-tree: the tree has 0", algorithm: election.Algorithm{Model: election.Model{SpanningTree: true}}, script: script{start: chatty}},
		{
			want: "time-bound: the last decision came at time 5", algorithm: election.Algorithm{TimeBound: limit(4)},
			script: script{start: func(e env, _ id) { e.SetTimer(0, 5) }, receive: func(e env) { e.Decide(1) }},
		},
		{want: "termination: stopped at the budget of 1000 steps", script: script{start: chatty, receive: func(e env) { e.Send(0, 0) }}},
		{want: "no-panic: 1 panicked at tick 1: oops", script: script{start: func(e env, self id) {
			if self == 3 {
				e.Send(0, 0)
			}
		}, receive: func(env) { panic("oops") }}},
		{want: "no-panic: 1 panicked at tick 0: it sent int on port 7", script: script{start: func(e env, _ id) { e.Send(7, 0) }}},
	} {
		t.Run(test.want, func(t *testing.T) {
			result := run(t, sim.Config{Algorithm: scripted(test.algorithm, test.script), Graph: graph(t, "ring:3"), MaxSteps: 1000})
			if len(result.Violations) != 1 || !strings.HasPrefix(result.Err().Error(), test.want) {
				t.Errorf("violations: %v", result.Violations)
			}
		})
	}
}

func scripted(a election.Algorithm, s script) election.Algorithm {
	a.New = func(info election.Info) election.Process {
		own := s
		own.id = info.ID
		return own
	}
	return a
}

func TestBadInputNamesItsCause(t *testing.T) {
	for want, change := range map[string]func(*sim.Config){
		"no New function":           func(c *sim.Config) { c.Algorithm.New = nil },
		"no graph":                  func(c *sim.Config) { c.Graph = nil },
		"cannot run on this":        func(c *sim.Config) { c.Graph = graph(t, "star:4") },
		"2 ids were given for the":  func(c *sim.Config) { c.IDs = []election.ID{1, 2} },
		"duplicate id 2":            func(c *sim.Config) { c.IDs = []election.ID{2, 1, 2, 3} },
		"id 0 is not positive":      func(c *sim.Config) { c.IDs = []election.ID{0, 1, 2, 3} },
		"unknown initiator 9":       func(c *sim.Config) { c.Initiators = []election.ID{9} },
		"initiator 1 is named":      func(c *sim.Config) { c.Initiators = []election.ID{1, 1} },
		"no initiators":             func(c *sim.Config) { c.Initiators = []election.ID{} },
		"needs every process":       func(c *sim.Config) { c.Algorithm, c.Initiators = ring.LCR(), []election.ID{1} },
		"takes no diameter":         func(c *sim.Config) { c.Diameter = 3 },
		"would overflow the clock":  func(c *sim.Config) { c.Algorithm, c.IDs = ring.VariableSpeeds(), []election.ID{64, 65, 66, 67} },
		"only in lock step":         func(c *sim.Config) { c.Algorithm, c.Schedule = ring.TimeSlice(), sim.Random },
		"unknown schedule":          func(c *sim.Config) { c.Schedule = "fast" },
		"needs the random schedule": func(c *sim.Config) { c.Schedule, c.Reorder = sim.LockStep, true },
		"must be a probability":     func(c *sim.Config) { c.Loss = math.NaN() },
		"no process has id 9":       func(c *sim.Config) { c.Faults = []sim.Fault{sim.Crash(9, 0)} },
		"has already crashed":       func(c *sim.Config) { c.Faults = []sim.Fault{sim.Crash(1, 5), sim.Crash(1, 0)} },
		"has not crashed by then":   func(c *sim.Config) { c.Faults = []sim.Fault{sim.Crash(1, 5), sim.Recover(1, 4)} },
		"no link between 1 and 3":   func(c *sim.Config) { c.Faults = []sim.Fault{sim.Cut(1, 3, 0)} },
		"the tick must be from 0":   func(c *sim.Config) { c.Faults = []sim.Fault{sim.Heal(math.MaxInt64)} },
		"the tick count would overflow": func(c *sim.Config) {
			c.Algorithm = scripted(election.Algorithm{}, script{start: func(e election.Env, _ election.ID) { e.SetTimer(0, math.MaxInt64) }})
		},
	} {
		config := sim.Config{Algorithm: ring.ChangRoberts(), Graph: graph(t, "ring:4")}
		change(&config)
		if _, err := sim.Run(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want an error with %q, got %v", want, err)
		}
	}
}

func TestAProcessKnowsOnlyWhatItsModelAllows(t *testing.T) {
	var got election.Info
	succeed(t, sim.Config{Graph: graph(t, "complete:3"), Algorithm: election.Algorithm{New: func(info election.Info) election.Process {
		got = info
		return script{start: func(e election.Env, _ election.ID) { e.Decide(1) }}
	}}})
	if want := (election.Info{ID: 3, Initiator: true, Ports: 2, InPorts: 2}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestIdleTicksAreFree(t *testing.T) {
	result := succeed(t, sim.Config{Algorithm: ring.VariableSpeeds(), Graph: graph(t, "ring:3"), IDs: []election.ID{51, 50, 70}, MaxSteps: 100})
	if result.Time < 3<<50 {
		t.Errorf("time %v", result.Time)
	}
}

func TestARingFromEdgesInAnyOrderHasTheRightWinner(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		order := rapid.Permutation([]int{0, 1, 2, 3, 4, 5, 6}).Draw(rt, "order")
		var edges []topology.Edge
		for i, node := range order {
			edges = append(edges, topology.Edge{From: node, To: order[(i+1)%len(order)]})
		}
		g, err := topology.NewDirected(len(order), edges)
		if err != nil {
			rt.Fatal(err)
		}
		if err := run(t, sim.Config{Algorithm: ring.Peterson(), Graph: g}).Err(); err != nil {
			rt.Fatal(err)
		}
	})
}

func TestACancelledRunStops(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	endless := script{
		start:   func(e election.Env, _ election.ID) { e.Send(0, 0) },
		receive: func(e election.Env) { cancel(); e.Send(0, 0) },
	}
	_, err := sim.Run(ctx, sim.Config{Algorithm: scripted(election.Algorithm{}, endless), Graph: graph(t, "ring:2")})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestForwardingAllocatesNothing(t *testing.T) {
	config := sim.Config{Algorithm: ring.ChangRoberts(), Graph: graph(t, "ring:400")}
	if allocations := testing.AllocsPerRun(1, func() { succeed(t, config) }); allocations > 4*400 {
		t.Errorf("%v allocations for 400 processes and 80,200 messages", allocations)
	}
}

func traced(t *testing.T, config sim.Config) (sim.Result, []trace.Event) {
	var file bytes.Buffer
	config.Trace = &file
	result := run(t, config)
	var read trace.Trace
	if err := trace.Read("trace", &file, &read); err != nil {
		t.Fatal(err)
	}
	return result, read.Events
}

func drawConfig(t *testing.T, rt *rapid.T) sim.Config {
	return sim.Config{
		Algorithm: rapid.SampledFrom([]election.Algorithm{clique.Bully(), clique.RingList(), mesh.GHS(), mesh.FloodMax()}).Draw(rt, "algorithm"),
		Graph:     graph(t, "complete:4"),
		Schedule:  rapid.SampledFrom([]sim.Schedule{sim.LockStep, sim.Random}).Draw(rt, "schedule"),
		Seed:      rapid.Uint64().Draw(rt, "seed"),
		Loss:      rapid.SampledFrom([]float64{0, 0.1}).Draw(rt, "loss"),
		MaxSteps:  2000,
	}
}

// The engine has a faster path for when nobody is watching.
func TestTracingDoesNotChangeARun(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		config := drawConfig(t, rt)
		watched, events := traced(t, config)
		if unwatched := run(t, config); !reflect.DeepEqual(watched, unwatched) {
			rt.Fatalf("traced %+v\nuntraced %+v", watched, unwatched)
		}
		if sends := slices.DeleteFunc(events, func(e trace.Event) bool { return e.Kind != trace.Send }); int64(len(sends)) != watched.Messages.Total {
			rt.Fatalf("%d sends in the trace, %d in the result", len(sends), watched.Messages.Total)
		}
	})
}

func TestAFaultLeavesThePastUnchanged(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		config := drawConfig(t, rt)
		tick := election.Time(rapid.IntRange(0, 30).Draw(rt, "tick"))
		_, before := traced(t, config)
		config.Faults = []sim.Fault{rapid.SampledFrom([]sim.Fault{sim.Crash(4, tick), sim.Cut(1, 2, tick)}).Draw(rt, "fault")}
		_, after := traced(t, config)
		future := func(e trace.Event) bool { return e.Tick >= tick }
		before, after = slices.DeleteFunc(before, future), slices.DeleteFunc(after, future)
		if !reflect.DeepEqual(before, after) {
			rt.Fatalf("the first %d ticks differ", tick)
		}
	})
}
