//go:build linux

package main

import (
	"strings"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/election"
)

var (
	times      = []report.Column{report.Median("median ms", took), report.Worst("worst", took)}
	twoLeaders = []report.Column{
		report.Count("Two leaders", claimed), report.Worst("Longest, ms", lasted), report.Count("When verified", verified),
	}
)

func systems(bySize []report.Column, pooled ...report.Column) func([]report.Row) string {
	return func(rows []report.Row) string { return report.Systems(rows, bySize, pooled).String() }
}

// nominators puts the count of messages from the simulator beside the times of real processes.
func nominators(rows []report.Row) string {
	table := report.Table{Head: []string{"Nominator", "Messages", "Trials", "Median, TTLs", "Worst", "Fallbacks"}, Labels: 1}
	f := figures(rows)
	for _, r := range rows {
		name, timed := strings.CutPrefix(r.Name, "Nominator/")
		if !timed {
			continue
		}
		messages := report.Number(f.of("Nominators/"+name, "messages/failover"))
		if name == election.NextInLine {
			messages = "none of its own"
		}
		cells := []string{"`" + name + "`", messages, report.Number(float64(r.Trials))}
		for _, unit := range []string{"median-TTL", "worst-TTL", "fallbacks"} {
			cells = append(cells, report.Number(f.of(r.Name, unit)))
		}
		table.Rows = append(table.Rows, cells)
	}
	return table.String()
}

// checkers gives SPIN and Hustings a line each, for every case that both ran.
func checkers(rows []report.Row) string {
	table := report.Table{Head: []string{"Case", "Checker", "Trials", "States", "Seconds", "Of processor", "MiB", "Seconds to compile"}, Labels: 2}
	var alone []report.Row
	for _, r := range rows {
		if r.Values["spin-states"] == nil {
			alone = append(alone, r)
			continue
		}
		for _, tool := range []struct{ name, prefix string }{{"Hustings", ""}, {"SPIN", "spin-"}} {
			if r.Values[tool.prefix+"finished"].Worst() == 0 {
				tool.name += ", **cut off**"
			}
			cells := []string{"`" + r.Name + "`", tool.name, report.Number(float64(r.Trials))}
			for _, unit := range []string{"states", "s", "cpu-s", "MiB", "compile-s"} {
				cells = append(cells, report.Number(r.Values[tool.prefix+unit].Median()))
			}
			table.Rows = append(table.Rows, cells)
		}
	}
	return table.String() + "\n" + report.Benchmarks(alone)
}
