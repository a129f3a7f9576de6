package topology

import (
	"strings"

	"github.com/hustings/hustings/election"
)

// Options adapts a graph that an algorithm would otherwise refuse.
type Options struct {
	Undirected       bool // make every link two-way
	LargestComponent bool // then keep only the largest component
}

// Apply returns the graph as the options would have it.
func (o Options) Apply(g *Graph) *Graph {
	if o.Undirected {
		g = g.Undirected()
	}
	if o.LargestComponent {
		g = g.LargestComponent()
	}
	return g
}

// String returns the options as the flags of the hustings command.
func (o Options) String() string {
	var flags []string
	if o.Undirected {
		flags = append(flags, "--undirected")
	}
	if o.LargestComponent {
		flags = append(flags, "--largest-component")
	}
	return strings.Join(flags, " ")
}

// Remedy returns the options under which the graph suits a network while
// keeping the most nodes, and false if none leave more than one.
func (g *Graph) Remedy(network election.Network) (Options, bool) {
	if g.Suits(network) == nil {
		return Options{}, true
	}
	var best Options
	most := 1
	for _, options := range []Options{{Undirected: true}, {LargestComponent: true}, {Undirected: true, LargestComponent: true}} {
		if adapted := options.Apply(g); adapted.nodes > most && adapted.Suits(network) == nil {
			best, most = options, adapted.nodes
		}
	}
	return best, most > 1
}
