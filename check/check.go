// Package check explores every schedule of an election algorithm. It runs the
// real processes, so an algorithm needs no model and no code for it.
//
// It checks that there are never two leaders, that no decision changes, that no
// handler panics, that every run ends, and that it ends with one leader, known to
// all and the expected one. An algorithm that may revise its decisions is judged
// only when all is quiet. Every outcome of a random draw is tried, and a run that
// draws need end only with probability 1.
//
// Processes and messages are cloned by reflection, unexported fields included.
// They may hold anything but functions, channels and unsafe pointers.
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/topology"
)

// Config describes a check. Only Algorithm and Graph are required, and give
// every order of starts and deliveries that the algorithm's timing model allows.
type Config struct {
	Algorithm  election.Algorithm
	Graph      *topology.Graph
	IDs        []election.ID // by position; nil for 1 to N
	Initiators []election.ID // nil for all
	Diameter   int           // the bound given to processes that need one; 0 for the true diameter

	AllIDs        bool // try every arrangement of the ids
	AllInitiators bool // try every set of initiators that the algorithm allows
	Reorder       bool // a message may overtake another on its link
	Loss          bool // any message may be lost
	Crashes       int  // up to this many processes may crash, at any moment
	Recoveries    int  // up to this many of those may start afresh, at any moment
	Terms         int  // the last term that an [election.Termed] process may enter; 0 for 2
	LateTimeouts  bool // a message may take any time, so a timer may fire at any moment

	SafetyOnly  bool // accept a run that elects nobody, or never ends
	NoReduction bool // visit every state, even those that cannot change the verdict

	// MaxMemory limits the search, in bytes. The default is 2 GiB.
	MaxMemory int64
	// Progress, unless it is nil, is told the number of states so far, several
	// times a second, on the goroutine that called [Run].
	Progress func(states int64)
	// Trace, unless it is nil, receives a counterexample as JSON Lines, which
	// "hustings sim --replay" can tell and draw.
	Trace io.Writer
}

// Verdict is the answer of a check.
type Verdict string

// The verdicts.
const (
	Holds    Verdict = "holds"
	Violated Verdict = "violated"
	Unknown  Verdict = "unknown" // the search was cut off, and proves nothing
)

// Result is the outcome of a check.
type Result struct {
	Verdict   Verdict
	Violation *Violation // if Violated
	Reason    string     // why it is Unknown
	States    int64      // the same on every run that is not cut off
	// MissChance bounds the chance that a state was missed because another had
	// the same 64-bit hash. Each program run draws a new hash function.
	MissChance float64
}

// Violation is a run in which a property does not hold.
type Violation struct {
	// Property is one-leader, agreement, winner, final-decision, termination or no-panic.
	Property        string
	Detail          string
	IDs, Initiators []election.ID
	Steps           []string // in plain words
}

// Error tells the whole run.
func (v *Violation) Error() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s, with ids %v and initiators %v", v.Property, v.Detail, v.IDs, v.Initiators)
	for i, step := range v.Steps {
		fmt.Fprintf(&text, "\n%3d. %s", i+1, step)
	}
	return text.String()
}

// Err returns nil if the verdict is Holds, and otherwise says why it is not.
func (r Result) Err() error {
	switch r.Verdict {
	case Holds:
		return nil
	case Violated:
		return r.Violation
	default:
		return errors.New("no verdict: " + cmp.Or(r.Reason, "nothing was checked"))
	}
}

// Run checks an election, on all cores. If ctx ends first, the verdict is
// Unknown. The error is for a Config that makes no sense, a process that cannot
// be cloned or is not deterministic, or a trace that could not be written.
func Run(ctx context.Context, config Config) (Result, error) {
	s, err := instance.New(instance.Config{
		Algorithm: config.Algorithm, Graph: config.Graph,
		IDs: config.IDs, Initiators: config.Initiators, Diameter: config.Diameter,
	})
	if err != nil {
		return Result{}, err
	}
	if config.MaxMemory < 0 {
		return Result{}, fmt.Errorf("MaxMemory is %d: it must not be negative", config.MaxMemory)
	}
	options := checker.Options{
		AllIDs: config.AllIDs, AllInitiators: config.AllInitiators,
		Reorder: config.Reorder, Loss: config.Loss,
		Crashes: config.Crashes, Recoveries: config.Recoveries, Terms: config.Terms, LateTimeouts: config.LateTimeouts,
		SafetyOnly: config.SafetyOnly, NoReduction: config.NoReduction, Limits: explore.Limits{Memory: config.MaxMemory},
	}
	if config.Progress != nil {
		options.Limits.Progress = func(stats explore.Stats) { config.Progress(stats.States) }
	}
	report, err := checker.Run(ctx, s, options)
	if err != nil {
		return Result{}, err
	}
	result := Result{Verdict: Verdict(report.Verdict), Reason: report.Reason, States: report.States, MissChance: report.MissChance}
	if c := report.Counterexample; c != nil {
		result.Violation = &Violation{Property: string(c.Property), Detail: c.Detail, IDs: c.IDs, Initiators: c.Initiators}
		for _, step := range c.Steps {
			result.Violation.Steps = append(result.Violation.Steps, strings.Join(append([]string{step.Text}, step.Effects...), "; "))
		}
		if config.Trace != nil {
			err = c.Trace.Play(trace.NewWriter(config.Trace))
		}
	}
	return result, err
}
