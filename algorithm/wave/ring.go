package wave

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// Ring traverses a one-way ring: everyone passes the token on, until it is back
// at the root. It takes N hops.
func Ring() Traversal {
	lap := election.Bound{Formula: "N", Of: formula.N}
	return Traversal{
		Name:      "ring",
		Network:   election.OneWayRing,
		New:       func(election.Info) Router { return &ring{} },
		Hops:      lap,
		RivalHops: lap,
	}
}

type ring struct{ root bool }

func (r *ring) Join(parent election.Port) { r.root = parent == election.NoPort }

func (r *ring) Next(from election.Port) election.Port {
	if r.root && from != election.NoPort {
		return election.NoPort
	}
	return 0
}
