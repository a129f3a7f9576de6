// Package leasecheck searches every run of the lease's real voter and holder,
// within bounds, for a breach of its two promises.
//
// It first runs every action of each in every state that it can reach
// (automaton.go), then follows each party as the set of states that it could be
// in (party.go), and searches the combinations (cluster.go).
package leasecheck

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/lab/checker/explore"
)

// Bounds limits what the contenders do. Time, delay, loss, duplication, pauses
// and the voters' restarts have no bound.
type Bounds struct {
	TTL      lease.Duration `json:"ttl"`      // in ticks
	Tenures  int            `json:"tenures"`  // in all; the contenders take them in turn
	Requests int            `json:"requests"` // in each tenure: Acquires and Renews
}

// DefaultBounds returns the bounds of "hustings check lease".
func DefaultBounds() Bounds { return Bounds{TTL: 4, Tenures: 2, Requests: 2} }

func (b Bounds) validate() error {
	// Each request has a grant and a refusal from each voter, and each is a bit of a messageSet.
	const maxTTL, maxTenures, maxRequests = 20, 4, 64 / (2 * Voters)
	switch {
	case b.TTL < 3 || b.TTL > maxTTL:
		return fmt.Errorf("the TTL is %d ticks, and must be from 3 to %d: a shorter lease cannot be renewed", b.TTL, maxTTL)
	case b.Tenures < 2 || b.Tenures > maxTenures:
		return fmt.Errorf("the number of tenures is %d, and must be from 2 to %d", b.Tenures, maxTenures)
	}
	if most := maxRequests / ((b.Tenures + 1) / Contenders); b.Requests < 2 || b.Requests > most {
		return fmt.Errorf("the number of requests is %d, and with %d tenures must be from 2 to %d", b.Requests, b.Tenures, most)
	}
	return nil
}

// Property is a promise of the lease.
type Property string

// The promises.
const (
	P1 Property = "P1" // tenures never overlap
	P2 Property = "P2" // tokens rise from tenure to tenure
)

var breaches = map[Property]string{P1: "two tenures overlap", P2: "a later tenure's token is no higher than an earlier one's"}

// Violation is a run that breaks a promise.
type Violation struct {
	Property Property `json:"property"`
	Detail   string   `json:"detail"`
	Steps    []Step   `json:"steps"`
}

// Step is one thing that a voter or a contender does.
type Step struct {
	Tick int    `json:"time"`
	Text string `json:"text"`
}

// sighting is a set of things that must each happen in some run. A lease that
// never let anyone lead would keep both promises.
type sighting uint8

// The things that must sometimes happen.
const (
	sawWon sighting = 1 << iota
	sawRenewed
	sawLapsed
	sawHandedOver
	sawWaited
	sawStored
	sawRestored
	sawReleased
)

func (s sighting) when(seen bool) sighting {
	if seen {
		return s
	}
	return 0
}

// words describes each member of the set.
func (s sighting) words() (words []string) {
	for i, text := range []string{
		"a contender wins the lease",
		"a renewal extends it",
		"a lease lapses",
		"the lead passes from one tenure to another",
		"a voter waits out an empty start",
		"a grant waits for the disk",
		"a restarted voter honours a stored grant",
		"a release frees a grant",
	} {
		if s&(1<<i) != 0 {
			words = append(words, text)
		}
	}
	return words
}

// Report is the outcome of a check: the output of --json.
type Report struct {
	explore.Summary
	Voters     int      `json:"voters"`
	Contenders int      `json:"contenders"`
	Bounds     Bounds   `json:"bounds"`
	Seen       []string `json:"seen"` // what happened in some run
	*Violation
}

// result is the outcome of one search.
type result struct {
	explore.Stats
	violation *Violation
	cutOff    error
	seen      sighting
}

// Run checks the lease. Its searches run side by side and share the limit on memory.
func Run(ctx context.Context, bounds Bounds, limits explore.Limits) (Report, error) {
	if err := bounds.validate(); err != nil {
		return Report{}, err
	}
	all := plans(bounds)
	workers := min(cmp.Or(limits.Workers, runtime.GOMAXPROCS(0)), len(all))
	results := make([]result, len(all))
	progress := tally{stats: make([]explore.Stats, len(all)), report: limits.Progress}
	var group errgroup.Group
	group.SetLimit(workers)
	for i := range all {
		// A violation stops only the later searches, so that the same one is always reported.
		own := ctx
		var stopLater context.CancelFunc
		ctx, stopLater = context.WithCancel(ctx)
		defer stopLater()
		group.Go(func() error {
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
	return combine(bounds, results), nil
}

func combine(bounds Bounds, results []result) Report {
	var total result
	for _, r := range results {
		total = result{total.Plus(r.Stats), r.violation, cmp.Or(total.cutOff, r.cutOff), total.seen | r.seen}
		if r.violation != nil {
			break
		}
	}
	if missed := (^total.seen).words(); total.cutOff == nil && len(missed) > 0 {
		total.cutOff = errors.New("the search proves nothing, as it never happens that " + missed[0])
	}
	return Report{total.Summary(total.violation != nil, total.cutOff), Voters, Contenders, bounds, total.seen.words(), total.violation}
}

func (p *plan) search(ctx context.Context, limits explore.Limits) result {
	c, err := newCluster(ctx, p, limits.Memory)
	if err != nil {
		return result{cutOff: err}
	}
	found, _ := explore.Search(ctx, c.system(), limits) // its expander returns no error
	r := result{Stats: found.Stats, cutOff: found.CutOff}
	if found.Found {
		r.violation = c.tell(found.Path)
	} else if r.cutOff == nil && p.clocksAgree && p.tokens[0] < p.tokens[1] {
		// The same search, with a handover counted as a breach, must find one.
		c.anyHandover, limits.Progress = true, nil
		handover, _ := explore.Search(ctx, c.system(), limits)
		r.seen, r.cutOff = sawHandedOver.when(handover.Found), handover.CutOff
	}
	for _, party := range c.parties {
		r.seen |= party.seen
	}
	return r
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
