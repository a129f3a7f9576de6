package check_test

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/check"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/topology"
)

// scripted takes its handlers from a table, since a state may hold no function.
type scripted struct {
	script string
	id     election.ID
	count  int
}

type script struct {
	model                   election.Model
	start, receive, timeout func(*scripted, election.Env)
}

type (
	ping   struct{}
	parcel struct{ Open func() }
)

func send(_ *scripted, env election.Env)      { env.Send(0, ping{}) }
func followOne(_ *scripted, env election.Env) { env.Decide(1) }
func wait(_ *scripted, env election.Env)      { env.SetTimer(0, 3) }

var calls int

var scripts = map[string]script{
	"nobody leads": {},
	"all lead":     {start: func(p *scripted, env election.Env) { env.Decide(p.id) }},
	"one leads":    {start: followOne},
	"one is not told": {start: func(p *scripted, env election.Env) {
		if p.id == 1 {
			env.Decide(1)
		}
	}},
	"changes its mind": {start: func(p *scripted, env election.Env) { env.Decide(2); send(p, env) }, receive: followOne},
	"revises": {
		model: election.Model{Revises: true},
		start: func(p *scripted, env election.Env) { env.Decide(p.id); send(p, env) }, receive: followOne,
	},
	"panics":        {start: send, receive: func(*scripted, election.Env) { panic("oops") }},
	"no such port":  {start: func(_ *scripted, env election.Env) { env.Send(1, ping{}) }},
	"ping-pong":     {start: func(p *scripted, env election.Env) { env.Decide(1); send(p, env) }, receive: send},
	"ticks":         {model: election.Model{Timing: election.LockStep}, start: wait, timeout: wait},
	"counts":        {start: send, receive: func(p *scripted, env election.Env) { p.count++; send(p, env) }},
	"sends a func":  {start: func(_ *scripted, env election.Env) { env.Send(0, parcel{func() {}}) }},
	"uses a global": {start: func(p *scripted, _ election.Env) { calls++; p.count = calls }},
	"reads the clock": {
		model: election.Model{Timing: election.LockStep},
		start: wait, timeout: func(_ *scripted, env election.Env) { env.Decide(election.ID(env.Now() - 2)) },
	},
}

func (p *scripted) call(handler func(*scripted, election.Env), env election.Env) {
	if handler != nil {
		handler(p, env)
	}
}

func (p *scripted) Start(env election.Env) { p.call(scripts[p.script].start, env) }
func (p *scripted) Receive(env election.Env, _ election.Port, _ election.Message) {
	p.call(scripts[p.script].receive, env)
}
func (p *scripted) Timeout(env election.Env, _ election.Timer) {
	p.call(scripts[p.script].timeout, env)
}

func generate(t *testing.T, spec string) *topology.Graph {
	t.Helper()
	graph, err := topology.Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	return graph
}

// pair returns two processes that follow a script, after any changes.
func pair(t *testing.T, name string, changes ...func(*check.Config)) check.Config {
	t.Helper()
	config := check.Config{Graph: generate(t, "ring:2"), Algorithm: election.Algorithm{
		Name: name, Model: scripts[name].model,
		New: func(info election.Info) election.Process { return &scripted{script: name, id: info.ID} },
	}}
	for _, change := range changes {
		change(&config)
	}
	return config
}

func TestEachPropertyCanFail(t *testing.T) {
	twoShouldWin := func(c *check.Config) {
		c.Algorithm.Winner = election.Winner{Rule: "always 2", Of: func(election.Instance) election.ID { return 2 }}
	}
	for _, test := range []struct {
		config           check.Config
		property, detail string
		steps            int
	}{
		{pair(t, "nobody leads"), "one-leader", "no leader", 2},
		{pair(t, "all lead"), "one-leader", "2 processes claim to lead", 2},
		{pair(t, "one is not told"), "agreement", "2 never learnt that 1 leads", 2},
		{pair(t, "one leads", twoShouldWin), "winner", "1 leads, but 2 should", 2},
		{pair(t, "changes its mind"), "final-decision", "decided on 2, and then on 1", 3},
		{pair(t, "panics"), "no-panic", "panicked: oops", 3},
		{pair(t, "no such port"), "no-panic", "on port 1", 1},
		{pair(t, "ping-pong"), "termination", "steps 3 to 4 can repeat for ever", 4},
		{pair(t, "ticks"), "termination", "steps 3 to 4 can repeat for ever", 4},
	} {
		t.Run(test.config.Algorithm.Name, func(t *testing.T) {
			var file bytes.Buffer
			test.config.Trace = &file
			result, err := check.Run(t.Context(), test.config)
			v, violated := errors.AsType[*check.Violation](result.Err())
			if err != nil || !violated || result.Verdict != check.Violated {
				t.Fatalf("got %+v, %v", result, err)
			}
			if v.Property != test.property || !strings.Contains(v.Detail, test.detail) || len(v.Steps) != test.steps {
				t.Errorf("want %s: %q in %d steps, got %v", test.property, test.detail, test.steps, v)
			}
			var replayed trace.Trace
			if err := trace.Read("run.jsonl", &file, &replayed); err != nil || replayed.End.Result.OK {
				t.Errorf("the trace ends with %+v, %v", replayed.End, err)
			}
		})
	}
}

