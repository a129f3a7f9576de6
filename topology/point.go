package topology

import "math"

// Point is where a node is drawn, in the units of its source. Y grows upwards,
// and on a map X is the longitude and Y the latitude.
type Point struct{ X, Y float64 }

var nowhere = Point{math.NaN(), math.NaN()}

func (p Point) known() bool { return finite(p.X) && finite(p.Y) }

func finite(x float64) bool { return !math.IsNaN(x) && !math.IsInf(x, 0) }

// Point returns a node's coordinates, if it has any. A file may place only
// some of its nodes. Of the generated graphs, grids and tori have coordinates.
func (g *Graph) Point(node int) (Point, bool) {
	if g.points == nil || !g.points[node].known() {
		return Point{}, false
	}
	return g.points[node], true
}
