package layout

import (
	"math"
	"math/cmplx"
	"reflect"
	"testing"

	"pgregory.net/rapid"

	"github.com/hustings/hustings/topology"
)

// generated returns a generator's graph, without any coordinates that it has.
func generated(t *testing.T, spec string) Graph {
	graph, err := topology.Generate(spec)
	if err != nil {
		t.Fatal(err)
	}
	g := Graph{Nodes: graph.Nodes()}
	for edge := range graph.AllEdges() {
		g.Edges = append(g.Edges, [2]int{edge.From, edge.To})
	}
	return g
}

func TestShapes(t *testing.T) {
	for spec, want := range map[string]Shape{
		"ring:2": Ring, "ring:9": Ring, "biring:8": Ring, "complete:6": Circle, "line:20": Line,
		"tree:15": Tree, "tree:200": Tree, "star:7": Tree, "hypercube:4": Stress, "random:40": Stress,
	} {
		picture := Of(generated(t, spec))
		if picture.Shape != want {
			t.Errorf("%s is laid out as %s, want %s", spec, picture.Shape, want)
		}
		for a, point := range picture.Points {
			for b, other := range picture.Points[:a] {
				if cmplx.Abs(point-other) < 0.005 {
					t.Errorf("%s: %d hides %d", spec, a, b)
				}
			}
		}
	}
}

func TestRingFollowsItsLinksAndNotItsPositions(t *testing.T) {
	g := Graph{Nodes: 5, Edges: [][2]int{{0, 2}, {2, 4}, {4, 1}, {3, 1}, {3, 0}}}
	picture := Of(g)
	for i, edge := range g.Edges {
		side := cmplx.Abs(picture.Points[edge[0]] - picture.Points[edge[1]])
		if math.Abs(side-1/math.Phi) > 1e-9 || (picture.Turns[i] < 0) != (i == 3) {
			t.Errorf("%v has length %v and turn %v: it is no side of a pentagon", edge, side, picture.Turns[i])
		}
	}
}

func TestTreeHangsFromItsRoot(t *testing.T) {
	points := Of(generated(t, "tree:15")).Points
	for child := 1; child < len(points); child++ {
		if parent := (child - 1) / 2; imag(points[child]) <= imag(points[parent]) {
			t.Errorf("%d is not below its parent %d", child, parent)
		}
	}
}

func TestMapKeepsNorthUpAndPlacesTheRest(t *testing.T) {
	const southWest, northEast, northWest, unknown = 0, 1, 2, 3
	picture := Of(Graph{
		Nodes: 4, Edges: [][2]int{{southWest, unknown}, {unknown, northEast}, {northEast, northWest}},
		Points: map[int]complex128{southWest: -10 + 40i, northEast: 10 + 50i, northWest: -10 + 50i},
	})
	for node, want := range map[int]complex128{southWest: 0.5i, northEast: 1, northWest: 0, unknown: 0.5 + 0.25i} {
		if picture.Shape != Map || cmplx.Abs(picture.Points[node]-want) > 1e-9 {
			t.Errorf("node %d of a %s is at %v, want %v", node, picture.Shape, picture.Points[node], want)
		}
	}
}

func TestAnyGraphGetsOneFinitePicture(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.IntRange(1, 9).Draw(t, "nodes")
		node, coordinate := rapid.IntRange(0, n-1), rapid.SampledFrom([]float64{0, 1, -3, 1e-300, math.MaxFloat64, -math.MaxFloat64})
		g := Graph{Nodes: n, Points: map[int]complex128{}}
		for range rapid.IntRange(0, 3*n).Draw(t, "edges") {
			g.Edges = append(g.Edges, [2]int{node.Draw(t, "from"), node.Draw(t, "to")})
		}
		for placed := range rapid.IntRange(0, n).Draw(t, "placed") {
			g.Points[placed] = complex(coordinate.Draw(t, "x"), coordinate.Draw(t, "y"))
		}
		picture := Of(g)
		if !reflect.DeepEqual(picture, Of(g)) { // which a NaN fails too
			t.Fatalf("the picture is not repeatable: %+v", picture)
		}
		for _, p := range picture.Points {
			if min(real(p), imag(p)) < 0 || max(real(p), imag(p)) > 1 {
				t.Fatalf("%v is off the page", p)
			}
		}
	})
}
