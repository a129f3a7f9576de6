package explore

import (
	"context"
	"errors"
	"math"
)

// Verdict is the answer of a check.
type Verdict string

// The verdicts.
const (
	Holds    Verdict = "holds"
	Violated Verdict = "violated"
	Unknown  Verdict = "unknown"
)

// Summary is a verdict and the search behind it, as every check reports them.
type Summary struct {
	Verdict     Verdict `json:"verdict"`
	Reason      string  `json:"reason,omitempty"` // why it is unknown
	States      int64   `json:"states"`
	Transitions int64   `json:"transitions"`
	Depth       int     `json:"depth"`
	// MissChance bounds the chance that two states shared a 64-bit hash, so that
	// one of them was never explored.
	MissChance float64 `json:"miss_chance"`
}

// Summary gives the verdict. A search that was cut off never holds.
func (s Stats) Summary(found bool, cutOff error) Summary {
	summary := Summary{
		Verdict: Unknown, States: s.States, Transitions: s.Transitions, Depth: s.Depth,
		MissChance: min(1, math.Ldexp(float64(s.States)*float64(s.States), -65)),
	}
	switch {
	case found:
		summary.Verdict = Violated
	case cutOff == nil:
		summary.Verdict = Holds
	case errors.Is(cutOff, context.DeadlineExceeded):
		summary.Reason = "the time limit was reached"
	case errors.Is(cutOff, context.Canceled):
		summary.Reason = "the search was interrupted"
	default:
		summary.Reason = cutOff.Error()
	}
	return summary
}
