package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// TimeSlice lets silence do the work. Time is cut into slices of N ticks, long
// enough for one lap, and slice v belongs to id v. A process that has heard
// nothing when its slice begins knows that there is no smaller id, and sends its
// own round. Everyone must start on the same tick and know N, or two may win.
//
// It takes exactly N messages, which need no announcement after them, but mN
// ticks, where m is the smallest id.
//
// Frederickson and Lynch (1987).
func TimeSlice() election.Algorithm {
	return election.Algorithm{
		Name:   "time-slice",
		Idea:   "Id v waits (v−1)N ticks. If it has heard nothing by then it is the smallest, and sends its id once round the ring.",
		Origin: "Frederickson and Lynch 1987",
		New: func(info election.Info) election.Process {
			return &timeSlice{id: info.ID, wait: election.Duration(formula.Product(int64(info.ID-1), int64(info.N)))}
		},
		Messages: []election.Message{Token{}},
		Model: election.Model{
			Network: election.OneWayRing, Timing: election.LockStep, Knows: election.KnowsSize,
			AllInitiate: true, OnePerTick: true,
		},
		Winner:       formula.SmallestID(),
		MessageBound: election.Bound{Formula: "N", Of: formula.N},
		TimeBound: election.Bound{Formula: "mN", Of: func(in election.Instance) int64 {
			return formula.Product(int64(formula.Smallest(in.IDs)), formula.N(in))
		}},
	}
}

// turn runs until a process's slice begins.
const turn election.Timer = 0

type timeSlice struct {
	id   election.ID
	wait election.Duration
}

func (p *timeSlice) Start(env election.Env) {
	if p.wait == 0 {
		p.Timeout(env, turn)
	} else {
		env.SetTimer(turn, p.wait)
	}
}

func (p *timeSlice) Timeout(env election.Env, _ election.Timer) {
	env.Decide(p.id)
	env.Send(successor, Token{p.id})
}

func (p *timeSlice) Receive(env election.Env, _ election.Port, message election.Message) {
	if m, ok := message.(Token); ok && m.ID != p.id {
		env.StopTimer(turn)
		env.Decide(m.ID)
		env.Send(successor, message)
	}
}
