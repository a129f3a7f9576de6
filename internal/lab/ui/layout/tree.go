package layout

import (
	"math"
	"math/cmplx"
	"slices"
)

// mostLeavesInRow is how wide a tree may be before it is drawn around its root.
const mostLeavesInRow = 16

// tree gives each leaf a column, and puts each parent over the middle of its children.
func tree(links adjacency) []complex128 {
	root := rootOf(links)
	depths := links.hops(root)
	columns, leaves := make([]float64, len(links)), 0.0
	var place func(node int) float64
	place = func(node int) float64 {
		var below []float64
		for _, peer := range links[node] {
			if depths[peer] > depths[node] {
				below = append(below, place(peer))
			}
		}
		if len(below) == 0 {
			below, leaves = []float64{leaves}, leaves+1
		}
		columns[node] = (below[0] + below[len(below)-1]) / 2
		return columns[node]
	}
	place(root)

	height := float64(slices.Max(depths))
	points := make([]complex128, len(links))
	for node, depth := range depths {
		if height == 1 || leaves > mostLeavesInRow {
			points[node] = cmplx.Rect(float64(depth), 2*math.Pi*columns[node]/leaves-math.Pi/2)
		} else {
			points[node] = complex(columns[node]/(leaves-1), 0.7*float64(depth)/height)
		}
	}
	return points
}

// rootOf returns the first node if it is near the tree's centre, and otherwise the centre.
func rootOf(links adjacency) int {
	farthest := func(hops []int) int { return slices.Index(hops, slices.Max(hops)) }
	fromFirst := links.hops(0)
	fromEnd := links.hops(farthest(fromFirst))
	fromOtherEnd := links.hops(farthest(fromEnd))
	reach := make([]int, len(links))
	for node := range reach {
		reach[node] = max(fromEnd[node], fromOtherEnd[node])
	}
	if radius := slices.Min(reach); reach[0] > radius+1 || len(links[0]) == 1 {
		return slices.Index(reach, radius)
	}
	return 0
}
