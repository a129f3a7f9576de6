//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

// targets holds a run against what the project aims for.
func targets(run report.Run) (all []report.Target) {
	add := func(what string, measured float64, bound report.Bound, limit float64) {
		all = append(all, report.Target{What: what, Measured: measured, Bound: bound, Limit: limit})
	}
	for _, nodes := range sizes(run) {
		overRaft := func(section string, ours rig.System, unit string) float64 {
			f := complete(in(run, section))
			return f.of(rig.Entrant{System: ours, Nodes: nodes}, unit).Median() / f.of(rig.Entrant{System: rig.Raft, Nodes: nodes}, unit).Median()
		}
		voters, tradeoff := fmt.Sprintf(", %d voters", nodes), complete(in(run, "tradeoff"))
		add("Failover at an equal stall, over raft's"+voters, atEqualStall(tradeoff, rig.Raft, nodes), report.AtMost, 0.5)
		add("Failover at an equal stall, over raft's at its best"+voters, atEqualStall(tradeoff, rig.RaftPatient, nodes), report.Below, 1)
		if limit, set := map[int]float64{3: 0.3, 5: 0.5}[nodes]; set {
			add("Idle traffic, over raft's"+voters, overRaft("idle", rig.Hustings, traffic), report.AtMost, limit)
		}
		add("Handover, over raft's"+voters, overRaft("handover", rig.Hustings, took), report.AtMost, 0.3)
		add("kill -9 under `run`, over raft's"+voters, overRaft("kill", rig.HustingsRun, took), report.AtMost, 0.005)
	}
	checker := in(run, "checker")
	add("The checker's rate over SPIN's, with hashes on one core", checker.benchmark(hashesOnly, "states/s-ratio"), report.AtLeast, 2)
	add("Checks of `ring-list` on 4 that finish, of 1", checker.benchmark("RingListOn4", "finished"), report.AtLeast, 1)
	return all
}

// complete returns nothing if Hustings failed a trial, for it must not meet a target by those that are left.
func complete(f figures) figures {
	failed := func(r report.Row) bool {
		return (r.Name == string(rig.Hustings) || r.Name == string(rig.HustingsRun)) && r.Ended() < r.Trials
	}
	if slices.ContainsFunc(f, failed) {
		return nil
	}
	return f
}

// atEqualStall returns the worst ratio of our failover to a rival's, over those of our
// settings whose stall lies between two of the rival's.
func atEqualStall(f figures, rival rig.System, nodes int) float64 {
	var ratios report.Sample
	theirs := f.tradeoff(rival, nodes)
	for _, ours := range f.tradeoff(rig.Hustings, nodes).Points {
		if ratio := ours.Y / theirs.At(ours.X); !math.IsNaN(ratio) {
			ratios = append(ratios, ratio)
		}
	}
	return ratios.Worst()
}
