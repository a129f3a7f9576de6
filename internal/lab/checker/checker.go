// Package checker is the model checker for election algorithms: it explores
// every schedule of the real processes. Package check is its public face.
package checker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
)

// Options widen a check beyond the algorithm's own model, or limit it.
type Options struct {
	Reorder       bool `json:"reorder,omitempty"`
	Loss          bool `json:"loss,omitempty"`
	Crashes       int  `json:"crashes,omitempty"`
	Recoveries    int  `json:"recoveries,omitempty"`
	Terms         int  `json:"terms,omitempty"` // 0 for DefaultTerms
	LateTimeouts  bool `json:"late_timeouts,omitempty"`
	AllIDs        bool `json:"all_ids,omitempty"`
	AllInitiators bool `json:"all_initiators,omitempty"`
	SafetyOnly    bool `json:"safety_only,omitempty"`
	NoReduction   bool `json:"no_reduction,omitempty"`

	Limits explore.Limits `json:"-"` // for each search; Progress is given the running total
	Spec   *instance.Spec `json:"-"` // for the header of a counterexample's trace; may be nil
}

// Report is the outcome of a check: the output of --json.
type Report struct {
	explore.Summary
	Algorithm string `json:"algorithm"`
	Topology  string `json:"topology"`
	Model     string `json:"model"`          // the schedules covered, in words
	Instances int    `json:"instances"`      // arrangements of ids and initiators searched
	Note      string `json:"note,omitempty"` // why the algorithm may not cope with crashes
	*Counterexample
}

// DefaultTerms is the last term that an [election.Termed] process may enter, by default.
const DefaultTerms = 2

// maxTerms keeps the terms in which a process has led within one word.
const maxTerms = 63

// MaxWidth bounds the nodes and one-way links of a network, which are the words of a state.
const MaxWidth = 4096

// Run checks an election. A limit or the end of ctx gives the verdict unknown.
// The error is for options that make no sense, or an algorithm that cannot be checked.
func Run(ctx context.Context, s *instance.Setup, options Options) (Report, error) {
	if width := s.Graph.Nodes() + s.Graph.Links(); width > MaxWidth {
		return Report{}, fmt.Errorf("%s is too large to check: it has %d nodes and one-way links together, and the limit is %d", s.Graph.Name(), width, MaxWidth)
	}
	if err := options.check(s); err != nil {
		return Report{}, err
	}
	r := options.rules(s)
	c := checker{Options: options, Report: Report{Algorithm: s.Algorithm.Name, Topology: s.Graph.Name(), Model: r.String()}}
	// A crash excuses a change of mind, so the runs without one are judged on their own.
	passes := []rules{r}
	if r.crashes > 0 {
		if !r.notices {
			c.Note = s.CrashNote(true)
		}
		options.Crashes, options.Recoveries = 0, 0
		passes = []rules{options.rules(s), r}
	}
	for config := range instances(s, options) {
		instance, err := instance.New(config)
		if err != nil {
			return Report{}, err
		}
		c.Instances++
		for _, pass := range passes {
			if done, err := c.check(ctx, instance, pass); done {
				return c.Report, err
			}
		}
	}
	return c.Report, nil
}

func (o Options) check(s *instance.Setup) error {
	switch {
	case o.Recoveries < 0 || o.Recoveries > MaxWidth:
		return fmt.Errorf("the number of recoveries is %d: it must be from 0 to %d", o.Recoveries, MaxWidth)
	case o.Crashes < 0 || o.Crashes > len(s.IDs)+o.Recoveries:
		return fmt.Errorf("the number of crashes is %d: it must be from 0 to %d", o.Crashes, len(s.IDs)+o.Recoveries)
	case o.Recoveries > o.Crashes:
		return fmt.Errorf("only a crashed process can recover: allow at least as many crashes as recoveries, not %d and %d", o.Crashes, o.Recoveries)
	case o.Terms < 0 || o.Terms > maxTerms:
		return fmt.Errorf("the number of terms is %d: it must be from 1 to %d", o.Terms, maxTerms)
	case o.Terms > 0 && !termed(s):
		return fmt.Errorf("%s has no terms to bound", s.Algorithm.Name)
	}
	return nil
}

func termed(s *instance.Setup) bool {
	_, termed := s.Algorithm.New(s.Info(0, 1)).(election.Termed)
	return termed
}

