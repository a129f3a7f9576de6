//go:build linux

package main

import (
	"slices"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

// section is a part of the page that is measured, kept and refreshed as one.
type section struct {
	name      string
	onRequest bool // it is not in a plain run

	// Either it compares systems,
	compare    comparison
	sideBySide bool // beside its neighbours that are too
	// or it gathers Go benchmarks.
	benchmarks  []benchmark
	mostlyWaits bool // so they can all run at once

	tables  func([]report.Row) string // by default, [report.Benchmarks]
	targets func(figures) []report.Target
}

var sections = []section{
	{
		name: "lost", sideBySide: true, compare: failOver(atEveryTimeout, 30, rig.Strike{Fault: rig.Lose}),
		tables: systems(times), targets: lostTargets,
	},
	{
		name: "freeze", sideBySide: true, compare: failOver(atEveryTimeout, 10, rig.Strike{Fault: rig.Freeze}),
		tables: systems(times, twoLeaders...), targets: exclusionTarget("a freeze"),
	},
	{
		name: "cut", sideBySide: true, compare: failOver(atEveryTimeout, 10, rig.Strike{Fault: rig.Cut}),
		tables: systems(times, twoLeaders...), targets: exclusionTarget("a cut"),
	},
	{
		name: "kill", sideBySide: true, compare: failOver(atEveryTimeout, 10, rig.Strike{Fault: rig.Kill}),
		tables: systems(times),
	},
	{
		name:    "run",
		compare: failOver([]rig.Entrant{{System: rig.HustingsRun}, {System: rig.Raft}}, 20, rig.Strike{Fault: rig.Kill, Calm: true}),
		tables:  systems(times, twoLeaders[0]), targets: runTargets,
	},
	{
		name:    "handover",
		compare: failOver(slices.Insert(slices.Clone(atDefaults), 1, rig.Entrant{System: rig.HustingsNoDisk}), 50, rig.Strike{Fault: rig.Handover, Calm: true}),
		tables:  systems(times, twoLeaders[0]), targets: handoverTargets,
	},
	{name: "start", compare: coldStart, tables: systems(times)},
	{
		name: "idle", compare: idle, targets: idleTargets,
		tables: systems([]report.Column{report.Median("kB/s", traffic), report.Median("% of a core", processor), report.Worst("MiB", memory)}),
	},
	{
		name: "saturation", onRequest: true, compare: saturation, targets: saturationTargets,
		tables: systems([]report.Column{report.Worst("changes of leader", changes)}, report.Worst("Minutes", minutes), report.Median("Cores busy, %", busy)),
	},
	{
		name: "elections", targets: electionsTargets,
		benchmarks: []benchmark{{dir: "internal/e2e/clusterbench", pattern: "ManyElections", trials: 3}},
	},
	{
		name: "node", mostlyWaits: true, targets: nodeTargets,
		benchmarks: []benchmark{
			{dir: "internal/e2e/clusterbench", pattern: "Failover", trials: 30},
			{dir: "internal/e2e/clusterbench", pattern: "Resignation|Start|Idle", trials: 10},
		},
	},
	{
		name: "guard", targets: guardTargets,
		benchmarks: []benchmark{{dir: "internal/e2e/runtest", pattern: ".", length: "1x"}},
	},
	{
		name: "nominators", mostlyWaits: true, tables: nominators, targets: nominatorTargets,
		benchmarks: []benchmark{
			{dir: "internal/e2e/clusterbench", pattern: "Nominator", trials: 10},
			{dir: "internal/cluster/protocol", pattern: "Nominators", length: "100x"},
		},
	},
	{
		name: "arbiters", mostlyWaits: true, targets: arbiterTargets,
		benchmarks: []benchmark{
			{dir: "arbiter/internal/conformance", tags: "servers", pattern: "Arbiters/etcd", trials: 5},
			{dir: "arbiter/internal/conformance", tags: "servers", pattern: "Arbiters/kubernetes/(Crash|Handover)", trials: 5},
			{dir: "arbiter/internal/conformance", tags: "servers", pattern: "Arbiters/kubernetes/CutOff", trials: 5},
		},
	},
	{
		name: "simulator", targets: simulatorTargets,
		benchmarks: []benchmark{{dir: "sim", pattern: "ChangRoberts", trials: 3}, {dir: "sim", pattern: "Large", length: "1x"}},
	},
	{
		name: "checker", tables: checkers, targets: checkerTargets,
		benchmarks: []benchmark{
			{dir: "bench/spin", pattern: ".", length: "1x"},
			{dir: "internal/lab/checker/leasecheck", pattern: "DefaultBounds", length: "1x"},
		},
	},
	{
		name: "lab", targets: labTargets,
		benchmarks: []benchmark{{dir: "internal/e2e/browsertest", tags: "browser", pattern: ".", trials: 5}},
	},
	{
		name: "elect", targets: electTargets,
		benchmarks: []benchmark{{dir: "internal/lab/netrun/spawn", pattern: "GHSOn100Nodes", trials: 3}},
	},
	{
		name: "parts", targets: partsTargets,
		benchmarks: []benchmark{
			{dir: ".", pattern: "Check", length: "500ms"},
			{dir: "internal/cluster/store", pattern: ".", length: "500ms"},
			{dir: "topology", pattern: ".", length: "1x"},
		},
	},
}

func (s section) render(result report.Result) string {
	text := "Not measured.\n"
	switch {
	case len(result.Rows) == 0:
	case s.tables == nil:
		text = report.Benchmarks(result.Rows)
	default:
		text = s.tables(result.Rows)
	}
	if s.compare == nil && len(result.Failures) > 0 { // a comparison shows them row by row
		text += "\n**A benchmark of this section failed.**\n"
	}
	return text
}

func (s section) judge(result report.Result) []report.Target {
	if s.targets == nil {
		return nil
	}
	return s.targets(result.Rows)
}
