package checker

import (
	"math"
	"math/bits"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/checker/intern"
)

// event is one thing that can happen next. With a fifth field the compiler would
// keep it in memory instead of registers, which slows a search.
type event struct {
	kind    eventKind
	outcome int32 // of its step's draws
	node    int
	subject
}

type subject struct {
	queue int // for a message: its queue's index in the state
	index int // of a message in its queue, of a timer in its local, or the argument of a notice
}

type eventKind uint8

const (
	eventStart eventKind = iota
	eventDeliver
	eventLose
	eventTimeout
	eventCrash
	eventRecover
	eventNotice
	eventTick
)

// expander finds the successors of states, for one goroutine.
type expander struct {
	*model
	steps    intern.Cache[stepKey, *step]
	edits    intern.Cache[editKey, uint32]
	advances intern.Cache[advanceKey, uint32]
	// observe, if set, is told of each event and the state just before it.
	observe func(event, explore.State)

	// What survey found in the latest state:
	here      []*local // by node
	events    []event  // grouped by node; notices, the tick and faults come last
	firsts    []int    // by node, and one more: where its events begin
	urgent    []bool   // by node: time cannot pass until it has acted
	quiet     bool     // nothing is left to happen, unless a node crashes or recovers
	recovered int      // how many have

	branched []event
	closure  closure
	_        [128]byte // as for [explore.Scratch]
}

func (m *model) newExpander() *expander {
	return &expander{
		model: m, steps: m.steps.Cache(), edits: m.edits.Cache(), advances: m.advances.Cache(),
		here: explore.Scratch[*local](m.nodes), events: explore.Scratch[event](0),
		firsts: explore.Scratch[int](m.nodes + 1), urgent: explore.Scratch[bool](m.nodes),
		closure: closure{members: explore.Scratch[int](0), marks: explore.Scratch[int](m.nodes), chosen: explore.Scratch[event](0)},
	}
}

func (x *expander) expand(state explore.State, next *explore.Successors) (bool, error) {
	for _, e := range x.choices(state) {
		if err := x.take(next.Add(state), e); err != nil {
			return false, err
		}
	}
	return x.judge() != nil, nil
}

// choices surveys a state and returns the events that the search must follow.
func (x *expander) choices(state explore.State) []event {
	x.survey(state)
	if x.persistent && x.recovered == x.crashes {
		return x.persistentSet(state)
	}
	if x.branches {
		return x.branch(state, x.events)
	}
	return x.events
}

func (x *expander) survey(state explore.State) {
	x.events = x.events[:0]
	for node := range x.here {
		x.here[node] = x.locals.Get(state[node])
	}
	timersMayFire := !x.lockStep() || !x.arrivalsPending(state)
	timeMayPass := x.timed()
	for node, l := range x.here {
		x.firsts[node] = len(x.events)
		x.urgent[node] = x.surveyNode(state, l, timersMayFire)
		timeMayPass = timeMayPass && !x.urgent[node]
	}
	x.firsts[x.nodes] = len(x.events)
	if x.notices && x.surveyOrphans(state) {
		timeMayPass = false
	}
	if timeMayPass && x.ticksToWait(state) > 0 {
		x.events = append(x.events, event{kind: eventTick})
	}
	if x.quiet = len(x.events) == 0; x.crashes > 0 {
		x.surveyFaults()
	}
}

// surveyNode lists one node's events and says whether any is urgent.
func (x *expander) surveyNode(state explore.State, l *local, timersMayFire bool) (urgent bool) {
	switch {
	case l.stopped:
		return false
	case !l.started && !l.crashed:
		x.events = append(x.events, event{kind: eventStart, node: l.node})
		return true
	}
	if x.timed() || x.reorder || x.loss || l.crashed {
		urgent = x.surveyQueues(state, l)
	} else {
		x.surveyHeads(state, l)
	}
	for index, t := range l.timers {
		if t.left == 0 && timersMayFire || t.left == awaiting && !x.awaitsMessage(state, l.node) {
			urgent = true
			x.events = append(x.events, event{kind: eventTimeout, node: l.node, subject: subject{index: index}})
		}
	}
	return urgent
}

// surveyQueues lists what may happen to the messages for a node, and says whether any is due.
func (x *expander) surveyQueues(state explore.State, l *local) (urgent bool) {
	events := x.events
	for _, at := range x.inbound[l.node] {
		if state[at] == emptyQueue {
			continue
		}
		q := x.queues.Get(state[at])
		urgent = urgent || q.due
		for _, index := range q.ready {
			if !l.crashed {
				events = append(events, event{eventDeliver, 0, l.node, subject{at, index}})
			}
			if x.loss || l.crashed {
				events = append(events, event{eventLose, 0, l.node, subject{at, index}})
			}
		}
	}
	x.events = events
	return urgent
}