func (o Options) rules(s *instance.Setup) rules {
	r := rules{
		timing: s.Algorithm.Model.Timing, reorder: o.Reorder, loss: o.Loss, safetyOnly: o.SafetyOnly,
		crashes: o.Crashes, recoveries: o.Recoveries, notices: o.Crashes > 0 && s.Notices(),
	}
	if o.LateTimeouts {
		r.timing = election.Asynchronous
	}
	if r.timed() {
		r.maxDelay = 1
	}
	r.persistent = !o.NoReduction && r.crashes == r.recoveries
	r.dropIgnored = !o.NoReduction && !r.timed() && r.recoveries == 0
	r.mayForgetTime = !o.NoReduction && r.timing == election.BoundedDelay && !r.reorder
	if termed(s) {
		r.terms = cmp.Or(o.Terms, DefaultTerms)
		r.branch()
	}
	return r
}

// branch gives up the reductions, whose arguments take each step to have one outcome.
func (r *rules) branch() { r.branches, r.persistent, r.dropIgnored = true, false, false }

func (r *rules) String() string {
	words := []string{[...]string{election.Asynchronous: "asynchronous", election.BoundedDelay: "bounded delay", election.LockStep: "lock step"}[r.timing], "FIFO links"}
	if r.reorder {
		words[1] = "links that reorder"
	}
	if r.loss {
		words = append(words, "loss")
	}
	if r.crashes > 0 {
		words = append(words, fmt.Sprintf("up to %d crashed", r.crashes))
	}
	if r.recoveries > 0 {
		words = append(words, fmt.Sprintf("up to %d recovered", r.recoveries))
	}
	if r.terms > 0 {
		words = append(words, fmt.Sprintf("terms up to %d", r.terms))
	}
	if r.safetyOnly {
		words = append(words, "safety only")
	}
	return strings.Join(words, ", ")
}

type checker struct {
	Options
	Report
	total explore.Stats
}

// check searches one instance, adds it to the report, and says whether to stop.
func (c *checker) check(ctx context.Context, s *instance.Setup, r rules) (done bool, err error) {
	limits := c.Limits
	if c.Limits.Progress != nil {
		limits.Progress = func(stats explore.Stats) { c.Limits.Progress(c.total.Plus(stats)) }
	}
	m, result, err := searchTimed(ctx, s, r, limits)
	if err != nil {
		return true, fmt.Errorf("%s cannot be checked: %w", s.Algorithm.Name, err)
	}
	c.total = c.total.Plus(result.Stats)
	c.Summary = c.total.Summary(result.Found, result.CutOff)
	if !result.Found {
		return result.CutOff != nil, nil
	}
	// A reduced search takes steps that have no bearing on the violation. A small
	// search without it may find a shorter run.
	if m.persistent || m.dropIgnored {
		const words = 2 << 20
		r.persistent, r.dropIgnored = false, false
		limits = explore.Limits{Memory: limits.Memory, States: int64(words / len(m.initial))}
		if plain, shortest, _ := search(ctx, s, r, limits); shortest.Found {
			m, result = plain, shortest
		}
	}
	c.Counterexample, err = m.tell(result, c.specOf(s))
	return true, err
}

// specOf describes the instance in which a violation was found.
func (c *checker) specOf(s *instance.Setup) *instance.Spec {
	if c.Spec == nil {
		return nil
	}
	commas := func(ids []election.ID) string {
		return strings.ReplaceAll(strings.Trim(fmt.Sprint(ids), "[]"), " ", ",")
	}
	spec := *c.Spec
	spec.IDs, spec.Initiators, spec.Reorder = commas(s.IDs), commas(s.Initiators), c.Reorder
	return &spec
}

// search looks for a bad state and then for a cycle. It starts again whenever
// one of its short cuts proves not to suit the algorithm.
func search(ctx context.Context, s *instance.Setup, r rules, limits explore.Limits) (*model, explore.Result, error) {
	for {
		m, err := newModel(s, r)
		if err != nil {
			return nil, explore.Result{}, err
		}
		result, err := explore.Search(ctx, m.system(), limits)
		switch {
		case errors.Is(err, errNeedsClock):
			r.clock = true
		case errors.Is(err, budget.ErrExceeded):
			return m, explore.Result{Stats: result.Stats, CutOff: fmt.Errorf("the search went %w", errors.Unwrap(err))}, nil
		case errors.Is(err, errNeedsDraws):
			r.branch()
		case err != nil || result.Found || result.CutOff != nil:
			return m, result, err
		case r.dropIgnored && !m.ignoredForGood():
			r.dropIgnored = false
		case r.safetyOnly && !r.persistent, m.mustEnd():
			return m, result, nil
		case r.safetyOnly:
			// A cycle is allowed, and on one a persistent set can put a node off for ever.
			r.persistent = false
		default:
			cycle, err := explore.FindCycle(ctx, m.system(), limits)
			if cycle.Found && r.branches {
				cycle = m.findTrap(ctx, limits)
			}
			cycle.Stats = result.Stats
			return m, cycle, err
		}
	}
}
