package hustings

import (
	"errors"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/quorum"
)

// Errors are wrapped with detail: test for them with [errors.Is].
var (
	// ErrLost means that the lease has ended or is about to.
	ErrLost = driver.ErrLost
	// ErrResigned means that leadership is being handed over in good order.
	ErrResigned = driver.ErrResigned
	// ErrClaimed means that a tick, or a later one, has been claimed already.
	ErrClaimed = driver.ErrClaimed
	// ErrClosed means that the node or the election has been closed.
	ErrClosed = errors.New("node or election closed")
	// ErrNoLeader means that this member knows of no leader.
	ErrNoLeader = errors.New("no leader")
	// ErrNoElection means that the cluster has no election of that name.
	ErrNoElection = errors.New("no such election")
	// ErrBusy means that [Election.Lead] is already running for this election.
	ErrBusy = errors.New("another call of Lead is under way")
	// ErrConfig means that a [Config] or an [Option] cannot be used.
	ErrConfig = driver.ErrConfig
)

// ErrDataDir means that the data directory is locked, damaged, or somebody
// else's. The error says what to do.
var ErrDataDir = quorum.ErrDataDir
