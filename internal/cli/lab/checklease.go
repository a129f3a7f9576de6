package lab

import (
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/checker/leasecheck"
)

func checkLease() *cobra.Command {
	var search searchFlags
	bounds := leasecheck.DefaultBounds()
	cmd := &cobra.Command{
		Use:   "lease",
		Short: "Check the lease's real voter and holder",
		Long: `Check that tenures never overlap (P1) and that their tokens rise (P2), by running
the lease's real voter and holder through every schedule of three voters and two
contenders. Messages are delayed, lost, repeated and reordered; anyone may pause;
voters restart with their directory, an empty one or none; writes fail. None of
that is bounded, nor is time. The flags bound what the contenders do.`,
		Example: `  hustings check lease
  hustings check lease --ttl-ticks 4`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			var report leasecheck.Report
			err := search.search(cmd, func(ctx context.Context, limits explore.Limits) (err error) {
				report, err = leasecheck.Run(ctx, bounds, limits)
				return err
			})
			if err != nil {
				return err
			}
			return printVerdict(cmd.OutOrStdout(), report, report.Verdict, search.asJSON, describeLease)
		},
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.Int64Var((*int64)(&bounds.TTL), "ttl-ticks", int64(bounds.TTL), "the TTL, as `N` ticks: more ticks divide time more finely")
	flags.IntVar(&bounds.Tenures, "tenures", bounds.Tenures, "the contenders begin up to `N` tenures between them")
	flags.IntVar(&bounds.Requests, "requests", bounds.Requests, "each tenure sends up to `N` Acquires and Renews")
	search.declare(cmd)
	return cmd
}

func describeLease(w io.Writer, r leasecheck.Report) {
	if r.Violation != nil {
		for i, step := range r.Steps {
			if i == 0 || step.Tick != r.Steps[i-1].Tick {
				fmt.Fprintf(w, "tick %d\n", step.Tick)
			}
			fmt.Fprintf(w, "%3d. %s\n", i+1, step.Text)
		}
		fmt.Fprintln(w)
	}
	printRow(w, "promises", "P1 (tenures never overlap) and P2 (tokens rise)")
	printRow(w, "bounds", "%d voters, %d contenders, %d tenures of %d requests each, a TTL of %d ticks",
		r.Voters, r.Contenders, r.Bounds.Tenures, r.Bounds.Requests, r.Bounds.TTL)
	printRow(w, "unbounded", "time, delay, loss, duplication, pauses, failed writes, restarts with and without a disk")
	name := "seen"
	for _, sighting := range r.Seen {
		printRow(w, name, "%s", sighting)
		name = ""
	}
	describeSummary(w, r.Summary)
	if r.Violation != nil {
		printRow(w, "", "%s: %s", r.Property, r.Detail)
	}
}
