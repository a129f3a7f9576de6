package checker

import (
	"slices"

	"github.com/hustings/hustings/internal/lab/checker/explore"
)

// Two reductions live here. Both keep every quiet state, and keep some endless
// run if there is one. That is enough: without crashes, a second leader or a
// fault never goes away, so it is still there when the run ends, and an endless
// run is never judged to hold. With crashes, persistent sets are used only once the
// last has been followed by its recovery, when leaders are counted only at the end.

// closure is a set of nodes.
type closure struct {
	members []int
	marks   []int // by node: equal to mark if it is a member
	mark    int
	chosen  []event
}

// persistentSet returns the events of a set of nodes that no other node can
// give anything new to do. Whatever the others do first, the set's first event
// is one of these, and it commutes with theirs: it might as well come now.
func (x *expander) persistentSet(state explore.State) []event {
	best := x.events
	for node := range x.nodes {
		if len(best) <= 1 {
			break
		}
		if c := &x.closure; x.mayBeFirst(node) && x.close(state, node, len(best)) {
			c.chosen = c.chosen[:0]
			for _, member := range c.members {
				c.chosen = append(c.chosen, x.events[x.firsts[member]:x.firsts[member+1]]...)
			}
			best = c.chosen
		}
	}
	return best
}

// mayBeFirst reports whether a persistent set can be built around a node. Unless
// it holds time still, the others could bring its timers forward.
func (x *expander) mayBeFirst(node int) bool {
	return x.firsts[node] < x.firsts[node+1] && (x.urgent[node] || !x.timed())
}

// close gathers a node and all that could give it, or one another, a new event.
// It gives up unless they have fewer events than limit.
func (x *expander) close(state explore.State, first, limit int) bool {
	c := &x.closure
	c.mark++
	c.members, c.marks[first] = append(c.members[:0], first), c.mark
	for i := 0; i < len(c.members); i++ {
		node := c.members[i]
		if limit -= x.firsts[node+1] - x.firsts[node]; limit <= 0 {
			return false
		}
		// Nothing precedes a start, and in lock step nothing sent now arrives now.
		if !x.here[node].started || x.lockStep() {
			continue
		}
		for _, at := range x.inbound[node] {
			from := x.link(at).from
			if state[at] != emptyQueue && !x.reorder || c.marks[from] == c.mark || x.here[from].stopped {
				continue
			}
			if from < first && x.mayBeFirst(from) {
				return false // this set would hold that node's, which has been tried
			}
			c.members, c.marks[from] = append(c.members, from), c.mark
		}
	}
	return true
}

// dropIgnoredAfter delivers every message that an event has made ready and that
// its receiver ignores. Those are real deliveries, so any violation found is real.
// No run is lost, provided that [model.ignoredForGood] is true afterwards.
func (x *expander) dropIgnoredAfter(state explore.State, e event, s *step) {
	for _, at := range x.inbound[e.node] {
		if state[at] != emptyQueue {
			x.drain(state, e.node, at)
		}
	}
	for _, sent := range s.sends {
		if x.locals.Get(state[sent.to]).started {
			x.drain(state, sent.to, sent.queue)
		}
	}
}

func (x *expander) drain(state explore.State, node, at int) {
	for state[at] != emptyQueue {
		q := x.queues.Get(state[at])
		first := slices.IndexFunc(q.ready, func(index int) bool {
			return x.steps.Get(stepOf(state[node], inputLetter, q.items[index].letter)).ignored
		})
		if first < 0 {
			return
		}
		x.apply(state, event{eventDeliver, 0, node, subject{at, q.ready[first]}})
	}
}

// ignoredForGood reports whether every message that a process ignored would
// also have been ignored in each state that the process went on to. Then a run
// that delivers it later differs only by steps that do nothing.
func (m *model) ignoredForGood() bool {
	later := map[uint32][]uint32{}
	seen := map[stepKey]bool{}
	var pending []stepKey
	for key, s := range m.steps.All() {
		if s.ignored && key.input() == inputLetter {
			pending, seen[key] = append(pending, key), true
		} else if s.next != key.local() && !s.stops {
			later[key.local()] = append(later[key.local()], s.next)
		}
	}
	for ; len(pending) > 0; pending = pending[1:] {
		for _, next := range later[pending[0].local()] {
			key := stepOf(next, inputLetter, pending[0].argument())
			if seen[key] {
				continue
			}
			if !m.handle(key, nil).ignored {
				return false
			}
			pending, seen[key] = append(pending, key), true
		}
	}
	return true
}
