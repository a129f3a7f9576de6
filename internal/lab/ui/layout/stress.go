package layout

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"
)

// byStress makes distances on the page match distances in hops, by stochastic
// gradient descent (Zheng, Pawar and Goodman, 2018) from a fixed seed.
func byStress(links adjacency) []complex128 {
	type pair struct{ a, b, hops int32 }
	n := len(links)
	pairs, diameter := make([]pair, 0, n*(n-1)/2), 1
	for a := range n {
		hops := links.hops(a)
		apart := slices.Max(hops) + 2 // for nodes that no path joins
		for b, distance := range hops[:a] {
			if distance == unreached {
				distance = apart
			}
			pairs, diameter = append(pairs, pair{int32(a), int32(b), int32(distance)}), max(diameter, distance)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	points := make([]complex128, n)
	for node := range points {
		points[node] = complex(random.Float64(), random.Float64())
	}
	// Small graphs can afford to cool slowly, and in a new order each round.
	rounds, small := 15, n <= 200
	if small {
		rounds = 100
	}
	first, last := float64(diameter*diameter), 0.05
	for round := range rounds {
		if small || round == 0 {
			random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
		}
		rate := first * math.Pow(last/first, float64(round)/float64(rounds-1))
		for _, p := range pairs {
			gap, wanted := points[p.a]-points[p.b], float64(p.hops)
			if distance := length(gap); distance > 0 {
				move := scale(gap, min(1, rate/(wanted*wanted))*(distance-wanted)/(2*distance))
				points[p.a], points[p.b] = points[p.a]-move, points[p.b]+move
			}
		}
	}
	layFlat(points)
	return points
}

// layFlat turns a picture so that it is wider than it is tall.
func layFlat(points []complex128) {
	var centre, moment complex128
	for _, point := range points {
		centre += scale(point, 1/float64(len(points)))
	}
	for _, point := range points {
		moment += (point - centre) * (point - centre)
	}
	turn := cmplx.Rect(1, -cmplx.Phase(moment)/2)
	for node := range points {
		points[node] *= turn
	}
}
