package synchroniser_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun/synchroniser"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/sim"
	"github.com/hustings/hustings/topology"
)

// synchronised returns an asynchronous algorithm that runs a lock-step one.
func synchronised(a election.Algorithm, g *topology.Graph) election.Algorithm {
	build := a.New
	a.New = func(info election.Info) election.Process {
		return synchroniser.Wrap(build(info), synchroniser.Config{
			Ports: info.Ports, InPorts: info.InPorts, Diameter: g.Diameter(), MaxTicks: 1000,
		})
	}
	a.Model.Timing, a.Model.OnePerTick, a.TimeBound = election.Asynchronous, false, election.Bound{}
	return a
}

func run(t *testing.T, config sim.Config) sim.Result {
	t.Helper()
	result, err := sim.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func TestLockStepAlgorithmsSurviveRandomDelays(t *testing.T) {
	for _, name := range []string{"time-slice", "variable-speeds"} {
		for seed := range uint64(50) {
			s, err := resolve.Resolve(instance.Spec{Algorithm: name, Topology: fmt.Sprint("ring:", 2+seed%6), IDs: "random", Seed: seed})
			if err != nil {
				t.Fatal(err)
			}
			a, _ := algorithm.Lookup(name)
			config := sim.Config{Algorithm: a, Graph: s.Graph, IDs: s.IDs, Seed: seed}
			want := run(t, config)
			config.Algorithm, config.Schedule = synchronised(a, s.Graph), sim.Random
			if got := run(t, config); !got.OK() || got.Leader != want.Leader || got.Messages.Election != want.Messages.Election {
				t.Fatalf("%s, seed %d: got %+v, want %+v", name, seed, got, want)
			}
		}
	}
}

type gossip struct{ Sent election.Time }

// A chatterer sends, sleeps and halts at random, by a seed that depends on
// nothing but its id and the tick, and writes down all that happens to it.
type chatterer struct {
	info  election.Info
	seed  uint64
	diary *[]string
}

func (c *chatterer) act(env election.Env, what string) {
	*c.diary = append(*c.diary, fmt.Sprintf("%04d at %d: %s", env.Now(), c.info.ID, what))
	random := rand.New(rand.NewPCG(c.seed, uint64(c.info.ID)<<32+uint64(env.Now())))
	if env.Now() > 40 {
		return
	}
	if random.IntN(3) > 0 {
		env.Send(election.Port(random.IntN(c.info.Ports)), gossip{env.Now()})
	}
	switch timer := election.Timer(random.IntN(2)); random.IntN(6) {
	case 0, 1:
		env.SetTimer(timer, election.Duration(1+random.IntN(20)))
	case 2:
		env.StopTimer(timer)
	}
}

func (c *chatterer) Start(env election.Env) { c.act(env, "start") }

func (c *chatterer) Receive(env election.Env, from election.Port, m election.Message) {
	c.act(env, fmt.Sprint("receive ", from, m))
}

func (c *chatterer) Timeout(env election.Env, timer election.Timer) {
	if c.act(env, fmt.Sprint("timeout ", timer)); c.info.ID == 2 {
		env.Halt()
	}
}

func TestAProcessSeesExactlyWhatItWouldInLockStep(t *testing.T) {
	for _, spec := range []string{"ring:6", "line:5", "grid:2x3", "complete:4"} {
		graph, err := topology.Generate(spec)
		if err != nil {
			t.Fatal(err)
		}
		for seed := range uint64(100) {
			var diary []string
			a := election.Algorithm{New: func(info election.Info) election.Process { return &chatterer{info, seed, &diary} }}
			run(t, sim.Config{Algorithm: a, Graph: graph})
			want := slices.Sorted(slices.Values(diary))
			diary = nil
			result := run(t, sim.Config{Algorithm: synchronised(a, graph), Graph: graph, Schedule: sim.Random, Seed: seed})
			if slices.Sort(diary); !slices.Equal(diary, want) {
				t.Fatalf("%s, seed %d:\n got %q\nwant %q", spec, seed, diary, want)
			}
			if len(result.Violations) != 1 || result.Violations[0].Property != "one-leader" {
				t.Fatalf("%s, seed %d: the pulses did not stop: %v", spec, seed, result.Err())
			}
		}
	}
}

type restless struct{}

func (r restless) Start(env election.Env)                              { r.Timeout(env, 0) }
func (restless) Timeout(env election.Env, timer election.Timer)        { env.SetTimer(timer, 1) }
func (restless) Receive(election.Env, election.Port, election.Message) {}

func TestAProcessThatNeverRestsIsStopped(t *testing.T) {
	graph, _ := topology.Generate("ring:3")
	a := election.Algorithm{New: func(election.Info) election.Process { return restless{} }}
	err := run(t, sim.Config{Algorithm: synchronised(a, graph), Graph: graph}).Err()
	if err == nil || !strings.Contains(err.Error(), "still running after 1000 ticks") {
		t.Errorf("err = %v", err)
	}
}
