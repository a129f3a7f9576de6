package engine

import (
	"fmt"

	"github.com/hustings/hustings/election"
)

// env is the [election.Env] of whichever node is taking a step.
type env struct {
	engine *Engine
	index  int
	node   *node
}

func (v *env) Send(port election.Port, message election.Message) {
	e, n := v.engine, v.node
	if uint(port) >= uint(n.ports) {
		panic(fmt.Sprintf("it sent %T on port %d, and it has %d ports", message, port, n.ports))
	}
	e.sent[election.ClassOf(message)]++
	e.number++
	if e.links.stored == nil {
		e.sendDense(v.index, port, message)
		return
	}
	l := &e.links.stored[int(n.firstLink)+int(port)]
	arrival := e.now + 1
	unwatched := e.config.Observe == nil && (l.latest < arrival || l.latest == arrival && e.config.OnCrowded == nil)
	if e.perfect && unwatched {
		l.latest = arrival
		p := e.wheel.add(arrival)
		p.message, p.to, p.from, p.port, p.number = message, l.to, int32(v.index), l.port, e.number
		return
	}
	e.transmit(v.index, port, l, message)
}

func (v *env) SetTimer(name election.Timer, after election.Duration) {
	if v.node.state&halted != 0 {
		return
	}
	pending := v.node.timer(name)
	if pending == nil {
		extra := v.engine.extra(v.index)
		extra.timers = append(extra.timers, timer{name: name})
		pending = &extra.timers[len(extra.timers)-1]
	}
	pending.deadline = later(v.Now(), after)
	v.engine.schedule(v.index, pending)
}

func (v *env) StopTimer(name election.Timer) { v.engine.stopTimer(v.node, name) }

func (v *env) Now() election.Time { return v.engine.Clock(v.index) }

func (v *env) Decide(leader election.ID) {
	previous := v.node.decision
	if leader == previous {
		return
	}
	v.node.decision = leader
	v.engine.observe(Event{Kind: Decided, Node: v.index, Leader: leader})
	if v.engine.config.OnDecide != nil {
		v.engine.config.OnDecide(v.index, previous, leader)
	}
}

func (v *env) Halt() {
	if v.node.state&halted != 0 {
		return
	}
	v.node.state |= halted
	if v.node.extra != nil {
		v.node.extra.timers = nil
	}
	v.engine.observe(Event{Kind: Halted, Node: v.index})
}
