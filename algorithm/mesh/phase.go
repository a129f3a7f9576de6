package mesh

import (
	"fmt"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// Phase sends the smallest id that it knows to every neighbour, D times over, but
// sends for the (i+1)th time only when it has heard i times from each. So a
// process that has heard i times from each has news of everyone within i hops,
// and at D it knows the winner, who need not be an initiator. The links may be
// directed, and any bound on the diameter will do for D.
//
// It takes exactly DL messages.
//
// Tel, Introduction to Distributed Algorithms (1994).
func Phase() election.Algorithm {
	return election.Algorithm{
		Name:   "phase",
		Idea:   "Everyone sends the smallest id that it knows D times, never getting ahead of its neighbours. The first message wakes a process.",
		Origin: "Tel 1994",
		New: func(info election.Info) election.Process {
			return &phase{
				smallest: info.ID, awake: info.Initiator, sends: roundsFor(info),
				ports: info.Ports, lead: make([]int, info.InPorts),
			}
		},
		Messages:     []election.Message{Token{}},
		Model:        election.Model{Knows: election.KnowsDiameter, AnyOrder: true},
		Winner:       formula.SmallestID(),
		MessageBound: everyLinkEveryRound(),
		TimeBound: election.Bound{Formula: "2D", Of: func(in election.Instance) int64 {
			return formula.Product(2, formula.D(in))
		}},
	}
}

type phase struct {
	election.NoTimers
	smallest election.ID
	awake    bool
	sends    int // still to be made
	ports    int
	lead     []int // by in-port: messages heard from it, less sends made
	lagging  int   // how many of those are negative
}

func (p *phase) Start(env election.Env) {
	if p.awake {
		p.proceed(env)
	}
}

func (p *phase) Receive(env election.Env, from election.Port, message election.Message) {
	m, ok := message.(Token)
	if !ok {
		return
	}
	p.awake = true
	p.smallest = min(p.smallest, m.ID)
	if p.lead[from]++; p.lead[from] == 0 {
		p.lagging--
	}
	p.proceed(env)
}

func (p *phase) proceed(env election.Env) {
	for p.lagging == 0 && p.sends > 0 {
		spread.Send(env, p.ports, election.NoPort, Token{p.smallest})
		p.sends--
		for port := range p.lead {
			if p.lead[port]--; p.lead[port] < 0 {
				p.lagging++
			}
		}
	}
	if p.lagging == 0 {
		env.Decide(p.smallest)
	}
}

func (p *phase) View() election.View {
	if !p.awake {
		return election.View{Role: "asleep"}
	}
	return election.View{Role: "awake", Group: fmt.Sprint(p.smallest)}
}
