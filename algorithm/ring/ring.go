// Package ring holds the election algorithms for rings. All but [HS] and [Franklin]
// run on a one-way ring, where a process can send only to its successor.
//
// In the costs, N is the number of processes, k the number of initiators, and
// log is to base 2. They leave out the N messages that announce the winner.
package ring

import (
	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// successor is the only port of a process on a one-way ring.
const successor election.Port = 0

// Token carries a candidate's id round a ring.
type Token struct{ ID election.ID }

// twoLaps is the time of one lap to win and another to announce it.
func twoLaps() election.Bound {
	return election.Bound{Formula: "2N", Of: func(in election.Instance) int64 { return 2 * formula.N(in) }}
}

// contender draws a process that is either still in the running or not.
func contender(active bool) election.View {
	if active {
		return election.View{Role: "active"}
	}
	return election.View{Role: "relay"}
}
