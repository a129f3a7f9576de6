package cluster

import (
	"context"
	"fmt"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// Most handovers take milliseconds, and some as long as the work takes to drain.
const (
	firstPause   = 5 * time.Millisecond
	longestPause = 250 * time.Millisecond
)

// Handover is the outcome of a resignation: the JSON of "hustings resign".
type Handover struct {
	Resigned      string  `json:"resigned"`
	ResignedToken uint64  `json:"resigned_token"`
	Leader        string  `json:"leader"`
	Token         uint64  `json:"token"`
	ElapsedMs     float64 `json:"elapsed_ms"` // as the client saw it
}

// handOver asks the leader to resign, and waits for the next tenure. If ctx ends
// first, the error wraps its cause. Unless only is zero, it leaves any other tenure alone.
func handOver(ctx context.Context, client driver.Client, election, heir string, only uint64) (Handover, error) {
	before, err := client.Status(ctx, election, "")
	if err != nil {
		return Handover{}, err
	}
	if before.ShardSet() != nil {
		return Handover{}, fmt.Errorf("%w: %q is a shard set, which has no leader to resign: stop a member to move its shards", hustings.ErrConfig, election)
	}
	if before.Leader == nil {
		return Handover{}, fmt.Errorf("%w to resign: %s", hustings.ErrNoLeader, before.Reason)
	}
	if *before.Leader == heir {
		// Asking twice must do no harm, so that a script can retry.
		return Handover{Leader: heir, Token: tokenOf(before)}, nil
	}
	if only != 0 && only != tokenOf(before) {
		return Handover{}, fmt.Errorf("nobody was asked to resign: %s leads with token %d, and not %d", *before.Leader, tokenOf(before), only)
	}
	began := time.Now()
	token, err := client.Resign(ctx, election, heir, only)
	if err != nil {
		return Handover{}, err
	}
	if token == 0 {
		return Handover{}, fmt.Errorf("%s no longer led when it was asked to resign", *before.Leader)
	}
	after, err := awaitSuccessor(ctx, client, election, token)
	if err != nil {
		return Handover{}, fmt.Errorf("%s was asked to resign, but %w", *before.Leader, err)
	}
	return Handover{*before.Leader, token, *after.Leader, *after.Token, status.Milliseconds(time.Since(began))}, nil
}

func awaitSuccessor(ctx context.Context, client driver.Client, election string, token uint64) (status.Report, error) {
	obstacle := "no member has answered since"
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		switch report, err := client.Status(ctx, election, ""); {
		case err != nil: // what was last learnt says more
		case report.Leader == nil:
			obstacle = "nobody leads yet: " + report.Reason
		case tokenOf(report) > token:
			return report, nil
		default:
			obstacle = "its work has not stopped yet"
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return status.Report{}, fmt.Errorf("%s (%w)", obstacle, context.Cause(ctx))
		}
	}
}

func tokenOf(report status.Report) uint64 {
	if report.Token == nil {
		return 0
	}
	return *report.Token
}
