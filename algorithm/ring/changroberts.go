package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// ChangRoberts is [LeLann] without the wasted laps: an initiator swallows any id
// larger than its own, as that id cannot win. An id that comes home has passed
// every initiator, and so is the smallest of them.
//
// It takes at most kN − k(k−1)/2 messages, when the ids ascend. If everyone
// initiates, that is N(N+1)/2, and the mean over all arrangements is N·H_N.
//
// Chang and Roberts (1979).
func ChangRoberts() election.Algorithm {
	return election.Algorithm{
		Name:   "chang-roberts",
		Idea:   "Initiators send their ids round the ring and swallow any larger than their own. The id that comes home has won.",
		Origin: "Chang and Roberts 1979",
		New: func(info election.Info) election.Process {
			return &changRoberts{id: info.ID, initiator: info.Initiator, result: spread.New(info)}
		},
		Messages: []election.Message{Token{}, spread.Announce{}},
		Model:    election.Model{Network: election.OneWayRing, AnyOrder: true, OnePerTick: true},
		Winner:   formula.SmallestInitiator(),
		MessageBound: election.Bound{Formula: "kN − k(k−1)/2", Of: func(in election.Instance) int64 {
			k := formula.K(in)
			return k*formula.N(in) - k*(k-1)/2
		}},
		TimeBound: twoLaps(),
	}
}

type changRoberts struct {
	election.NoTimers
	id        election.ID
	initiator bool
	beaten    bool // it has passed on a rival's id; kept only for the picture
	result    spread.Result
}

func (p *changRoberts) Start(env election.Env) {
	if p.initiator {
		env.Send(successor, Token{p.id})
	}
}

func (p *changRoberts) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Token:
		if m.ID == p.id {
			p.result.Announce(env, p.id)
		} else if m.ID < p.id || !p.initiator {
			p.beaten = true
			env.Send(successor, message)
		}
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

func (p *changRoberts) View() election.View { return contender(p.initiator && !p.beaten) }
