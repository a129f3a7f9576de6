package topology

// components divides a graph into the parts in which every node can reach
// every other.
type components struct {
	count   int
	of      []int32 // by node; nil if there is only one
	largest int32
}

// Connected reports whether every node can reach every other, following the
// direction of the links.
func (g *Graph) Connected() bool { return g.Components() == 1 }

// Components returns the number of components: strong ones, if the graph is directed.
func (g *Graph) Components() int { return g.parts().count }

func (g *Graph) parts() components {
	g.componentsOnce.Do(func() { g.components = g.findComponents() })
	return g.components
}

// findComponents is Gabow's path-based search, on a stack of its own, since a
// path may be millions of nodes long.
func (g *Graph) findComponents() components {
	const unplaced = -1
	type frame struct{ node, nextArc int32 }
	var (
		found = components{of: make([]int32, g.nodes)}
		depth = make([]int32, g.nodes) // 1 + a node's index in open; 0 until it is visited
		open  []int32                  // visited, but not yet in a component
		roots []int32                  // the depths at which a component may begin
		path  []frame
	)
	visit := func(node int32) {
		open = append(open, node)
		depth[node], found.of[node] = int32(len(open)), unplaced
		roots = append(roots, depth[node])
		path = append(path, frame{node, g.first[node]})
	}
	for start := range int32(g.nodes) {
		if depth[start] == 0 {
			visit(start)
		}
		for len(path) > 0 {
			top := &path[len(path)-1]
			if top.nextArc < g.first[top.node+1] {
				next := g.arcs[top.nextArc].node
				top.nextArc++
				if depth[next] == 0 {
					visit(next)
				}
				for found.of[next] == unplaced && roots[len(roots)-1] > depth[next] {
					roots = roots[:len(roots)-1]
				}
				continue
			}
			path = path[:len(path)-1]
			if root := depth[top.node]; root == roots[len(roots)-1] {
				for _, member := range open[root-1:] {
					found.of[member] = int32(found.count)
				}
				found.count++
				open, roots = open[:root-1], roots[:len(roots)-1]
			}
		}
	}
	if found.count == 1 {
		return components{count: 1}
	}
	found.largest = commonest(found.of, found.count)
	return found
}

// commonest returns the most frequent of values below limit, the earliest on a tie.
func commonest(values []int32, limit int) int32 {
	counts := make([]int32, limit)
	for _, value := range values {
		counts[value]++
	}
	best := values[0]
	for _, value := range values {
		if counts[value] > counts[best] {
			best = value
		}
	}
	return best
}
