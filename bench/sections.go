//go:build linux

package main

import "github.com/hustings/hustings/bench/internal/rig"

// section is what can be measured alone.
type section struct {
	name string

	// Either it compares systems,
	compare    comparison
	sideBySide bool // beside its neighbours that are too
	// or it gathers Go benchmarks.
	benchmarks  []benchmark
	mostlyWaits bool // so they can all run at once
}

var sections = []section{
	{name: "tradeoff", sideBySide: true, compare: together(stalls, failOver(acrossSettings, 10, rig.Strike{Fault: rig.Lose}))},
	{name: "lost", sideBySide: true, compare: failOver(with(defaultEtcd), 15, rig.Strike{Fault: rig.Lose})},
	{name: "freeze", sideBySide: true, compare: failOver(common, 10, rig.Strike{Fault: rig.Freeze})},
	{name: "cut", sideBySide: true, compare: failOver(common, 5, rig.Strike{Fault: rig.Cut})},
	{name: "distant", sideBySide: true, compare: together(unprovoked, failOver(farApart, 10, rig.Strike{Fault: rig.Lose}))},
	{name: "kill", compare: failOver(with(guarded), 10, rig.Strike{Fault: rig.Kill, Calm: true})},
	{name: "handover", compare: failOver(common, 20, rig.Strike{Fault: rig.Handover, Calm: true})},
	{name: "start", compare: coldStart},
	{name: "idle", compare: idle},
	{name: "arbiters", mostlyWaits: true, benchmarks: []benchmark{
		{dir: "arbiter/internal/conformance", tags: "servers", pattern: "Arbiters/etcd/CutOff", trials: 5},
		{dir: "arbiter/internal/conformance", tags: "servers", pattern: "Arbiters/kubernetes/CutOff/hustings", trials: 5},
		{dir: "arbiter/internal/conformance", tags: "servers", pattern: "Arbiters/kubernetes/CutOff/client-go", trials: 3},
	}},
	{name: "nominators", benchmarks: []benchmark{
		{dir: "internal/e2e/clusterbench", pattern: "Nominator", trials: 5},
		{dir: "internal/cluster/protocol", pattern: "Nominators", length: "100x"},
	}},
	{name: "checker", benchmarks: []benchmark{{dir: "bench/spin", pattern: "On4", length: "1x"}}},
	{name: "parts", benchmarks: []benchmark{
		{dir: "internal/e2e/clusterbench", pattern: "ManyElections/=1000", trials: 2},
		{dir: ".", pattern: "Check", length: "500ms"},
		{dir: "sim", pattern: "ChangRoberts", trials: 3},
		{dir: "internal/lab/netrun/spawn", pattern: "GHSOn100Nodes/random", trials: 3},
	}},
}
