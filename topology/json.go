package topology

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// jsonReader reads node-link JSON, as networkx and D3 write it.
type jsonReader struct {
	*draft
	text      []byte
	listed    bool     // whether the file lists its nodes
	ids       []string // by place in that list
	numberIDs bool     // whether any id is a number; if none is, a number is a place in the list
}

// jsonValue is a value and where it starts in the file.
type jsonValue struct {
	raw    json.RawMessage
	offset int
}

func readJSON(d *draft, text []byte) error {
	if err := cmp.Or(requireUTF8(text), screenJSON(text)); err != nil {
		return err
	}
	r := &jsonReader{draft: d, text: text}
	var nodes, links jsonValue
	err := r.each(jsonValue{raw: text}, '{', `an object with "nodes" and "links"`, func(key string, value jsonValue) error {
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
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(text, &struct{}{})); ok {
		return errorAt(lineOf(text, int(syntax.Offset)-1), "bad JSON: %w", syntax)
	}
	return nil
}

// each visits the members of an object or a list, and places any error at its member.
func (r *jsonReader) each(whole jsonValue, opening json.Delim, expected string, visit func(key string, value jsonValue) error) error {
	decoder := json.NewDecoder(bytes.NewReader(whole.raw))
	if token, err := decoder.Token(); err != nil || token != opening {
		return errorAt(lineOf(r.text, whole.offset), "expected %s", expected)
	}
	for decoder.More() {
		var key string
		if opening == '{' {
			token, err := decoder.Token()
			if err != nil {
				return err
			}
			key, _ = token.(string)
		}
		var value jsonValue
		if err := decoder.Decode(&value.raw); err != nil {
			return err
		}
		value.offset = whole.offset + int(decoder.InputOffset()) - len(value.raw)
		if err := visit(key, value); err != nil {
			return atLine(lineOf(r.text, value.offset), err)
		}
	}
	return nil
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
	r.ids = append(r.ids, id)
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
	cost, err := fields.attributes().weight()
	if err != nil {
		return err
	}
	return r.connect(source, target, cost, likeTheGraph)
}

// end returns the id of the node at one end of a link.
func (r *jsonReader) end(link jsonObject, name, otherName string) (string, error) {
	raw := link[name]
	if raw == nil {
		raw = link[otherName]
	}
	id := jsonText(raw)
	if bytes.HasPrefix(raw, []byte("{")) { // D3 replaces an id with its node
		id = jsonFields(raw).attributes().first("id", "name", "label")
	}
	if id == "" {
		return "", fmt.Errorf("a link has no %q", name)
	}
	if place, err := strconv.Atoi(id); err == nil && isJSONNumber(raw) && !r.numberIDs && 0 <= place && place < len(r.ids) {
		return r.ids[place], nil
	}
	if _, known := r.numbers[id]; r.listed && !known {
		return "", undeclaredNode(id)
	}
	return id, nil
}

// jsonObject is an object's fields, by lower-case name.
type jsonObject map[string]json.RawMessage

// jsonFields also takes the short forms of an item, a list or one bare value,
// whose parts have the given names.
func jsonFields(raw json.RawMessage, names ...string) jsonObject {
	fields := jsonObject{}
	var object jsonObject
	var list [3]json.RawMessage
	switch {
	case json.Unmarshal(raw, &object) == nil:
		for _, name := range slices.Sorted(maps.Keys(object)) { // so that "id" beats "ID"
			fields[strings.ToLower(name)] = object[name]
		}
	case len(names) > 1 && json.Unmarshal(raw, &list) == nil:
		for i, name := range names {
			fields[name] = list[i]
		}
	default:
		fields[names[0]] = raw
	}
	return fields
}

func (o jsonObject) attributes() attributes {
	values := attributes{}
	for name, raw := range o {
		values.set(name, jsonText(raw))
	}
	return values
}

// jsonText gives a string its content, null nothing, and any other value its JSON.
func jsonText(raw json.RawMessage) string {
	if isJSONNumber(raw) {
		return strings.TrimSuffix(string(raw), ".0")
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
