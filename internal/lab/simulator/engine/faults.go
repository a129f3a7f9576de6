package engine

// The faults may be applied between steps, from a callback or from AfterStep.
// Applying one that is already in force does nothing.

// Crash stops a node and forgets its process, decision, timers and calls.
// Messages that arrive while it is down are dropped. A crash ends a pause.
func (e *Engine) Crash(node int) {
	if e.Crashed(node) {
		return
	}
	n, extra := &e.nodes[node], e.extra(node)
	n.state, n.process, e.decisions[node] = crashed, nil, 0
	held := extra.held
	extra.timers, extra.held = nil, nil
	extra.incarnation++
	for _, t := range held {
		if t.kind == deliveryTask && t.from != NoNode {
			e.drop(&t.parcel, NodeCrashed)
		}
	}
}

// Restart gives a node a fresh process, crashing it first if it is up. The
// process is built and started in the next step. Messages sent to the old one
// that are still on their way reach the new one.
func (e *Engine) Restart(node int) {
	e.Crash(node)
	e.nodes[node].state = 0
	// Dated in the past, it precedes whatever else is overdue.
	e.agenda.add(task{at: -1, kind: restartTask, parcel: parcel{to: int32(node)}})
}

// Pause freezes a live node. Its clocks run on, and what falls due waits for
// [Engine.Resume].
func (e *Engine) Pause(node int) {
	if !e.Crashed(node) {
		e.nodes[node].state |= paused
	}
}

// Resume wakes a paused node, which then handles what it missed, in order.
func (e *Engine) Resume(node int) {
	e.nodes[node].state &^= paused
	extra := e.extra(node)
	for _, t := range extra.held {
		e.agenda.add(t)
		e.agenda.interrupt = true
	}
	extra.held = nil
}

// Crashed reports whether a node is down.
func (e *Engine) Crashed(node int) bool { return e.nodes[node].state&crashed != 0 }

// Paused reports whether a node is frozen.
func (e *Engine) Paused(node int) bool { return e.nodes[node].state&paused != 0 }

// Cut drops the messages from one node to another that are sent, or would
// arrive, before the link is healed. The other direction is untouched.
func (e *Engine) Cut(from, to int) {
	if e.cuts == nil {
		e.cuts = map[pair]struct{}{}
	}
	e.cuts[pair{int32(from), int32(to)}] = struct{}{}
	e.direct, e.agenda.interrupt = false, true
}

// Heal undoes one [Engine.Cut].
func (e *Engine) Heal(from, to int) {
	delete(e.cuts, pair{int32(from), int32(to)})
	e.SetConditions(e.conditions)
}

// HealAll undoes every [Engine.Cut].
func (e *Engine) HealAll() {
	clear(e.cuts)
	e.SetConditions(e.conditions)
}

// IsCut reports whether the link from one node to another is cut.
func (e *Engine) IsCut(from, to int) bool {
	if len(e.cuts) == 0 {
		return false
	}
	_, cut := e.cuts[pair{int32(from), int32(to)}]
	return cut
}
