package wave

import (
	"slices"

	"github.com/hustings/hustings/election"
)

// DepthFirst is [Tarry] with a third rule: send the token back where it came
// from whenever the other two allow. A token that meets a process already visited
// turns round at once, so the parents form a depth-first tree. It takes 2E hops.
func DepthFirst() Traversal {
	return Traversal{
		Name:    "dfs",
		Network: election.Undirected,
		New: func(info election.Info) Router {
			return &depthFirst{used: make([]bool, info.Ports)}
		},
		Hops:      twicePerEdge(),
		RivalHops: twicePerEdge(),
	}
}

type depthFirst struct {
	parent election.Port
	used   []bool        // by port; the parent counts as used, being kept for last
	first  election.Port // every port below this one is used
}

func (d *depthFirst) Join(parent election.Port) {
	clear(d.used)
	d.parent, d.first = parent, 0
	if parent != election.NoPort {
		d.used[parent] = true
	}
}

func (d *depthFirst) Next(from election.Port) election.Port {
	next := from
	if from == election.NoPort || d.used[from] {
		skip := slices.Index(d.used[d.first:], false)
		if skip < 0 {
			return d.parent // which at the root is NoPort: the end
		}
		d.first += election.Port(skip)
		next = d.first
	}
	d.used[next] = true
	return next
}
