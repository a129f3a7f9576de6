//go:build linux

package main

import (
	"os"
	"testing"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

func TestPageShowsTheResultsThatAreKept(t *testing.T) {
	page, err := os.ReadFile(pagePath)
	if err != nil {
		t.Fatal(err)
	}
	if fresh, err := refresh(string(page)); err != nil || fresh != string(page) {
		t.Errorf(`the page is out of date (%v): run "go run . -sections= -write"`, err)
	}
}

func TestNoTargetIsMetWithoutFigures(t *testing.T) {
	unrelated := report.Result{Rows: []report.Row{{Name: "something else", Nodes: 3}}}
	for _, s := range sections {
		for _, target := range s.judge(unrelated) {
			if target.Verdict() != "not measured" {
				t.Errorf("%s: %s", target.What, target.Verdict())
			}
		}
	}
}

func TestVerdictsOfAComparison(t *testing.T) {
	for want, ours := range map[string]report.Sample{"met": {1, 3}, "**missed**": {3, 5}, "not measured": {1}} {
		rows := figures{newRow(rig.Entrant{System: rig.Hustings, Nodes: 3}, 2), newRow(rig.Entrant{System: rig.Raft, Nodes: 3}, 2)}
		rows[0].Values[took], rows[1].Values[took] = ours, report.Sample{2, 4}
		if got := handoverTargets(rows)[0].Verdict(); got != want {
			t.Errorf("%v in two trials, against 2 and 4, is %q, want %q", ours, got, want)
		}
	}
}

func TestReadBenchmarks(t *testing.T) {
	rows := readBenchmarks([]byte("goos: linux\nBenchmarkKill/ttl=2s-2 \t 1 \t 2500000 ns/op \t 20 trials \t 7.5 median-ms\nPASS\n"))
	if len(rows) != 1 || rows[0].Name != "Kill/ttl=2s" || rows[0].Trials != 20 ||
		figures(rows).of("Kill", "median-ms") != 7.5 || figures(rows).of("Kill", "ms/op") != 2.5 {
		t.Errorf("got %+v", rows)
	}
}
