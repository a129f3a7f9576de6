// Package leasecheck runs the lease's real voter and holder in search of a
// breach of its promises.
//
// It searches every run of several small clusters (models.go), and takes seeded
// walks through larger ones (walk.go). Both keep to what the lease assumes, which
// assume.go makes exact.
package leasecheck

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/lab/checker/explore"
)

// Contenders is how many holders compete in a search.
const Contenders = 2

// Bounds limits a check. Time, heartbeats, loss and pauses have no bound.
type Bounds struct {
	TTL      lease.Duration `json:"ttl"`      // in ticks, in the model of late messages
	Tenures  int            `json:"tenures"`  // in each model with fixed terms
	Requests int            `json:"requests"` // under way at once in the model of late messages: all but one are held up
	Restarts int            `json:"restarts"` // in each model of a change of terms; the smallest get one more
	Walks    int            `json:"walks"`    // how many, with seeds from 1
}

// DefaultBounds returns the bounds of "hustings check lease".
func DefaultBounds() Bounds { return Bounds{TTL: 4, Tenures: 2, Requests: 2, Restarts: 1, Walks: 300} }

const maxRequests = 10

func (b Bounds) validate() error {
	for _, bound := range []struct {
		name               string
		value, least, most int64
	}{
		{"TTL in ticks", int64(b.TTL), 3, 20},
		{"number of tenures", int64(b.Tenures), 2, 4},
		{"number of requests", int64(b.Requests), 2, maxRequests},
		{"number of restarts", int64(b.Restarts), 1, 9},
		{"number of walks", int64(b.Walks), 0, 1e8},
	} {
		if bound.value < bound.least || bound.value > bound.most {
			return fmt.Errorf("the %s is %d, and must be from %d to %d", bound.name, bound.value, bound.least, bound.most)
		}
	}
	return nil
}

// Property is a promise of the lease.
type Property string

// The promises.
const (
	P1       Property = "P1"       // tenures never overlap
	P2       Property = "P2"       // tokens rise from tenure to tenure
	P3       Property = "P3"       // claimed ticks rise, so none is claimed twice
	Recovery Property = "recovery" // once all have the same settings, those are the terms, and somebody leads
)

// Violation is a run that breaks a promise.
type Violation struct {
	Property Property `json:"property"`
	Detail   string   `json:"detail"`
	Seed     uint64   `json:"seed,omitempty"` // of the walk that found it
	Steps    []Step   `json:"steps"`
}

func newViolation(broken Property, steps []Step) *Violation {
	return &Violation{Property: broken, Steps: steps, Detail: map[Property]string{
		P1:       "two tenures overlap",
		P2:       "a later tenure's token is no higher than an earlier one's",
		P3:       "a claimed tick is no higher than an earlier one",
		Recovery: "the faults are over, but a change does not finish or nobody leads",
	}[broken]}
}

// Step is one thing that happens in a run.
type Step struct {
	Tick int    `json:"time"`
	Text string `json:"text"`
}

// Walks counts the seeded walks of a check.
type Walks struct {
	Taken   int `json:"taken"`
	Stopped int `json:"stopped"` // early, at the case that the lease assumes away
	Tenures int `json:"tenures"` // that led
}

// Searched is the size of one model.
type Searched struct {
	Name   string `json:"name"`
	States int64  `json:"states"`
}

// Report is the outcome of a check: the output of --json.
type Report struct {
	explore.Summary
	Voters     int        `json:"voters"` // in the largest model
	Contenders int        `json:"contenders"`
	Bounds     Bounds     `json:"bounds"`
	Models     []Searched `json:"models"` // whose searches finished
	Walks      Walks      `json:"walks"`
	Seen       []string   `json:"seen"` // what happened in some run
	*Violation
}

// result is the outcome of one search, or of some walks.
type result struct {
	explore.Stats
	walks     Walks
	violation *Violation
	cutOff    error
	seen      sighting
}

// demanding withholds the verdict of a finished search in which something never happened.
func (r result) demanding(must sighting, name string) result {
	if missed := (must &^ r.seen).words(); r.cutOff == nil && r.violation == nil && len(missed) > 0 {
		r.cutOff = fmt.Errorf("the check of %s proves nothing, as it never happens that %s", name, missed[0])
	}
	return r
}

// Run checks the lease. Its searches run side by side and share the limit on memory.
func Run(ctx context.Context, bounds Bounds, limits explore.Limits) (Report, error) {
	if err := bounds.validate(); err != nil {
		return Report{}, err
	}
	const maxWorkers = 4 // or each would get too little of the memory
	all, workers := models(bounds), min(cmp.Or(limits.Workers, runtime.GOMAXPROCS(0)), maxWorkers)
	results := make([]result, len(all)+1) // the walks come last
	progress := tally{stats: make([]explore.Stats, len(all)), report: limits.Progress}
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range results {
		// A violation stops only the later searches, so that the same one is always reported.
		own := ctx
		var stopLater context.CancelFunc
		ctx, stopLater = context.WithCancel(ctx)
		defer stopLater()
		group.Go(func() error {
			if i == len(all) {
				results[i] = walkSeeds(own, 1, bounds.Walks)
				return nil
			}
			results[i] = all[i].search(own, explore.Limits{
				Memory: cmp.Or(limits.Memory, explore.DefaultMemory) / int64(workers), Workers: 1,
				Progress: func(stats explore.Stats) { progress.update(i, stats) },
			})
			if results[i].violation != nil {
				stopLater()
			}
			return nil
		})
	}
	_ = group.Wait() // the searches return no error
	return combine(bounds, all, results), nil
}

func combine(bounds Bounds, all []*model, results []result) Report {
	report := Report{Contenders: Contenders, Bounds: bounds, Models: []Searched{}}
	for _, m := range all {
		report.Voters = max(report.Voters, len(m.settings))
	}
	var total result
	for i, r := range results {
		total = result{total.Plus(r.Stats), r.walks, r.violation, cmp.Or(total.cutOff, r.cutOff), total.seen | r.seen}
		if r.violation != nil {
			break
		}
		if i < len(all) && r.cutOff == nil {
			report.Models = append(report.Models, Searched{all[i].name, r.States})
		}
	}
	report.Summary = total.Summary(total.violation != nil, total.cutOff)
	report.Walks, report.Seen, report.Violation = total.walks, total.seen.words(), total.violation
	return report
}

// tally adds up the progress of several searches.
type tally struct {
	lock   sync.Mutex
	stats  []explore.Stats
	report func(explore.Stats)
}

func (t *tally) update(search int, stats explore.Stats) {
	if t.report == nil {
		return
	}
	t.lock.Lock()
	defer t.lock.Unlock()
	t.stats[search] = stats
	var total explore.Stats
	for _, s := range t.stats {
		total = total.Plus(s)
	}
	t.report(total)
}
