package checker

import (
	"strings"
	"testing"

	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
)

var crashAndRecovery = Options{Crashes: 1, Recoveries: 1}

func TestTheLivingFollowTheWinnerAfterACrashAndARecovery(t *testing.T) {
	for _, spec := range []instance.Spec{
		{Algorithm: "bully"}, {Algorithm: "bully-direct"}, {Algorithm: "candidate-ordinary"},
		{Algorithm: "next-in-line"}, {Algorithm: "next-in-line", Succession: "2,1"},
		{Algorithm: "invitation", Initiators: "1"}, {Algorithm: "ring-list", Initiators: "1"},
	} {
		spec.Topology = "complete:3"
		s, err := resolve.Resolve(spec)
		if err != nil {
			t.Fatal(err)
		}
		if report := run(t, s, crashAndRecovery); report.Verdict != explore.Holds || report.States < 10_000 {
			t.Errorf("%+v: %+v", report, report.Counterexample)
		}
	}
}

// bullyOnce is bully for one election only: a follower answers OK, and never starts again.
type bullyOnce struct {
	info     election.Info
	answered bool
	leader   election.ID
}

func (p *bullyOnce) Start(env election.Env) {
	p.answered = false
	for port := range election.Port(p.info.Ports) {
		if p.info.Peer(port) > p.info.ID {
			env.Send(port, clique.Election{})
		}
	}
	env.SetTimer(0, 4*p.info.MaxDelay+2)
}

func (p *bullyOnce) Receive(env election.Env, from election.Port, message election.Message) {
	switch message.(type) {
	case clique.Election:
		env.Send(from, clique.OK{})
	case clique.OK:
		p.answered = true
	case clique.Victory:
		if p.leader = max(p.leader, p.info.Peer(from)); p.leader > p.info.ID {
			env.StopTimer(0)
			env.Decide(p.leader)
		}
	}
}

func (p *bullyOnce) Timeout(env election.Env, _ election.Timer) {
	if p.answered {
		p.Start(env)
		return
	}
	env.Decide(p.info.ID)
	for port := range election.Port(p.info.Ports) {
		env.Send(port, clique.Victory{})
	}
}

func TestAFollowerThatAsksForEverIsFound(t *testing.T) {
	a := clique.Bully()
	a.New = func(info election.Info) election.Process { return &bullyOnce{info: info} }
	if r := run(t, on(t, a, "complete:3"), Options{}); r.Verdict != explore.Holds {
		t.Fatalf("without faults: %+v", r.Counterexample)
	}
	if r := run(t, on(t, a, "complete:3"), crashAndRecovery); r.Counterexample == nil || r.Property != instance.Termination {
		t.Errorf("%+v: %+v", r, r.Counterexample)
	}
}

// heedless notices, and does nothing about it.
type heedless struct{ election.Process }

func (heedless) Notice(election.Env) {}

func TestFollowingTheDeadIsFound(t *testing.T) {
	a := clique.Bully()
	a.New = func(info election.Info) election.Process { return heedless{clique.Bully().New(info)} }
	if r := run(t, on(t, a, "complete:3"), Options{Crashes: 1}); r.Counterexample == nil || r.Property != instance.OneLeader {
		t.Errorf("%+v", r)
	}
}

// forgetful is raft without a disk.
type forgetful struct{ election.Process }

func (p forgetful) Notice(env election.Env) { p.Process.(election.Noticer).Notice(env) }
func (p forgetful) ElectionTerm() int       { return p.Process.(election.Termed).ElectionTerm() }

func TestRaftHasOneLeaderInATermWhereBullyHasTwo(t *testing.T) {
	late := Options{LateTimeouts: true}
	if r := run(t, catalogued(t, "bully", "complete:3"), late); r.Verdict != explore.Violated {
		t.Errorf("bully: %+v", r)
	}
	if r := run(t, catalogued(t, "raft", "complete:3"), late); r.Verdict != explore.Holds || r.States != 278_799 {
		t.Errorf("raft: %+v: %+v", r, r.Counterexample)
	}

	late.Crashes, late.Recoveries, late.Terms = 1, 1, 1
	if r := run(t, catalogued(t, "raft", "complete:3"), late); r.Verdict != explore.Holds {
		t.Errorf("raft with a recovery: %+v: %+v", r, r.Counterexample)
	}
	diskless := clique.Raft()
	diskless.New = func(info election.Info) election.Process { return forgetful{clique.Raft().New(info)} }
	if r := run(t, on(t, diskless, "complete:3"), late); r.Counterexample == nil || !strings.Contains(r.Detail, "two leaders in term 1") {
		t.Errorf("raft that forgets its vote: %+v", r)
	}
}

// biased is itai-rodeh with a planted fault.
type biased struct {
	election.Process
	alwaysTies bool // or else it overlooks ties
}

type loadedDice struct{ election.Env }

func (loadedDice) Draw(int) int { return 0 }

func (p biased) Start(env election.Env) { p.Process.Start(p.dice(env)) }

func (p biased) Receive(env election.Env, from election.Port, message election.Message) {
	if bid, ok := message.(ring.Bid); ok && !p.alwaysTies {
		message = ring.Bid{Number: bid.Number, Hops: bid.Hops}
	}
	p.Process.Receive(p.dice(env), from, message)
}

func (p biased) dice(env election.Env) election.Env {
	if p.alwaysTies {
		election.Draw(env, 2) // chance that changes nothing is no way out
		return loadedDice{env}
	}
	return env
}

func TestEveryDrawIsTried(t *testing.T) {
	for alwaysTies, want := range map[bool]instance.Property{true: instance.Termination, false: instance.OneLeader} {
		a := ring.ItaiRodeh()
		a.New = func(info election.Info) election.Process { return biased{ring.ItaiRodeh().New(info), alwaysTies} }
		if r := run(t, on(t, a, "ring:3"), Options{}); r.Counterexample == nil || r.Property != want {
			t.Errorf("want a violation of %s: %+v", want, r)
		}
	}
}
