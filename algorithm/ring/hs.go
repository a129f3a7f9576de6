package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// HS elects on a two-way ring by doubling. In phase j a candidate probes 2^j
// hops each way, and goes on only if both probes come back, having met no larger
// id. Survivors of phase j stand more than 2^j apart, so as the probes double in
// length their number halves, and each phase costs O(N). A probe that goes right
// round the ring belongs to the largest id.
//
// It takes at most 8N(1+⌈log N⌉) messages.
//
// Hirschberg and Sinclair (1980).
func HS() election.Algorithm {
	return election.Algorithm{
		Name:   "hs",
		Idea:   "Candidates probe 1, 2, 4, … hops in both directions, and drop out on meeting a larger id. The probe that goes right round wins.",
		Origin: "Hirschberg and Sinclair 1980",
		New: func(info election.Info) election.Process {
			return &hs{id: info.ID, reach: 1, result: spread.New(info)}
		},
		Messages: []election.Message{Probe{}, Reply{}, spread.Announce{}},
		Model:    election.Model{Network: election.TwoWayRing, AllInitiate: true, AnyOrder: true, OnePerTick: true},
		Winner:   formula.LargestID(),
		MessageBound: election.Bound{Formula: "8N(1+⌈log N⌉)", Of: func(in election.Instance) int64 {
			n := formula.N(in)
			return 8 * n * (1 + formula.CeilLog(n))
		}},
		// The phases that return, the lap that wins, and half a lap to announce it.
		TimeBound: election.Bound{Formula: "2^(⌈log N⌉+1) − 2 + 3N/2", Of: func(in election.Instance) int64 {
			n := formula.N(in)
			return formula.Pow2(formula.CeilLog(n)+1) - 2 + 3*n/2
		}},
	}
}

// Probe carries a candidate's id outwards, for so many more hops.
type Probe struct {
	ID   election.ID
	Hops int
}

// Reply tells a candidate that its probe met no larger id.
type Reply struct{ ID election.ID }

type hs struct {
	election.NoTimers
	id      election.ID
	reach   int  // how far this phase's probes go
	replied bool // one of this phase's two replies is in
	beaten  bool // it has seen a larger id; kept only for the picture
	result  spread.Result
}

func (p *hs) Start(env election.Env) { p.probe(env) }

func (p *hs) probe(env election.Env) {
	spread.Send(env, 2, election.NoPort, Probe{p.id, p.reach})
}

func (p *hs) Receive(env election.Env, from election.Port, message election.Message) {
	onward := 1 - from
	switch m := message.(type) {
	case Probe:
		p.beaten = p.beaten || m.ID > p.id
		switch {
		case m.ID == p.id && !p.result.Known():
			p.result.Announce(env, p.id)
		case m.ID > p.id && m.Hops > 1:
			env.Send(onward, Probe{m.ID, m.Hops - 1})
		case m.ID > p.id:
			env.Send(from, Reply{m.ID})
		}
	case Reply:
		switch {
		case m.ID != p.id:
			env.Send(onward, message)
		case !p.replied:
			p.replied = true
		default:
			p.reach, p.replied = 2*p.reach, false
			p.probe(env)
		}
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

func (p *hs) View() election.View { return contender(!p.beaten) }
