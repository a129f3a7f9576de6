package elect_test

import (
	"context"
	"errors"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/elect"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/topology"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// configs returns a configuration for each node. The port of one that is never
// run takes connections and says nothing.
func configs(t *testing.T, a election.Algorithm, spec string) []elect.Config {
	t.Helper()
	graph, err := topology.Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	var all []elect.Config
	peers := map[election.ID]string{}
	for id := range election.ID(graph.Nodes()) {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = listener.Close() })
		peers[id+1] = listener.Addr().String()
		all = append(all, elect.Config{Algorithm: a, Graph: graph, ID: id + 1, Peers: peers, Listener: listener, Timeout: time.Minute})
	}
	return all
}

type outcome struct {
	elect.Result
	err error
}

func runAll(t *testing.T, all []elect.Config) []outcome {
	outcomes := make([]outcome, len(all))
	var nodes sync.WaitGroup
	for i, config := range all {
		nodes.Go(func() { outcomes[i].Result, outcomes[i].err = elect.Run(t.Context(), config) })
	}
	nodes.Wait()
	return outcomes
}

func expectLeader(t *testing.T, outcomes []outcome, leader election.ID, absent ...election.ID) {
	t.Helper()
	for _, o := range outcomes {
		if o.err != nil || o.Leader != leader || !slices.Equal(o.Absent, absent) {
			t.Errorf("got %+v, %v; want %d, without %v", o.Result, o.err, leader, absent)
		}
	}
}

func expectFailure(t *testing.T, outcomes []outcome, want string) {
	t.Helper()
	for _, o := range outcomes {
		if o.err == nil || !strings.Contains(o.err.Error(), want) || o.Leader != election.None {
			t.Errorf("got %+v, %v; want %q", o.Result, o.err, want)
		}
	}
}

// briefly is a timeout that the tests wait out, long enough for the living to link.
const briefly = 2 * time.Second

func TestMissingNodes(t *testing.T) {
	t.Parallel()
	// These only wait, so they need not take turns.
	var cases sync.WaitGroup
	defer cases.Wait()
	lcr, bully := configs(t, ring.LCR(), "ring:4"), configs(t, clique.Bully(), "complete:4")
	lcr[2].Timeout, bully[2].Timeout = briefly, briefly
	cases.Go(func() { expectFailure(t, runAll(t, lcr[:3]), "node 3: waited 2s for neighbour 4 at 127.0.0.1:") })
	cases.Go(func() { expectLeader(t, runAll(t, bully[:3]), 3, 4) })
}

func TestNodesThatDisagreeRefuseEachOther(t *testing.T) {
	t.Parallel()
	var cases sync.WaitGroup
	defer cases.Wait()
	larger, _ := topology.Generate("complete:3")
	for want, change := range map[string]func(*elect.Config){
		`algorithm is "bully" on 1 but "invitation" on 2`: func(c *elect.Config) { c.Algorithm = clique.Invitation() },
		`ids is "[1 2]" on 1 but "[2 1]" on 2`:            func(c *elect.Config) { c.IDs = []election.ID{2, 1} },
		`initiators is "all" on 1 but "[2]" on 2`:         func(c *elect.Config) { c.Initiators = []election.ID{2} },
		"wrong secret": func(c *elect.Config) { c.Secret = []byte("another sixteen bytes") },
		`topology is "2 nodes`: func(c *elect.Config) {
			c.Graph, c.Peers[3] = larger, configs(t, c.Algorithm, "complete:2")[0].Peers[1]
		},
	} {
		all := configs(t, clique.Bully(), "complete:2")
		all[1].Peers = map[election.ID]string{1: all[0].Peers[1], 2: all[0].Peers[2]}
		change(&all[1])
		cases.Go(func() { expectFailure(t, runAll(t, all), want) })
	}
}

// scripted is a process that does as it is told.
type scripted struct{ start, timeout, receive func(election.Env) }

func (s scripted) Start(env election.Env)                                        { s.start(env) }
func (s scripted) Timeout(env election.Env, _ election.Timer)                    { s.timeout(env) }
func (s scripted) Receive(env election.Env, _ election.Port, _ election.Message) { s.receive(env) }

func script(build func(election.ID) scripted) election.Algorithm {
	return election.Algorithm{
		Name: "script", Messages: []election.Message{Ballot{}},
		New: func(info election.Info) election.Process { return build(info.ID) },
	}
}

