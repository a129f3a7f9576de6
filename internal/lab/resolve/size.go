package resolve

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hustings/hustings/topology"
)

// IsFamily reports whether a word is a generator's name, such as "ring".
func IsFamily(word string) bool {
	return slices.ContainsFunc(topology.Generators(), func(form string) bool {
		family, _, _ := strings.Cut(form, ":")
		return strings.EqualFold(family, word)
	})
}

// GeneratedNodes returns the size of a generator's graph without building it, which
// can take seconds. It is 0 for a file, and for a spec that the generator would refuse to parse.
func GeneratedNodes(spec string) float64 {
	family, argument, _ := strings.Cut(strings.ToLower(spec), ":")
	size := func(text string) float64 {
		number, _ := strconv.Atoi(text) // which saturates
		return float64(max(number, 0))
	}
	switch {
	case !IsFamily(family):
		return 0
	case family == "hypercube":
		return math.Exp2(size(argument))
	case family == "grid" || family == "torus":
		rows, columns, _ := strings.Cut(argument, "x")
		return size(rows) * size(columns)
	default:
		nodes, _, _ := strings.Cut(argument, ":") // a seed may follow
		return size(nodes)
	}
}
