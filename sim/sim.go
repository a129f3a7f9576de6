// Package sim runs an election algorithm once, on a simulated network, and
// judges the run from outside: one leader, known to all and the expected one,
// within the algorithm's bounds on messages and time.
//
// It knows no algorithm, so yours runs here as the catalogue's do. The same
// [Config] gives the same run on any machine.
package sim

import (
	"context"
	"errors"
	"io"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/simulator"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/topology"
)

// Config describes a run. Only Algorithm and Graph are required.
type Config struct {
	Algorithm  election.Algorithm
	Graph      *topology.Graph
	IDs        []election.ID // by position; nil for 1 to N
	Initiators []election.ID // nil for all
	Diameter   int           // the bound given to processes that need one; 0 for the true diameter

	Schedule Schedule // by default LockStep, or Random with Reorder
	Seed     uint64   // picks the delays, the losses and the draws
	Faults   []Fault
	Loss     float64 // the chance that a message is lost
	Reorder  bool    // whether a message may overtake another on its link

	// MaxSteps stops a run that would not end. A step is a start, a delivery, a
	// timeout or a fault. By default it is several times the algorithm's message
	// bound, from ten million to a billion.
	MaxSteps int64
	// Trace, unless it is nil, receives the run as JSON Lines, which
	// "hustings sim --replay" can tell and draw.
	Trace io.Writer
}

// Schedule says how long messages take.
type Schedule string

// The schedules. Under both, every process starts at tick 0.
const (
	LockStep Schedule = "lockstep" // one tick each; timers fire after a tick's deliveries
	Random   Schedule = "random"   // from one to ten ticks, in order on each link
)

// Fault is something that goes wrong, or is put right, as a tick begins. It
// leaves the run before that tick unchanged.
type Fault struct{ fault simulator.Fault }

// Crash stops a process. At tick 0, it never starts.
func Crash(id election.ID, at election.Time) Fault { return Fault{simulator.Crash(id, at)} }

// Recover starts a crashed process afresh, as an initiator.
func Recover(id election.ID, at election.Time) Fault { return Fault{simulator.Recover(id, at)} }

// Notice makes a process suspect its leader, rightly or not. It must be an
// [election.Noticer]. In a run with no Notice, every follower notices a crashed
// leader after a timeout.
func Notice(id election.ID, at election.Time) Fault { return Fault{simulator.Notice(id, at)} }

// Cut severs the link between two processes both ways, losing what is on it.
func Cut(a, b election.ID, at election.Time) Fault { return Fault{simulator.Cut(a, b, at)} }

// Heal restores every link that was cut before that tick.
func Heal(at election.Time) Fault { return Fault{simulator.Heal(at)} }

// String returns the fault in words such as "crash 5@0".
func (f Fault) String() string { return f.fault.String() }

// Result is a judged run.
type Result struct {
	Violations []Violation   // none if the election succeeded
	Leader     election.ID   // election.None unless exactly one live process claims to lead
	Leaders    []election.ID // every live process that claims to lead
	Messages   Messages
	Time       float64 // of the last decision, with the longest delay as the unit

	// The algorithm's bounds for this election, or -1 where it claims none. If the
	// run held several elections they are -1, and each was judged by its own.
	MessageBound, TimeBound int64
	// Note says in a sentence why the algorithm may not cope with the faults, if it may not.
	Note string

	// Under [election.Model.SpanningTree]: the tree's edges, each as the smaller
	// id and the larger, and the sum of their costs.
	Tree       [][2]election.ID
	TreeWeight float64
}

// Messages counts what was sent, whether or not it arrived, by [election.Class].
type Messages struct {
	Election, Announce, Control, Total int64
}

// Violation is a property that did not hold.
type Violation struct {
	// Property is one-leader, agreement, winner, final-decision, termination,
	// message-bound, time-bound, one-per-tick, spanning-tree or no-panic.
	Property string
	Detail   string
}

func (v Violation) Error() string { return v.Property + ": " + v.Detail }

// OK reports whether every property held.
func (r Result) OK() bool { return len(r.Violations) == 0 }

// Err returns the violations as one error, or nil if there are none.
func (r Result) Err() error {
	errs := make([]error, len(r.Violations))
	for i, violation := range r.Violations {
		errs[i] = violation
	}
	return errors.Join(errs...)
}

// Run runs an election until all is quiet. An election that fails is a Result
// with violations. The error is for a Config that makes no sense, a cancelled
// context or a trace that could not be written.
func Run(ctx context.Context, config Config) (Result, error) {
	s, err := instance.New(instance.Config{
		Algorithm: config.Algorithm, Graph: config.Graph,
		IDs: config.IDs, Initiators: config.Initiators, Diameter: config.Diameter,
	})
	if err != nil {
		return Result{}, err
	}
	options := simulator.Options{
		Schedule: instance.Schedule(config.Schedule), Seed: config.Seed,
		Loss: config.Loss, Reorder: config.Reorder, MaxSteps: config.MaxSteps,
	}
	for _, f := range config.Faults {
		options.Faults = append(options.Faults, f.fault)
	}
	if config.Trace != nil {
		options.Trace = trace.NewWriter(config.Trace)
	}
	report, err := simulator.Run(ctx, s, options)
	if err != nil {
		return Result{}, err
	}
	return newResult(report), nil
}

func newResult(report instance.Report) Result {
	result := Result{
		Leader: valueOr(report.Leader, election.None), Leaders: report.Leaders,
		Messages: Messages(report.Messages), Time: report.Time, Note: report.Note,
		MessageBound: valueOr(report.Bound, -1), TimeBound: valueOr(report.TimeBound, -1),
		Tree: report.Tree, TreeWeight: valueOr(report.TreeWeight, 0),
	}
	for _, v := range report.Violations {
		result.Violations = append(result.Violations, Violation{Property: string(v.Property), Detail: v.Detail})
	}
	return result
}

func valueOr[T any](pointer *T, otherwise T) T {
	if pointer == nil {
		return otherwise
	}
	return *pointer
}
