// Package topology holds the networks that elections run on: generated ones,
// such as "ring:8" or "grid:3x4", and those read from GraphML, GML, DOT,
// node-link JSON, TGF, edge lists and CSV.
//
// Nodes are numbered from 0, in a file by their first appearance. A node's
// ports lead to its neighbours in ascending order, except that on a biring of
// more than three nodes port 0 leads to the next node and port 1 to the one
// before. On an undirected graph a port both sends and receives; on a directed
// one, the ports that receive are numbered separately, in order of sender.
package topology

import (
	"iter"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/hustings/hustings/election"
)

// Limits on a graph, past which it is refused.
const (
	MaxNodes    = 4_000_000
	MaxEdges    = 10_000_000 // stored edges, before parallel ones are merged
	MaxComplete = 100_000    // nodes of a generated complete graph, whose edges are not stored
)

// Graph is a network of at least one node, without parallel edges. It has no
// self-loops either, save the one link of "ring:1". A Graph never changes, and
// is safe for concurrent use.
type Graph struct {
	name     string
	nodes    int
	directed bool

	// Node n sends on arcs[first[n]:first[n+1]]. Both are nil in a generated
	// complete graph, whose links are computed.
	first    []int32
	arcs     []arc
	inDegree []int32   // nil unless directed
	costs    []float64 // by arc; nil unless weighted

	labels  []string // nil unless read from a file
	points  []Point  // nil, or by node with NaN where there is none
	notes   []string
	numeric []string // the attributes that could be the weight

	componentsOnce sync.Once
	components     components

	diameterOnce sync.Once           // lets concurrent callers share one search
	diameter     atomic.Pointer[int] // nil until it is known
}

// arc is the far end of a link.
type arc struct{ node, port int32 }

// Edge joins two nodes, one way if its graph is directed.
type Edge struct {
	From, To int
	Cost     float64
}

// Name returns the spec or file name that the graph came from.
func (g *Graph) Name() string { return g.name }

// Nodes returns the number of nodes.
func (g *Graph) Nodes() int { return g.nodes }

// Directed reports whether links run one way.
func (g *Graph) Directed() bool { return g.directed }

// Links returns the number of one-way links.
func (g *Graph) Links() int {
	if g.implicit() {
		return g.nodes * (g.nodes - 1)
	}
	return len(g.arcs)
}

// Edges returns the number of edges. An undirected edge is two links.
func (g *Graph) Edges() int {
	if g.directed {
		return g.Links()
	}
	return g.Links() / 2
}

// OutDegree returns how many of a node's ports send.
func (g *Graph) OutDegree(node int) int {
	if g.implicit() {
		return g.nodes - 1
	}
	return int(g.first[node+1] - g.first[node])
}

// InDegree returns how many of a node's ports receive.
func (g *Graph) InDegree(node int) int {
	if g.directed {
		return int(g.inDegree[node])
	}
	return g.OutDegree(node)
}

// Link returns the node and port at which a message sent on a port arrives.
// For speed, it leaves the caller to keep the port below [Graph.OutDegree].
func (g *Graph) Link(node int, port election.Port) (int, election.Port) {
	if g.implicit() {
		if int(port) < node {
			return int(port), election.Port(node - 1)
		}
		return int(port) + 1, election.Port(node)
	}
	end := g.arcs[int(g.first[node])+int(port)]
	return int(end.node), election.Port(end.port)
}

// linkIndex gives each link its own number, from 0 to below [Graph.Links].
func (g *Graph) linkIndex(node int, port election.Port) int {
	if g.implicit() {
		return node*(g.nodes-1) + int(port)
	}
	return int(g.first[node]) + int(port)
}

// Weighted reports whether the edges were given costs.
func (g *Graph) Weighted() bool { return g.costs != nil }

// NumericAttributes returns the attributes or columns under which a file's edges
// have numbers. Any of them can be the Weight of [Options].
func (g *Graph) NumericAttributes() []string { return slices.Clone(g.numeric) }

// Cost returns the weight of the link on a port, which is 1 if it was given none.
func (g *Graph) Cost(node int, port election.Port) float64 {
	if g.costs == nil {
		return 1
	}
	return g.costs[g.linkIndex(node, port)]
}

// AllEdges yields each edge once. An undirected one has From below To.
func (g *Graph) AllEdges() iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		for from := range g.nodes {
			for port := range election.Port(g.OutDegree(from)) {
				to, _ := g.Link(from, port)
				if (g.directed || from < to) && !yield(Edge{from, to, g.Cost(from, port)}) {
					return
				}
			}
		}
	}
}

// Label returns the name that a file gave a node, or else its number. Labels
// may repeat, and may hold any text.
func (g *Graph) Label(node int) string {
	if g.labels == nil {
		return strconv.Itoa(node)
	}
	return g.labels[node]
}

// Labelled reports whether the nodes have names of their own, as a file's do.
func (g *Graph) Labelled() bool { return g.labels != nil }

// Notes says what was changed on the way in, such as parallel edges merged.
func (g *Graph) Notes() []string { return slices.Clone(g.notes) }

func (g *Graph) implicit() bool { return g.first == nil }

func (g *Graph) arcsOf(node int32) []arc { return g.arcs[g.first[node]:g.first[node+1]] }
