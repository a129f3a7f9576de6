//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
	"github.com/hustings/hustings/status"
)

// The units of a comparison's values.
const (
	took      = "ms"
	claimed   = "two-leaders"
	verified  = "two-leaders-verified"
	traffic   = "kB/s"
	processor = "percent-of-a-core"
	memory    = "MiB"
	changes   = "changes"
	watched   = "seconds-watched"
	fatal     = "fatal-stall-ms"
)

// serverTimeout stands in for a default where there is none, or where it is a minute.
const serverTimeout = 2 * time.Second

var (
	// common is each system as it is commonly set up.
	common = []rig.Entrant{
		{System: rig.Hustings},
		{System: rig.Raft},
		{System: rig.Etcd, Timeout: serverTimeout},
		{System: rig.Postgres, Timeout: serverTimeout},
		{System: rig.Memberlist},
	}
	guarded, defaultEtcd = rig.Entrant{System: rig.HustingsRun}, rig.Entrant{System: rig.Etcd}

	// Raft's settings reach both sides of every stall that Hustings survives, so that the two can be compared there.
	acrossSettings = slices.Concat(
		atTimeouts(rig.Hustings, 500, 1000, 2000),
		atTimeouts(rig.HustingsPatient, 500, 1000, 2000),
		atTimeouts(rig.Raft, 500, 1000, 3500),
		atTimeouts(rig.RaftPatient, 300, 1000, 2000),
		atTimeouts(rig.Etcd, 1000, 2000, 3000),
		atTimeouts(rig.Postgres, 500, 1000, 2000),
		atTimeouts(rig.Memberlist, 500, 1000, 2000),
	)

	// Memberlist's settings are for a LAN.
	travellers = common[:4]
	roundTrips = []time.Duration{50 * time.Millisecond, 200 * time.Millisecond}
	farApart   = apart(travellers, roundTrips)
)

func with(more ...rig.Entrant) []rig.Entrant { return slices.Concat(common, more) }

func atTimeouts(system rig.System, milliseconds ...time.Duration) (entrants []rig.Entrant) {
	for _, count := range milliseconds {
		entrants = append(entrants, rig.Entrant{System: system, Timeout: count * time.Millisecond})
	}
	return entrants
}

func apart(entrants []rig.Entrant, roundTrips []time.Duration) (all []rig.Entrant) {
	for _, e := range entrants {
		for _, e.RoundTrip = range roundTrips {
			all = append(all, e)
		}
	}
	return all
}

// comparison measures a section. It runs in the sandbox.
type comparison func(context.Context, *lab) (report.Result, error)

// calmSpacing thins out the clusters that run beside a trial of a few milliseconds.
const calmSpacing = 3

func failOver(entrants []rig.Entrant, trials int, strike rig.Strike) comparison {
	return func(ctx context.Context, l *lab) (report.Result, error) {
		p := plan{entrants: entrants, trials: trials, waits: strike.Fault != rig.Handover, spacing: 1}
		if strike.Calm {
			p.spacing = calmSpacing
		}
		p.trial = func(e rig.Entrant, servers *rig.Servers, phase float64) (values, error) {
			strike := strike
			strike.Phase = phase
			failover, overlap, err := l.FailOver(ctx, e, servers, strike)
			return values{took: status.Milliseconds(failover), claimed: oneIf(overlap.Claimed), verified: oneIf(overlap.Verified)}, err
		}
		return l.run(ctx, p)
	}
}

func oneIf(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}

// together runs comparisons of the same entrants side by side. Each keeps its own rows.
func together(parts ...comparison) comparison {
	return func(ctx context.Context, l *lab) (all report.Result, err error) {
		results, err := l.sideBySide(ctx, parts)
		for _, r := range results {
			all.Rows, all.Failures = append(all.Rows, r.Rows...), append(all.Failures, r.Failures...)
		}
		return all, err
	}
}

func stalls(ctx context.Context, l *lab) (report.Result, error) {
	return l.run(ctx, plan{entrants: acrossSettings, trials: 4, waits: true, spacing: 1,
		trial: func(e rig.Entrant, servers *rig.Servers, phase float64) (values, error) {
			stall, err := l.FatalStall(ctx, e, servers, phase)
			return values{fatal: status.Milliseconds(stall)}, err
		},
	})
}

// unprovoked counts the changes of leader that a lossy network causes by itself.
func unprovoked(ctx context.Context, l *lab) (report.Result, error) {
	window := cmp.Or(l.Watch, time.Minute)
	return l.run(ctx, plan{entrants: farApart, trials: 1, spacing: 1,
		trial: func(e rig.Entrant, servers *rig.Servers, _ float64) (values, error) {
			c, err := l.Settle(ctx, e, servers)
			if err != nil {
				return nil, err
			}
			time.Sleep(window)
			asking, cancel := context.WithTimeout(ctx, 30*time.Second)
			defer cancel()
			count, err := c.Changes(asking)
			return values{changes: float64(count), watched: window.Seconds()}, errors.Join(err, c.Close())
		},
	})
}

func coldStart(ctx context.Context, l *lab) (report.Result, error) {
	return l.run(ctx, plan{entrants: common, trials: 5, spacing: calmSpacing,
		trial: func(e rig.Entrant, servers *rig.Servers, _ float64) (values, error) {
			start, err := l.ColdStart(ctx, e, servers)
			return values{took: status.Milliseconds(start)}, err
		},
	})
}

// idle gives each cluster servers of its own, and counts what they use too.
func idle(ctx context.Context, l *lab) (report.Result, error) {
	// The window is as long as the slowest of the default cycles, memberlist's full exchange.
	window := cmp.Or(l.Watch, 30*time.Second)
	var result report.Result
	var watching errgroup.Group
	var starting sync.WaitGroup
	entrants := l.sized(common)
	starting.Add(len(entrants))
	for _, e := range entrants {
		row := newRow(e, 1)
		result.Rows = append(result.Rows, row)
		watching.Go(func() error {
			var c *rig.Steady
			servers, err := l.StartServers(ctx, e)
			if err == nil {
				c, err = l.Settle(ctx, e, servers)
			}
			if starting.Done(); err != nil {
				return err
			}
			starting.Wait()
			before, errBefore := c.Usage()
			time.Sleep(window)
			after, errAfter := c.Usage()
			seconds := after.At.Sub(before.At).Seconds()
			record(row, values{
				traffic:   float64(after.Sent-before.Sent) / 1000 / seconds,
				processor: 100 * (after.Processor - before.Processor).Seconds() / seconds,
				memory:    float64(after.Resident) / (1 << 20),
			})
			return errors.Join(errBefore, errAfter, c.Close(), servers.Close())
		})
	}
	return result, watching.Wait()
}
