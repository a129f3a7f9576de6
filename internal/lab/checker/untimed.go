package checker

import (
	"context"
	"errors"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
)

// Under bounded delay, most states differ only in how long messages and timers
// have waited. The untimed model forgets all that but for one fact: a timer of more
// than 2Δ outlasts a round trip. So it cannot fire while a message that was on its
// way to or from a peer when it was set, or the reply to one, has yet to arrive.
//
// Every timed run is also a run of this model. If it holds, so does the timed one.
// If it does not, nothing follows, and the timed search goes on.

// untimedAfter is how many states a timed search finds before the untimed model is tried.
const untimedAfter = 1 << 20

// awaiting is timer.left, in the untimed model, for the one timer of a process that
// waits for a round trip. Any other may fire at any moment.
const awaiting election.Duration = -1

// The marks of a message for which a timer waits. They cover the start of a queue.
const (
	question uint32 = 1 << iota // its sender's timer
	answer                      // its receiver's
	markBits = 2
)

var errHoldsUntimed = errors.New("the untimed model holds")

// searchTimed is [search], but leaves a large one for the untimed model if that holds.
func searchTimed(ctx context.Context, s *instance.Setup, r rules, limits explore.Limits) (*model, explore.Result, error) {
	var untimed explore.Result
	if tried := false; r.mayForgetTime {
		inner := limits
		limits.AfterLevel = func(stats explore.Stats) error {
			if tried || stats.States < untimedAfter {
				return nil
			}
			tried = true
			var err error
			if _, untimed, err = search(ctx, s, r.untimed(), inner); err != nil || untimed.Found || untimed.CutOff != nil {
				return nil //nolint:nilerr // the timed search has the last word
			}
			return errHoldsUntimed
		}
	}
	m, result, err := search(ctx, s, r, limits)
	if errors.Is(result.CutOff, errHoldsUntimed) {
		result = untimed
	}
	return m, result, err
}

// untimed gives up the reductions, as marks make the steps of neighbours depend on each other.
func (r rules) untimed() rules {
	r.timing, r.maxDelay, r.roundTrips, r.persistent, r.dropIgnored = election.Asynchronous, 0, true, false, false
	return r
}

// await makes a timer the one that waits for a round trip.
func (e *env) await(name election.Timer) {
	for i, t := range e.timers {
		if e.timers[i].left = 0; t.name == name {
			e.timers[i].left = awaiting
		}
	}
	e.awaits = true
}

func (l *local) isAwaiting() bool {
	return slices.ContainsFunc(l.timers, func(t timer) bool { return t.left == awaiting })
}

// awaitsMessage reports whether a node's round trip is still under way.
func (x *expander) awaitsMessage(state explore.State, node int) bool {
	marked := func(queues []int, mark uint32) bool {
		return slices.ContainsFunc(queues, func(at int) bool { return x.marks(state[at])&mark != 0 })
	}
	return marked(x.outbound[node], question) || marked(x.inbound[node], answer)
}

func (x *expander) marks(queue uint32) uint32 {
	if queue == emptyQueue {
		return 0
	}
	return x.queues.Get(queue).items[0].marks
}

// mark puts a mark on exactly the first count messages of a queue.
func (x *expander) mark(state explore.State, at int, mark uint32, count int) {
	if count > 0 || x.marks(state[at])&mark != 0 {
		state[at] = x.edits.Get(editOf(state[at], editMark, uint32(count)<<markBits|mark))
	}
}

// remark brings the marks up to date after a step. For a delivery, taken is its message.
func (x *expander) remark(state explore.State, e event, s *step, taken item) {
	markSent := func(sent send, mark uint32) {
		x.mark(state, sent.queue, mark, len(x.queues.Get(state[sent.queue]).items))
	}
	if s.awaits || !x.locals.Get(s.next).isAwaiting() {
		for _, at := range x.outbound[e.node] {
			x.mark(state, at, question, 0)
		}
		for _, at := range x.inbound[e.node] {
			x.mark(state, at, answer, 0)
		}
	}
	// Any choice of messages to wait for is sound, and fewer make fewer states.
	asked := false
	for _, sent := range s.sends {
		if taken.marks&question != 0 && sent.to == x.link(e.queue).from && sent.to != e.node {
			markSent(sent, answer)
		}
		if s.awaits && x.classOf(sent.letter) != election.ClassControl {
			markSent(sent, question)
			asked = true
		}
	}
	if s.awaits && !asked && e.kind == eventDeliver {
		x.awaitNext(state, e, x.classOf(taken.letter))
	}
}

// awaitNext is for a node that sets its timer on hearing from a peer, and asks nothing
// new. It waits for the next such answer, or else for its oldest question to that peer.
func (x *expander) awaitNext(state explore.State, e event, heard election.Class) {
	through := func(at int, wanted func(election.Class) bool) int {
		return 1 + slices.IndexFunc(x.queues.Get(state[at]).items, func(it item) bool { return wanted(x.classOf(it.letter)) })
	}
	if count := through(e.queue, func(c election.Class) bool { return c == heard }); count > 0 {
		x.mark(state, e.queue, answer, count)
		return
	}
	for _, at := range x.outbound[e.node] {
		if x.link(at).to == x.link(e.queue).from {
			x.mark(state, at, question, through(at, func(c election.Class) bool { return c != election.ClassControl }))
		}
	}
}

func (x *expander) classOf(letter uint32) election.Class {
	return election.ClassOf(x.letters.Get(letter).message)
}
