// Package layout places the nodes of a network on a page. The same network
// always gets the same picture.
package layout

import (
	"math"
	"math/cmplx"
	"slices"
)

// Shape says how a network was laid out.
type Shape string

// The shapes.
const (
	Ring   Shape = "ring"
	Circle Shape = "circle" // of a complete graph
	Line   Shape = "line"
	Tree   Shape = "tree"
	Map    Shape = "map" // by the nodes' own coordinates
	Stress Shape = "stress"
)

// Graph is a network to lay out. Direction plays no part.
type Graph struct {
	Nodes  int
	Edges  [][2]int
	Points map[int]complex128 // of the nodes that have coordinates; y grows upwards
}

// Picture is where everything goes. A point is x+iy, and y grows downwards.
type Picture struct {
	Shape   Shape
	Points  []complex128 // from the origin, with 1 as the longer side
	Turns   []float64    // the angle through which each edge curves, clockwise
	Spacing float64      // how near a node's nearest is, in a crowded part
}

// Of lays out a graph, in time and memory that grow with the square of its nodes.
func Of(g Graph) Picture {
	links := neighbours(g)
	p := Picture{Turns: make([]float64, len(g.Edges))}
	ends, widest := 0, 0
	for _, peers := range links {
		ends, widest = ends+len(peers), max(widest, len(peers))
	}
	connected := !slices.Contains(links.hops(0), unreached)
	switch n := g.Nodes; {
	case connected && 2*len(g.Points) > n && n > 1:
		p.Shape, p.Points = Map, byCoordinates(links, g.Points)
	case connected && (widest == 2 && ends == 2*n || n == 2 && len(g.Edges) == 2):
		order := links.walk(0)
		p.Shape, p.Points = Ring, circle(order)
		for i, edge := range g.Edges {
			p.Turns[i] = 2 * math.Pi / float64(n)
			if order[edge[1]] != (order[edge[0]]+1)%n {
				p.Turns[i] *= -1
			}
		}
	case connected && ends == 2*(n-1) && widest <= 2:
		p.Shape, p.Points = Line, snake(links)
	case connected && ends == 2*(n-1):
		p.Shape, p.Points = Tree, tree(links)
	case ends == n*(n-1):
		p.Shape, p.Points = Circle, circle(upTo(n))
	default:
		p.Shape, p.Points = Stress, byStress(links)
	}
	normalise(p.Points)
	if p.Shape == Map || p.Shape == Stress {
		separate(p.Points)
		normalise(p.Points)
	}
	p.Spacing = spacing(p.Points)
	if p.Shape == Map || p.Shape == Stress {
		p.avoidNodes(g.Edges)
	}
	return p
}

// adjacency lists each node's neighbours, once each and in order.
type adjacency [][]int

func neighbours(g Graph) adjacency {
	links := make(adjacency, g.Nodes)
	for _, edge := range g.Edges {
		if a, b := edge[0], edge[1]; a != b {
			links[a], links[b] = append(links[a], b), append(links[b], a)
		}
	}
	for node := range links {
		slices.Sort(links[node])
		links[node] = slices.Compact(links[node])
	}
	return links
}

const unreached = -1

// hops returns every node's distance from one.
func (a adjacency) hops(from int) []int {
	hops := slices.Repeat([]int{unreached}, len(a))
	hops[from] = 0
	for queue := []int{from}; len(queue) > 0; queue = queue[1:] {
		for _, peer := range a[queue[0]] {
			if hops[peer] == unreached {
				hops[peer] = hops[queue[0]] + 1
				queue = append(queue, peer)
			}
		}
	}
	return hops
}

// walk returns each node's place along a ring or a line.
func (a adjacency) walk(from int) []int {
	order := slices.Repeat([]int{unreached}, len(a))
	for place, node := 0, from; ; place++ {
		order[node] = place
		next := slices.IndexFunc(a[node], func(peer int) bool { return order[peer] == unreached })
		if next < 0 {
			return order
		}
		node = a[node][next]
	}
}

func upTo(n int) []int {
	numbers := make([]int, n)
	for i := range numbers {
		numbers[i] = i
	}
	return numbers
}

// circle places nodes clockwise from the top.
func circle(order []int) []complex128 {
	points := make([]complex128, len(order))
	for node, place := range order {
		points[node] = cmplx.Rect(1, 2*math.Pi*float64(place)/float64(len(order))-math.Pi/2)
	}
	return points
}

// snake folds a long line into rows.
func snake(links adjacency) []complex128 {
	const longestRow = 6
	end := slices.IndexFunc(links, func(peers []int) bool { return len(peers) < 2 })
	width := len(links)
	if width > longestRow {
		width = int(math.Ceil(math.Sqrt(1.5 * float64(width))))
	}
	points := make([]complex128, len(links))
	for node, place := range links.walk(end) {
		row, column := place/width, place%width
		if row%2 == 1 {
			column = width - 1 - column
		}
		points[node] = complex(float64(column), float64(row))
	}
	return points
}

// byCoordinates puts each node that has no coordinates among its neighbours.
func byCoordinates(links adjacency, given map[int]complex128) []complex128 {
	const rounds = 100
	points, placed := make([]complex128, len(links)), make([]bool, len(links))
	for node, point := range given {
		points[node], placed[node] = cmplx.Conj(point)/(2*math.MaxInt16), true // so that no sum overflows
	}
	for round := 0; round < rounds || slices.Contains(placed, false); round++ {
		for node, peers := range links {
			if _, fixed := given[node]; fixed {
				continue
			}
			var sum, count complex128
			for _, peer := range peers {
				if placed[peer] {
					sum, count = sum+points[peer], count+1
				}
			}
			if count != 0 {
				points[node], placed[node] = sum/count, true
			}
		}
	}
	return points
}
