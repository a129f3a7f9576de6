package report

import (
	"math"
	"slices"
)

// Sample is the values from some trials. Every statistic of an empty one is NaN,
// so that what was not measured can never meet a target.
type Sample []float64

// Median returns the middle value, or the mean of the middle two.
func (s Sample) Median() float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	sorted := slices.Sorted(slices.Values(s))
	return (sorted[(len(s)-1)/2] + sorted[len(s)/2]) / 2
}

// Worst returns the largest value.
func (s Sample) Worst() float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return slices.Max(s)
}

// Least returns the smallest value.
func (s Sample) Least() float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	return slices.Min(s)
}

// Count returns how many values are above zero.
func (s Sample) Count() float64 {
	if len(s) == 0 {
		return math.NaN()
	}
	count := 0.0
	for _, value := range s {
		if value > 0 {
			count++
		}
	}
	return count
}
