package topology

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
)

// tgfDivider is the line between the nodes and the edges of a TGF file.
var tgfDivider = regexp.MustCompile(`(?m)^[ \t]*#[ \t]*$`)

// readTGF reads the Trivial Graph Format, as yEd writes it: lines of an id and
// a label, then "#", then lines of two ids and a label.
func readTGF(d *draft, text []byte) error {
	line, amongEdges, values := 0, false, attributes{}
	for content := range bytes.Lines(text) {
		line++
		var err error
		clear(values)
		switch first, rest := cutWord(string(content)); {
		case strings.HasPrefix(first, "#"):
			amongEdges = amongEdges || first == "#" && rest == ""
		case first == "":
		case amongEdges:
			values["source"] = first
			if values["target"], rest = cutWord(rest); rest != "" {
				d.setOnEdge(values, "label", rest)
			}
			err = d.connectDeclared(line, values)
		default:
			var node int32
			if node, err = d.declare(first); err == nil {
				values["label"] = rest
				d.describe(node, values)
			}
		}
		if err != nil {
			return atLine(line, err)
		}
	}
	return nil
}

func cutWord(text string) (word, rest string) {
	text = strings.TrimSpace(text)
	if at := strings.IndexFunc(text, unicode.IsSpace); at >= 0 {
		return text[:at], strings.TrimSpace(text[at:])
	}
	return text, ""
}

// isTGF tells TGF from an edge list with an empty comment in it. The lines above
// the "#" must start with distinct ids, and not be edges between those ids. The
// lines below must join them.
func isTGF(text []byte) bool {
	if !bytes.Contains(text, []byte("#\n")) && !bytes.Contains(text, []byte("# \n")) {
		return false
	}
	divider := tgfDivider.FindIndex(text)
	if divider == nil {
		return false
	}
	seconds := map[string]string{} // the word after each id
	for row, err := range spacedRows(text[:divider[0]]) {
		if _, repeated := seconds[row.cell(0)]; repeated || err != nil || len(seconds) == MaxNodes {
			return false
		}
		seconds[row.cell(0)] = row.cell(1)
	}
	declared := func(id string) bool { _, found := seconds[id]; return found }
	edges := firstRows(text[divider[1]:], blanks)
	for _, edge := range edges {
		if !declared(edge.cell(0)) || !declared(edge.cell(1)) {
			return false
		}
	}
	for id, second := range seconds {
		if second == id || !declared(second) {
			return len(edges) > 0
		}
	}
	return false
}
