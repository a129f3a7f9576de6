// Package engine is a seeded discrete-event host for [election.Process] values.
// It knows nothing of elections: it moves messages, fires timers and injects
// faults, and the same seed and calls give the same run on any machine.
//
// Within a tick, callbacks from [Engine.At] come first, then deliveries in the
// order sent, then timers and calls from [Engine.Call] in the order set.
// An Engine belongs to one goroutine.
package engine

import (
	"math"
	"math/rand/v2"

	"github.com/hustings/hustings/election"
)

// Never is the end of time. What would fall due at or after it never happens.
const Never election.Time = math.MaxInt64

// Config describes a run. Only Network and New are required.
type Config struct {
	Network Network
	// New builds a node's process, when it first starts and at every restart.
	// Whatever survives a crash is kept by the caller and handed over here.
	New        func(node int) election.Process
	Seed       uint64
	Conditions Conditions

	// AfterStep is called after every step, with the node that took it, or
	// with NoNode after a callback.
	AfterStep func(node int)
	// OnDecide is called when a node's decision changes.
	OnDecide func(node int, previous, leader election.ID)
	// ID, unless it is nil, returns what a node means by [election.Self].
	ID func(node int) election.ID
	// OnIdle is called when steps have been taken, and only callbacks are left to
	// come, if anything. It may schedule more.
	OnIdle func()
	// OnCrowded is called when a message will arrive in the same tick as the
	// one before it on its link.
	OnCrowded func(from, to int)
	// Observe is told of everything that happens.
	Observe func(Event)
}

// NoNode stands for no node.
const NoNode = -1

// Engine is one run. Nodes are numbered from 0, and all start at tick 0.
type Engine struct {
	config     Config
	conditions Conditions
	direct     bool // messages take one tick over stored links, without fault and unobserved
	random     *rand.Rand
	draws      *rand.Rand // the processes', apart from the network's
	nodes      []node
	decisions  []election.ID
	extras     []*extra // nil until a node needs one
	links      linkTable
	cuts       map[pair]struct{}

	now     election.Time
	wheel   wheel
	agenda  agenda
	env     env
	stopped bool

	steps  int64
	idleAt int64 // the steps at the last call of OnIdle
	sent   [election.ClassControl + 1]int64
	number uint32 // of the last message sent
	warmth int32  // keeps the reads of warm from being optimised away
}

// node is what every delivery needs, and no more: two fit in a cache line.
type node struct {
	process   election.Process // nil until it starts
	firstLink int32
	ports     int32
	state     state
}

// extra is what most nodes of a large run never use.
type extra struct {
	clock       clock
	timers      []timer
	held        []task // what fell due during a pause
	incarnation uint64 // how often the node has crashed
}

// state is a set of reasons for a node not to take steps.
type state uint8

const (
	crashed state = 1 << iota
	halted
	paused
)

// drawStream differs from the streams of the delays and of random ids.
const drawStream = 2

// New returns an engine at tick 0. No process is built until it runs.
func New(config Config) *Engine {
	nodes := config.Network.Nodes()
	e := &Engine{
		config: config,
		random: rand.New(rand.NewPCG(config.Seed, 0)), draws: rand.New(rand.NewPCG(config.Seed, drawStream)),
		nodes: make([]node, nodes), decisions: make([]election.ID, nodes), extras: make([]*extra, nodes),
	}
	e.env = env{engine: e, index: NoNode}
	e.links = newLinkTable(config.Network, e.nodes)
	e.SetConditions(config.Conditions)
	e.wheel.slots[0] = make([]parcel, len(e.nodes))
	for index := range e.nodes {
		e.wheel.slots[0][index] = parcel{to: int32(index), from: NoNode}
	}
	return e
}

// Now returns the true time.
func (e *Engine) Now() election.Time { return e.now }

// Steps returns how many steps have been taken.
func (e *Engine) Steps() int64 { return e.steps }

// Sent returns how many messages of a class were sent, lost ones included.
func (e *Engine) Sent(class election.Class) int64 { return e.sent[class] }

