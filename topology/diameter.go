package topology

// Diameter returns the most hops that any node needs to reach another, or -1 if
// the graph is not connected. The first call computes it.
func (g *Graph) Diameter() int {
	g.diameterOnce.Do(func() {
		g.diameter = -1
		if !g.Connected() {
			return
		}
		for start := range int32(g.nodes) {
			hops := make([]int, g.nodes)
			hops[start] = 1
			for queue := []int32{start}; len(queue) > 0; queue = queue[1:] {
				g.diameter = max(g.diameter, hops[queue[0]]-1)
				for _, next := range g.arcsOf(queue[0]) {
					if hops[next.node] == 0 {
						hops[next.node] = hops[queue[0]] + 1
						queue = append(queue, next.node)
					}
				}
			}
		}
	})
	return g.diameter
}
