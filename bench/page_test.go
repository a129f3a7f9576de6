//go:build linux

package main

import (
	"encoding/xml"
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

func TestPageAndChartShowTheRunThatIsKept(t *testing.T) {
	run, err := report.Load(resultsPath)
	page, errPage := os.ReadFile(pagePath)
	drawn, errChart := os.ReadFile(chartPath)
	if err := errors.Join(err, errPage, errChart); err != nil {
		t.Fatal(err)
	}
	if fresh, err := refresh(string(page), run); err != nil || fresh != string(page) || chart(run) != string(drawn) {
		t.Errorf(`the page or its chart is out of date (%v): run "go run . -sections= -write"`, err)
	}
	if err := xml.Unmarshal(drawn, new(struct{})); err != nil {
		t.Errorf("the chart is malformed: %v", err)
	}
}

func runOf(section string, rows ...report.Row) report.Run {
	return report.Run{Sections: map[string]report.Result{section: {Rows: rows}}}
}

func TestNoTargetIsMetWithoutFigures(t *testing.T) {
	for _, target := range targets(runOf("idle", report.Row{Name: "something else", Nodes: 3})) {
		if target.Verdict() != "not measured" {
			t.Errorf("%s: %s", target.What, target.Verdict())
		}
	}
}

func TestVerdictsOfAComparison(t *testing.T) {
	for want, ours := range map[string]report.Sample{"met": {1, 3}, "missed": {3, 5}, "not measured": {1}} {
		rows := figures{newRow(rig.Entrant{System: rig.Hustings, Nodes: 3}, 2), newRow(rig.Entrant{System: rig.Raft, Nodes: 3}, 2)}
		rows[0].Values[took], rows[1].Values[took] = ours, report.Sample{8, 12}
		all := targets(runOf("handover", rows...))
		handover := all[slices.IndexFunc(all, func(target report.Target) bool { return strings.HasPrefix(target.What, "Handover") })]
		if got := handover.Verdict(); got != want {
			t.Errorf("%v in two trials, against 8 and 12, is %q, want %q", ours, got, want)
		}
	}
}

func TestFailoversAreComparedAtEqualStalls(t *testing.T) {
	row := func(system rig.System, timeout time.Duration, stall, failover float64) report.Row {
		r := newRow(rig.Entrant{System: system, Timeout: timeout * time.Millisecond, Nodes: 3}, 2)
		r.Values[fatal], r.Values[took] = report.Sample{2 * stall, stall}, report.Sample{failover, failover}
		return r
	}
	f := figures{
		row(rig.Raft, 500, 250, 1000), row(rig.Raft, 1000, 750, 3000),
		row(rig.Hustings, 500, 375, 375),    // a quarter of raft's 1,500
		row(rig.Hustings, 1000, 500, 1000),  // half of its 2,000
		row(rig.Hustings, 2000, 1000, 9000), // beyond its settings
	}
	if got := atEqualStall(f, rig.Raft, 3); got != 0.5 {
		t.Errorf("the worst ratio is %v, want 0.5", got)
	}
}

func TestOnlyAWholeRunIsKept(t *testing.T) {
	for arguments, allowed := range map[string]bool{"-write": true, "-write -sections=": true, "-write -sections=idle": false, "-write -nodes=3": false} {
		if _, err := parse(strings.Fields(arguments)); (err == nil) != allowed {
			t.Errorf("%s: %v", arguments, err)
		}
	}
}

func TestReadBenchmarks(t *testing.T) {
	rows := readBenchmarks([]byte("goos: linux\nBenchmarkKill/ttl=2s-2 \t 1 \t 2500000 ns/op \t 20 trials \t 7.5 median-ms\nPASS\n"))
	if len(rows) != 1 || rows[0].Name != "Kill/ttl=2s" || rows[0].Trials != 20 ||
		figures(rows).benchmark("Kill", "median-ms") != 7.5 || figures(rows).benchmark("Kill", "ms/op") != 2.5 {
		t.Errorf("got %+v", rows)
	}
}
