package topology

import (
	"bytes"
	"errors"
	"html"
	"strings"
	"unicode"
)

// gmlReader reads GML: keys, each followed by a number, a quoted string or a
// bracketed list of further keys.
type gmlReader struct {
	*draft
	blame
	rest  []byte
	line  int
	depth int
}

func readGML(d *draft, text []byte) error {
	r := &gmlReader{draft: d, blame: blame{text: text}, rest: text, line: 1}
	graphs, end := 0, 0
	err := r.list(nil, func(key string) (err error) {
		if key == "graph" {
			graphs++
		}
		switch {
		case key == "graph" && graphs == 1:
			err, end = r.graph(), r.offset()
			return err
		case graphs > 0 && isGMLItem(key):
			return r.errorAt(end-1, `this "]" closes the graph before its last %s`, key)
		}
		return r.skip(key)
	})
	if err != nil {
		return atLine(r.line, err)
	}
	if graphs == 0 {
		return errors.New(`this is not GML: it has no "graph [ ... ]"`)
	}
	d.noteFirstOf(graphs)
	return nil
}

func isGMLItem(key string) bool { return key == "node" || key == "edge" }

func (r *gmlReader) offset() int { return len(r.text) - len(r.rest) }

func (r *gmlReader) graph() error {
	graph, start := attributes{}, r.line
	err := r.list(graph.set, func(key string) error {
		if isGMLItem(key) {
			return r.item(key)
		}
		return r.skip(key)
	})
	if err != nil {
		return err
	}
	way, err := parseDirection(graph["directed"])
	r.directed = way == oneWay
	return atLine(start, err)
}

func (r *gmlReader) item(kind string) error {
	item, start, opening := attributes{}, r.line, r.offset()-1
	var graphics attributes
	set := item.set
	if kind == "edge" {
		set = func(name, value string) { r.setOnEdge(item, name, value) }
	}
	err := r.list(set, func(key string) error {
		switch {
		case key == "graphics":
			graphics = attributes{}
			return r.list(graphics.set, r.skip)
		case isGMLItem(key):
			r.suspect(opening)
		}
		return r.skip(key)
	})
	if err != nil {
		return atLine(r.line, err)
	}
	if kind == "edge" {
		return atLine(start, r.connectDeclared(start, item))
	}
	node, err := r.declare(item.first("id", "label"))
	if err != nil {
		return atLine(start, err)
	}
	r.describe(node, attributes{"x": graphics["x"], "y": graphics["y"]})
	r.describe(node, item)
	return nil
}

func (r *gmlReader) skip(string) error { return r.list(nil, r.skip) }

// list reads to the end of the current list. Plain values go to set, unless it
// is nil, and nested must read each inner list.
func (r *gmlReader) list(set func(name, value string), nested func(key string) error) error {
	if r.depth > MaxNesting {
		return errTooDeep
	}
	outermost, opening := r.depth == 0, r.offset()-1
	r.depth++
	defer func() { r.depth-- }()
	for {
		key, err := r.token()
		switch {
		case err != nil:
			return err
		case key == "" && outermost:
			return nil
		case key == "]" && !outermost:
			r.bracketed(opening, r.offset()-1)
			return nil
		case key == "":
			return r.unclosed(opening)
		case strings.ContainsAny(key[:1], `[]"0123456789+-.`):
			return r.errorAt(r.offset()-len(key), "expected a key, found %.40q", key)
		}
		keyEnd := r.offset()
		switch value, err := r.token(); {
		case err != nil:
			return err
		case value == "" || value == "]":
			return r.errorAt(keyEnd, "the key %.40q has no value", key)
		case value == "[":
			if err := nested(strings.ToLower(key)); err != nil {
				return err
			}
		case isGMLItem(key) && r.depth == 2:
			return r.errorAt(keyEnd, `this %s has no "["`, key)
		case set != nil:
			set(key, html.UnescapeString(strings.Trim(value, `"`)))
		}
	}
}

// token returns a bracket, a word, a string with its quotes, or "" at the end.
func (r *gmlReader) token() (string, error) {
	for {
		r.take(len(r.rest) - len(bytes.TrimLeftFunc(r.rest, unicode.IsSpace)))
		if len(r.rest) == 0 {
			return "", nil
		}
		switch r.rest[0] {
		case '#':
			r.take(r.lengthBefore(func(c rune) bool { return c == '\n' }))
		case '[', ']':
			return string(r.take(1)), nil
		case '"':
			length := bytes.IndexByte(r.rest[1:], '"')
			if length < 0 {
				return "", r.unclosed(r.offset())
			}
			r.quoted(r.offset(), r.offset()+length+1)
			return string(r.take(length + 2)), nil
		default:
			return string(r.take(r.lengthBefore(endsGMLWord))), nil
		}
	}
}

func endsGMLWord(c rune) bool { return unicode.IsSpace(c) || c == '[' || c == ']' || c == '"' }

func (r *gmlReader) lengthBefore(stop func(rune) bool) int {
	if length := bytes.IndexFunc(r.rest, stop); length >= 0 {
		return length
	}
	return len(r.rest)
}

func (r *gmlReader) take(length int) []byte {
	taken := r.rest[:length]
	r.rest = r.rest[length:]
	r.line += bytes.Count(taken, []byte("\n"))
	return taken
}
