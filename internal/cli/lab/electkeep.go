package lab

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/lab/netrun"
	"github.com/hustings/hustings/internal/lab/netrun/spawn"
)

// keepLocal is --local --keep-running.
func (c *electCommand) keepLocal(ctx context.Context, cmd *cobra.Command, local spawn.Config) error {
	if err := netrun.CheckKeep(local.Setup, c.maxDelay); err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	err := spawn.Keep(ctx, local, func(e spawn.Event) {
		switch {
		case c.asJSON:
			_ = json.NewEncoder(out).Encode(e)
		case e.Kind == spawn.Leader:
			fmt.Fprintf(out, "leader %d (to crash it: kill %d)\n", e.ID, e.PID)
		default:
			fmt.Fprintf(out, "node %d %s (pid %d)\n", e.ID, e.Kind, e.PID)
		}
	})
	if err != nil {
		return exit.With(exit.Failed, err)
	}
	return nil
}

// leaderLine is what --id --keep-running prints with --json.
type leaderLine struct {
	ID     election.ID  `json:"id"`
	Leader *election.ID `json:"leader"`
}

// keepNode is --id --keep-running.
func (c *electCommand) keepNode(ctx context.Context, cmd *cobra.Command, node netrun.Config) error {
	out := cmd.OutOrStdout()
	err := netrun.Keep(ctx, node, func(leader election.ID) {
		line, text := leaderLine{ID: node.ID}, "no leader"
		if leader != election.None {
			line.Leader, text = &leader, fmt.Sprint("leader ", leader)
		}
		if c.asJSON {
			_ = json.NewEncoder(out).Encode(line)
		} else {
			fmt.Fprintln(out, text)
		}
	})
	if err == nil || errors.Is(err, netrun.ErrConfig) {
		return err
	}
	return exit.With(exit.Failed, err)
}
