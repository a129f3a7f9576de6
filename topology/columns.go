package topology

import (
	"fmt"
	"slices"
	"strings"
)

const noColumn = -1

// columns is the layout of a table.
type columns struct {
	source, target    int
	weight, direction int // or noColumn
	header            row // empty if there is none
	width             int
	chosenColumn      bool // whether weight is the column that the user named
}

var endNames = [][2]string{
	{"source", "target"}, {"from", "to"}, {"src", "dst"}, {"src", "dest"}, {"src", "tgt"},
	{"source", "destination"}, {"source", "dest"}, {"origin", "destination"},
	{"start", "end"}, {"parent", "child"}, {"sender", "receiver"},
	{"node1", "node2"}, {"nodea", "nodeb"}, {"vertex1", "vertex2"}, {"id1", "id2"},
}

// columnName reduces a heading such as "From_Node" or "Weight (km)" to one word.
func columnName(heading string) string {
	heading, _, _ = strings.Cut(strings.ToLower(heading), "(")
	name := strings.Join(strings.FieldsFunc(heading, func(r rune) bool { return !isAlphanumeric(r) }), "")
	return strings.TrimSuffix(strings.TrimSuffix(name, "id"), "node")
}

// namedColumns reads a row as a header, and reports whether it names both ends
// of an edge. If not, they are the first two columns.
func namedColumns(header row) (columns, bool) {
	names := make([]string, len(header.cells))
	for i, heading := range header.cells {
		names[i] = columnName(heading)
	}
	find := func(wanted ...string) int {
		for _, name := range wanted {
			if column := slices.Index(names, name); column >= 0 {
				return column
			}
		}
		return noColumn
	}
	layout := columns{target: 1, weight: find(weightNames...), direction: find("directed", "type"), header: header, width: len(names)}
	for _, ends := range endNames {
		if source, target := find(ends[0]), find(ends[1]); source != noColumn && target != noColumn {
			layout.source, layout.target = source, target
			return layout, true
		}
	}
	return layout, false
}

// findColumns works out a table's layout from its first rows, and returns with
// it the line of the first edge.
func (d *draft) findColumns(rows []row) (layout columns, firstEdge int, err error) {
	start := slices.IndexFunc(rows, func(r row) bool { return isHeader(r, rows) })
	if start >= 0 {
		layout, _ = namedColumns(rows[start])
		d.noteTitle(rows[:start])
		d.checkOptionalColumns(&layout, rows[start+1:])
		return layout, rows[start].line + 1, nil
	}

	start = max(0, slices.IndexFunc(rows, func(r row) bool { return len(r.cells) > 1 }))
	d.noteTitle(rows[:start])
	rows = rows[start:]
	if isMatrix(rows) {
		return layout, 0, errorAt(rows[0].line, `this looks like an adjacency matrix: give one edge a row, under the header "source,target"`)
	}
	layout, _ = namedColumns(rows[0])
	if (layout.weight == 0 || layout.weight == 1) && numeric(rows[1:], layout.weight) {
		return layout, 0, errorAt(rows[0].line, `this header does not name both ends of an edge, as "source" and "target" do`)
	}
	if d.isUnknownHeader(rows) {
		layout.width = max(3, layout.width)
		layout.source, layout.target = guessEnds(rows[0].cells)
		d.note("took line %d for a header, and its columns %.40q and %.40q for source and target", rows[0].line, rows[0].cell(layout.source), rows[0].cell(layout.target))
		d.checkOptionalColumns(&layout, rows[1:])
		return layout, rows[1].line, nil
	}
	layout = columns{source: 0, target: 1, weight: 2, direction: noColumn, width: max(3, len(rows[0].cells))}
	if layout.width > 3 && d.chosen == "" {
		d.note("took the third column for the weight, and ignored those after it")
	}
	return layout, rows[0].line, nil
}

// isHeader tells a header from an edge between nodes that are called "start"
// and "end": an edge may have a weight, and its nodes tend to have other edges.
func isHeader(candidate row, rows []row) bool {
	layout, named := namedColumns(candidate)
	if !named || isNumber(candidate.cell(2)) || isDictionary(candidate.cell(2)) {
		return false
	}
	source, target := candidate.cells[layout.source], candidate.cells[layout.target]
	return len(candidate.cells) > 2 || !slices.ContainsFunc(rows, func(r row) bool {
		return len(r.cells) == 2 && slices.Contains(r.cells, source) != slices.Contains(r.cells, target)
	})
}

// isUnknownHeader reports whether the first row is a header in words of its own.
// It may have words where the rest have numbers, a corner above row numbers, or
// a pair such as "site_a" and "site_b" that no other row is like.
func (d *draft) isUnknownHeader(rows []row) bool {
	if len(rows) < 2 {
		return false
	}
	first, rest := rows[0], rows[1:]
	wordAboveNumbers := func(column int) bool {
		heading := first.cell(column)
		return !isAbsent(heading) && !isDigit(heading[0]) && !isNumber(heading) && !isDictionary(heading) && tallyColumn(rest, column).mostlyNumeric()
	}
	for column := 2; column < len(first.cells); column++ {
		if wordAboveNumbers(column) && !isNumber(first.cell(0)) && !isNumber(first.cell(2)) || d.isChosen(first.cell(column)) {
			return true
		}
	}
	stem, paired := pairedHeadings(first.cell(0), first.cell(1))
	return wordAboveNumbers(0) && wordAboveNumbers(1) && numeric(rest, 0) && numeric(rest, 1) ||
		first.cell(0) == "" && len(first.cells) > 2 && rest[0].cell(0) != "" ||
		paired && len(stem) > 1 && !isNumber(first.cell(2)) && !slices.ContainsFunc(rest, func(r row) bool {
			return strings.HasPrefix(strings.ToLower(r.cell(0)), stem) || strings.HasPrefix(strings.ToLower(r.cell(1)), stem)
		})
}

