package lab

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/trace"
)

// searchFlags are the flags that every exhaustive check has.
type searchFlags struct {
	timeout   time.Duration
	mebibytes int32
	asJSON    bool
}

func (f *searchFlags) declare(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.DurationVar(&f.timeout, "timeout", 0, "give up after a time `D`, such as 30s (default: never)")
	flags.Int32Var(&f.mebibytes, "max-memory", explore.DefaultMemory>>20, "give up when the search holds this many `MiB`")
	flags.BoolVar(&f.asJSON, "json", false, "print the result as JSON")
}

// search runs a check within the limits, showing its progress. An
// interrupt ends it as the time limit does, so that it still says how far it got.
func (f *searchFlags) search(cmd *cobra.Command, run func(context.Context, explore.Limits) error) error {
	if f.timeout < 0 || f.mebibytes < 1 {
		return errors.New("--timeout and --max-memory must be positive")
	}
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	context.AfterFunc(ctx, stop) // a second interrupt kills, should a handler never return
	if f.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, f.timeout)
		defer cancel()
	}
	limits := explore.Limits{Memory: int64(f.mebibytes) << 20}
	// Otherwise garbage could double what the search holds. Most of that has no
	// pointers, so collecting often costs little.
	defer debug.SetGCPercent(debug.SetGCPercent(30))
	defer budget.Enforce(max(budget.Default, 2*limits.Memory))()
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), limits.Memory+limits.Memory/8+64<<20)))
	progress := newProgress(cmd.ErrOrStderr())
	defer progress.erase()
	limits.Progress = func(s explore.Stats) { progress.show("%d states, depth %d, %d MiB", s.States, s.Depth, s.Bytes>>20) }
	return run(ctx, limits)
}

var numbers = message.NewPrinter(language.BritishEnglish)

// printVerdict writes a check's report, and returns the error that gives its exit code.
func printVerdict[R any](w io.Writer, report R, verdict explore.Verdict, asJSON bool, describe func(io.Writer, R)) error {
	out := bufio.NewWriter(w)
	if !asJSON {
		describe(out, report)
	} else if err := json.NewEncoder(out).Encode(report); err != nil {
		return err
	}
	switch err := out.Flush(); {
	case err != nil || verdict == explore.Holds:
		return err
	case verdict == explore.Violated:
		return exit.With(exit.Failed, nil)
	default:
		return exit.With(exit.Undecided, nil)
	}
}

func describeSummary(w io.Writer, s explore.Summary) {
	printRow(w, "states", "%s", numbers.Sprintf("%d, with %d transitions, to a depth of %d", s.States, s.Transitions, s.Depth))
	printRow(w, "verdict", "%s", s.Verdict)
	switch s.Verdict {
	case explore.Holds:
		printRow(w, "", "states are kept as hashes: the chance that one was missed is about %.0e", s.MissChance)
	case explore.Unknown:
		printRow(w, "", "%s", s.Reason)
	}
}

// printRow writes a line of a report, whose words may come from a stranger's file.
func printRow(w io.Writer, name, format string, args ...any) {
	fmt.Fprintf(w, "%-10s %s\n", name, trace.Printable(fmt.Sprintf(format, args...)))
}