// surveyHeads is surveyQueues for the commonest model, in which the first message of each
// queue may arrive. Its loop has no branch, as no processor can predict which are empty.
func (x *expander) surveyHeads(state explore.State, l *local) {
	inbound, count := x.inbound[l.node], len(x.events)
	x.events = slices.Grow(x.events, len(inbound))
	events := x.events[:count+len(inbound)]
	for _, at := range inbound {
		events[count] = event{eventDeliver, 0, l.node, subject{at, 0}}
		count += int((uint64(state[at]) + math.MaxUint32) >> 32) // 1 unless it is emptyQueue
	}
	x.events = x.events[:count]
}

// arrivalsPending reports whether this tick still has a start or a delivery to come.
func (x *expander) arrivalsPending(state explore.State) bool {
	for _, l := range x.here {
		if !l.started && !l.stopped && !l.crashed {
			return true
		}
	}
	for _, number := range state[x.nodes:] {
		if x.queues.Get(number).due {
			return true
		}
	}
	return false
}

// ticksToWait returns how far the next tick moves time, skipping idle ticks. It
// is 0 if nothing is waiting for time to pass.
func (x *expander) ticksToWait(state explore.State) election.Duration {
	for _, number := range state[x.nodes:] {
		if number != emptyQueue {
			return 1
		}
	}
	soonest, pending := election.Duration(math.MaxInt64), false
	for _, number := range state[:x.nodes] {
		l := x.locals.Get(number)
		if x.notices && x.orphaned(state, l) {
			return 1
		}
		for _, t := range l.timers {
			soonest, pending = min(soonest, t.left), true
		}
	}
	if !pending {
		return 0
	}
	return soonest
}

// take changes state by an event and by the deliveries that follow at once.
func (x *expander) take(state explore.State, e event) error {
	s := x.apply(state, e)
	if x.dropIgnored && s.err == nil {
		x.dropIgnoredAfter(state, e, s)
	}
	return s.err
}

// noStep is the result of an event that no process handles.
var noStep step

func (x *expander) apply(state explore.State, e event) *step {
	if x.observe != nil {
		x.observe(e, state)
	}
	var s *step
	var taken item
	switch e.kind {
	case eventDeliver: // as stepFor would, but most events are these, so it is worth a call less
		q := x.queues.Get(state[e.queue])
		if taken = q.first; e.index > 0 {
			taken = q.items[e.index]
		}
		s = x.steps.Get(stepOf(state[e.node], inputLetter, taken.letter)).after(e.outcome)
		if len(q.items) == 1 {
			state[e.queue] = emptyQueue
		} else {
			x.remove(state, e)
		}
	case eventTick:
		x.tick(state)
		return &noStep
	case eventLose:
		x.remove(state, e)
		return &noStep
	default:
		s = x.stepFor(state, e)
	}
	state[e.node] = s.next
	for _, sent := range s.sends {
		if !x.locals.Get(state[sent.to]).stopped {
			state[sent.queue] = x.edits.Get(editOf(state[sent.queue], editAppend, sent.letter))
		}
	}
	if s.stops {
		for _, at := range x.inbound[e.node] {
			state[at] = emptyQueue
		}
	}
	if x.roundTrips {
		x.remark(state, e, s, taken)
	}
	return s
}

func (x *expander) stepFor(state explore.State, e event) *step {
	kind, argument := inputStart, uint32(0)
	switch e.kind {
	case eventDeliver:
		kind, argument = inputLetter, x.queues.Get(state[e.queue]).items[e.index].letter
	case eventTimeout:
		kind, argument = inputTimeout, uint32(e.index)
	case eventCrash:
		kind, argument = inputHost, hostCrash
	case eventRecover:
		kind, argument = inputHost, hostRecover
	case eventNotice:
		kind, argument = inputHost, uint32(e.index)
	}
	return x.steps.Get(stepOf(state[e.node], kind, argument)).after(e.outcome)
}

func (x *expander) remove(state explore.State, e event) {
	state[e.queue] = x.edits.Get(editOf(state[e.queue], editRemove, uint32(e.index)))
}

func (x *expander) tick(state explore.State) {
	for ticks := uint64(x.ticksToWait(state)); ticks != 0; ticks &= ticks - 1 {
		for node, number := range state[:x.nodes] {
			state[node] = x.advances.Get(advanceOf(number, bits.TrailingZeros64(ticks)))
		}
	}
	if x.notices {
		x.tickOrphans(state)
	}
	for at := x.nodes; at < len(state); at++ {
		if state[at] != emptyQueue {
			state[at] = x.edits.Get(editOf(state[at], editAge, 0))
		}
	}
}