// pairedHeadings reports whether two headings differ only as "V1" and "V2" do, and returns the rest.
func pairedHeadings(a, b string) (stem string, paired bool) {
	a, b = strings.ToLower(a), strings.ToLower(b)
	for _, marks := range [][2]string{{"1", "2"}, {"a", "b"}, {"u", "v"}, {"from", "to"}, {"src", "dst"}, {"source", "target"}} {
		if stem, found := strings.CutSuffix(a, marks[0]); found && b == stem+marks[1] {
			return stem, true
		}
		if stem, found := strings.CutPrefix(a, marks[0]); found && b == marks[1]+stem {
			return stem, true
		}
	}
	return "", false
}

// guessEnds returns the first pair of like headings, or else the first two after any row numbers.
func guessEnds(headings []string) (source, target int) {
	for column := 1; column < len(headings); column++ {
		if _, paired := pairedHeadings(headings[column-1], headings[column]); paired && column < 3 {
			return column - 1, column
		}
	}
	for source+2 < len(headings) && slices.Contains([]string{"", "unnamed: 0", "index", "row", "edge", "edge_id", "link", "link_id"}, strings.ToLower(headings[source])) {
		source++
	}
	return source, source + 1
}

func tallyColumn(rows []row, column int) *tally {
	t := &tally{}
	for _, row := range rows {
		t.add(row.cell(column), 1)
	}
	return t
}

// numeric reports whether a column has numbers, and nothing else.
func numeric(rows []row, column int) bool { return tallyColumn(rows, column).numeric() }

func isAbsent(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "-", "na", "n/a", "none", "null":
		return true
	}
	return false
}

func isMatrix(rows []row) bool {
	size := len(rows[0].cells)
	if size != len(rows) || size < 4 && rows[0].cell(0) != "" {
		return false
	}
	for column := 1; column < size; column++ {
		if !numeric(rows[1:], column) {
			return false
		}
	}
	// An empty corner may as well stand above the row numbers of an edge list.
	namesRepeat, zeroDiagonal := true, true
	for i := 1; i < size; i++ {
		n, _ := parseNumber(rows[i].cell(i))
		namesRepeat, zeroDiagonal = namesRepeat && rows[i].cell(0) == rows[0].cell(i), zeroDiagonal && n.value == 0
	}
	return rows[0].cell(0) != "" && !isEdgeHeader(rows[0]) || namesRepeat || zeroDiagonal
}

func isEdgeHeader(r row) bool {
	_, paired := pairedHeadings(r.cell(0), r.cell(1))
	return paired && !isNumber(r.cell(0)) && !isNumber(r.cell(2))
}

// checkOptionalColumns looks under the headings: a "type" may not be Gephi's
// word for direction, and a column of numbers is the weights by any name.
func (d *draft) checkOptionalColumns(layout *columns, rows []row) {
	if !slices.ContainsFunc(rows, func(r row) bool {
		cell := strings.ToLower(r.cell(layout.direction))
		return strings.HasSuffix(cell, "directed") || columnName(layout.header.cell(layout.direction)) == "directed"
	}) {
		layout.direction = noColumn
	}
	var candidates []int
	for column, heading := range layout.header.cells {
		if column == layout.source || column == layout.target || column == layout.direction {
			continue
		}
		if d.isChosen(heading) && !layout.chosenColumn {
			layout.weight, layout.chosenColumn, d.found = column, true, true
		}
		if t := d.tallyOf(heading); t != nil && columnName(heading) != "" && !strings.HasPrefix(heading, "Unnamed: ") {
			for _, row := range rows {
				t.add(row.cell(column), 1)
			}
			if t.mostlyNumeric() {
				candidates = append(candidates, column)
			}
		}
	}
	if layout.weight != noColumn || d.chosen != "" {
		return
	}
	switch third := max(layout.source, layout.target) + 1; {
	case len(candidates) == 1:
		layout.weight = candidates[0]
		d.note("took the column %.40q for the weight", layout.header.cell(layout.weight))
	case slices.Contains(candidates, third):
		layout.weight = third
		d.note("took the column %.40q for the weight: there are numbers under %s, so choose with --weight", layout.header.cell(third), quoted(d.numericNames()))
	}
}

// isChosen lets "latency" name the column "Latency (ms)".
func (w *weights) isChosen(heading string) bool {
	return w.chosen != "" && w.chosen != unweighted && (strings.EqualFold(heading, w.chosen) || columnName(heading) == w.chosen)
}

func (d *draft) noteTitle(rows []row) {
	if len(rows) > 0 {
		d.note("skipped %s above the table, from line %d", count(len(rows), "row"), rows[0].line)
	}
}

func (c columns) checkWidth(r row, separator rune) error {
	if len(r.cells) <= c.width {
		return nil
	}
	problem := fmt.Sprintf("this row has %d columns where %d were expected", len(r.cells), c.width)
	if separator == blanks {
		return fmt.Errorf("%s: put a name with spaces in double quotes", problem)
	}
	return fmt.Errorf("%s: put a value that holds %q in double quotes", problem, string(separator))
}
