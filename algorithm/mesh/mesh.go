// Package mesh holds the election algorithms for trees and for networks of any
// shape. Package wave builds more of them from a wave or a traversal.
//
// In the costs, N is the number of processes, E the number of edges, L the number
// of one-way links (2E if the network is undirected), D the diameter, and log is
// to base 2.
package mesh

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// Token carries the best id that its sender knows.
type Token struct{ ID election.ID }

// everyLinkEveryRound is the cost of D rounds of one message on each link.
func everyLinkEveryRound() election.Bound {
	return election.Bound{Formula: "DL", Of: func(in election.Instance) int64 {
		return formula.Product(formula.D(in), formula.L(in))
	}}
}

// roundsFor returns D, or none for a lone process, which has nobody to wait for.
func roundsFor(info election.Info) int {
	if info.InPorts == 0 {
		return 0
	}
	return info.Diameter
}
