// Package compare sweeps algorithms over sizes, orders of ids and seeds, and
// sums up what they cost.
package compare

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/simulator"
	"github.com/hustings/hustings/topology"
)

// Version is the version of a [Table] as JSON.
const Version = 1

// Table is a sweep's result, by size, then algorithm, then order of ids.
type Table struct {
	Version int   `json:"version"`
	Rows    []Row `json:"rows"`
}

// Row sums up the runs of one algorithm on one network with one order of ids.
type Row struct {
	Algorithm string `json:"algorithm"`
	Topology  string `json:"topology"`
	Nodes     int    `json:"nodes"`
	IDs       string `json:"ids"`
	Runs      int    `json:"runs"`

	Messages Spread `json:"messages"` // of the election class
	Bound    *int64 `json:"bound"`
	// LowerBound is N·H_N, where it applies: no message-driven election on
	// one-way rings of unknown size, begun by all, averages fewer messages.
	LowerBound *float64 `json:"lower_bound"`
	Time       Spread   `json:"time"`
	TimeBound  *int64   `json:"time_bound"`

	About resolve.Algorithm `json:"-"` // as configured for this network, with the bounds' formulas

	LargestMessage int `json:"largest_message"` // in words
	LargestState   int `json:"largest_state"`

	Failed  int      `json:"failed"`            // runs that were not ok
	Failure *Failure `json:"failure,omitempty"` // the one with the smallest seed
}

// Spread is a cost over several runs.
type Spread struct {
	Least float64 `json:"least"`
	Mean  float64 `json:"mean"`
	Most  float64 `json:"most"`
}

// Failure is a run that was not ok.
type Failure struct {
	Setup     instance.Spec      `json:"setup"`
	Violation instance.Violation `json:"violation"`
}

// sample is what is kept of one run.
type sample struct {
	messages, time   float64
	bound, timeBound *int64
	sizes            simulator.Sizes
	lowerBounded     bool
	failure          *Failure
}

// Run runs the plan on every core. The table is the same whatever their number.
// Unless it is nil, progress is often told how many runs are done and how many
// steps have been taken, by one goroutine at a time.
func (p *Plan) Run(ctx context.Context, progress func(runs int, steps int64)) (Table, error) {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	tally := tally{report: progress}
	samples := make([][]sample, len(p.cells))
	// The largest go first, so that no core is left with a long run at the end.
	for i, c := range slices.Backward(p.cells) {
		samples[i] = make([]sample, c.seeds)
		for j := 0; j < c.seeds && running.Err() == nil; j++ {
			group.Go(func() error {
				defer tally.add(1, 0)
				return budget.Share(running, simulator.Footprint(c.graph), func(alone bool) (err error) {
					samples[i][j], err = c.run(running, uint64(j+1), simulator.Options{Shared: !alone, Progress: tally.watch()})
					return err
				})
			})
		}
	}
	if err := group.Wait(); err != nil {
		return Table{}, err
	}
	if ctx.Err() != nil {
		return Table{}, context.Cause(ctx)
	}
	table := Table{Version: Version}
	for i, c := range p.cells {
		table.Rows = append(table.Rows, c.row(samples[i]))
	}
	return table, nil
}

// tally adds up the progress of runs on many goroutines.
type tally struct {
	lock   sync.Mutex
	runs   int
	steps  int64
	report func(runs int, steps int64)
}

func (t *tally) add(runs int, steps int64) {
	t.lock.Lock()
	defer t.lock.Unlock()
	if t.runs, t.steps = t.runs+runs, t.steps+steps; t.report != nil {
		t.report(t.runs, t.steps)
	}
}

// watch returns the Progress of one run.
func (t *tally) watch() func(steps int64) {
	var before int64
	return func(steps int64) {
		t.add(0, steps-before)
		before = steps
	}
}

func prepare(spec instance.Spec, graph *topology.Graph) (*instance.Setup, simulator.Options, error) {
	s, err := resolve.OnGraph(spec, graph)
	if err != nil {
		return nil, simulator.Options{}, err
	}
	options, err := resolve.SimOptions(spec)
	if err == nil {
		err = options.Check(s)
	}
	return s, options, err
}

// run takes from host only what concerns the process, and not the election.
func (c cell) run(ctx context.Context, seed uint64, host simulator.Options) (result sample, err error) {
	c.spec.Seed = seed
	s, options, err := prepare(c.spec, c.graph)
	if err != nil {
		return result, err
	}
	options.Sizes, options.Shared, options.Progress = &result.sizes, host.Shared, host.Progress
	report, err := simulator.Run(ctx, s, options)
	if err != nil {
		return result, err
	}
	result.messages, result.bound = float64(report.Messages.Election), report.Bound
	result.time, result.timeBound = report.Time, report.TimeBound
	model := s.Algorithm.Model
	result.lowerBounded = c.graph.Suits(election.OneWayRing) == nil && len(s.Initiators) == len(s.IDs) &&
		model.Timing == election.Asynchronous && model.Knows == 0
	if !report.OK {
		result.failure = &Failure{Setup: c.spec, Violation: report.Violations[0]}
	}
	return result, nil
}

func (c cell) row(samples []sample) Row {
	row := Row{
		Algorithm: c.name, Topology: c.graph.Name(), Nodes: c.graph.Nodes(), IDs: c.spec.IDs, Runs: len(samples), About: c.about,
		Messages: spread(samples, func(s sample) float64 { return s.messages }),
		Time:     spread(samples, func(s sample) float64 { return s.time }),
	}
	if samples[0].lowerBounded {
		row.LowerBound = new(float64(row.Nodes) * harmonic(row.Nodes))
	}
	for _, s := range slices.Backward(samples) {
		row.Bound, row.TimeBound = larger(row.Bound, s.bound), larger(row.TimeBound, s.timeBound)
		row.LargestMessage, row.LargestState = max(row.LargestMessage, s.sizes.Message), max(row.LargestState, s.sizes.State)
		if s.failure != nil {
			row.Failed, row.Failure = row.Failed+1, s.failure
		}
	}
	return row
}

func spread(samples []sample, cost func(sample) float64) Spread {
	result := Spread{Least: cost(samples[0])}
	for _, s := range samples {
		result.Least, result.Most = min(result.Least, cost(s)), max(result.Most, cost(s))
		result.Mean += cost(s)
	}
	result.Mean /= float64(len(samples))
	return result
}

func larger(a, b *int64) *int64 {
	if a == nil || b != nil && *b > *a {
		return b
	}
	return a
}

func harmonic(n int) (sum float64) {
	for i := n; i > 0; i-- {
		sum += 1 / float64(i)
	}
	return sum
}
