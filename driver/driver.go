// Package driver is the seam between Hustings and an arbiter, the system that
// decides who holds each lease. The embedded quorum and the other arbiters all
// stand behind it. A service uses package hustings, and has no need of this one.
//
// An arbiter implements [Arbiter] and [Seat], and hustings.Open makes a node of
// it. Hustings keeps the deadlines, runs the work, and releases a lease only once
// that work has ended. The arbiter owes it two things:
//
//   - After it grants or renews a lease, it grants that election to nobody else
//     until a TTL has passed since the request was sent, or the lease is released.
//   - Each grant has a larger token than any before it in that election.
//
// Package drivertest checks an arbiter against these and the rest of the contract.
package driver

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/hustings/hustings/status"
)

// These are package hustings's errors of the same names.
var (
	ErrLost     = errors.New("leadership lost")
	ErrResigned = errors.New("leadership resigned")
	ErrConfig   = errors.New("invalid configuration")
	ErrClaimed  = errors.New("the tick has been claimed")
)

// Arbiter is one member's link to whatever grants its leases.
type Arbiter interface {
	// Kind names the arbiter in messages and in the status, such as "etcd".
	Kind() string
	// Member returns the member's configuration. Hustings fills in the defaults.
	Member() Member
	// Join begins to follow an election, without waiting for the network. A name
	// is joined again only after its seat has left. Calls of Join, [Seat.Leave] and
	// Close come one at a time. A node may have very many seats, so one that is
	// idle should cost little.
	Join(election string, settings Settings, host Host) (Seat, error)
	// Close is called once, after every lease has been released. It stands for
	// Leave on the seats that remain.
	Close() error
}

// Seat is a member's place in one election. Acquire and Release alternate, and
// are never called at the same time.
type Seat interface {
	// Acquire campaigns until it wins or ctx ends. It rides out passing faults,
	// as any other error ends Election.Lead. It makes its result with [NewLease],
	// and then keeps extending it, whatever becomes of ctx, until Release or until
	// [Lease.Extend] refuses.
	Acquire(ctx context.Context) (*Lease, error)
	// Release hands back a lease whose work has ended. If [Lease.Cause] is
	// [ErrResigned], the other members get the first chance to lead.
	Release(*Lease)
	// Report describes the election without waiting for the network, and may be
	// called at any time, even after Leave. Hustings fills in what it knows itself:
	// the names, the TTL, the changes, and this member's own health and tenure.
	Report() status.Report
	// Leave stops following the election and frees all that the seat holds, without
	// waiting for the network. It is called once, when no lease is held or sought.
	// Tokens and claims must go on rising if the name is joined again.
	Leave() error
}

// Claimer is a [Seat] that can record ticks, for Tenure.Claim.
type Claimer interface {
	// Claim records that a lease has taken a tick. It returns nil at most once for
	// each tick of the election, across all members and tenures, and only once the
	// record will reach every successor. It returns [ErrClaimed] if that tick or a
	// later one is on record, and [ErrLost] once the lease is. It rides out passing
	// faults until ctx ends.
	//
	// The tick has come by this member's wall clock. Calls may overlap each other,
	// and the lease's Release.
	Claim(ctx context.Context, l *Lease, tick time.Time) error
}

// Host is the election that a [Seat] serves. Hustings implements it. Do not call
// it while holding a lock that the seat's methods take.
type Host interface {
	// See takes the latest view, from one goroutine at a time. Repeat a view to tell
	// watchers that something else in the report has changed.
	See(View)
	// Status returns the whole report, for an arbiter that serves its own clients.
	Status() status.Report
	// Resign asks the work to stop, in favour of heir unless that is empty. It
	// returns the token that is being given up, or zero if the member does not lead
	// under the token only. Zero stands for any.
	Resign(heir string, only uint64) (token uint64, err error)
}

// View is who leads an election, as far as a member knows. The zero value is nobody.
type View struct {
	Leader  string
	Token   uint64
	Address string // the leader's [Settings.Advertise]
}

// Ranker is an [Arbiter] that can prefer one member to another. Hustings calls
// JoinRanked in place of Join. On any other arbiter it refuses priorities,
// pre-emption, nominators and named successors, with [errors.ErrUnsupported].
type Ranker interface {
	// Check refuses choices that the arbiter cannot honour. It comes before JoinRanked.
	Check(Settings, Rank) error
	JoinRanked(election string, settings Settings, rank Rank, host Host) (RankedSeat, error)
}

// Unranked is the error with which an arbiter that is no [Ranker] refuses a wish,
// such as "a named successor".
func Unranked(kind, wish string) error {
	return fmt.Errorf("%w: %s cannot honour %s, as its candidates lead in the order in which they queue", errors.ErrUnsupported, kind, wish)
}

// RankedSeat is the seat of a [Ranker]. Its own methods must not block.
type RankedSeat interface {
	Seat
	SetPriority(priority int)
	// SetHealthy is for telling the others. Hustings itself keeps an unhealthy
	// member from leading.
	SetHealthy(healthy bool)
	// Appoint names the successor for the resignation that follows.
	Appoint(heir string) error
}

// Monitor is an [Arbiter] that can report on itself, for probes and metrics.
type Monitor interface {
	// Alive reports false, or does not return, if this member has hung. A server
	// that is down is no reason: restarting the member would not help.
	Alive() bool
	// Refusals counts the connections and requests that it refused, by cause.
	Refusals() map[string]uint64
}

// Client acts on elections from outside, for a process that is not a member. Only
// the command line needs one.
type Client interface {
	// Status returns the view of the member called from, or the best view there is.
	Status(ctx context.Context, election, from string) (status.Report, error)
	// Resign asks the leader to hand over, to heir unless that is empty, and does
	// not wait. It returns the token being given up, or zero if nobody leads
	// under the token only. Zero stands for any.
	Resign(ctx context.Context, election, heir string, only uint64) (token uint64, err error)
	// Evict releases the lease that a [Grant.Ticket] names. The caller has seen
	// both the member and its work end.
	Evict(ctx context.Context, ticket []byte) error
	Close() error
}
