package layout

import (
	"math"
	"math/cmplx"
	"slices"
)

func length(z complex128) float64 { return math.Sqrt(real(z)*real(z) + imag(z)*imag(z)) }

func scale(z complex128, by float64) complex128 { return complex(real(z)*by, imag(z)*by) }

// normalise moves a picture to the origin, and makes its longer side 1.
func normalise(points []complex128) {
	left, top, right, bottom := math.Inf(1), math.Inf(1), math.Inf(-1), math.Inf(-1)
	for _, p := range points {
		left, top, right, bottom = min(left, real(p)), min(top, imag(p)), max(right, real(p)), max(bottom, imag(p))
	}
	side := max(right-left, bottom-top, math.SmallestNonzeroFloat32)
	for node, p := range points {
		points[node] = complex((real(p)-left)/side, (imag(p)-top)/side)
	}
}

// separate nudges apart the nodes that would hide each other, such as two routers in one city.
func separate(points []complex128) {
	const rounds = 20
	least := 0.33 / math.Sqrt(float64(len(points)))
	for range rounds {
		for a := range points {
			for b := range a {
				gap := points[a] - points[b]
				if math.Abs(real(gap)) >= least || length(gap) >= least {
					continue
				}
				if length(gap) < least/1000 {
					gap = cmplx.Rect(least/1000, float64(a))
				}
				move := scale(gap, (least/length(gap)-1)/2)
				points[a], points[b] = points[a]+move, points[b]-move
			}
		}
	}
}

// spacing returns the lower quartile of the distances from each node to its nearest.
func spacing(points []complex128) float64 {
	nearest := slices.Repeat([]float64{1}, len(points))
	for a := range points {
		for b := range a {
			distance := length(points[a] - points[b])
			nearest[a], nearest[b] = min(nearest[a], distance), min(nearest[b], distance)
		}
	}
	slices.Sort(nearest)
	return nearest[len(nearest)/4]
}

// avoidNodes bends each edge that would run through a node, as a torus's do.
func (p *Picture) avoidNodes(edges [][2]int) {
	for i, edge := range edges {
		from, chord := p.Points[edge[0]], p.Points[edge[1]]-p.Points[edge[0]]
		span := length(chord)
		if span == 0 {
			continue
		}
		flat := scale(cmplx.Conj(chord), 1/span)
		for _, point := range p.Points {
			// The real part is along the edge, and the imaginary part across it.
			at := (point - from) * flat
			if real(at) > p.Spacing/2 && real(at) < span-p.Spacing/2 && math.Abs(imag(at)) < p.Spacing/8 {
				p.Turns[i] = 4 * math.Atan(0.7*p.Spacing/span)
				if imag(at) < -p.Spacing/1000 {
					p.Turns[i] *= -1
				}
				break
			}
		}
	}
}
