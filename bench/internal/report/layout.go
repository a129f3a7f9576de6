package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// Column is a heading, and how to fill a cell under it.
type Column struct {
	Head string
	Cell func(Row) string
}

// Median is a column of the medians in one unit.
func Median(head, unit string) Column {
	return Column{head, func(r Row) string { return Number(r.Values[unit].Median()) }}
}

// Worst is a column of the largest values in one unit.
func Worst(head, unit string) Column {
	return Column{head, func(r Row) string { return Number(r.Values[unit].Worst()) }}
}

// Count is a column of the trials in which a value was above zero.
func Count(head, unit string) Column {
	return Column{head, func(r Row) string {
		return fmt.Sprintf("%s of %d", Number(r.Values[unit].Count()), len(r.Values[unit]))
	}}
}

// Ended returns how many of the row's trials gave values.
func (r Row) Ended() (trials int) {
	for _, sample := range r.Values {
		trials = max(trials, len(sample))
	}
	return trials
}

// Systems has a line for each system and timeout. The columns of bySize come once
// for each size of cluster, and those of pooled once for all sizes together.
func Systems(rows []Row, bySize, pooled []Column) Table {
	table := Table{Head: []string{"System", "Timeout", "Trials"}, Labels: 2}
	var sizes []int
	var lines [][]Row
	for _, r := range rows {
		if !slices.Contains(sizes, r.Nodes) {
			sizes = append(sizes, r.Nodes)
			for i, column := range bySize {
				if i == 0 {
					column.Head = fmt.Sprintf("%d nodes: %s", r.Nodes, column.Head)
				}
				table.Head = append(table.Head, column.Head)
			}
		}
		lines = group(lines, r, func(other Row) bool { return other.Name == r.Name && other.Timeout == r.Timeout })
	}
	for _, column := range pooled {
		table.Head = append(table.Head, column.Head)
	}
	for _, line := range lines {
		table.Rows = append(table.Rows, systemLine(line, bySize, pooled))
	}
	return table
}

func group(groups [][]Row, r Row, alike func(Row) bool) [][]Row {
	i := slices.IndexFunc(groups, func(g []Row) bool { return alike(g[0]) })
	if i < 0 {
		return append(groups, []Row{r})
	}
	groups[i] = append(groups[i], r)
	return groups
}

func systemLine(line []Row, bySize, pooled []Column) []string {
	var trials, cells []string
	for _, r := range line {
		count := fmt.Sprint(r.Ended())
		if r.Ended() < r.Trials {
			count += fmt.Sprintf(" (**%d failed**)", r.Trials-r.Ended())
		}
		trials = append(trials, count)
		for _, column := range bySize {
			cells = append(cells, column.Cell(r))
		}
	}
	for _, column := range pooled {
		cells = append(cells, column.Cell(Pool(line)))
	}
	timeout := Duration(line[0].Timeout)
	if line[0].Default {
		timeout += ", default"
	}
	return append([]string{line[0].Name, timeout, strings.Join(trials, " + ")}, cells...)
}

// Pool returns one row with the trials of all.
func Pool(rows []Row) Row {
	pool := Row{Values: map[string]Sample{}}
	for _, r := range rows {
		pool.Trials += r.Trials
		for unit, sample := range r.Values {
			pool.Values[unit] = append(pool.Values[unit], sample...)
		}
	}
	return pool
}

// Benchmarks has a line for each case of some Go benchmarks. Cases that report
// the same units share a table.
func Benchmarks(rows []Row) string {
	var groups [][]Row
	for _, r := range rows {
		groups = group(groups, r, func(other Row) bool { return slices.Equal(other.units(), r.units()) })
	}
	var tables []string
	for _, g := range groups {
		units := g[0].units()
		table := Table{Head: append([]string{"Benchmark", "Trials"}, units...), Labels: 1}
		for _, r := range g {
			cells := []string{"`" + r.Name + "`", Number(float64(r.Trials))}
			for _, unit := range units {
				cells = append(cells, Number(r.Values[unit].Median()))
			}
			table.Rows = append(table.Rows, cells)
		}
		tables = append(tables, table.String())
	}
	return strings.Join(tables, "\n")
}

// units returns a row's units in order, with each worst just after its median.
func (r Row) units() []string {
	key := func(unit string) string { return strings.Replace(unit, "worst", "median", 1) }
	return slices.SortedFunc(maps.Keys(r.Values), func(a, b string) int { return cmp.Or(cmp.Compare(key(a), key(b)), cmp.Compare(a, b)) })
}
