package mesh

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// FloodMaxOpt is [FloodMax] that sends only news. After the first round a process
// speaks only if its largest id has just risen, and never to a neighbour from
// which it had that id.
//
// Without a clock, silence cannot be told from delay, so an empty [Filler] stands
// in for each message left out. Fillers are not counted, which makes the count
// that of a synchronous network under any schedule: at most DL.
//
// Lynch, Distributed Algorithms (1996).
func FloodMaxOpt() election.Algorithm {
	return election.Algorithm{
		Name:   "floodmax-opt",
		Idea:   "As floodmax, but a process sends its largest id only when that has just risen, and not back to where it came from.",
		Origin: "Lynch 1996",
		New: func(info election.Info) election.Process {
			return &floodMaxOpt{
				largest: info.ID, rounds: roundsFor(info),
				ports: info.Ports, directed: info.Directed, inbox: newInbox(info.InPorts),
			}
		},
		Messages:     []election.Message{Token{}, Filler{}},
		Model:        election.Model{Knows: election.KnowsDiameter, AllInitiate: true, OnePerTick: true},
		Winner:       formula.LargestID(),
		MessageBound: everyLinkEveryRound(),
		TimeBound:    election.Bound{Formula: "D", Of: formula.D},
	}
}

// Filler says that its sender has no news in this round.
type Filler struct{ election.Control }

type floodMaxOpt struct {
	election.NoTimers
	largest  election.ID
	rounds   int // still to be completed
	ports    int
	directed bool
	inbox    inbox
}

func (p *floodMaxOpt) Start(env election.Env) {
	p.beginRound(env, func(election.Port) bool { return true })
}

func (p *floodMaxOpt) beginRound(env election.Env, isNewsTo func(election.Port) bool) {
	if p.rounds == 0 {
		env.Decide(p.largest)
		return
	}
	news := election.Message(Token{p.largest})
	for port := range election.Port(p.ports) {
		if isNewsTo(port) {
			env.Send(port, news)
		} else {
			env.Send(port, Filler{})
		}
	}
}

func (p *floodMaxOpt) Receive(env election.Env, from election.Port, message election.Message) {
	if p.rounds == 0 {
		return
	}
	m, _ := message.(Token) // a Filler counts as None, which is below every id
	if round := p.inbox.put(from, m.ID); round != nil {
		before := p.largest
		p.largest = max(before, slices.Max(round))
		p.rounds--
		p.beginRound(env, func(port election.Port) bool {
			return p.largest > before && (p.directed || round[port] != p.largest)
		})
	}
}

func (p *floodMaxOpt) View() election.View { return election.View{Group: fmt.Sprint(p.largest)} }
