package wave

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// Clique traverses a complete graph: the root sends the token to each neighbour
// in turn, which sends it straight back. It takes 2(N−1) hops.
func Clique() Traversal {
	return Traversal{
		Name:      "clique",
		Network:   election.Complete,
		New:       func(info election.Info) Router { return &clique{ports: election.Port(info.Ports)} },
		Hops:      election.Bound{Formula: "2(N−1)", Of: func(in election.Instance) int64 { return 2 * (formula.N(in) - 1) }},
		RivalHops: election.Bound{Formula: "2N", Of: func(in election.Instance) int64 { return 2 * formula.N(in) }},
	}
}

type clique struct {
	ports   election.Port
	root    bool
	visited election.Port // at the root: every port below this one
}

func (c *clique) Join(parent election.Port) { c.root, c.visited = parent == election.NoPort, 0 }

func (c *clique) Next(from election.Port) election.Port {
	switch {
	case !c.root:
		return from
	case c.visited == c.ports:
		return election.NoPort
	}
	c.visited++
	return c.visited - 1
}
