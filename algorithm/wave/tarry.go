package wave

import (
	"github.com/hustings/hustings/election"
)

// Tarry traverses any undirected network by two rules, first given for finding
// the way out of a maze: never send the token on the same port twice, and send it
// to the parent only when no other port is left. It ends at the root, having
// crossed each edge once each way: 2E hops.
//
// Tarry (1895).
func Tarry() Traversal {
	return Traversal{
		Name:      "tarry",
		Network:   election.Undirected,
		New:       func(info election.Info) Router { return &tarry{ports: election.Port(info.Ports)} },
		Hops:      twicePerEdge(),
		RivalHops: twicePerEdge(),
	}
}

type tarry struct {
	ports  election.Port
	parent election.Port
	used   election.Port // every port below this one, except the parent
}

func (t *tarry) Join(parent election.Port) { t.parent, t.used = parent, 0 }

func (t *tarry) Next(election.Port) election.Port {
	if t.used == t.parent {
		t.used++
	}
	if t.used == t.ports {
		return t.parent // which at the root is NoPort: the end
	}
	t.used++
	return t.used - 1
}
