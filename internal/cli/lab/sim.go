package lab

import (
	"cmp"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/simulator"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/internal/lab/ui/scene"
)

type simCommand struct {
	setup           *setupFlags
	maxSteps        int64
	trace, replay   string
	narrate, asJSON bool
	html            htmlFlag
}

// Sim returns the command that simulates one election.
func Sim() *cobra.Command {
	c := &simCommand{}
	cmd := &cobra.Command{
		Use:   "sim {ALGO | --replay TRACE}",
		Short: "Simulate one election and judge it",
		Long: `Simulate one election, and judge it from outside: one leader, known to all and
the expected one, within the algorithm's bounds. The same flags give the same
run on any machine. "hustings list" names the algorithms.

The exit code is 0 if all of that holds, 1 if not, 2 for bad input, and 3 if the
run was stopped at its budget.`,
		Example: `  hustings sim hs
  hustings sim chang-roberts --ids 3,1,2 --narrate
  hustings sim ghs --topology grid:4x4 --schedule random --seed 7 --html run.html
  hustings sim bully --topology complete:5 --crash 5@20 --narrate
  hustings sim bully --topology complete:5 --initiators 1 --crash 5@0 --recover 5@20
  hustings sim floodmax --topology line:6 --diameter 2 --trace run.jsonl
  hustings sim --replay run.jsonl --narrate`,
		Args: cobra.MaximumNArgs(1),
		RunE: c.run,
	}
	c.setup = addSetupFlags(cmd, resolve.DefaultNodes)
	flags, spec := cmd.Flags(), &c.setup.spec
	flags.SortFlags = false
	flags.StringVar(&spec.Schedule, "schedule", "", "the `SCHEDULE`: lockstep (the default), or random for delays of 1 to 10 ticks")
	flags.StringSliceVar(&spec.Crash, "crash", nil, "stop a process, as `ID@TICK` (repeatable)")
	flags.StringSliceVar(&spec.Recover, "recover", nil, "start a crashed process afresh, as `ID@TICK` (repeatable)")
	flags.StringSliceVar(&spec.Notice, "notice", nil, "make a process suspect its leader, as `ID@TICK` (repeatable; default: every follower notices a crashed one)")
	flags.StringSliceVar(&spec.Cut, "cut", nil, "sever a link both ways, as `ID-ID@TICK` (repeatable)")
	flags.StringSliceVar(&spec.Heal, "heal", nil, "restore every cut link at a `TICK` (repeatable)")
	flags.Float64Var(&spec.Loss, "loss", 0, "lose each message with probability `P`")
	flags.BoolVar(&spec.Reorder, "reorder", false, "let messages overtake each other; implies the random schedule")
	flags.Int64Var(&c.maxSteps, "max-steps", 0, "stop after `N` steps (default: several times the algorithm's bound)")
	flags.BoolVar(&c.narrate, "narrate", false, "tell the run step by step")
	flags.StringVar(&c.trace, "trace", "", "write the run to a `FILE`, as JSON Lines")
	c.html.declare(flags, "write the run")
	flags.StringVar(&c.replay, "replay", "", "read the run from a `TRACE` instead")
	flags.BoolVar(&c.asJSON, "json", false, "print the result as JSON")
	return cmd
}

func (c *simCommand) run(cmd *cobra.Command, args []string) error {
	var sinks trace.Sinks
	if c.narrate && c.asJSON {
		sinks = append(sinks, trace.NewNarrator(cmd.ErrOrStderr()))
	} else if c.narrate {
		sinks = append(sinks, trace.NewNarrator(cmd.OutOrStdout()))
	}
	var report instance.Report
	var err error
	switch {
	case c.replay != "" && len(args) > 0:
		return errors.New("--replay takes no algorithm: the trace holds the whole run")
	case c.replay != "":
		report, err = c.replayTrace(cmd, sinks)
	case len(args) == 0:
		return errors.New(`name an algorithm, as in "hustings sim hs"; "hustings list" shows them all`)
	default:
		report, err = c.simulate(cmd, args[0], sinks)
	}
	if err != nil {
		return err
	}
	// The result is printed even if the page cannot be written.
	verdict := printReport(cmd.OutOrStdout(), report, c.asJSON)
	return cmp.Or(c.html.writeRun(cmp.Or(c.replay, c.setup.spec.Topology), report), verdict)
}

func (c *simCommand) simulate(cmd *cobra.Command, name string, sinks trace.Sinks) (report instance.Report, err error) {
	var limit sizeLimit
	if c.narrate || c.trace != "" {
		limit = sizeLimit{trace.MaxNodes, "trace or narrate"}
	}
	s, err := c.setup.resolve(cmd, name, limit)
	if err != nil {
		return report, err
	}
	options, err := resolve.SimOptions(c.setup.spec)
	if err != nil {
		return report, err
	}
	options.MaxSteps = c.maxSteps
	if !c.narrate {
		progress := newProgress(cmd.ErrOrStderr())
		defer progress.erase()
		options.Progress = func(steps int64) { progress.show("%d steps", steps) }
	}
	if c.html.wanted() && scene.Fits(s.Graph.Nodes(), s.Graph.Edges()) {
		options.Trace = &c.html.scene
	}
	if len(sinks) == 0 && c.trace == "" {
		options.TraceOptions.MaxEvents = scene.MaxEvents
		return simulator.Run(cmd.Context(), s, options)
	}
	// Bad input must be found before an earlier trace is overwritten.
	if err := cmp.Or(options.Check(s), trace.Fits(s.Graph)); err != nil {
		return report, err
	}
	if c.trace != "" {
		file, createErr := createOutput(c.trace, c.setup.spec.Topology)
		if createErr != nil {
			return report, createErr
		}
		defer func() { err = cmp.Or(err, file.Close()) }()
		sinks = append(sinks, trace.NewWriter(file))
	}
	if options.Trace != nil {
		sinks = append(sinks, options.Trace)
	}
	var ending trace.Ending
	options.Trace = trace.Sinks{sinks, &ending}
	report, err = simulator.Run(cmd.Context(), s, options)
	if ending.Truncated {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: only the first %d events were recorded, which is the limit\n", ending.Events)
	}
	return report, err
}

func (c *simCommand) replayTrace(cmd *cobra.Command, sinks trace.Sinks) (instance.Report, error) {
	var err error
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch flag.Name {
		case "replay", "narrate", "json", "html":
		default:
			err = fmt.Errorf("--replay takes no --%s: the trace holds the whole run", flag.Name)
		}
	})
	if err != nil {
		return instance.Report{}, err
	}
	file, err := os.Open(c.replay)
	if err != nil {
		return instance.Report{}, err
	}
	defer file.Close()
	if c.html.wanted() {
		sinks = append(sinks, &c.html.scene)
	}
	var ending trace.Ending
	err = trace.Read(c.replay, file, trace.Sinks{sinks, &ending})
	return ending.Result, err
}

// createOutput creates a file, unless that would destroy the command's input.
func createOutput(path, input string) (*os.File, error) {
	if existing, err := os.Stat(path); err == nil {
		if source, err := os.Stat(input); err == nil && os.SameFile(existing, source) {
			return nil, fmt.Errorf("%s is also the input: choose another file to write", path)
		}
	}
	return os.Create(path)
}
