package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/daemon/target"
)

// Resign returns the command that makes the leader hand over.
func Resign(targets target.Set) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "resign",
		Short: "Make the leader hand over, and wait for its successor",
		Long: `Ask the leader to stop its work and hand over, then wait and say who leads.

The exit code is 1 if leadership did not move as asked, and 3 if the handover is
still under way at the time limit. Give it a member's --config, or --peers and
the same credentials.`,
		Example: `  hustings resign --config /etc/hustings/config.yaml
  hustings resign --config /etc/hustings/config.yaml --to b`,
	}
	heir := cmd.Flags().String("to", "", "the `name` of the successor (default the next in line)")
	only := cmd.Flags().Uint64("if-token", 0, "resign only the tenure with this `token`, so that a script can safely try again")
	asJSON := cmd.Flags().Bool("json", false, "print the outcome as JSON")
	asClient(cmd, targets, time.Minute, func(ctx context.Context, client driver.Client, election string) error {
		if *only == 0 && cmd.Flags().Changed("if-token") {
			return fmt.Errorf("%w: --if-token is 0, which no tenure has", driver.ErrConfig)
		}
		outcome, err := handOver(ctx, client, election, *heir, *only)
		if errors.Is(err, errTimeout) {
			return exit.With(exit.Undecided, err)
		} else if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), outcome)
		} else {
			err = printHandover(cmd.OutOrStdout(), outcome)
		}
		switch {
		case outcome.Leader == outcome.Resigned:
			return fmt.Errorf("%s was elected again, as no other member could take over", outcome.Leader)
		case *heir != "" && outcome.Leader != *heir:
			return fmt.Errorf("%s was elected, and not %s", outcome.Leader, *heir)
		}
		return err
	})
	return cmd
}

func printHandover(out io.Writer, outcome Handover) (err error) {
	if outcome.Resigned == "" {
		_, err = fmt.Fprintf(out, "%s already leads, with token %d.\n", printable(outcome.Leader), outcome.Token)
	} else {
		_, err = fmt.Fprintf(out, "%s resigned; %s leads with token %d, after %v.\n",
			printable(outcome.Resigned), printable(outcome.Leader), outcome.Token, milliseconds(outcome.ElapsedMs))
	}
	return err
}
