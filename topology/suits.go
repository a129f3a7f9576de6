package topology

import (
	"fmt"

	"github.com/hustings/hustings/election"
)

// Suits returns nil if the graph is a network of the given family, and
// otherwise the reason why not. Only structure counts: a file that holds a ring
// is a ring, and "biring:3" is complete.
func (g *Graph) Suits(network election.Network) error {
	if reason := g.objection(network); reason != "" {
		return fmt.Errorf("%s %s", g.name, reason)
	}
	return nil
}

func (g *Graph) objection(network election.Network) string {
	switch {
	case network == election.OneWayRing && !g.directed:
		return "is not a one-way ring: its links run both ways"
	case network != election.OneWayRing && network != election.AnyNetwork && g.directed:
		return "is directed, and links that run both ways are needed"
	case !g.Connected():
		return g.whyDisconnected()
	}
	switch network {
	case election.AnyNetwork, election.Undirected:
	case election.OneWayRing:
		if node, found := g.nodeWithoutDegree(1); found {
			return fmt.Sprintf("is not a one-way ring: node %q sends on %s, not 1", g.Label(node), count(g.OutDegree(node), "link"))
		}
	case election.TwoWayRing:
		if node, found := g.nodeWithoutDegree(2); found {
			return fmt.Sprintf("is not a two-way ring: node %q has %s, not 2", g.Label(node), count(g.OutDegree(node), "neighbour"))
		}
	case election.Tree:
		if g.Edges() != g.nodes-1 {
			return fmt.Sprintf("is not a tree: it has a cycle, with %d edges on %d nodes", g.Edges(), g.nodes)
		}
	case election.Complete:
		if node, found := g.nodeWithoutDegree(g.nodes - 1); found {
			return fmt.Sprintf("is not complete: node %q is linked to %d of the other %d", g.Label(node), g.OutDegree(node), g.nodes-1)
		}
	default:
		return fmt.Sprintf("is not of the unknown network family %d", network)
	}
	return ""
}

func (g *Graph) whyDisconnected() string {
	parts := g.parts()
	other := 1
	for parts.of[other] == parts.of[0] {
		other++
	}
	kind, path := "connected", "no path joins"
	if g.directed {
		kind, path = "strongly connected", "no round trip joins"
	}
	return fmt.Sprintf("is not %s: it has %d components, and %s %q and %q", kind, parts.count, path, g.Label(0), g.Label(other))
}

func (g *Graph) nodeWithoutDegree(degree int) (node int, found bool) {
	for node := range g.nodes {
		if g.OutDegree(node) != degree {
			return node, true
		}
	}
	return 0, false
}
