// Package checker is the model checker for election algorithms: it explores
// every schedule of the real processes. Package check is its public face.
package checker

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
)

// Options widen a check beyond the algorithm's own model, or limit it.
type Options struct {
	Reorder       bool `json:"reorder,omitempty"`
	Loss          bool `json:"loss,omitempty"`
	Crashes       int  `json:"crashes,omitempty"`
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
	Model     string `json:"model"`     // the schedules covered, in words
	Instances int    `json:"instances"` // arrangements of ids and initiators searched
	*Counterexample
}

// maxWidth bounds the nodes and one-way links of a network, which are the words of a state.
const maxWidth = 4096

// Run checks an election. A limit or the end of ctx gives the verdict unknown.
// The error is for options that make no sense, or an algorithm that cannot be checked.
func Run(ctx context.Context, s *instance.Setup, options Options) (Report, error) {
	if width := s.Graph.Nodes() + s.Graph.Links(); width > maxWidth {
		return Report{}, fmt.Errorf("%s is too large to check: it has %d nodes and one-way links together, and the limit is %d", s.Graph.Name(), width, maxWidth)
	}
	if options.Crashes < 0 || options.Crashes > len(s.IDs) {
		return Report{}, fmt.Errorf("the number of crashes is %d: it must be from 0 to %d", options.Crashes, len(s.IDs))
	}
	r := options.rules(s.Algorithm.Model)
	c := checker{Options: options, Report: Report{Algorithm: s.Algorithm.Name, Topology: s.Graph.Name(), Model: r.String()}}
	// A crash excuses a change of mind, so the runs without one are judged on their own.
	passes := []rules{r}
	if r.crashes > 0 {
		options.Crashes = 0
		passes = []rules{options.rules(s.Algorithm.Model), r}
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

func (o Options) rules(model election.Model) rules {
	r := rules{timing: model.Timing, reorder: o.Reorder, loss: o.Loss, crashes: o.Crashes, safetyOnly: o.SafetyOnly}
	if o.LateTimeouts {
		r.timing = election.Asynchronous
	}
	if r.timed() {
		r.maxDelay = 1
	}
	r.persistent = !o.NoReduction && r.crashes == 0
	r.dropIgnored = !o.NoReduction && !r.timed()
	return r
}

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
	m, result, err := search(ctx, s, r, limits)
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
			cycle.Stats = result.Stats
			return m, cycle, err
		}
	}
}
