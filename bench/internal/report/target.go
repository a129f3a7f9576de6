package report

import "math"

// Target is a figure beside the limit that was set for it.
type Target struct {
	What     string
	Measured float64 // NaN if it was not
	Bound    Bound
	Limit    float64
}

// Bound is how a figure must stand to its limit.
type Bound string

// The bounds.
const (
	AtMost  Bound = "at most"
	Below   Bound = "below"
	AtLeast Bound = "at least"
)

// Verdict says whether the target is met.
func (t Target) Verdict() string {
	met := map[Bound]bool{AtMost: t.Measured <= t.Limit, Below: t.Measured < t.Limit, AtLeast: t.Measured >= t.Limit}
	switch {
	case math.IsNaN(t.Measured):
		return "not measured"
	case met[t.Bound]:
		return "met"
	default:
		return "missed"
	}
}

// Targets sets targets out with their verdicts.
func Targets(targets []Target) Table {
	table := Table{Head: []string{"Figure", "Target", "Verdict", "Measured"}, Labels: 3}
	for _, t := range targets {
		table.Rows = append(table.Rows, []string{t.What, string(t.Bound) + " " + Number(t.Limit), t.Verdict(), Number(t.Measured)})
	}
	return table
}
