package ring

import (
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// LeLann lets every initiator's id make the whole lap. As links keep their
// order, and an initiator sends its own id before it forwards any other, an
// initiator has listed every rival by the time its own id returns. The one that
// is the smallest on its list has won. If messages can overtake, two may think so.
//
// It takes exactly kN messages, and each initiator stores k ids.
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
	active bool          // an initiator that has not lost
	list   []election.ID // the initiators that it has heard of, until it knows
	result spread.Result
}

func (p *leLann) Start(env election.Env) {
	if p.active {
		p.list = []election.ID{p.id}
		env.Send(successor, Token{p.id})
	}
}

func (p *leLann) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Token:
		if m.ID != p.id {
			if p.list != nil {
				p.list = append(p.list, m.ID)
			}
			env.Send(successor, message)
		} else if p.list != nil {
			p.active, p.list = slices.Min(p.list) == p.id, nil
			if p.active {
				p.result.Announce(env, p.id)
			}
		}
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

func (p *leLann) View() election.View { return contender(p.active) }
