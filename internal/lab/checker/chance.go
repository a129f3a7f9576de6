package checker

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/internal/lab/checker/explore"
)

// maxOutcomes bounds the ways in which the draws of one step can fall.
const maxOutcomes = 1024

var (
	errNeedsDraws = errors.New("the process draws a random number")
	errManyDraws  = fmt.Errorf("the draws of one step have more than %d outcomes: draw from a smaller range", maxOutcomes)
)

// A draw is one call of Draw: which of how many numbers it returned.
type draw struct{ value, of int }

// Draw repeats the draws that the step was given, and returns 0 for any more.
func (e *env) Draw(n int) int {
	if !e.model.branches {
		e.err = cmp.Or(e.err, errNeedsDraws)
	}
	if e.drawn == len(e.draws) {
		e.draws = append(e.draws, draw{0, n})
	}
	if e.drawn++; e.drawn > maxOutcomes { // as when it draws until it likes the number
		e.err = cmp.Or(e.err, errManyDraws)
		panic(errManyDraws)
	}
	return e.draws[e.drawn-1].value
}

// nextDraws returns the draws that follow these in dictionary order, or nil after the last.
func nextDraws(draws []draw) []draw {
	for i, last := range slices.Backward(draws) {
		if last.value+1 < last.of {
			return append(slices.Clone(draws[:i]), draw{last.value + 1, last.of})
		}
	}
	return nil
}

// branch returns an event for each outcome of each event, but for those that pass
// the bound on terms.
func (x *expander) branch(state explore.State, events []event) []event {
	x.branched = x.branched[:0]
	for _, e := range events {
		if e.kind == eventTick || e.kind == eventLose {
			x.branched = append(x.branched, e)
			continue
		}
		for s := x.stepFor(state, e); s != nil; s, e.outcome = s.other, e.outcome+1 {
			if s.err != nil { // which ends the search, so the other events need not be worked out
				return append(x.branched[:0], e)
			}
			if !s.beyond {
				x.branched = append(x.branched, e)
			}
		}
	}
	return x.branched
}

// findTrap looks for states among which a schedule can keep a run for ever, however
// the draws fall. If there are none, every schedule ends with probability 1. A mere
// cycle proves nothing, as a tie may be drawn again and again.
//
// It strikes out the states in which every event has an outcome that was struck
// out, beginning with those that have no event. What is left is the trap.
func (m *model) findTrap(ctx context.Context, limits explore.Limits) explore.Result {
	g, err := m.chart(ctx, cmp.Or(limits.Memory, explore.DefaultMemory))
	if err != nil {
		return explore.Result{CutOff: err}
	}
	var struck []int32
	for at := range g.places {
		if g.places[at].open == 0 {
			struck = append(struck, int32(at))
		}
	}
	for ; len(struck) > 0; struck = struck[1:] {
		for _, index := range g.places[struck[0]].reachedBy {
			if mv := &g.moves[index]; !mv.escapes {
				mv.escapes = true
				if g.places[mv.from].open--; g.places[mv.from].open == 0 {
					struck = append(struck, mv.from)
				}
			}
		}
	}
	if at := slices.IndexFunc(g.places, func(p place) bool { return p.open > 0 }); at >= 0 {
		return g.lasso(int32(at))
	}
	return explore.Result{}
}

// A graph holds every state, as a place, and every event, as a move.
type graph struct {
	places []place // in breadth-first order
	moves  []move
}

type place struct {
	parent, choice int32   // the first step that led here
	firstMove      int32   // its moves follow one another
	open           int32   // how many of them are not known to escape
	reachedBy      []int32 // the moves with an outcome here
}

type move struct {
	from       int32
	choice, to int32 // of its first outcome
	escapes    bool
}

func (m *model) chart(ctx context.Context, memory int64) (*graph, error) {
	g, x := &graph{places: []place{{}}}, m.newExpander()
	encode := func(state explore.State) string {
		key, _ := binary.Append(nil, binary.LittleEndian, state)
		return string(key)
	}
	pending := []explore.State{m.initial}
	numbers := map[string]int32{encode(m.initial): 0}
	const placeBytes, moveBytes = 160, 64
	for at := int32(0); len(pending) > 0; at, pending = at+1, pending[1:] {
		if int64(len(g.places)*(placeBytes+8*len(m.initial))+len(g.moves)*moveBytes) > memory || at%256 == 0 && budget.Check(int64(len(g.moves))*moveBytes) != nil {
			return nil, explore.ErrMemory
		}
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		g.places[at].firstMove = int32(len(g.moves))
		for choice, e := range x.choices(pending[0]) {
			next := slices.Clone(pending[0])
			_ = x.take(next, e) // the search has taken this step
			key := encode(next)
			to, known := numbers[key]
			if !known {
				to = int32(len(g.places))
				numbers[key], pending = to, append(pending, next)
				g.places = append(g.places, place{parent: at, choice: int32(choice)})
			}
			if e.outcome == 0 || choice == 0 {
				g.moves = append(g.moves, move{from: at, choice: int32(choice), to: to})
				g.places[at].open++
			}
			g.places[to].reachedBy = append(g.places[to].reachedBy, int32(len(g.moves)-1))
		}
	}
	return g, nil
}

// lasso returns a way into the trap at a place, and a loop within it.
func (g *graph) lasso(at int32) explore.Result {
	var path []int
	for back := at; back != 0; back = g.places[back].parent {
		path = append(path, int(g.places[back].choice))
	}
	slices.Reverse(path)
	for seen := map[int32]int{}; ; {
		if first, again := seen[at]; again {
			return explore.Result{Found: true, Path: path[:first], Loop: path[first:]}
		}
		seen[at] = len(path)
		moves := g.moves[g.places[at].firstMove:]
		stays := moves[slices.IndexFunc(moves, func(mv move) bool { return !mv.escapes })]
		path, at = append(path, int(stays.choice)), stays.to
	}
}
