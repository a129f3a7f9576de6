package wave

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// Echo floods outwards and gathers back. A process takes the port of its first
// token as its parent, and sends a token on every other. Once it has had one on
// every port, it sends one to its parent. When the root has, the wave is over.
//
// One token crosses each edge each way: 2E messages.
//
// Chang (1982).
func Echo() Wave {
	return Wave{
		Name:         "echo",
		Network:      election.Undirected,
		New:          func(info election.Info) Participant { return &echo{ports: info.Ports} },
		Messages:     []Message{Token{}},
		AnyOrder:     true,
		MessageBound: twicePerEdge(),
		TimeBound:    election.Bound{Formula: "2N", Of: func(in election.Instance) int64 { return 2 * formula.N(in) }},
	}
}

type echo struct {
	ports   int
	parent  election.Port
	awaited int // tokens
}

func (e *echo) Join(env election.Env, tag Tag, parent election.Port) bool {
	e.parent, e.awaited = parent, e.ports
	spread.Send(env, e.ports, parent, Token{tag})
	return e.ports == 0
}

func (e *echo) Receive(env election.Env, _ election.Port, token election.Message) bool {
	if e.awaited--; e.awaited != 0 {
		return false
	}
	if e.parent == election.NoPort {
		return true
	}
	env.Send(e.parent, token)
	return false
}

func twicePerEdge() election.Bound {
	return election.Bound{Formula: "2E", Of: func(in election.Instance) int64 { return 2 * formula.E(in) }}
}
