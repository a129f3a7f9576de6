// Package lease is the safety kernel: a member's [Voter] and its [Holder], for
// all of its elections. Everything else in a cluster decides who asks, and when;
// only this package decides who leads. It promises:
//
//   - P1. Tenures never overlap. A holder leads on a quorum of grants, each of
//     which outlasts its lease, and any two quorums share a voter.
//   - P2. Tokens rise from tenure to tenure. That shared voter has promised to
//     start no tenure at or below the earlier token.
//   - P3. A tick is claimed at most once, and claimed ticks rise, likewise.
//
// Read voter.go and holder.go first, which are the lease. Then terms.go, roll.go
// and amend.go keep quorums overlapping while an operator changes the voters or
// the TTL. docs/internals/guarantees.md gives the assumptions, and the rules that the
// comments here cite by number. The code is pure: the caller supplies the time,
// carries the messages and writes the disk.
package lease

import "github.com/hustings/hustings/election"

type (
	// Time is a reading of the caller's own clock, which runs through suspend.
	Time = election.Time
	// Duration is in the ticks of that clock.
	Duration = election.Duration
)

// Token is a fencing token. Wall clock readings and claimed ticks, both in
// microseconds, share its type because they set its floor.
type Token uint64

// Bounds is at or above every token and every claimed tick of some kind.
type Bounds struct {
	_           struct{} `cbor:",toarray"`
	Token, Tick Token
}

func (b Bounds) max(other Bounds) Bounds {
	return Bounds{Token: max(b.Token, other.Token), Tick: max(b.Tick, other.Tick)}
}

// Identity names one process.
type Identity struct {
	_           struct{} `cbor:",toarray"`
	Name        string
	Incarnation uint64 // random at each start
}

// Request is a holder's heartbeat to one voter, which asks for its support for
// a TTL. Whatever it asks besides is asked under that support.
type Request struct {
	_        struct{} `cbor:",toarray"`
	TTL      Duration
	Epoch    uint64 // of the support, or zero if the holder knows of none
	Sequence uint64
	Sent     Time
	Asks     []Ask
}

// Verb says what an [Ask] is for.
type Verb uint8

// The verbs.
const (
	Acquire Verb = iota + 1 // a grant, to begin a tenure
	Renew                   // a grant, for a tenure that leads already
	Release                 // of whatever the support holds in the election
	Claim                   // of a tick, by the tenure that has the grant
)

// Ask is a request's part for one election.
type Ask struct {
	_        struct{} `cbor:",toarray"`
	Verb     Verb
	Election string
	Attempt  uint64 // tells the holder's tenures apart
	Value    Token  // the token, or the tick
}

// Answer is a voter's reply to one [Request].
type Answer struct {
	_        struct{} `cbor:",toarray"`
	TTL      Duration
	Epoch    uint64
	Sequence uint64
	Sent     Time // of the last request that extended the support
	Replies  []Reply
}

// Reply is an answer's part for one [Ask]. A release gets none.
type Reply struct {
	_       struct{} `cbor:",toarray"`
	Attempt uint64
	Verdict Verdict
	Value   Token // the promise with Stale; the tick, if one was claimed
}

// Verdict is a voter's decision.
type Verdict uint8

// Two consents, and the reasons to refuse.
const (
	Granted  Verdict = iota + 1
	Recorded         // the tick is claimed here
	Waiting          // the voter has just started, or honours no terms
	TooLong          // the TTL is above its limit
	Late             // it has seen a later request
	Taken            // the grant is another tenure's
	Stale            // the token is not above its promise
	Unstored         // its disk has yet to cover the token or the tick
	Early            // its wall clock has yet to reach the tick
	Claimed          // that tick, or a later one, may have been claimed
)

// Validity is how long a heartbeat lets its holder lead, from the moment it was
// sent. The 2% held back covers a holder's clock that is 1% slow beside a
// voter's that is 1% fast (rule 7).
func Validity(ttl Duration) Duration {
	return ttl - (ttl+49)/50
}

// Majority is the least number of voters such that any two sets of it overlap.
func Majority(voters int) int { return voters/2 + 1 }
