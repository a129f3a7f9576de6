package topology

import (
	"context"
	"slices"
)

// Diameter returns the most hops that any node needs to reach another, or -1 if
// the graph is not connected. The first call computes it, which at worst takes
// time in proportion to nodes times edges; [Graph.DiameterBounds] can be stopped.
func (g *Graph) Diameter() int {
	g.diameterOnce.Do(func() { g.DiameterBounds(context.Background()) })
	return *g.diameter.Load()
}

// DiameterBounds closes in on [Graph.Diameter] until low equals high or the
// context ends. An algorithm that needs only a bound can be given high.
func (g *Graph) DiameterBounds(ctx context.Context) (low, high int) {
	if known := g.diameter.Load(); known != nil {
		return *known, *known
	}
	switch {
	case !g.Connected():
		low, high = -1, -1
	case g.directed && g.Links() == g.nodes: // a one-way ring
		low, high = g.nodes-1, g.nodes-1
	case !g.directed && g.regular(2): // a two-way ring
		low, high = g.nodes/2, g.nodes/2
	default:
		low, high = g.searchDiameter(ctx)
	}
	if low == high {
		g.withDiameter(low)
	}
	return low, high
}

func (g *Graph) regular(degree int) bool {
	_, found := g.nodeWithoutDegree(degree)
	return !found
}

// searchDiameter is the iterative fringe method of Crescenzi and others. Any two
// nodes are joined through a centre, so a longest path has an end far from it.
// Search from the farthest nodes first, and stop when those that remain are too
// near the centre to beat the longest path found.
func (g *Graph) searchDiameter(ctx context.Context) (low, high int) {
	reverse := g.reversed()
	centre, low := g.findCentre()
	starts := newFringe(reverse, g, centre)
	ends := starts
	if g.directed {
		ends = newFringe(g, reverse, centre)
	}
	flood := newFlood(g.nodes)
	for {
		high = max(low, min(starts.depth()+ends.depth(), g.nodes-1))
		if low == high {
			return low, high
		}
		next := starts
		if ends.depth() > starts.depth() {
			next = ends
		}
		batch := next.take()
		if len(batch) == 0 {
			continue
		}
		hops, finished := flood.eccentricities(ctx, next.inward, batch)
		if !finished {
			return low, high
		}
		low = max(low, int(slices.Max(hops)))
		if !g.directed {
			for i, node := range batch {
				next.excuseAround(node, int32(low)-hops[i])
			}
		}
	}
}

// findCentre returns a node that is near several mutually distant ones, and the
// longest shortest path met on the way.
func (g *Graph) findCentre() (centre int32, longest int) {
	const sweeps = 4
	worst := make([]int32, g.nodes) // hops from the farthest of the distant nodes
	for range sweeps {
		order, _ := g.breadthFirst(centre)
		_, hops := g.breadthFirst(order[g.nodes-1])
		longest = max(longest, int(slices.Max(hops)))
		for node := range worst {
			worst[node] = max(worst[node], hops[node])
		}
		centre = int32(slices.Index(worst, slices.Min(worst)))
	}
	return centre, longest
}

// breadthFirst returns the nodes, nearest first, and the hops to each.
func (g *Graph) breadthFirst(start int32) (order, hops []int32) {
	order, hops = append(make([]int32, 0, g.nodes), start), make([]int32, g.nodes)
	for i := 0; i < len(order); i++ {
		for _, next := range g.arcsOf(order[i]) {
			if hops[next.node] == 0 && next.node != start {
				hops[next.node] = hops[order[i]] + 1
				order = append(order, next.node)
			}
		}
	}
	return order, hops
}

func (g *Graph) reversed() *Graph {
	if !g.directed {
		return g
	}
	plan := plan{nodes: g.nodes, directed: true, edges: make([]edge, 0, g.Links())}
	for e := range g.AllEdges() {
		plan.join(e.To, e.From)
	}
	return plan.build()
}

// fringe is the nodes not yet searched from, in order of distance from the centre.
type fringe struct {
	inward      *Graph // whose links lead from the fringe to the centre
	order, hops []int32
	// slack is positive for a node that needs no search: one more than the hops
	// by which it is known to fall short of the longest path found.
	slack []int32
}

func newFringe(outward, inward *Graph, centre int32) *fringe {
	order, hops := outward.breadthFirst(centre)
	return &fringe{inward, order, hops, make([]int32, len(order))}
}

func (f *fringe) depth() int {
	if len(f.order) == 0 {
		return 0
	}
	return int(f.hops[f.order[len(f.order)-1]])
}

// take removes the farthest nodes, and returns a batch of searches that covers them.
// Spare room goes to nodes nearer the centre, which excuse many others.
func (f *fringe) take() []int32 {
	var batch []int32
	for depth := f.depth(); len(f.order) > 0 && f.depth() == depth && len(batch) < floodWidth*3/4; {
		node := f.order[len(f.order)-1]
		if f.order = f.order[:len(f.order)-1]; f.slack[node] == 0 {
			batch = append(batch, node)
		}
	}
	for _, node := range batch[:min(len(batch), floodWidth/4)] {
		if inner := f.inwards(f.inwards(node)); !f.inward.directed && !slices.Contains(batch, inner) {
			batch = append(batch, inner)
		}
	}
	return batch
}

// inwards returns a neighbour that is nearer the centre, or else the node itself.
func (f *fringe) inwards(node int32) int32 {
	for _, next := range f.inward.arcsOf(node) {
		if f.hops[next.node] < f.hops[node] {
			return next.node
		}
	}
	return node
}

// excuseAround spares the nodes within a radius their searches. On an undirected
// graph, a node is at most one hop farther from everything than its neighbour is.
func (f *fringe) excuseAround(node, radius int32) {
	if f.slack[node] > radius {
		return
	}
	f.slack[node] = radius + 1
	for queue := []int32{node}; len(queue) > 0; queue = queue[1:] {
		for _, next := range f.inward.arcsOf(queue[0]) {
			if slack := f.slack[queue[0]] - 1; slack > f.slack[next.node] {
				f.slack[next.node] = slack
				queue = append(queue, next.node)
			}
		}
	}
}
