// Package formula holds what the algorithms' winners and bounds are written
// with. Its arithmetic is for counts, which are never negative, and saturates
// at the largest int64 instead of wrapping.
package formula

import (
	"math"
	"math/bits"
	"slices"

	"github.com/hustings/hustings/election"
)

// N is the number of processes.
func N(in election.Instance) int64 { return int64(len(in.IDs)) }

// K is the number of initiators.
func K(in election.Instance) int64 { return int64(len(in.Initiators)) }

// E is the number of edges.
func E(in election.Instance) int64 { return int64(in.Edges) }

// L is the number of one-way links.
func L(in election.Instance) int64 { return int64(in.Links) }

// D is the diameter, or the bound on it that the processes were given.
func D(in election.Instance) int64 { return int64(in.Diameter()) }

// Sum adds counts.
func Sum(terms ...int64) int64 {
	var sum int64
	for _, term := range terms {
		if term > math.MaxInt64-sum {
			return math.MaxInt64
		}
		sum += term
	}
	return sum
}

// Product multiplies counts.
func Product(factors ...int64) int64 {
	product := uint64(1)
	for _, factor := range factors {
		high, low := bits.Mul64(product, uint64(factor))
		if product = low; high > 0 || low > math.MaxInt64 {
			product = math.MaxInt64
		}
	}
	return int64(product)
}

// Pow2 is 2 to the power n.
func Pow2(n int64) int64 {
	if n >= 63 {
		return math.MaxInt64
	}
	return 1 << n
}

// FloorLog is ⌊log₂ n⌋, and 0 for 0.
func FloorLog(n int64) int64 { return int64(bits.Len64(uint64(max(n, 1)))) - 1 }

// CeilLog is ⌈log₂ n⌉, and 0 for 0.
func CeilLog(n int64) int64 { return int64(bits.Len64(uint64(max(n, 1) - 1))) }

// Largest returns the largest of ids, or None if there are none.
func Largest(ids []election.ID) election.ID {
	if len(ids) == 0 {
		return election.None
	}
	return slices.Max(ids)
}

// Smallest returns the smallest of ids, or None if there are none.
func Smallest(ids []election.ID) election.ID {
	if len(ids) == 0 {
		return election.None
	}
	return slices.Min(ids)
}

// LargestID is the rule that the largest id of all wins.
func LargestID() election.Winner {
	return election.Winner{Rule: "largest id", Of: func(in election.Instance) election.ID { return Largest(in.IDs) }}
}

// SmallestID is the rule that the smallest id of all wins, initiator or not.
func SmallestID() election.Winner {
	return election.Winner{Rule: "smallest id", Of: func(in election.Instance) election.ID { return Smallest(in.IDs) }}
}

// SmallestInitiator is the rule that the smallest id among the initiators wins.
func SmallestInitiator() election.Winner {
	return election.Winner{Rule: "smallest initiator", Of: func(in election.Instance) election.ID { return Smallest(in.Initiators) }}
}
