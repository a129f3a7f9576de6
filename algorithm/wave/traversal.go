package wave

import (
	"github.com/hustings/hustings/election"
)

// Traversal describes a way to move one token from a root through every process,
// and back to the root.
type Traversal struct {
	Name    string
	Network election.Network
	// New builds one process's part.
	New func(election.Info) Router

	// Hops bounds one traversal. It is optional.
	Hops election.Bound
	// RivalHops bounds the total of any number of traversals, if each stops at the
	// first process that another has reached. It is optional: the bounds of [KKM]
	// are made from it.
	RivalHops election.Bound
}

// Router is one process's part in a [Traversal]: it says where the token goes.
// Like the state of a process, it is plain data.
type Router interface {
	// Join forgets any earlier traversal and enters a new one. The parent is the
	// port where its token first arrived, or [election.NoPort] at the root.
	Join(parent election.Port)
	// Next returns the port for a token that arrived on from, which in the first
	// call is the parent. It returns [election.NoPort] when the traversal has
	// finished, which happens only at the root.
	Next(from election.Port) election.Port
}

// Traverse makes a wave of a traversal.
func Traverse(t Traversal) Wave {
	return Wave{
		Name:         t.Name,
		Network:      t.Network,
		New:          func(info election.Info) Participant { return &traverse{t.New(info)} },
		Messages:     []Message{Token{}},
		AnyOrder:     true, // there is only one token
		MessageBound: t.Hops,
		TimeBound:    t.Hops,
	}
}

type traverse struct{ router Router }

func (t *traverse) Join(env election.Env, tag Tag, parent election.Port) bool {
	t.router.Join(parent)
	return parent == election.NoPort && t.Receive(env, parent, Token{tag})
}

func (t *traverse) Receive(env election.Env, from election.Port, token election.Message) bool {
	next := t.router.Next(from)
	if next == election.NoPort {
		return true
	}
	env.Send(next, token)
	return false
}
