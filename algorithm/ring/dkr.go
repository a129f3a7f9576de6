package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// DKR has the idea of [Peterson], found independently: in each phase an active
// process learns the two values behind it, and takes over the nearer if that is
// the smallest of the three. Only initiators begin active. The process that
// meets its own value announces that value, whose owner leads.
//
// At most half the values survive a phase: N(2⌊log k⌋+1) messages at most. The
// figure often quoted, 2N(⌊log N⌋+1), counts the announcement as well.
//
// Dolev, Klawe and Rodeh (1982).
func DKR() election.Algorithm {
	return election.Algorithm{
		Name:   "dkr",
		Idea:   "In each phase only the initiators' ids that are smaller than both their neighbours survive. The last id left names the winner.",
		Origin: "Dolev, Klawe and Rodeh 1982",
		New: func(info election.Info) election.Process {
			p := &dkr{result: spread.New(info)}
			if info.Initiator {
				p.value = info.ID
			}
			return p
		},
		Messages: []election.Message{One{}, Two{}, spread.Announce{}},
		Model:    election.Model{Network: election.OneWayRing, OnePerTick: true},
		Winner:   formula.SmallestInitiator(),
		MessageBound: election.Bound{Formula: "N(2⌊log k⌋+1)", Of: func(in election.Instance) int64 {
			return formula.N(in) * (2*formula.FloorLog(formula.K(in)) + 1)
		}},
		TimeBound: fourLaps(),
	}
}

type dkr struct {
	election.NoTimers
	value  election.ID // the id that it stands for; None in a relay
	behind election.ID // this phase's One, until its Two arrives
	result spread.Result
}

func (p *dkr) Start(env election.Env) {
	if p.value != election.None {
		env.Send(successor, One{p.value})
	}
}

func (p *dkr) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case One:
		switch p.value {
		case election.None:
			env.Send(successor, message)
		case m.Value:
			p.result.Announce(env, p.value)
		default:
			p.behind = m.Value
			env.Send(successor, Two(m))
		}
	case Two:
		switch {
		case p.value == election.None:
			env.Send(successor, message)
		case p.behind != election.None && p.behind < p.value && p.behind < m.Value:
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

func (p *dkr) View() election.View { return contender(p.value != election.None) }
