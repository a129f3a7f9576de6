//go:build linux

package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

const (
	resultsPath = "results.json"
	pagePath    = "../docs/internals/performance.md"
	chartPath   = "../docs/internals/tradeoff.svg"
)

// pageSizes is the sizes of cluster that the page's text speaks of.
var pageSizes = []int{3, 5}

// summary is what the command prints.
func summary(run report.Run) string {
	var text strings.Builder
	for _, b := range blocks {
		if slices.ContainsFunc(b.sections, func(name string) bool { return len(in(run, name)) > 0 }) {
			fmt.Fprintf(&text, "## %s\n\n%s\n", b.name, b.render(run))
		}
	}
	fmt.Fprintf(&text, "## targets\n\n%s\n%s", report.Targets(targets(run)), setting(run))
	return text.String()
}

func writePage(run report.Run) error {
	page, err := os.ReadFile(pagePath)
	if err != nil {
		return err
	}
	fresh, err := refresh(string(page), run)
	if err != nil {
		return err
	}
	return errors.Join(os.WriteFile(pagePath, []byte(fresh), 0o644), os.WriteFile(chartPath, []byte(chart(run)), 0o644))
}

// refresh returns the page with every figure taken from a run.
func refresh(page string, run report.Run) (_ string, err error) {
	for _, b := range blocks {
		if page, err = report.Replace(page, b.name, b.render(run)); err != nil {
			return "", err
		}
	}
	return report.Replace(page, "setting", setting(run))
}

// setting says what a run was made on, and how far it can be trusted.
func setting(run report.Run) string {
	var trials, ended, unsound int
	for _, section := range run.Sections {
		missing := 0
		for _, r := range section.Rows {
			if r.Nodes > 0 {
				trials, ended, missing = trials+r.Trials, ended+r.Ended(), missing+r.Trials-r.Ended()
			}
		}
		unsound += max(0, len(section.Failures)-missing)
	}
	text := fmt.Sprintf("Measured on %s, %.0f%% busy beforehand, with\n%s.\nOf %s trials, %d failed and are left out.\n",
		run.Machine, 100*run.Busy, run.Software, report.Number(float64(trials)), trials-ended)
	if unsound > 0 {
		text += fmt.Sprintf("**%d whole benchmarks failed.**\n", unsound)
	}
	return text
}

// commonSetting is a timeout that every system in the chart is tried at.
const commonSetting = time.Second

// lines is those of the chart, in Okabe and Ito's colours, which the colour-blind can tell apart.
var lines = []struct {
	system rig.System
	pen    report.Pen
}{
	{rig.Hustings, report.Pen{Colour: "#0072b2"}},
	{rig.HustingsPatient, report.Pen{Colour: "#0072b2", Dashed: true}},
	{rig.Raft, report.Pen{Colour: "#d55e00"}},
	{rig.RaftPatient, report.Pen{Colour: "#d55e00", Dashed: true}},
	{rig.Etcd, report.Pen{Colour: "#009e73"}},
	{rig.Postgres, report.Pen{Colour: "#cc79a7"}},
	{rig.Memberlist, report.Pen{Colour: "#777"}},
}

func chart(run report.Run) string {
	c := report.Chart{Title: "Failover against the stall that a leader survives", X: "Stall survived, seconds", Y: "Median failover, seconds"}
	for _, line := range lines {
		c.Pens = append(c.Pens, line.pen)
	}
	for _, nodes := range sizes(run) {
		panel := report.Panel{Title: fmt.Sprint(nodes, " members")}
		for _, line := range lines {
			panel.Curves = append(panel.Curves, in(run, "tradeoff").tradeoff(line.system, nodes))
		}
		c.Panels = append(c.Panels, panel)
	}
	return c.SVG()
}
