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
	rest  []byte
	line  int
	depth int
}

func readGML(d *draft, text []byte) error {
	r := &gmlReader{draft: d, rest: text, line: 1}
	graphs := 0
	err := r.list(attributes{}, func(key string) error {
		if key == "graph" {
			if graphs++; graphs == 1 {
				return r.graph()
			}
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

func (r *gmlReader) graph() error {
	graph, start := attributes{}, r.line
	err := r.list(graph, func(key string) error {
		if key != "node" && key != "edge" {
			return r.skip(key)
		}
		return r.item(key)
	})
	if err != nil {
		return err
	}
	way, err := parseDirection(graph["directed"])
	r.directed = way == oneWay
	return atLine(start, err)
}

func (r *gmlReader) item(kind string) error {
	item, graphics, start := attributes{}, attributes{}, r.line
	err := r.list(item, func(key string) error {
		if key == "graphics" {
			return r.list(graphics, r.skip)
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

// list reads to the end of the current list. Plain values go into values, unless
// it is nil, and nested must read each inner list.
func (r *gmlReader) list(values attributes, nested func(key string) error) error {
	if r.depth > MaxNesting {
		return errTooDeep
	}
	outermost, start := r.depth == 0, r.line
	r.depth++
	defer func() { r.depth-- }()
	for {
		key, err := r.token()
		switch {
		case err != nil:
			return err
		case key == "" && outermost, key == "]" && !outermost:
			return nil
		case key == "":
			return errorAt(start, `this "[" is never closed`)
		case strings.ContainsAny(key[:1], `[]"0123456789+-.`):
			return errorAt(r.line, "expected a key, found %.40q", key)
		}
		keyLine := r.line
		switch value, err := r.token(); {
		case err != nil:
			return err
		case value == "" || value == "]":
			return errorAt(keyLine, "the key %.40q has no value", key)
		case value == "[":
			if err := nested(strings.ToLower(key)); err != nil {
				return err
			}
		case values != nil:
			values.set(key, html.UnescapeString(strings.Trim(value, `"`)))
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
				return "", errors.New("a quoted string is never closed")
			}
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
