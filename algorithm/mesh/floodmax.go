package mesh

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// FloodMax works in rounds, in each of which every process tells its neighbours
// the largest id that it knows. After r rounds it knows the largest within r
// hops, so after D it knows the winner, and nothing need be announced. The links
// may be directed. Any bound on the diameter will do for D, but one that is too
// small can elect two.
//
// It takes exactly DL messages.
//
// Lynch, Distributed Algorithms (1996).
func FloodMax() election.Algorithm {
	return election.Algorithm{
		Name:   "floodmax",
		Idea:   "For D rounds, everyone tells its neighbours the largest id that it knows. By then the largest of all has reached everyone.",
		Origin: "Lynch 1996",
		New: func(info election.Info) election.Process {
			return &floodMax{largest: info.ID, rounds: roundsFor(info), ports: info.Ports, inbox: newInbox(info.InPorts)}
		},
		Messages:     []election.Message{Token{}},
		Model:        election.Model{Knows: election.KnowsDiameter, AllInitiate: true, AnyOrder: true, OnePerTick: true},
		Winner:       formula.LargestID(),
		MessageBound: everyLinkEveryRound(),
		TimeBound:    election.Bound{Formula: "D", Of: formula.D},
	}
}

type floodMax struct {
	election.NoTimers
	largest election.ID
	rounds  int // still to be completed
	ports   int
	inbox   inbox
}

func (p *floodMax) Start(env election.Env) { p.beginRound(env) }

func (p *floodMax) beginRound(env election.Env) {
	if p.rounds == 0 {
		env.Decide(p.largest)
		return
	}
	spread.Send(env, p.ports, election.NoPort, Token{p.largest})
}

func (p *floodMax) Receive(env election.Env, from election.Port, message election.Message) {
	m, ok := message.(Token)
	if !ok || p.rounds == 0 {
		return
	}
	if round := p.inbox.put(from, m.ID); round != nil {
		p.largest = max(p.largest, slices.Max(round))
		p.rounds--
		p.beginRound(env)
	}
}

func (p *floodMax) View() election.View { return election.View{Group: fmt.Sprint(p.largest)} }
