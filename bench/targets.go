//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

// figures is one section's rows. A ratio never reaches into another section, which
// may have been measured at another time.
type figures []report.Row

// system returns an entrant's values. It has none for a Hustings that failed a trial,
// which must not meet a target by the trials that are left.
func (f figures) system(e rig.Entrant, unit string) report.Sample {
	for _, r := range f {
		if r.Name == string(e.System) && r.Timeout == e.Period() && r.Nodes == e.Nodes && (e.System == rig.Raft || r.Ended() == r.Trials) {
			return r.Values[unit]
		}
	}
	return nil
}

// overRaft returns a target for each size of cluster: a statistic of ours over that of raft.
func (f figures) overRaft(what string, ours rig.Entrant, unit string, statistic func(report.Sample) float64, bound report.Bound, limit float64) (targets []report.Target) {
	for _, ours.Nodes = range f.sizes() {
		raft := rig.Entrant{System: rig.Raft, Timeout: ours.Timeout, Nodes: ours.Nodes}
		ratio := statistic(f.system(ours, unit)) / statistic(f.system(raft, unit))
		targets = append(targets, report.Target{What: fmt.Sprintf("%s over raft's, %d nodes", what, ours.Nodes), Measured: ratio, Bound: bound, Limit: limit})
	}
	return targets
}

func (f figures) sizes() (sizes []int) {
	for _, r := range f {
		sizes = append(sizes, r.Nodes)
	}
	slices.Sort(sizes)
	return slices.Compact(sizes)
}

// hustings pools all its trials.
func (f figures) hustings() report.Row {
	return report.Pool(slices.DeleteFunc(slices.Clone(f), func(r report.Row) bool { return r.Name != string(rig.Hustings) }))
}

// of returns the largest value of a Go benchmark's case, or of all the cases under it.
func (f figures) of(name, unit string) float64 {
	var values report.Sample
	for _, r := range f {
		if r.Name == name || strings.HasPrefix(r.Name, name+"/") {
			values = append(values, r.Values[unit]...)
		}
	}
	return values.Worst()
}

func atMost(what string, measured, limit float64) report.Target {
	return report.Target{What: what, Measured: measured, Bound: report.AtMost, Limit: limit}
}

func below(what string, measured, limit float64) report.Target {
	return report.Target{What: what, Measured: measured, Bound: report.Below, Limit: limit}
}

func lostTargets(f figures) (targets []report.Target) {
	for _, timeout := range []time.Duration{time.Second, short} {
		what, ours := "Host lost, both at "+report.Duration(timeout), rig.Entrant{System: rig.Hustings, Timeout: timeout}
		targets = slices.Concat(targets,
			f.overRaft(what+": median", ours, took, report.Sample.Median, report.AtMost, 0.55),
			f.overRaft(what+": worst", ours, took, report.Sample.Worst, report.AtMost, 0.5))
	}
	return targets
}

func exclusionTarget(after string) func(figures) []report.Target {
	return func(f figures) []report.Target {
		all := f.hustings()
		what := fmt.Sprintf("Trials with two leaders after %s, of %d", after, all.Ended())
		return []report.Target{atMost(what, all.Values[claimed].Count(), 0)}
	}
}

func runTargets(f figures) []report.Target {
	return f.overRaft("kill -9 under `run`, defaults: median", rig.Entrant{System: rig.HustingsRun}, took, report.Sample.Median, report.AtMost, 1.0/50)
}

func handoverTargets(f figures) []report.Target {
	return f.overRaft("Handover, both with a disk: median", rig.Entrant{System: rig.Hustings}, took, report.Sample.Median, report.AtMost, 1)
}

func idleTargets(f figures) []report.Target {
	return f.overRaft("Idle, defaults: bytes", rig.Entrant{System: rig.Hustings}, traffic, report.Sample.Median, report.Below, 1)
}

func saturationTargets(f figures) []report.Target {
	all := f.hustings().Values
	count := all[changes].Worst()
	if count == 0 && all[minutes].Worst() < 10 {
		count = math.NaN() // a shorter watch can miss the target, but not meet it
	}
	return []report.Target{atMost("Changes of leader in 10 minutes with every core saturated", count, 0)}
}

func electionsTargets(f figures) []report.Target {
	const few, many = "ManyElections/elections=100", "ManyElections/elections=1000"
	growth := func(unit string) float64 { return f.of(many, unit) / f.of(few, unit) }
	return []report.Target{
		atMost("1,000 elections: worst time for all to fail over, TTLs", f.of(many, "worst-TTL"), 1.5),
		below("1,000 elections: idle, % of a core on the busiest node", f.of(many, "%-of-a-core"), 5),
		below("1,000 elections: MiB on the largest node", f.of(many, "peak-MiB"), 100),
		atMost("1,000 elections over 100: the largest ratio of processor time, bytes and memory", max(growth("%-of-a-core"), growth("kB/s"), growth("peak-MiB")), 10),
	}
}

