//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"os/exec"
	"runtime"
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
	lasted    = "two-leaders-ms"
	traffic   = "kB/s"
	processor = "percent-of-a-core"
	memory    = "MiB"
	changes   = "changes"
	minutes   = "minutes"
	busy      = "percent-busy"
)

const short = 300 * time.Millisecond

var (
	atDefaults = []rig.Entrant{{System: rig.Hustings}, {System: rig.Raft}, {System: rig.Etcd}, {System: rig.Memberlist}}

	// atEveryTimeout is in order of timeout. Raft's default is 1 s, and etcd's TTL is in whole seconds.
	atEveryTimeout = []rig.Entrant{
		{System: rig.Etcd},
		{System: rig.Memberlist},
		{System: rig.Hustings},
		{System: rig.Hustings, Timeout: time.Second},
		{System: rig.Raft},
		{System: rig.Etcd, Timeout: time.Second},
		{System: rig.Memberlist, Timeout: time.Second},
		{System: rig.Hustings, Timeout: short},
		{System: rig.Raft, Timeout: short},
		{System: rig.Memberlist, Timeout: short},
	}
)

// comparison measures a section. It runs in the sandbox.
type comparison func(context.Context, *lab) (report.Result, error)

// calmSpacing thins out the clusters that run beside a trial of a few milliseconds.
const calmSpacing = 2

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
			return values{
				took: status.Milliseconds(failover), lasted: status.Milliseconds(overlap.Lasted),
				claimed: oneIf(overlap.Claimed), verified: oneIf(overlap.Verified),
			}, err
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

func coldStart(ctx context.Context, l *lab) (report.Result, error) {
	return l.run(ctx, plan{entrants: atEveryTimeout, trials: 10, spacing: calmSpacing,
		trial: func(e rig.Entrant, servers *rig.Servers, _ float64) (values, error) {
			start, err := l.ColdStart(ctx, e, servers)
			return values{took: status.Milliseconds(start)}, err
		},
	})
}

// steadily starts one cluster of each entrant, with its own servers if it needs
// any, and has watch fill in their rows.
func (l *lab) steadily(ctx context.Context, entrants []rig.Entrant, trials int, watch func([]*rig.Steady, []report.Row) error) (result report.Result, err error) {
	entrants = l.sized(entrants)
	clusters, servers := make([]*rig.Steady, len(entrants)), make([]*rig.Servers, len(entrants))
	var starting errgroup.Group
	for i, e := range entrants {
		result.Rows = append(result.Rows, newRow(e, trials))
		starting.Go(func() (err error) {
			if e.System == rig.Etcd {
				if servers[i], err = l.StartServers(ctx, e.Timeout); err != nil {
					return err
				}
			}
			clusters[i], err = l.Settle(ctx, e, servers[i])
			return err
		})
	}
	if err := starting.Wait(); err != nil {
		return result, err
	}
	err = watch(clusters, result.Rows)
	for i, c := range clusters {
		if err = errors.Join(err, c.Close()); servers[i] != nil {
			err = errors.Join(err, servers[i].Close())
		}
	}
	return result, err
}

func idle(ctx context.Context, l *lab) (report.Result, error) {
	// A trial is as long as the slowest of the default cycles, memberlist's full exchange.
	trials, window := cmp.Or(l.Trials, 2), cmp.Or(l.Watch, 30*time.Second)
	return l.steadily(ctx, atEveryTimeout, trials, func(clusters []*rig.Steady, rows []report.Row) error {
		var watching errgroup.Group
		for i, c := range clusters {
			watching.Go(func() error {
				for range trials {
					before, errBefore := c.Usage()
					time.Sleep(window)
					after, errAfter := c.Usage()
					if err := errors.Join(errBefore, errAfter); err != nil {
						return err
					}
					seconds := after.At.Sub(before.At).Seconds()
					record(rows[i], values{
						traffic:   float64(after.Sent-before.Sent) / 1000 / seconds,
						processor: 100 * (after.Processor - before.Processor).Seconds() / seconds,
						memory:    float64(after.Resident) / (1 << 20),
					})
				}
				return nil
			})
		}
		return watching.Wait()
	})
}

// burnersPerCore keeps every core busy, with another process always waiting for it.
const burnersPerCore = 2

func saturation(ctx context.Context, l *lab) (report.Result, error) {
	window := cmp.Or(l.Watch, 10*time.Minute)
	return l.steadily(ctx, atDefaults, 1, func(clusters []*rig.Steady, rows []report.Row) error {
		burning, stop := context.WithCancel(ctx)
		defer stop()
		for range burnersPerCore * runtime.NumCPU() {
			if err := exec.CommandContext(burning, "sh", "-c", "while :; do :; done").Start(); err != nil {
				return err
			}
		}
		share, err := busyFor(window)
		if err != nil {
			return err
		}
		for i, c := range clusters {
			asking, cancel := context.WithTimeout(ctx, 30*time.Second)
			count, err := c.Changes(asking)
			if cancel(); err != nil {
				return err
			}
			record(rows[i], values{changes: float64(count), minutes: window.Minutes(), busy: 100 * share})
		}
		return nil
	})
}
