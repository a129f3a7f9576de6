//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

const (
	// capacity is the most [rig.Entrant.Load] that runs at once. It keeps two cores
	// mostly idle.
	capacity = 32
	// slow is a timeout so long that its trials are few, and all wait together.
	slow       = time.Minute
	slowTrials = 5
)

// lab runs trials side by side.
type lab struct {
	*rig.Rig
	options
	room *semaphore.Weighted

	mutex   sync.Mutex
	servers map[rig.Entrant]*rig.Servers // by [rig.Entrant.Needs]
}

func newLab(r *rig.Rig, o options) *lab {
	return &lab{Rig: r, options: o, room: semaphore.NewWeighted(capacity), servers: map[rig.Entrant]*rig.Servers{}}
}

// serversFor returns the servers that an entrant shares with its like, or nil if it needs none.
func (l *lab) serversFor(ctx context.Context, e rig.Entrant) (servers *rig.Servers, err error) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	needs, _ := e.Needs()
	if l.servers[needs] == nil {
		l.servers[needs], err = l.StartServers(ctx, e)
	}
	return l.servers[needs], err
}

func (l *lab) close() error {
	var problems []error
	for _, servers := range l.servers {
		problems = append(problems, servers.Close())
	}
	return errors.Join(problems...)
}

func (l *lab) sideBySide(ctx context.Context, comparisons []comparison) ([]report.Result, error) {
	results, problems := make([]report.Result, len(comparisons)), make([]error, len(comparisons))
	var running sync.WaitGroup
	for i, compare := range comparisons {
		running.Go(func() { results[i], problems[i] = compare(ctx, l) })
	}
	running.Wait()
	return results, errors.Join(problems...)
}

// sized returns each entrant in each size of cluster.
func (l *lab) sized(entrants []rig.Entrant) (all []rig.Entrant) {
	for _, e := range entrants {
		for _, e.Nodes = range l.Nodes {
			all = append(all, e)
		}
	}
	return all
}

// values is what one trial measured, by unit.
type values map[string]float64

// plan is some trials of each of some entrants.
type plan struct {
	entrants []rig.Entrant
	trials   int
	waits    bool  // a trial waits out the entrant's timeout
	spacing  int64 // how many times its load a trial takes up
	trial    func(e rig.Entrant, servers *rig.Servers, phase float64) (values, error)
}

// run runs a plan's trials in a random order, so that noise falls on all alike. A
// trial that fails is recorded as such.
func (l *lab) run(ctx context.Context, p plan) (report.Result, error) {
	type job struct {
		row     int
		servers *rig.Servers
		phase   float64
		load    int64
	}
	var result report.Result
	var jobs []job
	entrants := slices.DeleteFunc(l.sized(p.entrants), func(e rig.Entrant) bool { return p.waits && l.Longest > 0 && e.Period() > l.Longest })
	for row, e := range entrants {
		servers, err := l.serversFor(ctx, e)
		if err != nil {
			return result, err
		}
		trials, load := cmp.Or(l.Trials, p.trials), min(capacity, e.Load()*p.spacing)
		if p.waits && e.Period() >= slow {
			trials, load = min(trials, slowTrials), 0
		}
		result.Rows = append(result.Rows, newRow(e, trials))
		for _, phase := range phases(trials) {
			jobs = append(jobs, job{row, servers, phase, load})
		}
	}
	rand.Shuffle(len(jobs), func(i, j int) { jobs[i], jobs[j] = jobs[j], jobs[i] })
	slices.SortStableFunc(jobs, func(a, b job) int { return cmp.Compare(min(a.load, 1), min(b.load, 1)) }) // the slow first

	var running sync.WaitGroup
	var mutex sync.Mutex
	for _, j := range jobs {
		if err := l.room.Acquire(ctx, j.load); err != nil {
			return report.Result{}, err
		}
		running.Go(func() {
			defer l.room.Release(j.load)
			e := entrants[j.row]
			measured, err := p.trial(e, j.servers, j.phase)
			mutex.Lock()
			defer mutex.Unlock()
			if err != nil {
				result.Failures = append(result.Failures, fmt.Sprintf("%v: %v", e, err))
				log.Print(result.Failures[len(result.Failures)-1])
				return
			}
			record(result.Rows[j.row], measured)
		})
	}
	running.Wait()
	return result, nil
}

// phases returns a random point in each of n equal parts of a cycle, so that even a
// few trials cover all of it.
func phases(n int) []float64 {
	all := make([]float64, n)
	for i := range all {
		all[i] = (float64(i) + rand.Float64()) / float64(n)
	}
	return all
}

func newRow(e rig.Entrant, trials int) report.Row {
	return report.Row{
		Name: string(e.System), Timeout: e.Period(), Default: e.Timeout == 0, Nodes: e.Nodes, RoundTrip: e.RoundTrip,
		Trials: trials, Values: map[string]report.Sample{},
	}
}

func record(row report.Row, measured values) {
	for unit, value := range measured {
		row.Values[unit] = append(row.Values[unit], math.Round(value*1000)/1000)
	}
}
