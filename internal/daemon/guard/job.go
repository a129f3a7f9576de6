// Package guard runs a command for as long as a lease lasts, and no longer.
//
// Three kinds of process take part. The node holds the lease and a [Job]. The
// guard is this same program in a session of its own, running [Guard]. The tree
// is the command, which the guard starts, and all its descendants.
//
// The node passes each new deadline to the guard, which ends the tree in time
// whatever becomes of the node. The guard acknowledges each, so that the node
// can do the same whatever becomes of the guard:
//
//	deadline - grace     the guard sends TERM
//	deadline - grace/4   both send KILL
//	deadline - grace/8   the kernel kills a guard that has not, on Linux
//
// On Linux the guard's death, whatever its cause, makes the kernel kill every
// process group that the guard has seen in the tree. So the deadline holds when
// node and guard are both killed, or both frozen.
//
// A guard has one tree at a time, and releases only that tree's tenure. A node
// that runs several commands at once has a Job, and so a guard, for each.
package guard

import (
	"context"
	"log/slog"
	"time"

	"github.com/hustings/hustings"
)

// Subcommand is the argument on which the program must call [Guard].
const Subcommand = "guard"

// Config describes a job.
type Config struct {
	Command     []string
	Env         []string
	StopTimeout time.Duration // from TERM to KILL, while the lease is being renewed
}

// Tenure is what one run of a job needs.
type Tenure struct {
	Term   hustings.Lease
	Ticket []byte   // for the guard's [Release]
	Env    []string // beside the job's own
	Log    *slog.Logger
}

// Release hands back the tenure of a node that has died. The guard calls it once
// the tree is gone, with the last [Tenure.Ticket].
type Release func(ctx context.Context, ticket []byte) error

// Exit is the end of a command that nobody had asked to stop.
type Exit struct {
	Code int    // as a shell would give it: 128 and its number for a signal
	How  string // such as "exited with code 3"
}

func (e *Exit) Error() string { return "the command " + e.How }
