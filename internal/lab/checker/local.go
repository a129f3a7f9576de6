package checker

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/internal/lab/checker/intern"
	"github.com/hustings/hustings/internal/lab/instance"
)

// local is all there is to know of one node. It never changes once it has a number.
type local struct {
	node     int
	id       election.ID
	started  bool
	stopped  bool // it has halted, broken a rule or crashed for good, and handles nothing more
	crashed  bool
	decision election.ID
	timers   []timer // by name
	now      election.Time
	fault    *instance.Violation // what it did wrong

	leaderAt int               // the node of its decision, if it could notice that crash; else -1
	waited   election.Duration // for how long that has been down
	roused   int               // the faults so far, when it was last found adrift
	lives    int               // how often it has recovered
	led      uint64            // a bit for each term in which it has led

	process    election.Process
	processKey string
}

type timer struct {
	name election.Timer
	left election.Duration // 0 if it may fire now
}

func (m *model) addLocal(l local) uint32 {
	if l.stopped {
		l.process, l.processKey, l.timers, l.now, l.waited, l.roused = nil, "", nil, 0, 0, 0
	}
	var key []byte
	for _, flag := range []bool{l.started, l.stopped, l.crashed} {
		key, _ = binary.Append(key, binary.LittleEndian, flag)
	}
	for _, n := range []int64{int64(l.node), int64(l.decision), int64(l.now), int64(len(l.timers))} {
		key = binary.AppendVarint(key, n)
	}
	if m.crashes > 0 || m.terms > 0 {
		for _, n := range []int64{int64(l.waited), int64(l.roused), int64(l.lives), int64(l.led)} {
			key = binary.AppendVarint(key, n)
		}
	}
	for _, t := range l.timers {
		key = binary.AppendVarint(binary.AppendVarint(key, int64(t.name)), int64(t.left))
	}
	if l.fault != nil {
		key = append(key, l.fault.Detail...)
	}
	return m.locals.Add(string(key)+l.processKey, l)
}

// stepKey is a local's number, an input and its argument, packed like an [editKey].
type stepKey uint64

type input uint32

const (
	inputStart   input = iota
	inputLetter        // a letter's number
	inputTimeout       // an index in the local's timers
	inputHost          // one of hostCrash and its kin
)

func stepOf(local uint32, kind input, argument uint32) stepKey {
	return stepKey(local)<<32 | stepKey(kind)<<argumentBits | stepKey(argument)
}

func (k stepKey) local() uint32    { return uint32(k >> 32) }
func (k stepKey) input() input     { return input(uint32(k) >> argumentBits) }
func (k stepKey) argument() uint32 { return uint32(k) & (1<<argumentBits - 1) }

// step is what an input does to a local.
type step struct {
	next    uint32
	sends   []send
	ignored bool // nothing changed and nothing was sent
	stops   bool
	awaits  bool  // it set the timer that waits for a round trip
	err     error // the algorithm cannot be checked

	draws  []draw
	other  *step // the next outcome of the draws, if there is one
	beyond bool  // it takes the process past the last term
}

// after returns the outcome of the draws that comes so many after this one.
func (s *step) after(outcomes int32) *step {
	for range outcomes {
		s = s.other
	}
	return s
}

type send struct {
	queue  int // its index in a state
	to     int
	letter uint32
}

var (
	errNeedsClock = errors.New("the process reads the clock")
	errNoClock    = errors.New("it reads the clock, which has no meaning when delays are unbounded and timers may fire at any moment: check it under bounded delay or in lock step")
	errUnsteady   = errors.New("the same event in the same state had two different results: it must not range over a map, or use a clock, a random source or a global variable")
)

func (m *model) computeStep(key stepKey) *step {
	first := m.handleTwice(key, nil)
	for last, outcomes := first, 1; first.err == nil; last, outcomes = last.other, outcomes+1 {
		draws := nextDraws(last.draws)
		if draws == nil {
			return first
		}
		last.other = m.handleTwice(key, draws)
		if first.err = last.other.err; outcomes == maxOutcomes {
			first.err = errManyDraws
		} else if outcomes%16 == 0 && first.err == nil {
			first.err = budget.Check(m.locals.Bytes())
		}
	}
	first.err, first.beyond = fmt.Errorf("process %d: %w", m.locals.Get(key.local()).id, first.err), false
	return first
}

// handleTwice is handle, for a result that will be remembered and so had better be the only one.
func (m *model) handleTwice(key stepKey, draws []draw) *step {
	first, second := m.handle(key, draws), m.handle(key, draws)
	byQueue := func(sends []send) []send {
		return slices.SortedStableFunc(slices.Values(sends), func(a, b send) int { return cmp.Compare(a.queue, b.queue) })
	}
	if first.err == nil && (first.next != second.next || !slices.Equal(byQueue(first.sends), byQueue(second.sends))) {
		first.err = errUnsteady
	}
	return first
}