func TestWhatTheModelAllowsHolds(t *testing.T) {
	safetyOnly := func(c *check.Config) { c.SafetyOnly = true }
	for _, config := range []check.Config{
		pair(t, "one leads"), pair(t, "revises"), pair(t, "reads the clock"),
		pair(t, "nobody leads", safetyOnly), pair(t, "ping-pong", safetyOnly),
	} {
		result, err := check.Run(t.Context(), config)
		if err != nil || result.Err() != nil || result.States < 3 || result.MissChance <= 0 || result.MissChance > 1e-15 {
			t.Errorf("%s: got %+v, %v", config.Algorithm.Name, result, err)
		}
	}
}

func TestEachOptionWidensTheSearch(t *testing.T) {
	states := func(change func(*check.Config)) int64 {
		config := check.Config{Algorithm: ring.ChangRoberts(), Graph: generate(t, "ring:3"), SafetyOnly: true}
		change(&config)
		result, err := check.Run(t.Context(), config)
		if err != nil || result.Err() != nil {
			t.Fatalf("got %+v, %v", result, err)
		}
		return result.States
	}
	least := states(func(*check.Config) {})
	for name, change := range map[string]func(*check.Config){
		"AllIDs":        func(c *check.Config) { c.AllIDs = true },
		"AllInitiators": func(c *check.Config) { c.AllInitiators = true },
		"Reorder":       func(c *check.Config) { c.Reorder = true },
		"Loss":          func(c *check.Config) { c.Loss = true },
		"Crashes":       func(c *check.Config) { c.Crashes = 1 },
		"NoReduction":   func(c *check.Config) { c.NoReduction = true },
	} {
		if got := states(change); got <= least {
			t.Errorf("%s: %d states, and %d without it", name, got, least)
		}
	}
}

func TestASearchThatIsCutOffIsUnknown(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	expired, stop := context.WithTimeout(t.Context(), 0)
	defer stop()
	for reason, test := range map[string]struct {
		ctx    context.Context
		config check.Config
	}{
		"memory limit": {t.Context(), pair(t, "counts", func(c *check.Config) { c.MaxMemory = 1 << 18 })},
		"time limit":   {expired, pair(t, "one leads")},
		"interrupted":  {ctx, pair(t, "counts", func(c *check.Config) { c.Progress = func(int64) { cancel() } })},
	} {
		result, err := check.Run(test.ctx, test.config)
		if err != nil || result.Verdict != check.Unknown || result.Err() == nil || !strings.Contains(result.Err().Error(), reason) {
			t.Errorf("got %+v, %v; want unknown because of %q", result, err, reason)
		}
	}
	if (check.Result{}).Err() == nil {
		t.Error("the zero Result passes")
	}
}

type withChannel struct {
	scripted
	inner struct{ done chan bool }
}

func TestWhatCannotBeCheckedIsAnError(t *testing.T) {
	for want, config := range map[string]check.Config{
		"field check_test.withChannel.inner.done, of type chan bool": pair(t, "one leads", func(c *check.Config) {
			c.Algorithm.New = func(election.Info) election.Process {
				p := new(withChannel)
				p.inner.done = make(chan bool)
				return p
			}
		}),
		"field check_test.parcel.Open": pair(t, "sends a func"),
		"two different results":        pair(t, "uses a global"),
		"it reads the clock":           pair(t, "reads the clock", func(c *check.Config) { c.LateTimeouts = true }),
		"must be from 0 to 2":          pair(t, "one leads", func(c *check.Config) { c.Crashes = 3 }),
		"must not be negative":         pair(t, "one leads", func(c *check.Config) { c.MaxMemory = -1 }),
		"duplicate id 1":               pair(t, "one leads", func(c *check.Config) { c.IDs = []election.ID{1, 1} }),
		"too large to check":           pair(t, "one leads", func(c *check.Config) { c.Graph = generate(t, "complete:100") }),
		"New":                          {Graph: generate(t, "ring:2")},
	} {
		if result, err := check.Run(t.Context(), config); err == nil || !strings.Contains(err.Error(), want) || result.Err() == nil {
			t.Errorf("got %+v, %v; want an error with %q", result, err, want)
		}
	}
}
