// Package lead runs a user's work under a lease, whoever grants it. It is the
// seam between the public Election and an [Arbiter]: the embedded quorum, etcd
// or Kubernetes. The rules that every holder must keep live here, once: a
// deadline counts from the send time, a lapsed tenure never resumes, and
// release follows the end of the work.
package lead

import (
	"context"
	"errors"

	"github.com/hustings/hustings/status"
)

// The root package exports and documents these.
var (
	ErrLost     = errors.New("leadership lost")
	ErrResigned = errors.New("leadership resigned")
	ErrClosed   = errors.New("node closed")
	ErrNoLeader = errors.New("no leader")
	ErrBusy     = errors.New("another call of Lead is under way")
	ErrConfig   = errors.New("invalid configuration")
)

// Arbiter ratifies the tenures of one election. It tells the [Election] who
// leads through [Election.Announce].
type Arbiter interface {
	// Acquire campaigns until it wins or ctx ends, and then keeps extending the
	// term, regardless of ctx, until Release or until [Term.Extend] refuses. It
	// rides out passing faults; any other error ends Lead. Acquire and Release
	// alternate, on one goroutine.
	Acquire(ctx context.Context) (*Term, error)
	// Release hands back a term that is over and whose work has ended. After
	// [Term.Cause] ErrResigned, the others get the first chance to lead.
	Release(*Term)

	// The rest must not block. What an arbiter cannot honour, it refuses with
	// an error that wraps [errors.ErrUnsupported].

	SetPriority(priority int) error
	// SetHealth is for showing: the Election stops an unhealthy member itself.
	SetHealth(problem error)
	// Appoint names the successor for the resignation that follows.
	Appoint(heir string) error
	// Report describes the election. The Election fills in what it knows
	// itself: IsLeader, ChosenBy, Changes, TTLMs and the leader's LeaseLeftMs.
	Report() status.Report
	// Refusals counts what was refused, by cause.
	Refusals() map[string]uint64
}

// Leader is a hint of who leads. The zero value is nobody.
type Leader struct {
	Name  string
	Token uint64
}
