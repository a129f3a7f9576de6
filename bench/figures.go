//go:build linux

package main

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

// figures is one section's rows.
type figures []report.Row

func in(run report.Run, section string) figures { return run.Sections[section].Rows }

// of returns an entrant's values, in clusters of every size if it names none.
func (f figures) of(e rig.Entrant, unit string) (values report.Sample) {
	for _, r := range f {
		if r.Name == string(e.System) && r.Timeout == e.Period() && r.RoundTrip == e.RoundTrip && (e.Nodes == 0 || r.Nodes == e.Nodes) {
			values = append(values, r.Values[unit]...)
		}
	}
	return values
}

// benchmark returns the largest value of a Go benchmark's case, or of all the cases under it.
func (f figures) benchmark(name, unit string) float64 {
	var values report.Sample
	for _, r := range f {
		if r.Name == name || strings.HasPrefix(r.Name, name+"/") {
			values = append(values, r.Values[unit]...)
		}
	}
	return values.Worst()
}

// sizes returns those of the clusters in a run.
func sizes(run report.Run) (all []int) {
	for _, section := range run.Sections {
		for _, r := range section.Rows {
			if r.Nodes > 0 {
				all = append(all, r.Nodes)
			}
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

// tradeoff returns a point for each of a system's settings, in order of X: the shortest
// stall that unseated any of its leaders. Y is its median failover. Both are in seconds.
func (f figures) tradeoff(system rig.System, nodes int) report.Curve {
	curve := report.Curve{Name: string(system)}
	for _, e := range acrossSettings {
		e.Nodes = nodes
		point := report.Point{X: f.of(e, fatal).Least() / 1000, Y: f.of(e, took).Median() / 1000, Label: report.Duration(e.Timeout)}
		if e.System == system && !math.IsNaN(point.X+point.Y) {
			curve.Points = append(curve.Points, point)
		}
	}
	slices.SortFunc(curve.Points, func(a, b report.Point) int { return cmp.Compare(a.X, b.X) })
	return curve
}
