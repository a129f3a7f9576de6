package topology

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"strings"
	"unicode"
)

// blanks is the separator of an edge list: any run of spaces and tabs.
const blanks = ' '

var errRowTooLong = fmt.Errorf("a row is longer than the limit of %d MiB", MaxRowSize>>20)

// row is a line of a table that is neither empty nor a comment.
type row struct {
	line  int
	cells []string // trimmed, and without the empty ones at the end
}

func (r row) cell(column int) string {
	if column < 0 || column >= len(r.cells) {
		return ""
	}
	return r.cells[column]
}

func rowsOf(text []byte, separator rune) iter.Seq2[row, error] {
	if separator == blanks {
		return spacedRows(text)
	}
	return delimitedRows(text, separator)
}

func spacedRows(text []byte) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		line := 0
		for content := range bytes.Lines(text) {
			if line++; len(content) > MaxRowSize {
				yield(row{}, atLine(line, errRowTooLong))
				return
			}
			if cells := splitAtBlanks(string(content)); len(cells) > 0 && !yield(row{line, cells}, nil) {
				return
			}
		}
	}
}

// splitAtBlanks keeps whole a "quoted name", and what networkx writes for a
// node that is a (0, 1) tuple and for an edge's {'weight': 2} attributes.
func splitAtBlanks(line string) []string {
	cells := make([]string, 0, 3)
	for {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' || line[0] == '%' && len(cells) == 0 {
			return cells
		}
		length := strings.IndexFunc(line, unicode.IsSpace)
		switch {
		case line[0] == '{' && len(cells) >= 2:
			length = -1
		case line[0] == '(' && len(cells) < 2:
			length = max(length, tupleLength(line))
		case line[0] == '"':
			if name, rest, closed := strings.Cut(line[1:], `"`); closed && (rest == "" || rest[0] == ' ' || rest[0] == '\t') {
				cells, line = append(cells, name), rest
				continue
			}
		}
		if length < 0 {
			length = len(line)
		}
		cells, line = append(cells, line[:length]), line[length:]
	}
}

// tupleLength returns where the opening bracket of text is closed, or -1.
func tupleLength(text string) int {
	open := 0
	for at, c := range text {
		switch c {
		case '(':
			open++
		case ')':
			if open--; open == 0 {
				return at + 1
			}
		}
	}
	return -1
}

func delimitedRows(text []byte, separator rune) iter.Seq2[row, error] {
	return func(yield func(row, error) bool) {
		input := &io.LimitedReader{R: bytes.NewReader(text)}
		reader := csv.NewReader(input)
		reader.Comma, reader.Comment, reader.FieldsPerRecord = separator, '#', -1
		reader.TrimLeadingSpace = separator != '\t'
		for line := 0; ; {
			input.N = MaxRowSize
			cells, err := reader.Read()
			if input.N == 0 {
				err = atLine(line+1, errRowTooLong)
			} else if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
				err = errorAt(syntax.StartLine, "bad CSV: %w", syntax.Err)
			}
			if err != nil {
				if !errors.Is(err, io.EOF) {
					yield(row{}, err)
				}
				return
			}
			line, _ = reader.FieldPos(0)
			if cells = tidy(cells); len(cells) > 0 && !yield(row{line, cells}, nil) {
				return
			}
		}
	}
}

func tidy(cells []string) []string {
	for i := range cells {
		cells[i] = strings.TrimSpace(cells[i])
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	if len(cells) > 3 && isDictionary(cells[2]) { // which networkx does not quote
		return append(cells[:2], strings.Join(cells[2:], ","))
	}
	return cells
}

func isDictionary(cell string) bool { return strings.HasPrefix(cell, "{") }

// firstRows returns the rows by which a table's layout is judged.
func firstRows(text []byte, separator rune) []row {
	const enough = 100
	var rows []row
	for row, err := range rowsOf(text, separator) {
		if err != nil || len(rows) == enough {
			break
		}
		rows = append(rows, row)
	}
	return rows
}

// chooseSeparator returns the first candidate that gives the table a header, or
// else the first under which the most rows look like edges.
func chooseSeparator(text []byte, candidates string) rune {
	best, bestScore := rune(candidates[0]), 0
	for _, separator := range candidates {
		score := 0
		for _, row := range firstRows(text, separator) {
			if _, named := namedColumns(row); named && row.likeness(separator) > 0 {
				return separator
			}
			score += row.likeness(separator)
		}
		if score > bestScore {
			best, bestScore = separator, score
		}
	}
	return best
}

// likeness scores from 0 to 2 how much a row looks like an edge.
func (r row) likeness(separator rune) int {
	holdsSeparator := func(cell string) bool {
		return cell != "" && tupleLength(cell) != len(cell) && strings.ContainsAny(cell, ",;|")
	}
	switch third := r.cell(2); {
	case len(r.cells) < 2, separator == blanks && slices.ContainsFunc(r.cells[:2], holdsSeparator):
		return 0
	case separator != blanks || third == "" || isDictionary(third) || isNumber(third):
		return 2
	}
	return 1
}
