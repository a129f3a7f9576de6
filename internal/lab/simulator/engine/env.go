package engine

import "github.com/hustings/hustings/election"

// env is the [election.Env] of whichever node is taking a step.
type env struct {
	engine *Engine
	index  int
}

// Send handles lock step without faults itself, as that is where runs are largest.
func (v *env) Send(port election.Port, message election.Message) {
	e := v.engine
	e.sent[election.ClassOf(message)]++
	e.number++
	if n := &e.nodes[v.index]; e.direct && uint(port) < uint(n.ports) {
		l, arrival := &e.links.stored[int(n.firstLink)+int(port)], e.now+1
		slot := &e.wheel.slots[arrival&wheelMask]
		free := l.latest < arrival || l.latest == arrival && e.config.OnCrowded == nil
		if used := len(*slot); free && used < cap(*slot) {
			l.latest = arrival
			// Filling the parcel in where it lies is much faster than copying one there.
			*slot = (*slot)[:used+1]
			p := &(*slot)[used]
			p.to, p.from, p.port, p.number, p.message = l.to, int32(v.index), l.port, e.number, message
			return
		}
	}
	e.send(v.index, port, message)
}

func (v *env) SetTimer(name election.Timer, after election.Duration) {
	if v.engine.nodes[v.index].state&halted != 0 {
		return
	}
	pending := v.engine.timer(v.index, name)
	if pending == nil {
		extra := v.engine.extra(v.index)
		extra.timers = append(extra.timers, timer{name: name})
		pending = &extra.timers[len(extra.timers)-1]
	}
	pending.deadline = later(v.Now(), after)
	v.engine.schedule(v.index, pending)
}

func (v *env) StopTimer(name election.Timer) { v.engine.stopTimer(v.index, name) }

func (v *env) Now() election.Time { return v.engine.Clock(v.index) }

func (v *env) Draw(n int) int { return v.engine.draws.IntN(n) }

func (v *env) Decide(leader election.ID) {
	if leader == election.Self && v.engine.config.ID != nil {
		leader = v.engine.config.ID(v.index)
	}
	previous := v.engine.decisions[v.index]
	if leader == previous {
		return
	}
	v.engine.decisions[v.index] = leader
	v.engine.observe(Event{Kind: Decided, Node: v.index, Leader: leader})
	if v.engine.config.OnDecide != nil {
		v.engine.config.OnDecide(v.index, previous, leader)
	}
}

func (v *env) Halt() {
	if v.engine.nodes[v.index].state&halted != 0 {
		return
	}
	v.engine.nodes[v.index].state |= halted
	if extra := v.engine.extras[v.index]; extra != nil {
		extra.timers = nil
	}
	v.engine.observe(Event{Kind: Halted, Node: v.index})
}