func TestNobodyLeavesWhileATimerRunsElsewhere(t *testing.T) {
	t.Parallel()
	heard := false
	a := script(func(id election.ID) scripted {
		return scripted{
			start: func(env election.Env) {
				if env.Decide(1); id == 2 {
					env.SetTimer(0, 30)
				}
			},
			timeout: func(env election.Env) { env.Send(0, Ballot{}); env.Send(0, Ballot{}) },
			receive: func(env election.Env) { heard = !heard; env.Halt() },
		}
	})
	if expectLeader(t, runAll(t, configs(t, a, "line:2")), 1); !heard {
		t.Error("want the first message delivered, and the second lost to the halt")
	}
}

func TestAFaultyAlgorithmIsAnErrorEverywhere(t *testing.T) {
	t.Parallel()
	for want, start := range map[string]func(election.Env){
		"script failed: oops":                  func(election.Env) { panic("oops") },
		"on port 5, and it has 1 ports":        func(env election.Env) { env.Send(5, Ballot{}) },
		"not among its Messages":               func(env election.Env) { env.Send(0, "word") },
		"changed its decision from 1 to 2":     func(env election.Env) { env.Decide(1); env.Decide(2) },
		"3 knows of no leader":                 func(election.Env) {},
		"2 takes 1 as its leader, but 3 takes": func(env election.Env) { env.Decide(3) },
	} {
		a := script(func(id election.ID) scripted {
			if id == 3 {
				return scripted{start: start}
			}
			return scripted{start: func(env election.Env) { env.Decide(1) }}
		})
		expectFailure(t, runAll(t, configs(t, a, "line:3")), want)
	}
}

func TestCancellingStopsTheWait(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := elect.Run(ctx, configs(t, ring.LCR(), "ring:2")[0]); !errors.Is(err, context.Canceled) {
		t.Errorf("err = %v", err)
	}
}

func TestABadConfigIsRefused(t *testing.T) {
	type secretive struct{ Inner []struct{ id int } }
	for want, change := range map[string]func(*elect.Config){
		"no graph":                     func(c *elect.Config) { c.Graph = nil },
		"no node has the id 9":         func(c *elect.Config) { c.ID = 9 },
		"no address for 3":             func(c *elect.Config) { delete(c.Peers, 3) },
		"the peers include 9":          func(c *elect.Config) { c.Peers[9] = "127.0.0.1:1" },
		"too short":                    func(c *elect.Config) { c.Secret = []byte("short") },
		"negative":                     func(c *elect.Config) { c.Timeout = -1 },
		"its field id is not exported": func(c *elect.Config) { c.Algorithm.Messages = []election.Message{secretive{}} },
		"a value of a named type":      func(c *elect.Config) { c.Algorithm.Messages = []election.Message{&Ballot{}} },
		"use smaller ids": func(c *elect.Config) {
			c.Algorithm, c.IDs, c.ID = ring.VariableSpeeds(), []election.ID{30, 31, 32}, 30
		},
	} {
		config := configs(t, ring.LCR(), "ring:3")[0]
		change(&config)
		if _, err := elect.Run(t.Context(), config); !errors.Is(err, elect.ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestKeepReplacesALeaderThatStops(t *testing.T) {
	var nodes sync.WaitGroup
	defer nodes.Wait()
	ctx, stopAll := context.WithTimeout(t.Context(), time.Minute)
	defer stopAll()
	leading, stopLeader := context.WithCancel(ctx)
	defer stopLeader()
	var replaced atomic.Bool
	for _, config := range configs(t, clique.Bully(), "complete:3") {
		config.MaxDelay = 20 * time.Millisecond
		own := ctx
		if config.ID == 3 {
			own = leading
		}
		nodes.Go(func() {
			err := elect.Keep(own, config, func(leader election.ID) {
				if config.ID == 1 && leader == 3 {
					stopLeader()
				} else if config.ID == 1 && leader == 2 && leading.Err() != nil {
					replaced.Store(true)
					stopAll()
				}
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	if <-ctx.Done(); !replaced.Load() {
		t.Error("1 did not follow 3 and then 2")
	}
	if err := elect.Keep(ctx, configs(t, ring.LCR(), "ring:3")[0], nil); !errors.Is(err, elect.ErrConfig) {
		t.Errorf("lcr keeps running: %v", err)
	}
}
