package topology

import (
	"bytes"
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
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
	// R's write.table has no heading above its row names, and pandas has an empty one.
	namedRows   = regexp.MustCompile(`^".*\n"1"[ \t,;]`)
	tabbedIndex = regexp.MustCompile(`^\t.*\t.*\n\S`)
)

func readCSV(d *draft, text []byte) error { return readTable(d, text, "\t;|, ") }

func readEdgeList(d *draft, text []byte) error { return readTable(d, text, " \t;|,") }

func readTable(d *draft, text []byte, separators string) error {
	if match := separatorLine.FindSubmatch(sample(text)); match != nil {
		separators, text = string(match[1]), text[len(match[0])-1:]
	}
	if tabbedIndex.Match(sample(text)) {
		separators = "\t"
	}
	d.directed = directedComment.Match(sample(text))
	r := &tableReader{draft: d, separator: chooseSeparator(text, separators)}
	firstEdge := 0
	if rows := firstRows(text, r.separator); len(rows) > 0 {
		if namedRows.Match(sample(text)) && len(rows) > 1 && len(rows[1].cells) == len(rows[0].cells)+1 {
			rows[0].cells = slices.Insert(rows[0].cells, 0, "")
		}
		if r.startsWithCounts(text, rows[0]) {
			rows = rows[1:]
		}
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

// startsWithCounts reports whether the first row counts the nodes and edges that
// follow, as "4 3" or "4 4 3" might. If only the edges agree, it notes the doubt.
func (r *tableReader) startsWithCounts(text []byte, first row) bool {
	counts := first.cells
	if len(counts) == 3 && counts[0] == counts[1] {
		counts = counts[1:]
	}
	if len(counts) != 2 {
		return false
	}
	nodes, _ := strconv.Atoi(counts[0])
	edges, _ := strconv.Atoi(counts[1])
	if nodes < 2 || nodes > MaxNodes || edges < 1 || edges > bytes.Count(text, []byte("\n")) {
		return false
	}
	ends := map[string]struct{}{}
	for row, err := range rowsOf(text, r.separator) {
		if row.line > first.line {
			edges--
			ends[row.cell(0)], ends[row.cell(1)] = struct{}{}, struct{}{}
		}
		if err != nil || edges < 0 || len(ends) > nodes {
			return false
		}
	}
	switch {
	case edges > 0:
	case len(ends) == nodes:
		r.note(`took line %d for the numbers of nodes and edges: if it is an edge, put the header "source%ctarget" above it`, first.line, r.separator)
		return true
	default:
		r.note(`took line %d for an edge, though it may count the nodes and edges: if it does, start it with "#"`, first.line)
	}
	return false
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
	if isDictionary(cell) {
		return r.dictionaryWeight(cell)
	}
	if isAbsent(cell) || r.chosen != "" && !r.chosenColumn {
		return noWeight, nil
	}
	n, ok := parseNumber(cell)
	switch {
	case !ok && r.header.cells == nil:
		return 0, fmt.Errorf(`%w: a row is a source, a target and perhaps a weight, unless a header such as "source,target" names the columns`, badWeight(cell))
	case !ok:
		return 0, fmt.Errorf("%w: mend it, or choose another column than %.40q, or none, with --weight", badWeight(cell), r.header.cell(r.weight))
	case n.mark == '.':
		r.point.record(n, len(r.edges), row.line, cell)
	case n.mark == ',':
		r.comma.record(n, len(r.edges), row.line, cell)
	}
	return n.value, nil
}

// dictionaryWeight reads a Python dictionary, whose values may be wrapped as in np.float64(2.5).
func (r *tableReader) dictionaryWeight(dictionary string) (float64, error) {
	values := attributes{}
	for entry := range strings.SplitSeq(dictionary, ",") {
		name, value, found := strings.Cut(entry, ":")
		if _, wrapped, isCall := strings.Cut(value, "("); isCall && strings.HasSuffix(strings.TrimRight(value, " }"), ")") {
			value = wrapped
		}
		if found {
			r.setOnEdge(values, strings.Trim(name, ` {'"`), strings.Trim(value, ` )}'"`))
		}
	}
	return r.weigh(values, 1)
}

// noteStrayStart warns of a first edge that touches no other, since that is how
// a title or an unfamiliar header of two words is read.
func (r *tableReader) noteStrayStart(line int) {
	touchesFirst := func(e edge) bool { return min(e.from, e.to) < 2 }
	if r.header.cells == nil && len(r.edges) > 1 && !isNumber(r.ids[0]) && !slices.ContainsFunc(r.edges[1:], touchesFirst) {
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
