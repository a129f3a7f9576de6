package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// LCR is the simplest election there is. Everyone sends its id round the ring,
// and passes on only the ids that are larger than its own. Each id is swallowed
// by the first larger one in its way, so the largest alone comes home.
//
// It takes 2N−1 messages if the ids ascend, N(N+1)/2 if they descend, and on
// average N·H_N, where H_N = 1 + 1/2 + … + 1/N. No message-driven election on a
// one-way ring of unknown size averages fewer.
//
// Le Lann (1977); Chang and Roberts (1979).
func LCR() election.Algorithm {
	return election.Algorithm{
		Name:   "lcr",
		Idea:   "Every id sets out round the ring and is swallowed by the first larger one. The id that comes home has won.",
		Origin: "Le Lann 1977; Chang and Roberts 1979",
		New: func(info election.Info) election.Process {
			return &lcr{id: info.ID, result: spread.New(info)}
		},
		Messages: []election.Message{Token{}, spread.Announce{}},
		Model:    election.Model{Network: election.OneWayRing, AllInitiate: true, AnyOrder: true, OnePerTick: true},
		Winner:   formula.LargestID(),
		MessageBound: election.Bound{Formula: "N(N+1)/2", Of: func(in election.Instance) int64 {
			n := formula.N(in)
			return n * (n + 1) / 2
		}},
		TimeBound: twoLaps(),
	}
}

type lcr struct {
	election.NoTimers
	id     election.ID
	beaten bool // it has seen a larger id; kept only for the picture
	result spread.Result
}

func (p *lcr) Start(env election.Env) { env.Send(successor, Token{p.id}) }

func (p *lcr) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Token:
		if m.ID > p.id {
			p.beaten = true
			env.Send(successor, message)
		} else if m.ID == p.id {
			p.result.Announce(env, p.id)
		}
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

func (p *lcr) View() election.View { return contender(!p.beaten) }
