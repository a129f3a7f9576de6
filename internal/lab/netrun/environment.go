package netrun

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun/synchroniser"
	"github.com/hustings/hustings/internal/lab/trace"
)

// environment is the Env that a node gives its process. A misuse of it is a
// panic, which node.step turns into the election's outcome.
type environment struct{ *node }

func (e environment) Send(port election.Port, message election.Message) {
	to, it := e.address(port, message), encode(e.setup, message)
	switch {
	case to == e.id:
		e.loopback = append(e.loopback, message)
	case e.takesPart(to):
		e.owed[to]++
		e.channels[to].push(it)
	}
}

// address returns the neighbour behind a port.
func (p *place) address(port election.Port, message election.Message) election.ID {
	if port < 0 || int(port) >= len(p.out) {
		panic(fmt.Sprintf("it sent %T on port %d, and it has %d ports", message, port, len(p.out)))
	}
	return p.out[port]
}

func encode(s *instance.Setup, message election.Message) item {
	name, body, err := wire.EncodeMessage(message)
	_, isPulse := message.(synchroniser.Pulse)
	alike := func(listed election.Message) bool { return reflect.TypeOf(listed) == reflect.TypeOf(message) }
	switch {
	case err != nil:
		panic(err)
	case isPulse:
		name = "" // the algorithm may have a Pulse of its own
	case !slices.ContainsFunc(s.Algorithm.Messages, alike):
		panic(fmt.Sprintf("it sent %T, which is not among its Messages", message))
	case len(body) > maxMessage:
		panic(fmt.Sprintf("it sent %T of %d bytes, and the limit is %d", message, len(body), maxMessage))
	}
	return item{Kind: kindMessage, Type: name, Body: body}
}

func (e environment) SetTimer(timer election.Timer, after election.Duration) {
	if !e.halted {
		e.timers.Set(timer, e.now, max(after, 1))
	}
}

func (e environment) StopTimer(timer election.Timer) { e.timers.Stop(timer) }

func (e environment) Now() election.Time { return e.now }

// Decide has nothing to add to what the observer noted.
func (environment) Decide(election.ID) {}

func (e environment) Halt() { e.halted, e.timers = true, nil }

// A Step is an event that a process handled. As processes are deterministic,
// their steps, with what they drew, are a full record of a run.
type Step struct {
	Kind  trace.Kind // Start, Deliver or Timeout
	Now   election.Time
	Port  election.Port
	Timer election.Timer
	Draws []int
}

// An observer wraps the algorithm's process, inside any synchroniser, so that it
// sees just what the algorithm does.
type observer struct {
	process         election.Process
	id              election.ID
	revises, record bool

	decision election.ID
	messages instance.Messages
	steps    []Step
}

func (o *observer) note(env election.Env, step Step) election.Env {
	if step.Now = env.Now(); o.record {
		o.steps = append(o.steps, step)
	}
	return observed{env, o}
}

func (o *observer) Start(env election.Env) { o.process.Start(o.note(env, Step{Kind: trace.Start})) }

func (o *observer) Receive(env election.Env, from election.Port, message election.Message) {
	o.process.Receive(o.note(env, Step{Kind: trace.Deliver, Port: from}), from, message)
}

func (o *observer) Timeout(env election.Env, timer election.Timer) {
	o.process.Timeout(o.note(env, Step{Kind: trace.Timeout, Timer: timer}), timer)
}

type observed struct {
	election.Env
	observer *observer
}

func (e observed) Send(port election.Port, message election.Message) {
	e.observer.messages.Add(election.ClassOf(message), 1)
	e.Env.Send(port, message)
}

func (e observed) Draw(n int) int {
	drawn := rand.IntN(n)
	if o := e.observer; o.record {
		step := &o.steps[len(o.steps)-1]
		step.Draws = append(step.Draws, drawn)
	}
	return drawn
}

func (e observed) Decide(leader election.ID) {
	o := e.observer
	if leader == election.Self {
		leader = o.id
	}
	if !o.revises && o.decision != election.None && o.decision != leader {
		panic(fmt.Sprintf("it changed its decision from %d to %d", o.decision, leader))
	}
	o.decision = leader
}
