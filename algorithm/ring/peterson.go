package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// Peterson elects in O(N log N) messages although the ring runs only one way.
// It works in phases, in which only values larger than both their neighbours
// survive, so at most half do. A process cannot hear from the neighbour ahead,
// so it judges for the one behind: it learns the two values before its own, and
// takes over the nearer if that is the largest of the three. Otherwise it
// becomes a relay. The last value left meets itself, and its holder wins.
//
// A phase takes 2N messages and the last one N: at most N(2⌊log N⌋+1).
//
// Peterson (1982).
func Peterson() election.Algorithm {
	return election.Algorithm{
		Name:   "peterson",
		Idea:   "In each phase only values larger than both their neighbours survive, each moving one active process on. The holder of the last value wins.",
		Origin: "Peterson 1982",
		New: func(info election.Info) election.Process {
			return &peterson{id: info.ID, value: info.ID, result: spread.New(info)}
		},
		Messages: []election.Message{One{}, Two{}, spread.Announce{}},
		Model:    election.Model{Network: election.OneWayRing, AllInitiate: true, OnePerTick: true},
		Winner:   election.Winner{Rule: "set by the id order", Of: petersonWinner},
		MessageBound: election.Bound{Formula: "N(2⌊log N⌋+1)", Of: func(in election.Instance) int64 {
			n := formula.N(in)
			return n * (2*formula.FloorLog(n) + 1)
		}},
		TimeBound: fourLaps(),
	}
}

// One carries an active process's value to the next active process.
type One struct{ Value election.ID }

// Two carries that value on to the active process after that.
type Two struct{ Value election.ID }

type peterson struct {
	election.NoTimers
	id     election.ID
	value  election.ID // the id that it stands for; None in a relay
	behind election.ID // this phase's One, until its Two arrives
	result spread.Result
}

func (p *peterson) Start(env election.Env) { env.Send(successor, One{p.value}) }

func (p *peterson) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case One:
		switch p.value {
		case election.None:
			env.Send(successor, message)
		case m.Value:
			p.result.Announce(env, p.id)
		default:
			p.behind = m.Value
			env.Send(successor, Two(m))
		}
	case Two:
		switch {
		case p.value == election.None:
			env.Send(successor, message)
		case p.behind > p.value && p.behind > m.Value:
			p.value = p.behind
			env.Send(successor, One{p.value})
		default:
			p.value = election.None
		}
		p.behind = election.None
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

func (p *peterson) View() election.View { return contender(p.value != election.None) }

// fourLaps bounds the time. A chain of messages crosses two gaps between active
// processes in each phase, and a gap spans at least two of the phase before. So
// the last phase takes one lap, all the others two, and the announcement one.
func fourLaps() election.Bound {
	return election.Bound{Formula: "4N", Of: func(in election.Instance) int64 { return 4 * formula.N(in) }}
}

// petersonWinner plays the phases of [Peterson] with the whole ring in view.
func petersonWinner(in election.Instance) election.ID {
	holders, values := in.IDs, in.IDs
	for n := len(holders); n > 1; n = len(holders) {
		var nextHolders, nextValues []election.ID
		for i, value := range values {
			if behind := values[(i+n-1)%n]; behind > value && behind > values[(i+n-2)%n] {
				nextHolders, nextValues = append(nextHolders, holders[i]), append(nextValues, behind)
			}
		}
		holders, values = nextHolders, nextValues
	}
	return formula.Largest(holders)
}
