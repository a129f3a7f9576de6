package wave

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// thenAnnounce adds to a bound on time the N hops that an announcement can take.
func thenAnnounce(won election.Bound) election.Bound {
	if won.Of == nil {
		return election.Bound{}
	}
	return election.Bound{Formula: plusN(won.Formula), Of: func(in election.Instance) int64 {
		return formula.Sum(won.Of(in), formula.N(in))
	}}
}

// plusN adds N to a formula, as one would write it.
func plusN(formula string) string {
	switch formula {
	case "N":
		return "2N"
	case "2N":
		return "3N"
	}
	return formula + " + N"
}

// treeLink draws the link to a parent, unless links are one-way and none leads there.
func treeLink(parent election.Port, directed bool) []election.Port {
	if directed || parent == election.NoPort {
		return nil
	}
	return []election.Port{parent}
}
