package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/lab/checker"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/internal/lab/ui"
)

type checkCommand struct {
	searchFlags
	setup   *setupFlags
	options checker.Options
	trace   string
	html    htmlFlag
}

// Check returns the command that explores every schedule of an election.
func Check() *cobra.Command {
	c := &checkCommand{}
	cmd := &cobra.Command{
		Use:   "check ALGO",
		Short: "Explore every schedule of an algorithm, or of the lease",
		Long: `Explore every order in which an algorithm's real processes can start, receive
and time out. There must never be two leaders, and every run must end, with one
leader that all know and that the algorithm promises. By default the algorithm
is checked in its own timing model; the flags take assumptions away.

The verdict is holds (exit code 0), violated (1), with the steps that lead there,
or unknown (3) if a limit cut the search off. Bad input is 2.`,
		Example: `  hustings check hs --all-ids
  hustings check chang-roberts --topology ring:100
  hustings check lelann --topology ring:2 --reorder --trace run.jsonl
  hustings check bully --crashes 1 --recoveries 1 --all-initiators
  hustings check raft --late-timeouts
  hustings check bully --late-timeouts --html two-leaders.html
  hustings check lease`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	c.setup = addSetupFlags(cmd, resolve.CheckNodes)
	flags, o := cmd.Flags(), &c.options
	flags.SortFlags = false
	flags.BoolVar(&o.AllIDs, "all-ids", false, "try every arrangement of the ids")
	flags.BoolVar(&o.AllInitiators, "all-initiators", false, "try every set of initiators that the algorithm allows")
	flags.BoolVar(&o.Reorder, "reorder", false, "let messages overtake each other")
	flags.BoolVar(&o.Loss, "loss", false, "let any message be lost")
	flags.IntVar(&o.Crashes, "crashes", 0, "let up to `N` processes crash, at any moment")
	flags.IntVar(&o.Recoveries, "recoveries", 0, "let up to `N` crashed processes start afresh, at any moment (--crashes is then N by default)")
	flags.IntVar(&o.Terms, "terms", 0, fmt.Sprintf("follow raft up to term `N` (default %d)", checker.DefaultTerms))
	flags.BoolVar(&o.LateTimeouts, "late-timeouts", false, "let messages take any time, so that a timer may fire at any moment")
	flags.BoolVar(&o.SafetyOnly, "safety-only", false, "accept a run that elects nobody, or never ends")
	flags.BoolVar(&o.NoReduction, "no-reduction", false, "visit every state, even those that cannot change the verdict")
	flags.StringVar(&c.trace, "trace", "", "write a counterexample to a `FILE`, for sim --replay")
	c.html.declare(flags, "write the verdict and any counterexample")
	c.declare(cmd)
	cmd.MarkFlagsMutuallyExclusive("initiators", "all-initiators")
	cmd.AddCommand(checkLease())
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	if len(args) == 0 {
		return errors.New(`name an algorithm, as in "hustings check hs", or "lease"; "hustings list" shows them all`)
	}
	s, err := c.setup.resolve(cmd, args[0], sizeLimit{checker.MaxWidth / 2, "check"})
	if err != nil {
		return err
	}
	if !cmd.Flags().Changed("crashes") {
		c.options.Crashes = c.options.Recoveries
	}
	var report checker.Report
	err = c.search(cmd, func(ctx context.Context, limits explore.Limits) (err error) {
		c.options.Limits, c.options.Spec = limits, &c.setup.spec
		report, err = checker.Run(ctx, s, c.options)
		return err
	})
	if err != nil {
		return err
	}
	// The verdict is printed even if its files cannot be written.
	verdict := printVerdict(cmd.OutOrStdout(), report, report.Verdict, c.asJSON, c.describe)
	page := func(w io.Writer) error { return ui.WriteCheck(w, report) }
	return cmp.Or(c.save(cmd, report.Counterexample), c.html.write(c.setup.spec.Topology, page), verdict)
}

func (c *checkCommand) save(cmd *cobra.Command, found *checker.Counterexample) error {
	if c.trace == "" {
		return nil
	}
	if found == nil {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: there is no counterexample, so %s was not written\n", c.trace)
		return nil
	}
	file, err := createOutput(c.trace, c.setup.spec.Topology)
	if err != nil {
		return err
	}
	return cmp.Or(found.Trace.Play(trace.NewWriter(file)), file.Close())
}

func (c *checkCommand) describe(w io.Writer, r checker.Report) {
	if r.Counterexample != nil {
		for i, step := range r.Steps {
			if step.Time != nil && (i == 0 || *step.Time != *r.Steps[i-1].Time) {
				fmt.Fprintf(w, "tick %d\n", *step.Time)
			}
			fmt.Fprintf(w, "%3d. %s\n", i+1, step.Text)
			for _, effect := range step.Effects {
				fmt.Fprintf(w, "       %s\n", effect)
			}
		}
		fmt.Fprintln(w)
	}
	printRow(w, "algorithm", "%s", r.Algorithm)
	printRow(w, "network", "%s", r.Topology)
	printRow(w, "model", "%s", r.Model)
	if c.options.AllIDs || c.options.AllInitiators {
		printRow(w, "instances", "%d", r.Instances)
	}
	if r.Counterexample != nil {
		printRow(w, "ids", "%s by position; begun by %s", instance.List(r.IDs), instance.List(r.Initiators))
	}
	describeSummary(w, r.Summary)
	if r.Counterexample != nil {
		printRow(w, "", "%v", r.Violation)
	}
	if r.Note != "" {
		printRow(w, "note", "%s", r.Note)
	}
}
