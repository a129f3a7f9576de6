package resolve

import (
	"strings"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/topology"
)

// Adaptation changes a graph that an algorithm would otherwise refuse.
type Adaptation struct {
	Undirected       bool // make every link two-way
	LargestComponent bool // then keep only the largest component
}

// Apply returns the graph as adapted.
func (a Adaptation) Apply(g *topology.Graph) *topology.Graph {
	if a.Undirected {
		g = g.Undirected()
	}
	if a.LargestComponent {
		g = g.LargestComponent()
	}
	return g
}

// String returns the adaptation as the flags of the hustings command.
func (a Adaptation) String() string {
	var flags []string
	if a.Undirected {
		flags = append(flags, "--undirected")
	}
	if a.LargestComponent {
		flags = append(flags, "--largest-component")
	}
	return strings.Join(flags, " ")
}

// Remedy returns the adaptation under which the graph suits a network while
// keeping the most nodes, and false if none leaves more than one.
func Remedy(g *topology.Graph, network election.Network) (Adaptation, bool) {
	if g.Suits(network) == nil {
		return Adaptation{}, true
	}
	var best Adaptation
	most := 1
	for _, adaptation := range []Adaptation{{Undirected: true}, {LargestComponent: true}, {Undirected: true, LargestComponent: true}} {
		if adapted := adaptation.Apply(g); adapted.Nodes() > most && adapted.Suits(network) == nil {
			best, most = adaptation, adapted.Nodes()
		}
	}
	return best, most > 1
}
