package leasecheck

import (
	"cmp"
	"context"
	"encoding/binary"
	"reflect"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/checker/intern"
)

// now is what every clock reads, always. A tick moves the stored times back
// instead, and those that have passed stop at 0. So the states are finite,
// however long a run takes.
const now lease.Time = 1

// action is something that can happen to a voter or a holder, whose state is an S.
type action[S any] struct {
	label
	// do changes the state by calling the lease's code, or reports that it cannot happen.
	do func(*S) (outcome, bool)
}

type label struct {
	text  string
	tick  bool
	input message    // must have been sent
	bars  messageSet // of inputs: none may have been sent
}

type outcome struct {
	output message
	shows  sighting
}

// messageSet has a bit for each of an automaton's inputs, or each of its outputs.
type messageSet uint64

// automaton is all that one party can do, whatever it is sent, as a table.
// State 0 is the first.
type automaton struct {
	labels          []label
	inputs, outputs []message
	edges           [][]edge // by state
	// losesOutput says that an output may also pass unnoticed. A holder's need
	// not: it is enough that no voter receives it.
	losesOutput bool
}

type edge struct {
	needs, bars, emits messageSet
	to                 uint32
	action             uint16
	shows              sighting
	tick               bool
}

func (e *edge) open(inbox messageSet) bool { return e.needs&^inbox == 0 && e.bars&inbox == 0 }

// hidden reports whether the other parties cannot tell that the edge was taken.
func (a *automaton) hidden(e *edge) bool { return !e.tick && (e.emits == 0 || a.losesOutput) }

// bitOf returns the bit of a message in a list, adding it if need be.
func bitOf(list *[]message, m message) messageSet {
	if m.kind == nothing {
		return 0
	}
	if !slices.Contains(*list, m) {
		*list = append(*list, m)
	}
	return 1 << slices.Index(*list, m)
}

// outputBit returns the bit of an output, or none if the party never makes it.
func (a *automaton) outputBit(m message) messageSet {
	if i := slices.Index(a.outputs, m); i >= 0 {
		return 1 << i
	}
	return 0
}

// tabulate runs every action in every state that the actions can reach.
func tabulate[S any](ctx context.Context, a *automaton, first S, actions []action[S], memory int64) error {
	var copier intern.Copier
	var states intern.Table[S]
	snapshot := func(state S, ticks lease.Time) (S, string) {
		copier.Adjust = func(v reflect.Value) {
			if v.Type() == reflect.TypeFor[lease.Time]() {
				v.SetInt(max(0, v.Int()-int64(ticks)))
			}
		}
		clone, key, err := intern.Snapshot(&copier, state)
		if err != nil {
			panic(err)
		}
		return clone, key
	}
	add := func(state S) uint32 {
		_, key := snapshot(state, 0)
		number := states.Add(key, state)
		if int(number) == len(a.edges) {
			a.edges = append(a.edges, nil)
		}
		return number
	}
	for _, act := range actions {
		a.labels = append(a.labels, act.label)
	}
	for from := add(first); int(from) < len(a.edges); from++ {
		if states.Bytes()+int64(len(a.edges)*len(actions))*edgeBytes > memory || len(a.edges)%1024 == 0 && budget.Check(0) != nil {
			return explore.ErrMemory
		}
		if err := context.Cause(ctx); err != nil {
			return err
		}
		for i, act := range actions {
			var ticks lease.Time
			if act.tick {
				ticks = 1
			}
			state, _ := snapshot(*states.Get(from), ticks)
			if result, ok := act.do(&state); ok {
				e := edge{bitOf(&a.inputs, act.input), act.bars, bitOf(&a.outputs, result.output), add(state), uint16(i), result.shows, act.tick}
				a.edges[from] = append(a.edges[from], e)
			}
		}
		a.edges[from] = a.withoutIdle(from, a.edges[from])
	}
	return nil
}

const edgeBytes = 32

// withoutIdle drops the edges that say nothing and lead nowhere, or only where
// the party can go unprompted.
func (a *automaton) withoutIdle(from uint32, edges []edge) []edge {
	unprompted := []uint32{from}
	for _, e := range edges {
		if e.needs|e.bars == 0 && a.hidden(&e) {
			unprompted = append(unprompted, e.to)
		}
	}
	return slices.DeleteFunc(edges, func(e edge) bool {
		return !e.tick && e.emits == 0 && (e.to == from || e.needs != 0 && slices.Contains(unprompted, e.to))
	})
}

// ahead returns, for each state, the union of a set over all the edges that it can reach.
func (a *automaton) ahead(of func(edge) messageSet) []messageSet {
	sets := make([]messageSet, len(a.edges))
	for changed := true; changed; {
		changed = false
		for from, edges := range slices.Backward(a.edges) {
			before := sets[from]
			for _, e := range edges {
				sets[from] |= of(e) | sets[e.to]
			}
			changed = changed || sets[from] != before
		}
	}
	return sets
}

// minimise merges the states that nothing can tell apart, such as those that
// differ in a deadline long past. It also returns each old state's new number.
func (a *automaton) minimise() (*automaton, []uint32) {
	classes := make([]uint32, len(a.edges))
	for count := 1; ; {
		smaller := *a
		smaller.edges = nil
		refined, numbers := make([]uint32, len(classes)), map[string]uint32{}
		var edges []edge
		var key []byte
		for from := range a.edges {
			edges = edges[:0]
			for _, e := range a.edges[from] {
				e.to, e.action = classes[e.to], 0
				edges = append(edges, e)
			}
			edges = a.withoutIdle(classes[from], edges)
			slices.SortFunc(edges, func(x, y edge) int {
				return cmp.Or(cmp.Compare(x.needs, y.needs), cmp.Compare(x.to, y.to), cmp.Compare(x.emits, y.emits), cmp.Compare(x.bars, y.bars))
			})
			edges = slices.Compact(edges)
			key = binary.AppendUvarint(key[:0], uint64(classes[from]))
			for _, e := range edges {
				for _, n := range [...]messageSet{e.needs, e.bars, e.emits, messageSet(e.to), messageSet(e.shows)} {
					key = binary.AppendUvarint(key, uint64(n))
				}
				key, _ = binary.Append(key, binary.LittleEndian, e.tick)
			}
			if _, ok := numbers[string(key)]; !ok {
				numbers[string(key)] = uint32(len(numbers))
				smaller.edges = append(smaller.edges, slices.Clone(edges))
			}
			refined[from] = numbers[string(key)]
		}
		// Classes are numbered by their first members, so if none split, none changed its number.
		if len(numbers) == count {
			return &smaller, classes
		}
		classes, count = refined, len(numbers)
	}
}
