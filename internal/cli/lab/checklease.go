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
		Long: `Check that tenures never overlap (P1), that their tokens rise (P2) and that no tick
is claimed twice (P3), on the lease's real voter and holder. This searches every
schedule of several small clusters. In some, messages are late, lost or repeated.
In others, an operator changes the voters or the TTL, and restarts members with
kept, emptied or restored directories. Then it takes seeded walks through clusters
of up to five members, with all those faults at once.`,
		Example: `  hustings check lease
  hustings check lease --tenures 3`,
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
	flags.IntVar(&bounds.Requests, "requests", bounds.Requests, "up to `N` requests or their answers are under way at once")
	flags.IntVar(&bounds.Restarts, "restarts", bounds.Restarts, "the operator restarts up to `N` members during a change")
	flags.IntVar(&bounds.Walks, "walks", bounds.Walks, "take `N` seeded walks")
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
	printRow(w, "promises", "P1 (tenures never overlap), P2 (tokens rise) and P3 (a tick is claimed once)")
	printRow(w, "bounds", "tenures %d, requests %d, restarts %d, a TTL of %d ticks", r.Bounds.Tenures, r.Bounds.Requests, r.Bounds.Restarts, r.Bounds.TTL)
	printRow(w, "unbounded", "time, heartbeats, loss, pauses, and restarts under fixed terms")
	name := "models"
	for _, model := range r.Models {
		printRow(w, name, "%s: %d states", model.Name, model.States)
		name = ""
	}
	printRow(w, "walks", "%d, with %d tenures; %d stopped at the case that is assumed away", r.Walks.Taken, r.Walks.Tenures, r.Walks.Stopped)
	name = "seen"
	for _, sighting := range r.Seen {
		printRow(w, name, "%s", sighting)
		name = ""
	}
	describeSummary(w, r.Summary)
	if r.Violation != nil {
		printRow(w, "", "%s: %s", r.Property, r.Detail)
	}
}
