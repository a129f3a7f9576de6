package driver

import (
	"context"

	"github.com/hustings/hustings/status"
)

// Lister is an [Arbiter] or a [Client] that can say what the whole cluster has in
// use, whether or not this member takes part in it.
type Lister interface {
	// List returns, in any order, each election that has a leader or a candidate,
	// and each shard set that has an owner or a member. It names no leader or owner
	// whose lease it knows to be over. It may ask the network, and calls may overlap.
	List(ctx context.Context) (status.Listing, error)
}

// Observer is a [Lister] that knows more than who leads about the elections that its
// member has not joined.
type Observer interface {
	// Observe is [Seat.Report] for such an election, given its line in a recent listing.
	// The zero line asks for what is true of them all, such as the voters and whether
	// this member is ready.
	Observe(line status.Election) status.Report
	// Changed returns a channel that is closed when any report may next have changed.
	Changed() <-chan struct{}
}

// Line returns the view as an election's line in a listing.
func (v View) Line(election string) status.Election {
	if v.Leader == "" {
		return status.Election{Election: election}
	}
	return status.Election{Election: election, Leader: &v.Leader, Token: &v.Token, LeaderAddress: v.Address}
}
