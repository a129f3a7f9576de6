package hustings

import (
	"github.com/hustings/hustings/internal/cluster/lead"
	"github.com/hustings/hustings/internal/cluster/quorum"
)

// Errors are wrapped with detail: test for them with [errors.Is].
var (
	// ErrLost means that the lease has ended or is about to.
	ErrLost = lead.ErrLost
	// ErrResigned means that leadership is being handed over in good order.
	ErrResigned = lead.ErrResigned
	// ErrClosed means that the node has been closed.
	ErrClosed = lead.ErrClosed
	// ErrNoLeader means that this member knows of no leader.
	ErrNoLeader = lead.ErrNoLeader
	// ErrBusy means that [Election.Lead] is already running for this election.
	ErrBusy = lead.ErrBusy
	// ErrConfig means that a [Config] or an [Option] cannot be used.
	ErrConfig = lead.ErrConfig
)

// ErrDataDir means that the data directory is locked, damaged, or somebody
// else's. The error says what to do.
var ErrDataDir = quorum.ErrDataDir
