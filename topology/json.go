package topology

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// jsonReader reads node-link JSON, as networkx and D3 write it.
type jsonReader struct {
	*draft
	text      []byte
	listed    bool // whether the file lists its nodes
	numberIDs bool // whether any id is a number; if none is, a number is a place in the list
}

// jsonValue is a value and where it starts in the file.
type jsonValue struct {
	raw    json.RawMessage
	offset int
}

func readJSON(d *draft, text []byte) error {
	if err := screenJSON(text); err != nil {
		return err
	}
	r := &jsonReader{draft: d, text: text}
	var nodes, links jsonValue
	err := r.each(jsonValue{raw: bytes.TrimSpace(text), offset: len(text) - len(bytes.TrimLeft(text, jsonBlanks))}, '{', `an object with "nodes" and "links"`, func(key string, value jsonValue) error {
		switch strings.ToLower(key) {
		case "nodes":
			nodes = value
		case "links", "edges":
			if links.raw != nil {
				return errors.New(`there are two lists of "links" or "edges"`)
			}
			links = value
		case "directed":
			way, err := parseDirection(jsonText(value.raw))
			d.directed = way == oneWay
			return err
		}
		return nil
	})
	if err != nil {
		return err
	}
	if links.raw == nil {
		return errors.New(`this is not node-link JSON: it has no list of "links" or "edges"`)
	}
	if r.listed = nodes.raw != nil; r.listed {
		if err := r.each(nodes, '[', "a list of nodes", r.nodeItem); err != nil {
			return err
		}
	}
	return r.each(links, '[', "a list of links", r.linkItem)
}

// screenJSON checks the nesting and the syntax of a whole file.
func screenJSON(text []byte) error {
	depth, quoted := 0, false
	for at := 0; at < len(text); at++ {
		switch c := text[at]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			at++
		case quoted:
		case c == '[' || c == '{':
			if depth++; depth > MaxNesting {
				return atLine(lineOf(text, at), errTooDeep)
			}
		case c == ']' || c == '}':
			depth--
		}
	}
	if json.Valid(text) {
		return nil
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &struct{}{})); ok {
		return errorAt(lineOf(text, int(syntax.Offset)-1), "bad JSON: %w", syntax)
	}
	return nil
}

// each visits the members of an object or a list, and places any error at its member.
func (r *jsonReader) each(whole jsonValue, opening byte, expected string, visit func(key string, value jsonValue) error) error {
	if whole.raw[0] != opening {
		return errorAt(lineOf(r.text, whole.offset), "expected %s", expected)
	}
	for key, value := range whole.members {
		if err := visit(key, value); err != nil {
			return atLine(lineOf(r.text, value.offset), err)
		}
	}
	return nil
}

const jsonBlanks = " \t\n"

// members yields the parts of a valid object or list. It copies nothing, which
// makes it several times as fast as a [json.Decoder].
func (v jsonValue) members(yield func(key string, value jsonValue) bool) {
	rest := v.raw[1:]
	next := func() jsonValue {
		rest = bytes.TrimLeft(rest, jsonBlanks+",:")
		value := jsonValue{rest[:jsonLength(rest)], v.offset + len(v.raw) - len(rest)}
		rest = rest[len(value.raw):]
		return value
	}
	for value := next(); len(value.raw) > 0; value = next() {
		key := ""
		if v.raw[0] == '{' {
			key, value = jsonText(value.raw), next()
		}
		if !yield(key, value) {
			return
		}
	}
}

// jsonLength measures the value that starts a valid text, and is 0 at a closing bracket.
func jsonLength(text []byte) int {
	depth := 0
	for at := 0; ; at++ {
		switch text[at] {
		case '"':
			at += quotedLength(text[at:]) - 1
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return at
			}
		case ',', ':', ' ', '\t', '\n':
			if depth == 0 {
				return at
			}
		}
	}
}

