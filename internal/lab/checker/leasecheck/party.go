package leasecheck

import (
	"math/bits"
	"slices"
)

// party follows a voter or a holder from outside, as a set of states.
//
// Most of what a party does, no other can notice: receiving a late or repeated
// message, writing, restarting. Interleaving those steps across five parties is
// what makes the states too many. But given what has been sent and when, each
// party's hidden steps are its own affair. So the search keeps, for each, the
// set of all states that it could be in, and branches only on what is noticed.
// This loses no run and invents none.
type party struct {
	full  *automaton // as tabulated, for telling a counterexample
	small *automaton
	// By state of small: the inputs that can still have an effect, and the outputs still to come.
	heeds, mayEmit []messageSet
	// images holds, for each of [orders], what each state of small becomes if
	// the voters are renumbered so. Only a holder has them.
	images [][]uint32

	views   []view
	numbers map[viewKey]uint32
	seen    sighting
	bytes   int64

	members []byte // scratch: a bit for each state
	pending []uint32
}

// viewKey is all that the others can know of a party.
type viewKey struct {
	states string     // a bit for each state that it could be in
	inbox  messageSet // what it has been sent, and could still heed
}

type view struct {
	viewKey
	heeds   messageSet
	canEmit messageSet // now
	mayEmit messageSet // ever
	next    []uint32   // by move; 0 until it is known, as no move leads back to view 0
}

// move is a change to a view: a tick, a renumbering, an input or an output.
type move int

const tick move = 0

func renumbering(order int) move       { return move(1 + order) }
func receiving(input int) move         { return renumbering(len(orders) + input) }
func (p *party) emitting(out int) move { return receiving(len(p.small.inputs) + out) }

// firstView is the number of a party's view before anything has happened.
const firstView = 1

func newParty(full *automaton, renumber bool) *party {
	small, classes := full.minimise()
	p := &party{
		full: full, small: small,
		heeds:   small.ahead(func(e edge) messageSet { return e.needs | e.bars }),
		mayEmit: small.ahead(func(e edge) messageSet { return e.emits }),
		views:   make([]view, firstView), numbers: map[viewKey]uint32{}, members: make([]byte, len(small.edges)/8+1),
	}
	for _, order := range orders {
		if renumber {
			image := make([]uint32, len(small.edges))
			for state, renumbered := range full.renumbered(order) {
				image[classes[state]] = classes[renumbered]
			}
			p.images = append(p.images, image)
		}
	}
	p.include(0)
	p.close(0)
	return p
}

// after returns the number of the view that a move leads to.
func (p *party) after(number uint32, m move) uint32 {
	if next := p.views[number].next[m]; next != 0 {
		return next
	}
	next := p.compute(p.views[number].viewKey, m)
	p.views[number].next[m] = next
	return next
}

func (p *party) compute(from viewKey, m move) uint32 {
	inbox := from.inbox
	for i := range len(from.states) {
		for rest := from.states[i]; rest != 0; rest &= rest - 1 {
			p.step(uint32(8*i+bits.TrailingZeros8(rest)), inbox, m)
		}
	}
	switch {
	case m == tick || m >= p.emitting(0):
	case m >= receiving(0):
		inbox |= 1 << (m - receiving(0))
	default:
		inbox = p.small.renumberedInbox(inbox, orders[m-renumbering(0)])
	}
	return p.close(inbox)
}

// step includes the states that a move takes one state to.
func (p *party) step(state uint32, inbox messageSet, m move) {
	switch {
	case m == tick || m >= p.emitting(0):
		for i := range p.small.edges[state] {
			if e := &p.small.edges[state][i]; p.takes(e, inbox, m) {
				p.seen |= e.shows
				p.include(e.to)
			}
		}
	case m >= receiving(0):
		p.include(state)
	default:
		p.include(p.images[m-renumbering(0)][state])
	}
}

// takes reports whether an edge is a way to make a tick or an output.
func (p *party) takes(e *edge, inbox messageSet, m move) bool {
	if m == tick {
		return e.tick
	}
	return e.emits == 1<<(m-p.emitting(0)) && e.open(inbox)
}

func (p *party) include(state uint32) {
	if bit := byte(1) << (state % 8); p.members[state/8]&bit == 0 {
		p.members[state/8] |= bit
		p.pending = append(p.pending, state)
	}
}

// close makes a view of the included states and all that they reach unnoticed.
func (p *party) close(inbox messageSet) uint32 {
	var heeds, canEmit, mayEmit messageSet
	for done := 0; done < len(p.pending); done++ { //nolint:intrange // include lengthens pending
		state := p.pending[done]
		heeds |= p.heeds[state]
		mayEmit |= p.mayEmit[state]
		for i := range p.small.edges[state] {
			e := &p.small.edges[state][i]
			if !e.open(inbox) {
				continue
			}
			canEmit |= e.emits
			if p.small.hidden(e) {
				p.seen |= e.shows
				p.include(e.to)
			}
		}
	}
	key := viewKey{string(p.members), inbox & heeds}
	clear(p.members)
	p.pending = p.pending[:0]
	if p.numbers[key] == 0 {
		p.numbers[key] = uint32(len(p.views))
		next := make([]uint32, p.emitting(len(p.small.outputs)))
		p.views = append(p.views, view{key, heeds, canEmit, mayEmit, next})
		p.bytes += int64(len(key.states) + 4*len(next) + viewBytes)
	}
	return p.numbers[key]
}

const viewBytes = 150

// order says, for each voter, which it becomes.
type order [Voters]int

var orders = []order{{0, 1, 2}, {0, 2, 1}, {1, 0, 2}, {1, 2, 0}, {2, 0, 1}, {2, 1, 0}}

// renumbered returns, for each state of a holder, the one that the same actions
// would have led to with the voters in another order.
func (a *automaton) renumbered(o order) []uint32 {
	image := make([]uint32, len(a.edges))
	for from, edges := range a.edges {
		for _, e := range edges {
			twin := int(e.action)
			if input := a.labels[e.action].input; input.kind != nothing {
				twin += o[input.voter] - input.voter
			}
			i := slices.IndexFunc(a.edges[image[from]], func(e edge) bool { return int(e.action) == twin })
			if i < 0 {
				panic("leasecheck: the holder does not treat all voters alike")
			}
			image[e.to] = a.edges[image[from]][i].to
		}
	}
	return image
}

func (a *automaton) renumberedInbox(inbox messageSet, o order) (renumbered messageSet) {
	for i, input := range a.inputs {
		if inbox&(1<<i) != 0 {
			input.voter = o[input.voter]
			renumbered |= bitOf(&a.inputs, input)
		}
	}
	return renumbered
}