// InFlight returns how many messages are on their way, with delays of less
// than 64 ticks, plus the number of other things that are scheduled.
func (e *Engine) InFlight() int { return e.wheel.len() + len(e.agenda.tasks) }

// Process returns a node's process, or nil if it has crashed or not yet started.
func (e *Engine) Process(node int) election.Process { return e.nodes[node].process }

// Decision returns whom a node takes to be the leader. A crash erases it.
func (e *Engine) Decision(node int) election.ID { return e.decisions[node] }

// Running returns the node that is taking a step, or NoNode.
func (e *Engine) Running() int { return e.env.index }

// At schedules f for the beginning of a tick, or for the next step if that has passed.
func (e *Engine) At(tick election.Time, f func()) {
	e.agenda.add(task{at: max(tick, e.now), kind: callbackTask, callback: f})
}

// Call schedules f as a step of a node, after a delay in true ticks. It is
// dropped if the node is down now or crashes first, and held while the node is
// paused. A process may use Call during its own step.
func (e *Engine) Call(node int, after election.Duration, f func(election.Env)) {
	if e.Crashed(node) {
		return
	}
	e.agenda.add(task{
		at: later(e.now, after), kind: callTask, call: f,
		parcel: parcel{to: int32(node)}, version: e.extra(node).incarnation,
	})
}

// Stop makes the current [Engine.RunUntil] or [Engine.Run] return after this step.
func (e *Engine) Stop() { e.stopped, e.agenda.interrupt = true, true }

// RunUntil takes every step up to and including a tick, and moves the time
// there. It reports false if [Engine.Stop] ended it early.
func (e *Engine) RunUntil(tick election.Time) bool {
	e.run(min(tick, Never-1), math.MaxInt64)
	if !e.stopped && tick > e.now {
		e.advance(tick)
	}
	return !e.stopped
}

// Run takes at most the given number of steps. It reports whether it ended
// because nothing was left to do.
func (e *Engine) Run(steps int64) (quiet bool) { return e.run(Never-1, steps) }

// Stranded reports whether a timer is pending that is due at or after [Never].
func (e *Engine) Stranded() bool {
	for i := range e.agenda.tasks {
		if t := &e.agenda.tasks[i]; t.at == Never && !e.stale(t) {
			return true
		}
	}
	return false
}

func (e *Engine) run(until election.Time, steps int64) (quiet bool) {
	e.stopped = false
	if until < e.now {
		return true
	}
	limit := e.steps + min(steps, math.MaxInt64-e.steps)
	for !e.stopped {
		next := e.agenda.first()
		arriving := e.wheel.pending(e.now)
		switch {
		case next != nil && e.stale(next):
			e.agenda.pop()
		case !arriving && (next == nil || next.at > e.now):
			tick := e.wheel.next(e.now)
			if tick == Never && e.config.OnIdle != nil && e.idleAt != e.steps && e.onlyCallbacks() {
				e.idleAt = e.steps
				e.config.OnIdle()
				continue
			}
			if next != nil {
				tick = min(tick, next.at)
			}
			if tick > until {
				return true
			}
			e.advance(tick)
		case e.steps >= limit:
			return false
		case !arriving || next != nil && next.precedesArrivals(e.now):
			e.perform(e.agenda.pop())
		default:
			e.arrive(limit)
		}
	}
	return false
}

func (e *Engine) onlyCallbacks() bool {
	for i := range e.agenda.tasks {
		if t := &e.agenda.tasks[i]; t.kind != callbackTask && !e.stale(t) {
			return false
		}
	}
	return true
}

func (e *Engine) advance(tick election.Time) {
	e.wheel.release(e.now)
	e.now = tick
}

