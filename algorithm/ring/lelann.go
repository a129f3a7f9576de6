package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// LeLann lets every initiator's id make the whole lap. As links keep their
// order, and an initiator sends its own id before it forwards any other, an
// initiator has seen every rival by the time its own id returns. The one that
// saw none smaller has won. If messages can overtake, two may think so.
//
// It takes exactly kN messages.
//
// Le Lann (1977).
func LeLann() election.Algorithm {
	return election.Algorithm{
		Name:   "lelann",
		Idea:   "Every initiator's id makes a full lap. An initiator that has seen no smaller id when its own returns has won.",
		Origin: "Le Lann 1977",
		New: func(info election.Info) election.Process {
			return &leLann{id: info.ID, active: info.Initiator, result: spread.New(info)}
		},
		Messages: []election.Message{Token{}, spread.Announce{}},
		Model:    election.Model{Network: election.OneWayRing, OnePerTick: true},
		Winner:   formula.SmallestInitiator(),
		MessageBound: election.Bound{Formula: "kN", Of: func(in election.Instance) int64 {
			return formula.K(in) * formula.N(in)
		}},
		TimeBound: twoLaps(),
	}
}

type leLann struct {
	election.NoTimers
	id     election.ID
	active bool // an initiator that has seen no smaller id
	result spread.Result
}

func (p *leLann) Start(env election.Env) {
	if p.active {
		env.Send(successor, Token{p.id})
	}
}

func (p *leLann) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Token:
		if m.ID != p.id {
			p.active = p.active && p.id < m.ID
			env.Send(successor, message)
		} else if p.active {
			p.result.Announce(env, p.id)
		}
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

func (p *leLann) View() election.View { return contender(p.active) }
