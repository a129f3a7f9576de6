// Package synchroniser runs a lock-step process on an asynchronous network of
// reliable FIFO links.
//
// Each process ends each tick by sending a [Pulse] on every link, and begins the
// next once it has had a pulse on every link. What arrived ahead of those pulses
// is all that was sent in that tick. This is synchroniser α of Awerbuch (1985),
// with order on a link in place of acknowledgements.
//
// Pulses also say for how long all has been idle upstream, which is how they
// stop. Call a process idle in a tick if it sends nothing and has no timer left.
// Its count is 0 if it is not idle, and otherwise one more than the least count
// of the tick before, its own or a neighbour's. A count above the diameter D
// means that everybody was idle D ticks ago, so nothing can happen again.
package synchroniser

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/election"
)

// Pulse ends a tick on a link.
type Pulse struct {
	election.Control
	Idle int
}

// Config is what the synchroniser must know of the network.
type Config struct {
	Ports, InPorts int
	// Diameter is at least the most hops between two live processes.
	Diameter int
	// Dead are the ports of an undirected network whose neighbours never started.
	Dead []election.Port
	// MaxTicks makes a process that never falls idle panic, rather than run for ever.
	MaxTicks election.Time
}

// Wrap returns a process under which the given one sees every message take one
// tick, and its timers fire after a tick's deliveries. The wrapper sets no timer.
func Wrap(process election.Process, config Config) election.Process {
	return &wrapper{
		process: process, config: config,
		inboxes: make([][]election.Message, config.InPorts), pulses: make([]int, config.InPorts),
	}
}

type wrapper struct {
	election.NoTimers
	process election.Process
	config  Config

	now     election.Time
	timers  Timers
	idle    int
	sent    bool // in this tick
	halted  bool
	inboxes [][]election.Message // by port, pulses included
	pulses  []int                // how many each inbox holds
	heard   int                  // how many inboxes hold one
}

func (w *wrapper) Start(env election.Env) {
	w.process.Start(lockStep{env, w})
	w.endTick(env)
	w.advance(env)
}

func (w *wrapper) Receive(env election.Env, from election.Port, message election.Message) {
	w.inboxes[from] = append(w.inboxes[from], message)
	if _, isPulse := message.(Pulse); isPulse {
		if w.pulses[from]++; w.pulses[from] == 1 {
			w.heard++
		}
		w.advance(env)
	}
}

func (w *wrapper) finished() bool { return w.idle > w.config.Diameter }

func (w *wrapper) advance(env election.Env) {
	for !w.finished() && w.heard == w.config.InPorts-len(w.config.Dead) {
		if w.now++; w.now > w.config.MaxTicks {
			panic(fmt.Sprintf("it is still running after %d ticks", w.config.MaxTicks))
		}
		for port := range election.Port(w.config.InPorts) {
			if w.pulses[port] > 0 {
				w.deliver(env, port)
			}
		}
		w.endTick(env)
	}
}

// deliver empties an inbox up to its first pulse.
func (w *wrapper) deliver(env election.Env, port election.Port) {
	for {
		message := w.inboxes[port][0]
		w.inboxes[port] = w.inboxes[port][1:]
		if pulse, isPulse := message.(Pulse); isPulse {
			w.idle = min(w.idle, pulse.Idle)
			break
		}
		if !w.halted {
			w.process.Receive(lockStep{env, w}, port, message)
		}
	}
	if w.pulses[port]--; w.pulses[port] == 0 {
		w.heard--
	}
}

func (w *wrapper) endTick(env election.Env) {
	for timer := range w.timers.Due(w.now) {
		w.process.Timeout(lockStep{env, w}, timer)
	}
	if w.idle++; w.sent || len(w.timers) > 0 {
		w.idle, w.sent = 0, false
	}
	if w.finished() {
		return // neighbours may wait for this pulse, but they have nothing left to do
	}
	for port := range election.Port(w.config.Ports) {
		if !slices.Contains(w.config.Dead, port) {
			env.Send(port, Pulse{Idle: w.idle})
		}
	}
}

// lockStep is the Env of the wrapped process.
type lockStep struct {
	election.Env
	wrapper *wrapper
}

func (e lockStep) Send(port election.Port, message election.Message) {
	e.wrapper.sent = true
	e.Env.Send(port, message)
}

func (e lockStep) SetTimer(timer election.Timer, after election.Duration) {
	if !e.wrapper.halted {
		e.wrapper.timers.Set(timer, e.wrapper.now, after)
	}
}

func (e lockStep) StopTimer(timer election.Timer) { e.wrapper.timers.Stop(timer) }

func (e lockStep) Now() election.Time { return e.wrapper.now }

// Halt stops the process but not its pulses, which the others need.
func (e lockStep) Halt() { e.wrapper.halted, e.wrapper.timers = true, nil }
