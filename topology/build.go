package topology

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hustings/hustings/internal/lab/budget"
)

var (
	errNoNodes      = errors.New("the graph has no nodes")
	errTooManyNodes = fmt.Errorf("more than the limit of %d nodes", MaxNodes)
	errTooManyEdges = fmt.Errorf("more than the limit of %d edges", MaxEdges)
)

// New builds an undirected graph on the nodes 0 to nodes-1. It drops self-loops
// and keeps the lightest of parallel edges, with a note. If every Cost is zero,
// the graph is unweighted.
func New(nodes int, edges []Edge) (*Graph, error) { return fromEdges(nodes, edges, false) }

// NewDirected is [New] for edges that run one way.
func NewDirected(nodes int, edges []Edge) (*Graph, error) { return fromEdges(nodes, edges, true) }

func fromEdges(nodes int, edges []Edge, directed bool) (*Graph, error) {
	switch {
	case nodes < 1:
		return nil, errNoNodes
	case nodes > MaxNodes:
		return nil, errTooManyNodes
	case len(edges) > MaxEdges:
		return nil, errTooManyEdges
	}
	if err := reserve(nodes, len(edges)); err != nil {
		return nil, err
	}
	plan := plan{nodes: nodes, directed: directed, edges: make([]edge, len(edges))}
	for i, e := range edges {
		if min(e.From, e.To) < 0 || max(e.From, e.To) >= nodes {
			return nil, fmt.Errorf("edge %d joins %d and %d, but the nodes are 0 to %d", i, e.From, e.To, nodes-1)
		}
		if !finite(e.Cost) {
			return nil, fmt.Errorf("edge %d has the cost %v, which is not a finite number", i, e.Cost)
		}
		plan.edges[i] = edge{int32(e.From), int32(e.To), e.Cost}
		plan.weighted = plan.weighted || e.Cost != 0
	}
	plan.simplify()
	graph := plan.build()
	graph.name = "the graph"
	return graph, nil
}

// reserve refuses a graph if there is no memory to build it, adapt it and search
// it, since none of those can fail.
func reserve(nodes, edges int) error {
	return budget.Reserve("the graph", 64*int64(nodes)+48*int64(edges))
}

type edge struct {
	from, to int32
	cost     float64
}

func (e edge) weighted() bool { return !math.IsNaN(e.cost) }

// plan is a graph as a list of edges.
type plan struct {
	nodes              int
	directed, weighted bool
	edges              []edge
	notes              []string
}

func (p *plan) join(from, to int) { p.edges = append(p.edges, edge{int32(from), int32(to), 1}) }

// simplify drops self-loops and parallel edges, and says so.
func (p *plan) simplify() {
	given := len(p.edges)
	p.edges = slices.DeleteFunc(p.edges, func(e edge) bool { return e.from == e.to })
	if loops := given - len(p.edges); loops > 0 {
		p.notes = append(p.notes, "dropped "+count(loops, "self-loop"))
	}
	if merged := p.sortAndMerge(); merged > 0 {
		note := "merged " + count(merged, "parallel edge")
		if p.weighted {
			note += ", keeping the lightest"
		}
		p.notes = append(p.notes, note)
	}
}

// sortAndMerge keeps the lightest edge of each pair, and returns how many went.
func (p *plan) sortAndMerge() int {
	if !p.directed {
		for i, e := range p.edges {
			p.edges[i] = edge{min(e.from, e.to), max(e.from, e.to), e.cost}
		}
	}
	slices.SortFunc(p.edges, func(a, b edge) int {
		if a.from != b.from {
			return int(a.from - b.from)
		}
		if a.to != b.to {
			return int(a.to - b.to)
		}
		return cmp.Compare(a.cost, b.cost)
	})
	given := len(p.edges)
	p.edges = slices.CompactFunc(p.edges, func(a, b edge) bool { return a.from == b.from && a.to == b.to })
	return given - len(p.edges)
}

// build gives out ports in the order of the edges, so sorted edges leave every
// node's neighbours in ascending order.
func (p *plan) build() *Graph {
	g := &Graph{nodes: p.nodes, directed: p.directed, notes: p.notes, first: make([]int32, p.nodes+1)}
	for _, e := range p.edges {
		g.first[e.from+1]++
		if !p.directed {
			g.first[e.to+1]++
		}
	}
	for node := range p.nodes {
		g.first[node+1] += g.first[node]
	}
	g.arcs = make([]arc, g.first[p.nodes])
	if p.weighted {
		g.costs = make([]float64, len(g.arcs))
	}
	connect := func(from, to arc, cost float64) {
		index := g.first[from.node] + from.port
		g.arcs[index] = to
		if p.weighted {
			g.costs[index] = cost
		}
	}
	sending := make([]int32, p.nodes)
	receiving := sending
	if p.directed {
		g.inDegree = make([]int32, p.nodes)
		receiving = g.inDegree
	}
	for _, e := range p.edges {
		from, to := arc{e.from, sending[e.from]}, arc{e.to, receiving[e.to]}
		sending[e.from]++
		receiving[e.to]++
		connect(from, to, e.cost)
		if !p.directed {
			connect(to, from, e.cost)
		}
	}
	return g
}

// Undirected returns the graph with every link made two-way. Of two opposite
// links, the lighter gives the cost.
func (g *Graph) Undirected() *Graph {
	if !g.directed {
		return g
	}
	plan := plan{nodes: g.nodes, weighted: g.Weighted(), notes: append(g.Notes(), "ignored the direction of the edges")}
	for e := range g.AllEdges() {
		if e.From != e.To {
			plan.edges = append(plan.edges, edge{int32(e.From), int32(e.To), e.Cost})
		}
	}
	plan.sortAndMerge()
	result := plan.build()
	result.name, result.labels, result.points, result.numeric = g.name, g.labels, g.points, g.numeric
	return result
}

// LargestComponent returns the largest part in which every node can reach every
// other, or the earliest of several. Its nodes keep their order and labels.
func (g *Graph) LargestComponent() *Graph {
	if g.Connected() {
		return g
	}
	parts := g.parts()
	plan := plan{directed: g.directed, weighted: g.Weighted()}
	renumbered := make([]int32, g.nodes)
	var labels []string
	var points []Point
	for node, part := range parts.of {
		if part != parts.largest {
			continue
		}
		renumbered[node] = int32(plan.nodes)
		plan.nodes++
		labels = append(labels, g.Label(node))
		if g.points != nil {
			points = append(points, g.points[node])
		}
	}
	for e := range g.AllEdges() {
		if parts.of[e.From] == parts.largest && parts.of[e.To] == parts.largest {
			plan.edges = append(plan.edges, edge{renumbered[e.From], renumbered[e.To], e.Cost})
		}
	}
	plan.notes = append(g.Notes(), fmt.Sprintf("kept the largest of %d components: %d of %d nodes", parts.count, plan.nodes, g.nodes))
	result := plan.build()
	result.name, result.labels, result.points, result.numeric = g.name, labels, points, g.numeric
	return result
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
