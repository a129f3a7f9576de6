package topology

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

// graphMLReader reads GraphML, and the labels and positions that yEd adds to it.
type graphMLReader struct {
	*draft
	decoder *xml.Decoder
	depth   int

	keys                       map[string]string // attribute names, by the id of their <key>
	nodeDefaults, edgeDefaults attributes
}

func readGraphML(d *draft, text []byte) error {
	r := &graphMLReader{
		draft: d, decoder: xml.NewDecoder(bytes.NewReader(text)),
		keys: map[string]string{}, nodeDefaults: attributes{}, edgeDefaults: attributes{},
	}
	r.decoder.CharsetReader = decodeCharset
	_, err := r.content(r.root)
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return errorAt(syntax.Line, "bad XML: %.200s", syntax.Msg)
	}
	return atLine(r.line(), err)
}

var xmlEncoding = regexp.MustCompile(`^\s*<\?xml[^>]*encoding\s*=\s*["']([^"']+)`)

// declaresEncoding reports whether a text is XML that names an encoding other than UTF-8.
func declaresEncoding(text []byte) bool {
	match := xmlEncoding.FindSubmatch(sample(text))
	return match != nil && !bytes.EqualFold(match[1], []byte("utf-8"))
}

func decodeCharset(name string, input io.Reader) (io.Reader, error) {
	if strings.HasPrefix(strings.ToLower(name), "utf-16") {
		return input, nil // decoded already, by its byte order mark
	}
	encoding, err := htmlindex.Get(name)
	if err != nil {
		return nil, err
	}
	return encoding.NewDecoder().Reader(input), nil
}

func (r *graphMLReader) line() int {
	line, _ := r.decoder.InputPos()
	return line
}

var leftOpen = regexp.MustCompile(`^unexpected EOF$| closed by `)

// content reads to the end of the current element and returns its own text.
// The child function must read each element inside it.
func (r *graphMLReader) content(child func(xml.StartElement) error) (string, error) {
	if r.depth > MaxNesting {
		return "", errTooDeep
	}
	r.depth++
	defer func() { r.depth-- }()
	var text []byte
	for start := r.line(); ; {
		token, err := r.decoder.Token()
		if errors.Is(err, io.EOF) { // inside an element it would be a syntax error
			return "", nil
		}
		if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok && r.depth > 1 && leftOpen.MatchString(syntax.Msg) {
			return "", errorAt(start, "bad XML: an element that begins here is never closed (line %d: %.200s)", syntax.Line, syntax.Msg)
		}
		if err != nil {
			return "", err
		}
		switch token := token.(type) {
		case xml.StartElement:
			if err := child(token); err != nil {
				return "", err
			}
		case xml.CharData:
			if len(bytes.TrimSpace(token)) > 0 {
				text = append(text, token...)
			}
		case xml.EndElement:
			return string(text), nil
		}
	}
}

func (r *graphMLReader) children(child func(xml.StartElement) error) error {
	_, err := r.content(child)
	return err
}

func (r *graphMLReader) skip(xml.StartElement) error { return r.children(r.skip) }

func (r *graphMLReader) root(root xml.StartElement) error {
	if root.Name.Local != "graphml" {
		return fmt.Errorf("this is not GraphML: its root element is <%.40s>, not <graphml>", root.Name.Local)
	}
	graphs := 0
	defer func() { r.noteFirstOf(graphs) }()
	return r.children(func(child xml.StartElement) error {
		switch child.Name.Local {
		case "key":
			return r.key(child)
		case "graph":
			if graphs++; graphs == 1 {
				return r.graph(child, likeTheGraph)
			}
		}
		return r.skip(child)
	})
}

func (r *graphMLReader) key(key xml.StartElement) error {
	id, owner := xmlAttribute(key, "id"), xmlAttribute(key, "for")
	name := cmp.Or(xmlAttribute(key, "attr.name"), id)
	r.keys[id] = name
	return r.children(func(child xml.StartElement) error {
		value, err := r.content(r.skip)
		if child.Name.Local == "default" {
			switch owner {
			case "node":
				r.nodeDefaults.set(name, value)
			case "edge":
				r.setOnEdge(r.edgeDefaults, name, value)
			case "all", "":
				r.nodeDefaults.set(name, value)
				r.setOnEdge(r.edgeDefaults, name, value)
			}
		}
		return err
	})
}

func (r *graphMLReader) graph(graph xml.StartElement, outer direction) error {
	way, err := parseDirection(xmlAttribute(graph, "edgedefault"))
	if err != nil {
		return err
	}
	if outer == likeTheGraph {
		r.directed = way == oneWay
	}
	way = cmp.Or(way, outer, twoWay)
	return r.children(func(child xml.StartElement) error {
		switch child.Name.Local {
		case "node":
			return r.nodeElement(child, way)
		case "edge":
			return r.edgeElement(child, way)
		case "hyperedge":
			return errors.New("a <hyperedge> cannot be a link, which joins two nodes")
		}
		return r.skip(child)
	})
}

func (r *graphMLReader) nodeElement(element xml.StartElement, way direction) error {
	node, err := r.declare(xmlAttribute(element, "id"))
	if err != nil {
		return err
	}
	values, err := r.data(r.nodeDefaults, attributes.set, way)
	r.describe(node, values)
	return err
}

func (r *graphMLReader) edgeElement(element xml.StartElement, way direction) error {
	start := r.line()
	values, err := r.data(r.edgeDefaults, r.setOnEdge, way)
	if err != nil {
		return err
	}
	values["source"], values["target"] = xmlAttribute(element, "source"), xmlAttribute(element, "target")
	values["directed"] = cmp.Or(xmlAttribute(element, "directed"), strconv.FormatBool(way == oneWay))
	for _, attribute := range element.Attr {
		if name := attribute.Name.Local; mayWeigh(name) && !strings.HasSuffix(name, "port") {
			r.setOnEdge(values, name, attribute.Value)
		}
	}
	return atLine(start, r.connectDeclared(start, values))
}

// data reads the inside of a node or an edge. A graph there joins the outer one.
func (r *graphMLReader) data(defaults attributes, set func(values attributes, name, value string), way direction) (attributes, error) {
	values := maps.Clone(defaults)
	return values, r.children(func(child xml.StartElement) error {
		switch child.Name.Local {
		case "graph":
			return r.graph(child, way)
		case "data":
			value, err := r.content(func(inner xml.StartElement) error { return r.yEd(inner, values) })
			if key := xmlAttribute(child, "key"); value != "" {
				set(values, cmp.Or(r.keys[key], key), value)
			}
			return err
		}
		return r.skip(child)
	})
}

func (r *graphMLReader) yEd(element xml.StartElement, values attributes) error {
	text, err := r.content(func(inner xml.StartElement) error { return r.yEd(inner, values) })
	switch element.Name.Local {
	case "NodeLabel":
		values["label"] = cmp.Or(values["label"], text)
	case "EdgeLabel":
		r.setOnEdge(values, "label", cmp.Or(values["label"], text))
	case "Geometry":
		if down, err := strconv.ParseFloat(xmlAttribute(element, "y"), 64); err == nil {
			values["x"], values["y"] = xmlAttribute(element, "x"), fmt.Sprint(0-down)
		}
	}
	return err
}

func xmlAttribute(element xml.StartElement, name string) string {
	for _, attribute := range element.Attr {
		if attribute.Name.Local == name {
			return strings.TrimSpace(attribute.Value)
		}
	}
	return ""
}
