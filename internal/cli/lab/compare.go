package lab

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/lab/compare"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/ui"
)

type compareCommand struct {
	sweep    compare.Sweep
	topology string
	graph    graphFlags
	csv      string
	html     htmlFlag
	asJSON   bool
}

// Compare returns the command that sweeps algorithms over sizes, ids and seeds.
func Compare() *cobra.Command {
	c := &compareCommand{}
	cmd := &cobra.Command{
		Use:   "compare [ALGO...]",
		Short: "Compare what algorithms cost, over sizes, orders of ids and seeds",
		Long: `Simulate algorithms over sizes, orders of ids and seeds, on every core, and print
their election messages and time beside their bounds. The largest message and
process state are in words: one for each id, number or flag.

With no ALGO, every algorithm that suits the topology runs. With no --topology,
each runs on the family that suits it. A wave or traversal follows a colon, as
in kkm:dfs. Every run is judged as by "hustings sim", with the same exit codes.`,
		Example: `  hustings compare --topology ring --sizes 8,64,512
  hustings compare chang-roberts dkr hs --ids random --seeds 100 --csv rings.csv
  hustings compare ghs kkm:tarry kkm:dfs extinction:echo --topology grid --sizes 16,256 --json`,
		ValidArgsFunction: cobra.FixedCompletions(algorithm.Names(), cobra.ShellCompDirectiveNoFileComp),
		RunE:              c.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.topology, "topology", "", "a `FAMILY` such as ring or grid, or one network as a file or a spec such as ring:8")
	c.graph.declare(flags)
	flags.IntSliceVar(&c.sweep.Sizes, "sizes", nil, "the family's `SIZES`, in nodes (default 8,64,512)")
	flags.StringSliceVar(&c.sweep.Orders, "ids", nil, "the `ORDERS` of the ids (default ascending,descending,random)")
	flags.IntVar(&c.sweep.Seeds, "seeds", 10, "run the seeds 1 to `N` wherever ids, delays or draws are random")
	flags.StringVar(&c.sweep.Schedule, "schedule", string(instance.LockStep), "the `SCHEDULE`: lockstep or random")
	flags.StringVar(&c.sweep.Initiators, "initiators", "all", "the `IDS` that begin each election, or all")
	flags.StringVar(&c.csv, "csv", "", "also write the table to a `FILE`, as CSV")
	c.html.declare(flags, "also write its charts")
	flags.BoolVar(&c.asJSON, "json", false, "print the table as JSON")
	return cmd
}

func (c *compareCommand) run(cmd *cobra.Command, args []string) error {
	plan, err := c.plan(cmd, args)
	if err != nil {
		return err
	}
	progress := newProgress(cmd.ErrOrStderr())
	table, err := plan.Run(cmd.Context(), func(runs int, steps int64) {
		progress.show("%d of %d runs, %d steps", runs, plan.Runs(), steps)
	})
	progress.erase()
	if err != nil {
		return err
	}
	// Printing comes first, so that a file that cannot be written loses nothing.
	if c.asJSON {
		err = json.NewEncoder(cmd.OutOrStdout()).Encode(table)
	} else {
		err = table.WriteText(cmd.OutOrStdout())
	}
	charts := func(w io.Writer) error { return ui.WriteComparison(w, c.sweep, table) }
	return cmp.Or(err, c.writeCSV(table), c.html.write(c.topology, charts), tableVerdict(table))
}

func (c *compareCommand) plan(cmd *cobra.Command, algorithms []string) (plan *compare.Plan, err error) {
	c.sweep.Algorithms, c.sweep.Adapt, c.sweep.Weight = algorithms, c.graph.Adaptation, c.graph.Weight
	switch {
	case c.sweep.Seeds < 1:
		return nil, errors.New("--seeds must be at least 1")
	case c.topology != "" && !resolve.IsFamily(c.topology):
		if c.sweep.Graph, err = c.graph.open(cmd, c.topology); err != nil {
			return nil, err
		}
	case c.graph.Weight != "":
		return nil, errors.New("--weight needs a file for --topology: only a file's edges have attributes")
	default:
		c.sweep.Family = c.topology
	}
	return compare.NewPlan(c.sweep)
}

func (c *compareCommand) writeCSV(table compare.Table) error {
	if c.csv == "" {
		return nil
	}
	file, err := createOutput(c.csv, c.topology)
	if err != nil {
		return err
	}
	return cmp.Or(table.WriteCSV(file), file.Close())
}

func tableVerdict(table compare.Table) (verdict error) {
	for _, row := range table.Rows {
		if row.Failure == nil {
			continue
		}
		if row.Failure.Violation.Property != instance.Termination {
			return exit.With(exit.Failed, nil)
		}
		verdict = exit.With(exit.Undecided, nil)
	}
	return verdict
}