func nodeTargets(f figures) []report.Target {
	return []report.Target{
		atMost("`node` killed or frozen: the highest median, TTLs", f.of("Failover", "median-TTL"), 0.98),
		atMost("`node` killed or frozen: worst, TTLs", f.of("Failover", "worst-TTL"), 1.1),
		below("`node` resigns, no data directory: median ms", f.of("Resignation/disk=false", "median-ms"), 5),
		below("`node` idle: kB/s for three, without headers", f.of("Idle", "kB/s"), 10),
		atMost("`node` idle: MiB each", f.of("Idle", "MiB-each"), 30),
	}
}

func guardTargets(f figures) []report.Target {
	return []report.Target{
		below("`run` killed, at any TTL: the highest median, ms", f.of("Kill", "median-ms"), 40),
		below("`run` resigns: median ms from one command to the next", f.of("Resignation", "median-ms"), 20),
	}
}

func nominatorTargets(f figures) []report.Target {
	return []report.Target{atMost("Any nominator: worst failover, TTLs", f.of("Nominator", "worst-TTL"), 1.2)}
}

func arbiterTargets(f figures) []report.Target {
	const etcd, kubernetes, ttl = "Arbiters/etcd/", "Arbiters/kubernetes/", 2000
	both := func(name, unit string) float64 { return max(f.of(etcd+name, unit), f.of(kubernetes+name, unit)) }
	cutOff := func(name string) float64 { return f.of(kubernetes+"CutOff/"+name, "failover-median-ms") }
	return []report.Target{
		atMost("On an arbiter, cut off: overlaps", both("CutOff/hustings", "overlaps"), 0),
		atMost("On etcd, cut off: worst ms beyond the TTL", f.of(etcd+"CutOff/hustings", "failover-worst-ms")-ttl, 600),
		below("On Kubernetes, cut off: median over client-go's", cutOff("hustings")/cutOff("client-go"), 1),
		below("On an arbiter, `run` killed: the higher median, ms", both("CrashUnderGuard", "failover-median-ms"), 100),
	}
}

func simulatorTargets(f figures) []report.Target {
	growth := func(small string) float64 { return f.of(small+"0", "cpu-ns/message") / f.of(small, "cpu-ns/message") }
	worst := max(growth("Large/hs/biring:100000"), growth("Large/dkr/ring:100000"), growth("Large/ghs/random:10000"))
	return []report.Target{
		atMost("Simulator: processor time over that of goroutines and channels", f.of("ChangRoberts", "cpu-ratio"), 0.5),
		atMost("Simulator: seconds for the slowest large run", f.of("Large", "ms/op")/1000, 60),
		atMost("Simulator: MiB for the largest", f.of("Large", "peak-MiB"), 2048),
		atMost("Simulator: time for a message with ten times the nodes, the worst ratio", worst, 1),
	}
}

func checkerTargets(f figures) []report.Target {
	const extinction = "ExtinctionOn4/whole-states"
	return []report.Target{
		{What: "Checker, extinction on 4: states a second over SPIN's", Measured: f.of(extinction, "states/s-ratio"), Bound: report.AtLeast, Limit: 2},
		below("Checker, extinction on 4: memory over SPIN's", f.of(extinction, "memory-ratio"), 1),
		atMost("Checker, Chang-Roberts: states after reduction over SPIN's", f.of("ChangRoberts", "states-ratio"), 1),
		atMost("Checker, Chang-Roberts on 100: seconds", f.of("ChangRoberts/ring-100", "s"), 1),
		below("`check lease`: seconds", f.of("DefaultBounds", "ms/op")/1000, 40),
	}
}

func labTargets(f figures) []report.Target {
	return []report.Target{
		atMost("The lab's first picture: worst ms", f.of("FirstPicture", "worst-ms"), 1000),
		atMost("A seek in the lab, on 750 nodes: worst ms", f.of("Seek", "worst-ms"), 100),
	}
}

func electTargets(f figures) []report.Target {
	return []report.Target{atMost("`elect ghs --local` on 100 nodes: seconds", f.of("GHSOn100Nodes", "s/election"), 5)}
}

func partsTargets(f figures) []report.Target {
	return []report.Target{atMost("`Tenure.Check`: allocations", f.of("Check", "allocs/op"), 0)}
}
