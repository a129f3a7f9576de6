// Package lease is the safety kernel: a [Voter] and a [Holder] for one election.
// Everything else in a cluster decides who asks, and when; only this package
// decides who leads. It promises:
//
//   - P1. Tenures never overlap. A holder leads on a majority of grants, each of
//     which outlasts its lease, and any two majorities share a voter.
//   - P2. Tokens rise from tenure to tenure. That shared voter has promised to
//     start no tenure at or below the earlier token.
//
// docs/guarantees.md gives the assumptions, and the ten rules that the comments
// here cite by number. The code is pure: the caller supplies the time, carries
// the messages and writes the disk.
package lease

import "github.com/hustings/hustings/election"

type (
	// Time is a reading of the caller's own clock, which runs through suspend.
	Time = election.Time
	// Duration is in the ticks of that clock.
	Duration = election.Duration
)

// Token is a fencing token. Wall clock readings, in microseconds, share its type
// because they serve as tokens.
type Token uint64

// Tenure names one attempt to lead. The zero value is no tenure.
type Tenure struct {
	_           struct{} `cbor:",toarray"`
	Member      string
	Incarnation uint64 // random at each start of the member
	Token       Token
}

func (t Tenure) sameHolder(other Tenure) bool {
	return t.Member == other.Member && t.Incarnation == other.Incarnation
}

// Request asks a voter for a grant: an Acquire, or a Renew by a leader.
type Request struct {
	_        struct{} `cbor:",toarray"`
	Renew    bool
	Tenure   Tenure
	Sequence uint64
	TTL      Duration
}

// Verdict is a voter's decision.
type Verdict uint8

// A grant, and the reasons to refuse one.
const (
	Granted  Verdict = iota + 1
	Waiting          // the voter may have forgotten a grant (rule 1)
	Taken            // it has a live grant to another tenure (rules 2 and 3)
	Stale            // the token is not above its promise (rule 2)
	TooLong          // the TTL is above its MaxTTL (rule 4)
	Released         // the tenure has been released (rule 5)
)

// Answer is a voter's reply to one [Request].
type Answer struct {
	_        struct{} `cbor:",toarray"`
	Tenure   Tenure
	Sequence uint64
	Verdict  Verdict
	Grantee  *Tenure // with Taken
	Promise  Token   // with any refusal
}

// Validity is how long a request lets its holder lead, from the moment it was
// sent. The 2% held back covers a holder's clock that is 1% slow beside a
// voter's that is 1% fast (rule 7).
func Validity(ttl Duration) Duration {
	return ttl - (ttl+49)/50
}

// Majority is the least number of voters such that any two sets of it overlap.
func Majority(voters int) int { return voters/2 + 1 }