func (r *jsonReader) nodeItem(_ string, item jsonValue) error {
	fields := jsonFields(item.raw, "id")
	values := fields.attributes()
	id := values["id"]
	r.numberIDs = r.numberIDs || isDigits(id)
	if id == "" {
		// Links may call it by its name. Names may repeat, and the first has the right.
		id = values.first("name", "label")
		if _, taken := r.numbers[id]; taken || id == "" {
			id = "#" + strconv.Itoa(len(r.ids))
		}
	}
	node, err := r.declare(id)
	if err != nil {
		return err
	}
	r.describe(node, values)
	return nil
}

func (r *jsonReader) linkItem(_ string, item jsonValue) error {
	fields := jsonFields(item.raw, "source", "target", "weight")
	source, err := r.end(fields, "source", "from")
	if err != nil {
		return err
	}
	target, err := r.end(fields, "target", "to")
	if err != nil {
		return err
	}
	values := attributes{}
	for _, field := range fields {
		if mayWeigh(field.name) || strings.EqualFold(field.name, r.chosen) {
			r.setOnEdge(values, field.name, jsonText(field.raw))
		}
	}
	cost, err := r.weigh(values, 1)
	if err != nil {
		return err
	}
	return r.connect(source, target, cost, likeTheGraph)
}

// end returns the id of the node at one end of a link.
func (r *jsonReader) end(link jsonObject, name, otherName string) (string, error) {
	raw := link.get(name)
	if raw == nil {
		raw = link.get(otherName)
	}
	id := jsonText(raw)
	if bytes.HasPrefix(raw, []byte("{")) { // D3 replaces an id with its node
		id = jsonFields(raw).attributes().first("id", "name", "label")
	}
	if id == "" {
		return "", fmt.Errorf("a link has no %q", name)
	}
	if isJSONNumber(raw) && r.listed && !r.numberIDs {
		if place, err := strconv.Atoi(id); err == nil && 0 <= place && place < len(r.ids) {
			return r.ids[place], nil
		}
	}
	if _, known := r.numbers[id]; r.listed && !known {
		return "", undeclaredNode(id)
	}
	return id, nil
}

// jsonObject is an object's fields, in order.
type jsonObject []jsonField

type jsonField struct {
	name string
	raw  json.RawMessage
}

// jsonFields also takes the short forms of an item, a list or one bare value,
// whose parts have the given names. A list may end with an object of further fields.
func jsonFields(raw json.RawMessage, names ...string) jsonObject {
	if raw[0] != '{' && (raw[0] != '[' || len(names) == 1) {
		return jsonObject{{names[0], raw}}
	}
	fields := make(jsonObject, 0, 4)
	for name, value := range (jsonValue{raw: raw}).members {
		switch place := len(fields); {
		case raw[0] == '{':
			fields = append(fields, jsonField{name, value.raw})
		case place == 2 && value.raw[0] == '{':
			return append(fields, jsonFields(value.raw)...)
		case place < len(names):
			fields = append(fields, jsonField{names[place], value.raw})
		}
	}
	return fields
}

// get finds a field in any letter case, though "id" beats "ID".
func (o jsonObject) get(name string) (raw json.RawMessage) {
	for _, field := range o {
		if field.name == name || raw == nil && strings.EqualFold(field.name, name) {
			raw = field.raw
		}
	}
	return raw
}

func (o jsonObject) attributes() attributes {
	values := attributes{}
	for _, field := range o {
		if lower := strings.ToLower(field.name); lower == field.name || values[lower] == "" {
			values.set(lower, jsonText(field.raw))
		}
	}
	return values
}

// jsonText gives a string its content, null nothing, and any other value its JSON.
func jsonText(raw json.RawMessage) string {
	if isJSONNumber(raw) {
		return strings.TrimSuffix(string(raw), ".0")
	}
	if len(raw) > 0 && raw[0] == '"' && bytes.IndexByte(raw, '\\') < 0 {
		return string(bytes.TrimSpace(raw[1 : len(raw)-1]))
	}
	var text string
	if json.Unmarshal(raw, &text) == nil {
		return strings.TrimSpace(text)
	}
	var compact bytes.Buffer
	_ = json.Compact(&compact, raw) // fails only on an absent value, which is then ""
	return compact.String()
}

func isJSONNumber(raw json.RawMessage) bool {
	return len(raw) > 0 && (raw[0] == '-' || '0' <= raw[0] && raw[0] <= '9')
}
