package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// VariableSpeeds uses time to elect in O(N) messages without knowing N. Token v
// takes 2^v ticks over each hop, and is discarded wherever a smaller id has been
// seen. While the smallest makes its lap, the next can make at most half a lap,
// the one after a quarter, and so on.
//
// It takes at most 2N−1 messages, but N·2^m ticks, where m is the smallest id.
//
// Frederickson and Lynch (1987).
func VariableSpeeds() election.Algorithm {
	return election.Algorithm{
		Name:   "variable-speeds",
		Idea:   "Token v takes 2^v ticks a hop, so the smallest laps the ring and wipes out the rest before they have gone far.",
		Origin: "Frederickson and Lynch 1987",
		New: func(info election.Info) election.Process {
			return &variableSpeeds{id: info.ID, result: spread.New(info)}
		},
		Messages: []election.Message{Token{}, spread.Announce{}},
		Model:    election.Model{Network: election.OneWayRing, Timing: election.LockStep, AllInitiate: true, OnePerTick: true},
		Winner:   formula.SmallestID(),
		MessageBound: election.Bound{Formula: "2N−1", Of: func(in election.Instance) int64 {
			return 2*formula.N(in) - 1
		}},
		TimeBound: election.Bound{Formula: "N(2^m+1)", Of: func(in election.Instance) int64 {
			hop := formula.Pow2(int64(formula.Smallest(in.IDs)))
			return formula.Product(formula.N(in), formula.Sum(hop, 1))
		}},
	}
}

// release runs while a process holds a token.
const release election.Timer = 0

type variableSpeeds struct {
	id       election.ID
	smallest election.ID // of the ids seen; the only token that it may be holding
	result   spread.Result
}

func (p *variableSpeeds) Start(env election.Env) { p.hold(env, p.id) }

// hold keeps token v for 2^v−1 ticks, in place of any larger one. The hop itself
// takes the last tick.
func (p *variableSpeeds) hold(env election.Env, v election.ID) {
	p.smallest = v
	if v < 63 { // a slower token would outwait the clock: it never moves
		env.SetTimer(release, 1<<v-1)
	}
}

func (p *variableSpeeds) Timeout(env election.Env, _ election.Timer) {
	env.Send(successor, Token{p.smallest})
}

func (p *variableSpeeds) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Token:
		switch {
		case m.ID > p.smallest: // discarded
		case m.ID < p.smallest:
			p.hold(env, m.ID)
		case m.ID == p.id:
			p.result.Announce(env, p.id)
		}
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

func (p *variableSpeeds) View() election.View { return contender(p.smallest == p.id) }
