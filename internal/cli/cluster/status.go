package cluster

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/daemon/target"
)

// Status returns the command that shows who leads.
func Status(targets target.Set) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Show who leads a cluster, or why nobody does",
		Long: `Show who leads and how each member stands, as the leader sees it or, failing
that, the best connected member. The exit code is 1 if nobody leads.

Give it a member's --config, or --peers and the same credentials.`,
		Example: `  hustings status --peers a=localhost:7400
  hustings status --config /etc/hustings/config.yaml --from b --json`,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the report as /v1/status has it")
	from := cmd.Flags().String("from", "", "show the view of the member with this `name`")
	asClient(cmd, targets, 5*time.Second, func(ctx context.Context, client driver.Client, election string) error {
		report, err := client.Status(ctx, election, *from)
		if err != nil {
			return err
		}
		if *asJSON {
			err = printJSON(cmd.OutOrStdout(), report)
		} else {
			err = printReport(cmd.OutOrStdout(), report)
		}
		if err == nil && !served(report) {
			return exit.With(exit.Failed, nil)
		}
		return err
	})
	return cmd
}
