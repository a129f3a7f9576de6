package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// Franklin elects on a two-way ring in rounds. An active process sends its id both
// ways, and so learns the ids of the nearest active process on each side. It stays
// active only if it beats both; the others become relays. Of two active neighbours
// at most one survives, so each round halves them. The last receives its own id.
//
// A round costs 2N messages, which makes at most 2N(⌊log N⌋+1).
//
// Franklin (1982).
func Franklin() election.Algorithm {
	return election.Algorithm{
		Name:   "franklin",
		Idea:   "In each round an active process compares its id with the nearest active one on each side, and stays active only if it beats both.",
		Origin: "Franklin 1982",
		New: func(info election.Info) election.Process {
			return &franklin{id: info.ID, active: true, result: spread.New(info)}
		},
		Messages: []election.Message{Token{}, spread.Announce{}},
		Model:    election.Model{Network: election.TwoWayRing, AllInitiate: true},
		Winner:   formula.LargestID(),
		MessageBound: election.Bound{Formula: "2N(⌊log N⌋+1)", Of: func(in election.Instance) int64 {
			n := formula.N(in)
			return 2 * n * (formula.FloorLog(n) + 1)
		}},
		// No round takes more than a lap, and half a lap announces the winner.
		TimeBound: election.Bound{Formula: "N(⌊log N⌋+2)", Of: func(in election.Instance) int64 {
			n := formula.N(in)
			return n * (formula.FloorLog(n) + 2)
		}},
	}
}

type franklin struct {
	election.NoTimers
	id     election.ID
	active bool
	heard  [2][]election.ID // by port, oldest first: one side may be a round ahead
	result spread.Result
}

func (p *franklin) Start(env election.Env) { spread.Send(env, 2, election.NoPort, Token{p.id}) }

func (p *franklin) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Token:
		if !p.active {
			env.Send(1-from, message)
			return
		}
		if p.heard[from] = append(p.heard[from], m.ID); len(p.heard[1-from]) > 0 {
			p.endRound(env)
		}
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

func (p *franklin) endRound(env election.Env) {
	rival := max(p.heard[0][0], p.heard[1][0])
	p.heard = [2][]election.ID{p.heard[0][1:], p.heard[1][1:]}
	switch {
	case rival == p.id:
		p.result.Announce(env, p.id)
	case rival < p.id:
		spread.Send(env, 2, election.NoPort, Token{p.id})
	default:
		for port, early := range p.heard {
			for _, id := range early {
				env.Send(election.Port(1-port), Token{id})
			}
		}
		p.active, p.heard = false, [2][]election.ID{}
	}
}

func (p *franklin) View() election.View { return contender(p.active) }