// arrive is the hot loop: it delivers a batch of this tick's messages, unless
// something else needs attention first.
func (e *Engine) arrive(limit int64) {
	const batchSize = 64
	batch := e.wheel.slots[e.now&wheelMask][e.wheel.cursor:]
	batch = batch[:min(int64(len(batch)), batchSize, limit-e.steps)]
	if len(e.nodes) > cachedNodes {
		e.warm(batch)
	}
	plain := e.config.Observe == nil && e.config.AfterStep == nil && len(e.cuts) == 0
	e.agenda.interrupt = false
	for i := range batch {
		p := &batch[i]
		e.wheel.cursor++
		if n := &e.nodes[p.to]; plain && n.state == 0 && p.from != NoNode {
			e.steps++
			e.env.index = int(p.to)
			n.process.Receive(&e.env, election.Port(p.port), p.message)
		} else {
			e.perform(task{at: e.now, kind: deliveryTask, parcel: *p})
		}
		if e.agenda.interrupt {
			break
		}
	}
	e.env.index = NoNode
}

// cachedNodes is roughly how many nodes fit in a processor's nearer caches.
const cachedNodes = 1 << 14

// warm reads what a batch will need. These reads do not depend on each other,
// so their cache misses overlap, where the deliveries would wait for each in turn.
func (e *Engine) warm(batch []parcel) {
	var sum int32
	for i := range batch {
		n := &e.nodes[batch[i].to]
		if int(n.firstLink) < len(e.links.stored) {
			sum += e.links.stored[n.firstLink].to
		}
	}
	e.warmth = sum
}

// perform carries out a task that has fallen due, unless its node cannot.
func (e *Engine) perform(t task) {
	if t.kind == callbackTask {
		t.callback()
		e.finishStep(NoNode)
		return
	}
	index := int(t.to)
	n := &e.nodes[index]
	starting := t.kind == restartTask || t.kind == deliveryTask && t.from == NoNode
	if starting && (n.process != nil || n.state&crashed != 0) {
		return
	}
	if t.kind == deliveryTask && !starting && !e.admit(&t.parcel) {
		return
	}
	if n.state&paused != 0 {
		e.extra(index).held = append(e.extra(index).held, t)
		return
	}
	e.env.index = index
	switch {
	case starting:
		n.process = e.config.New(index)
		e.observe(Event{Kind: Started, Node: index})
		n.process.Start(&e.env)
	case t.kind == deliveryTask:
		e.observe(t.event(Delivered))
		n.process.Receive(&e.env, election.Port(t.port), t.message)
	case t.kind == timerTask:
		e.stopTimer(index, t.timer)
		e.observe(Event{Kind: TimedOut, Node: index, Timer: t.timer})
		n.process.Timeout(&e.env, t.timer)
	default:
		t.call(&e.env)
	}
	e.finishStep(index)
}

// admit reports whether a message reaches its node, and drops it if not.
func (e *Engine) admit(p *parcel) bool {
	var cause Cause
	switch state := e.nodes[p.to].state; {
	case e.IsCut(int(p.from), int(p.to)):
		cause = LinkCut
	case state&crashed != 0:
		cause = NodeCrashed
	case state&halted != 0:
		cause = NodeHalted
	default:
		return true
	}
	e.drop(p, cause)
	return false
}

func (e *Engine) finishStep(node int) {
	e.steps++
	e.env.index = NoNode
	if e.config.AfterStep != nil {
		e.config.AfterStep(node)
	}
}

// stale reports whether a task was cancelled after it was scheduled.
func (e *Engine) stale(t *task) bool {
	switch t.kind {
	case timerTask:
		pending := e.timer(int(t.to), t.timer)
		return pending == nil || pending.version != t.version
	case callTask:
		return e.extras[t.to].incarnation != t.version || e.nodes[t.to].state&halted != 0
	default:
		return false
	}
}

func (e *Engine) extra(node int) *extra {
	if e.extras[node] == nil {
		e.extras[node] = &extra{clock: clock{rate: TrueRate}}
	}
	return e.extras[node]
}

// later returns the time d after t, but not before t or after Never.
func later(t election.Time, d election.Duration) election.Time {
	if d <= 0 {
		return t
	}
	if sum := t.Add(d); sum > t {
		return sum
	}
	return Never
}