// handle runs the real handler on a copy of the process, beginning with the given draws.
func (m *model) handle(key stepKey, draws []draw) *step {
	e := env{model: m, local: *m.locals.Get(key.local()), draws: slices.Clone(draws)}
	if key.input() != inputHost || !e.host(key.argument()) {
		e.timers = slices.Clone(e.timers)
		e.process, _ = e.snapshot(e.process)
		e.call(key)
		e.process, e.processKey = e.snapshot(e.process)
	}
	next := m.addLocal(e.local)
	ignored := next == key.local() && len(e.sends) == 0 && e.err == nil
	return &step{next: next, sends: e.sends, ignored: ignored, stops: e.stopped, awaits: e.awaits && e.isAwaiting() && !e.stopped, err: e.err, draws: e.draws, beyond: e.beyond}
}

// advanceKey is a local's number and a power of two: the ticks that pass.
type advanceKey uint64

func advanceOf(local uint32, power int) advanceKey { return advanceKey(local)<<32 | advanceKey(power) }

func (k advanceKey) local() uint32 { return uint32(k >> 32) }

func (m *model) computeAdvance(key advanceKey) uint32 {
	l, ticks := *m.locals.Get(key.local()), election.Duration(1)<<uint32(key)
	l.timers = slices.Clone(l.timers)
	for i := range l.timers {
		l.timers[i].left -= ticks
	}
	if m.clock {
		l.now = l.now.Add(ticks)
	}
	return m.addLocal(l)
}

// env is the [election.Env] of one step.
type env struct {
	local
	model  *model
	sends  []send
	err    error
	draws  []draw
	drawn  int // how many of them
	beyond bool
	awaits bool
}

func (e *env) snapshot(process election.Process) (election.Process, string) {
	process, key, err := intern.Snapshot(&e.model.copier, process)
	e.err = cmp.Or(e.err, err)
	return process, key
}

func (e *env) call(key stepKey) {
	defer func() {
		if cause := recover(); cause != nil {
			e.fail(instance.NoPanic, fmt.Sprintf("%d panicked: %v", e.id, cause))
		}
	}()
	switch key.input() {
	case inputStart:
		e.started = true
		e.process.Start(e)
	case inputLetter:
		arrival := e.model.letters.Get(key.argument())
		message, _, _ := intern.Snapshot(&e.model.copier, arrival.message) // it was cloned once already
		e.process.Receive(e, arrival.port, message)
	case inputTimeout:
		name := e.timers[key.argument()].name
		e.StopTimer(name)
		e.process.Timeout(e, name)
	case inputHost:
		e.notice(key.argument())
	}
	if termed, ok := e.process.(election.Termed); ok && e.model.terms > 0 {
		term := termed.ElectionTerm()
		if e.beyond = term > e.model.terms; !e.beyond && e.decision == e.id {
			e.led |= 1 << term
		}
	}
}

func (e *env) fail(property instance.Property, detail string) {
	e.stopped = true
	e.fault = cmp.Or(e.fault, &instance.Violation{Property: property, Detail: detail})
}

func (e *env) Send(port election.Port, message election.Message) {
	m, ports := e.model, e.model.outbound[e.node]
	if port < 0 || int(port) >= len(ports) {
		panic(fmt.Sprintf("it sent %T on port %d, and it has %d ports", message, port, len(ports)))
	}
	message, key, err := intern.Snapshot(&m.copier, message)
	e.err = cmp.Or(e.err, err)
	link := m.link(ports[port])
	// The key names the link, so that a letter tells where it was sent and where it is received.
	key = string(binary.AppendUvarint(nil, uint64(ports[port]))) + key
	e.sends = append(e.sends, send{ports[port], link.to, m.letters.Add(key, letter{link.port, message, key})})
}

func (e *env) SetTimer(name election.Timer, after election.Duration) {
	outlasts := e.model.roundTrips && after > 2 // as Δ is 1
	if !e.model.timed() {
		after = 0
	}
	e.StopTimer(name)
	e.timers = append(e.timers, timer{name, max(after, 0)})
	slices.SortFunc(e.timers, func(a, b timer) int { return cmp.Compare(a.name, b.name) })
	if outlasts {
		e.await(name)
	}
}

func (e *env) StopTimer(name election.Timer) {
	e.timers = slices.DeleteFunc(e.timers, func(t timer) bool { return t.name == name })
}

// Now makes the search start again with the time in its states. Leaving the
// time out until it is read lets runs of different lengths meet in one state.
func (e *env) Now() election.Time {
	if !e.model.timed() {
		e.err = cmp.Or(e.err, errNoClock)
	} else if !e.model.clock {
		e.err = cmp.Or(e.err, errNeedsClock)
	}
	return e.now
}

func (e *env) Decide(leader election.ID) {
	leader = e.model.setup.Meaning(e.node, leader)
	if e.model.notices && leader != e.decision {
		e.leaderAt, e.waited = -1, 0
		if node, known := e.model.setup.Position(leader); known && node != e.node {
			e.leaderAt = node
		}
	}
	final := !e.model.setup.Algorithm.Model.Revises && e.model.crashes == 0
	if final && e.decision != election.None && leader != e.decision {
		e.fail(instance.FinalDecision, fmt.Sprintf("%d decided on %d, and then on %d", e.id, e.decision, leader))
	}
	e.decision = leader
}

func (e *env) Halt() { e.stopped = true }
