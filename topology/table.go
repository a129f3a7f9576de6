package topology

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
)

// tableReader reads an edge list or CSV: one edge in each row.
type tableReader struct {
	*draft
	columns
	separator    rune
	point, comma decimalMark
}

var (
	// Excel may name the separator on the first line.
	separatorLine = regexp.MustCompile(`(?i)^"?sep=([,;|\t])"?[,;|\t]*\n`)
	// SNAP says "# Directed graph" and KONECT "% asym".
	directedComment = regexp.MustCompile(`(?i)^(?:\s*[#%].*\n)*?\s*[#%]+[ \t]*(?:asym\b|directed(?:[ \t]*[:=][ \t]*(?:true|yes|1))?(?:[ \t,;]*\n|[ \t]+[a-z(]))`)
	// An entry of a Python dictionary, perhaps wrapped as in np.float64(2.5).
	dictionaryEntry = regexp.MustCompile(`['"](\w+)['"]\s*:\s*(?:[\w.]+\()?['"]?([^,'"(){}]*)`)
)

func readCSV(d *draft, text []byte) error { return readTable(d, text, "\t;|, ") }

func readEdgeList(d *draft, text []byte) error { return readTable(d, text, " \t;|,") }

func readTable(d *draft, text []byte, separators string) error {
	if match := separatorLine.FindSubmatch(sample(text)); match != nil {
		separators, text = string(match[1]), text[len(match[0])-1:]
	}
	d.directed = directedComment.Match(sample(text))
	r := &tableReader{draft: d, separator: chooseSeparator(text, separators)}
	firstEdge := 0
	if rows := firstRows(text, r.separator); len(rows) > 0 {
		var err error
		if r.columns, firstEdge, err = d.findColumns(rows); err != nil {
			return err
		}
	}
	for row, err := range rowsOf(text, r.separator) {
		if err == nil && row.line >= firstEdge && !slices.Equal(row.cells, r.header.cells) {
			err = atLine(row.line, r.edgeRow(row))
		}
		if err != nil {
			return err
		}
	}
	r.noteComments(text, firstEdge)
	r.noteStrayStart(firstEdge)
	// Where semicolons separate the cells, a point may well separate thousands.
	return cmp.Or(r.point.settle(&r.comma, r.separator != ';', d.edges), r.comma.settle(&r.point, false, d.edges))
}

func (r *tableReader) edgeRow(row row) error {
	if err := r.checkWidth(row, r.separator); err != nil {
		return err
	}
	cost, err := r.cost(row)
	if err != nil {
		return err
	}
	way, err := parseDirection(row.cell(r.direction))
	if err != nil {
		return err
	}
	return r.connect(row.cell(r.source), row.cell(r.target), cost, way)
}

func (r *tableReader) cost(row row) (float64, error) {
	cell := row.cell(r.weight)
	if isAbsent(cell) {
		return noWeight, nil
	}
	if isDictionary(cell) {
		return dictionaryWeight(cell)
	}
	n, ok := parseNumber(cell)
	switch {
	case !ok && r.header.cells == nil:
		return 0, fmt.Errorf(`%w: a row is a source, a target and perhaps a weight, unless a header such as "source,target" names the columns`, badWeight(cell))
	case !ok:
		return 0, badWeight(cell)
	case n.mark == '.':
		r.point.record(n, len(r.edges), row.line, cell)
	case n.mark == ',':
		r.comma.record(n, len(r.edges), row.line, cell)
	}
	return n.value, nil
}

func dictionaryWeight(dictionary string) (float64, error) {
	values := attributes{}
	for _, entry := range dictionaryEntry.FindAllStringSubmatch(dictionary, -1) {
		if entry[2] != "None" {
			values.set(entry[1], entry[2])
		}
	}
	return values.weight()
}

// noteStrayStart warns of a first edge that touches no other, since that is how
// a title or an unfamiliar header of two words is read.
func (r *tableReader) noteStrayStart(line int) {
	touchesFirst := func(e edge) bool { return min(e.from, e.to) < 2 }
	if r.header.cells == nil && len(r.edges) > 1 && !isNumber(r.labels[0]) && !slices.ContainsFunc(r.edges[1:], touchesFirst) {
		r.note(`took line %d for an edge, though it touches no other: if it is a heading, start it with "#"`, line)
	}
}

// noteComments owns up to skipped rows that could have been edges, as "#1,#2" could.
func (r *tableReader) noteComments(text []byte, firstEdge int) {
	if r.separator == blanks {
		return
	}
	line, skipped := 0, 0
	for content := range bytes.Lines(text) {
		if line++; line >= firstEdge && content[0] == '#' && bytes.ContainsRune(content, r.separator) {
			skipped++
		}
	}
	if skipped > 0 {
		r.note(`took %s for comments: put a name that starts with "#" in double quotes`, count(skipped, "row"))
	}
}
