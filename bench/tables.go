//go:build linux

package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
	"github.com/hustings/hustings/election"
)

// block is a part of the page that is made from some sections of a run.
type block struct {
	name     string
	sections []string
	render   func(report.Run) string
}

var blocks = []block{
	{"tradeoff", []string{"tradeoff"}, tradeoffTable},
	{"faults", []string{"lost", "kill", "handover", "start"}, faultsTable},
	{"overlap", []string{"freeze", "cut"}, overlapTable},
	{"idle", []string{"idle"}, idleTable},
	{"distant", []string{"distant"}, distantTable},
	{"arbiters", []string{"arbiters"}, arbitersTable},
	{"nominators", []string{"nominators"}, nominatorsTable},
	{"checker", []string{"checker"}, checkerText},
	{"parts", []string{"parts"}, partsText},
}

// column is a heading, and how to fill an entrant's cell under it.
type column struct {
	head string
	cell func(rig.Entrant) string
}

func systems(entrants []rig.Entrant, columns ...column) string {
	table := report.Table{Head: []string{"System"}, Labels: 1}
	for _, c := range columns {
		table.Head = append(table.Head, c.head)
	}
	for _, e := range entrants {
		cells := []string{string(e.System)}
		if e.System == rig.Etcd {
			cells[0] += ", " + report.Duration(e.Period())
		}
		for _, c := range columns {
			cells = append(cells, c.cell(e))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table.String()
}

// bySize gives a figure for each size of cluster, between slashes.
func bySize(run report.Run, figure func(rig.Entrant) float64) func(rig.Entrant) string {
	return func(e rig.Entrant) string {
		var parts []string
		for _, e.Nodes = range sizes(run) {
			parts = append(parts, report.Number(figure(e)))
		}
		if !slices.ContainsFunc(parts, func(part string) bool { return part != report.Missing }) {
			return report.Missing
		}
		return strings.Join(parts, "/")
	}
}

func medians(run report.Run, section, unit string) func(rig.Entrant) string {
	return bySize(run, func(e rig.Entrant) float64 { return in(run, section).of(e, unit).Median() })
}

func worst(run report.Run, section string) func(rig.Entrant) string {
	return func(e rig.Entrant) string { return report.Number(in(run, section).of(e, took).Worst()) }
}

func tradeoffTable(run report.Run) string {
	var entrants []rig.Entrant
	for _, line := range lines {
		entrants = append(entrants, rig.Entrant{System: line.system, Timeout: commonSetting})
	}
	stall := func(e rig.Entrant) float64 { return in(run, "tradeoff").of(e, fatal).Least() }
	failover := func(e rig.Entrant) float64 { return in(run, "tradeoff").of(e, took).Median() }
	return systems(entrants, column{"Stall, ms", bySize(run, stall)}, column{"Failover, ms", bySize(run, failover)},
		column{"Failover ÷ stall", bySize(run, func(e rig.Entrant) float64 { return math.Round(10*failover(e)/stall(e)) / 10 })})
}

func faultsTable(run report.Run) string {
	return systems(slices.Insert(with(defaultEtcd), 1, guarded),
		column{"Host lost", medians(run, "lost", took)}, column{"Its worst", worst(run, "lost")}, column{"kill -9", medians(run, "kill", took)},
		column{"Handover", medians(run, "handover", took)}, column{"Cold start", medians(run, "start", took)})
}

func overlapTable(run report.Run) string {
	count := func(unit string, sections ...string) func(rig.Entrant) string {
		return func(e rig.Entrant) string {
			var all report.Sample
			for _, section := range sections {
				all = append(all, in(run, section).of(e, unit)...)
			}
			return fmt.Sprintf("%s of %d", report.Number(all.Count()), len(all))
		}
	}
	return systems(common,
		column{"Frozen", count(claimed, "freeze")}, column{"Cut off", count(claimed, "cut")}, column{"Either, verified", count(verified, "freeze", "cut")})
}

func idleTable(run report.Run) string {
	exceptPostgres := func(unit string) func(rig.Entrant) string { // whose processes are not all counted
		return func(e rig.Entrant) string {
			if e.System == rig.Postgres {
				return report.Missing
			}
			return medians(run, "idle", unit)(e)
		}
	}
	return systems(common,
		column{"kB/s", medians(run, "idle", traffic)}, column{"% of a core", exceptPostgres(processor)}, column{"MiB", exceptPostgres(memory)})
}

func distantTable(run report.Run) string {
	f := in(run, "distant")
	var columns []column
	for _, roundTrip := range roundTrips {
		at := func(cell func(rig.Entrant) string) func(rig.Entrant) string {
			return func(e rig.Entrant) string {
				e.RoundTrip = roundTrip
				return cell(e)
			}
		}
		columns = append(columns, column{report.Duration(roundTrip) + ": host lost", at(medians(run, "distant", took))},
			column{"Worst", at(worst(run, "distant"))}, column{"Changes", at(medians(run, "distant", changes))})
	}
	return systems(travellers, columns...) +
		fmt.Sprintf("\n*Changes* counts the changes of leader in %s s with no other fault.\n", report.Number(f.benchmark(string(rig.Hustings), watched)))
}

func arbitersTable(run report.Run) string {
	table := report.Table{Head: []string{"Client", "Median, ms", "Worst", "Overlaps"}, Labels: 1}
	for _, client := range [][2]string{
		{"Hustings on etcd", "etcd/CutOff/hustings"},
		{"etcd's `concurrency`", "etcd/CutOff/concurrency"},
		{"Hustings on Kubernetes", "kubernetes/CutOff/hustings"},
		{"client-go", "kubernetes/CutOff/client-go"},
	} {
		for _, r := range in(run, "arbiters") {
			if figure := func(unit string) string { return report.Number(r.Values[unit].Median()) }; r.Name == "Arbiters/"+client[1] {
				table.Rows = append(table.Rows, []string{client[0], figure("failover-median-ms"), figure("failover-worst-ms"), fmt.Sprint(figure("overlaps"), " of ", r.Trials)})
			}
		}
	}
	return table.String()
}

// nominatorsTable puts the count of messages from the simulator beside the times of real processes.
func nominatorsTable(run report.Run) string {
	f := in(run, "nominators")
	names, counts, times := []string{"Nominator"}, []string{"Messages"}, []string{"Failover, TTLs"}
	for _, r := range f {
		if name, timed := strings.CutPrefix(r.Name, "Nominator/"); timed {
			messages := report.Number(f.benchmark("Nominators/"+name, "messages/failover"))
			if name == election.NextInLine {
				messages = "none"
			}
			names, counts, times = append(names, "`"+name+"`"), append(counts, messages), append(times, report.Number(f.benchmark(r.Name, "median-TTL")))
		}
	}
	return report.Table{Head: names, Labels: 1, Rows: [][]string{counts, times}}.String()
}

const wholeStates, hashesOnly = "ExtinctionOn4/whole-states", "ExtinctionOn4/hash-compaction"

func checkerText(run report.Run) string {
	table, f := report.Table{Head: []string{"Checker", "States", "Seconds", "MiB"}, Labels: 1}, in(run, "checker")
	for _, tool := range [][3]string{{"Hustings", hashesOnly, ""}, {"SPIN, hashes only", hashesOnly, "spin-"}, {"SPIN, whole states", wholeStates, "spin-"}} {
		cells := []string{tool[0]}
		for _, unit := range []string{"states", "s", "MiB"} {
			cells = append(cells, report.Number(f.benchmark(tool[1], tool[2]+unit)))
		}
		table.Rows = append(table.Rows, cells)
	}
	outcome := "finishes in"
	if f.benchmark("RingListOn4", "finished") != 1 {
		outcome = "is cut off after"
	}
	return fmt.Sprintf("%s\n`check ring-list` on 4 nodes %s %s s.\n", table, outcome, report.Number(f.benchmark("RingListOn4", "s")))
}

func partsText(run report.Run) string {
	figure := func(name, unit string) string { return report.Number(in(run, "parts").benchmark(name, unit)) }
	const many = "ManyElections/elections=1000"
	return fmt.Sprintf("- With 1,000 elections, the busiest of three members uses %s%% of a core and %s MiB. All fail over in %s TTL.\n"+
		"- `Tenure.Check` takes %s ns.\n"+
		"- The simulator delivers %s million messages a second, for Chang-Roberts on a ring of 6,000.\n"+
		"- `hustings elect ghs --local` on 100 processes takes %s s.\n",
		figure(many, "%-of-a-core"), figure(many, "peak-MiB"), figure(many, "worst-TTL"),
		figure("Check", "ns/op"), figure("ChangRoberts", "sim-Mmsg/cpu-s"), figure("GHSOn100Nodes", "s/election"))
}
