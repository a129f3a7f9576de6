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
	layout := columns{0, 1, find(weightNames...), find("directed", "type"), header, len(names)}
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
	if isUnknownHeader(rows) {
		layout.width = max(3, layout.width)
		d.note("took line %d for a header, and its first two columns for source and target", rows[0].line)
		d.checkOptionalColumns(&layout, rows[1:])
		return layout, rows[1].line, nil
	}
	layout = columns{source: 0, target: 1, weight: 2, direction: noColumn, width: max(3, len(rows[0].cells))}
	if layout.width > 3 {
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

// isUnknownHeader reports whether the first row has words where the rest have numbers.
func isUnknownHeader(rows []row) bool {
	wordAboveNumbers := func(column int) bool {
		heading := rows[0].cell(column)
		return heading != "" && !isNumber(heading) && !isDictionary(heading) && !isAbsent(heading) && numeric(rows[1:], column)
	}
	return wordAboveNumbers(2) && !isNumber(rows[0].cell(0)) || wordAboveNumbers(0) && wordAboveNumbers(1)
}

// numeric reports whether a column has numbers, and nothing else.
func numeric(rows []row, column int) bool {
	found := false
	for _, row := range rows {
		if cell := row.cell(column); !isAbsent(cell) {
			if found = isNumber(cell); !found {
				break
			}
		}
	}
	return found
}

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
	return true
}

// checkOptionalColumns looks under the headings: a "type" may not be Gephi's
// word for direction, and numbers in the third column are weights by any name.
func (d *draft) checkOptionalColumns(layout *columns, rows []row) {
	if !slices.ContainsFunc(rows, func(r row) bool {
		cell := strings.ToLower(r.cell(layout.direction))
		return strings.HasSuffix(cell, "directed") || columnName(layout.header.cell(layout.direction)) == "directed"
	}) {
		layout.direction = noColumn
	}
	third := max(layout.source, layout.target) + 1
	if heading := layout.header.cell(third); layout.weight == noColumn && third != layout.direction && columnName(heading) != "" && numeric(rows, third) {
		layout.weight = third
		if !slices.Contains(weightNames, columnName(heading)) {
			d.note("took the column %.40q for the weight", heading)
		}
	}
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
