package topology

import (
	"fmt"
	"html"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// dotReader reads DOT as Graphviz does. The parsers in Go's libraries refuse
// parts of the language, and keep no lines to blame.
type dotReader struct {
	*draft
	dotScanner
	strict   bool
	depth    int
	mentions []int32          // every node named so far, in order
	expanded int              // mentions looked through to find the ends of edges
	keyed    map[dotKey]int32 // the edges that a later statement can name again
	keys     map[string]int32 // numbers for their "key" attributes, from 1
}

// dotKey identifies an edge in a strict graph, or one that has a "key".
type dotKey struct{ from, to, key int32 }

// subgraph is a graph or a subgraph. One with a name may be opened again from
// its parent, and still has its nodes and its defaults.
type subgraph struct {
	children map[string]*subgraph
	members  []span
	list     bool        // "a, b", which unlike a subgraph may hold a node twice, and takes attributes
	own      dotDefaults // what it has set itself
	defaults dotDefaults // those over its parent's, while it is open
}

// span is a stretch of mentions.
type span struct{ from, to int }

// dotDefaults holds what "node [...]" and "edge [...]" have set.
type dotDefaults struct{ node, edge attributes }

func readDOT(d *draft, text []byte) error {
	if len(text) > MaxDOTSize {
		return fmt.Errorf("larger than the limit of %d MiB for DOT: an edge list may be larger", MaxDOTSize>>20)
	}
	r := &dotReader{draft: d, dotScanner: dotScanner{blame: blame{text: text}}}
	r.next()
	r.graph()
	graphs := 1
	for ; r.token.kind != dotEnd; graphs++ {
		r = &dotReader{draft: newDraft(unweighted), dotScanner: r.dotScanner}
		r.graph()
	}
	d.noteFirstOf(graphs)
	return r.err
}

func (r *dotReader) graph() {
	r.keyed, r.keys = map[dotKey]int32{}, map[string]int32{}
	r.strict = r.accept("strict")
	if r.directed = r.accept("digraph"); !r.directed && !r.accept("graph") {
		r.unexpected(`"graph" or "digraph"`)
	}
	if r.atID() {
		r.id("a name")
	}
	r.body(&subgraph{})
}

// check stops the reading at an error that belongs to a place in the text.
func (r *dotReader) check(offset int, err error) {
	if err != nil && r.err == nil {
		r.fail(atLine(lineOf(r.text, offset), err))
	}
}

func (r *dotReader) body(g *subgraph) {
	opening, start := r.token.offset, len(r.mentions)
	if r.depth++; r.depth > MaxNesting {
		r.check(opening, errTooDeep)
	}
	r.expect("{")
	for r.token.kind != "}" && r.token.kind != dotEnd {
		r.statement(g)
		r.accept(";")
	}
	if r.token.kind == "}" {
		r.bracketed(opening, r.next().offset)
	} else if r.err == nil {
		r.fail(r.unclosed(opening))
	}
	r.depth--
	if start < len(r.mentions) {
		g.members = append(g.members, span{start, len(r.mentions)})
	}
}

func (r *dotReader) statement(g *subgraph) {
	switch kind := r.token.kind; kind {
	case "graph", "node", "edge":
		if r.next(); r.token.kind != "[" {
			r.unexpected(fmt.Sprintf(`"[" after the keyword %q, which as a name needs quotes`, kind))
		}
		switch given := r.attributeLists(kind == "edge"); kind {
		case "node":
			g.own.node, g.defaults.node = overlay(g.own.node, given), overlay(g.defaults.node, given)
		case "edge":
			delete(given, "key")
			g.own.edge, g.defaults.edge = overlay(g.own.edge, given), overlay(g.defaults.edge, given)
		}
	case dotWord, dotString:
		first := r.id("a name")
		if r.accept("=") {
			r.graphAttribute(first.text, r.id("a value").text)
		} else {
			r.chain(g, first.offset, r.nodeList(g, first))
		}
	case "subgraph", "{":
		offset := r.token.offset
		r.chain(g, offset, r.subgraph(g))
	default:
		r.unexpected("a node, an edge or a subgraph")
	}
}

var latin1 = regexp.MustCompile(`(?i)^(?:latin-?1|l1|iso[-_]?8859-1|iso-ir-100)$`)

func (r *dotReader) graphAttribute(name, value string) {
	if name == "charset" && latin1.MatchString(value) {
		r.assumedEncoding = false
	}
}

// attributeLists reads any number of lists such as "[a=1, b=2]".
func (r *dotReader) attributeLists(ofEdge bool) (given attributes) {
	for r.token.kind == "[" {
		opening := r.next().offset
		if given == nil {
			given = attributes{}
		}
		for r.atID() {
			name := r.id("a name")
			if !r.accept("=") {
				r.missingValue(opening, name)
			}
			value := r.id("a value")
			if value.html {
				value.text = html.UnescapeString(htmlTag.ReplaceAllString(value.text, " "))
			}
			switch {
			case ofEdge && name.text == "key":
				given["key"] = value.text
			case ofEdge:
				r.setOnEdge(given, name.text, value.text)
			default:
				given.set(name.text, value.text)
				r.graphAttribute(name.text, value.text)
			}
			_ = r.accept(",") || r.accept(";")
		}
		if r.err == nil && r.token.kind != "]" && (r.token.kind == "}" || lineOf(r.text, opening) < lineOf(r.text, r.token.offset)) {
			r.fail(r.errorAt(opening, `this "[" is never closed`))
		}
		r.expect("]")
	}
	return given
}

// missingValue blames a list that has run on into the statement of a later line.
func (r *dotReader) missingValue(opening int, name dotToken) {
	if next := r.token.kind; next != "]" && next != "," && lineOf(r.text, opening) < lineOf(r.text, name.offset) {
		r.fail(r.errorAt(opening, `this "[" is never closed`))
	}
	r.fail(r.errorAt(name.offset, "bad DOT: the attribute %.40q has no value: a value that is more than a word or a number needs quotes", name.text))
}

// nodeList reads "a, b:port, c" from its first name on, as a subgraph of those nodes.
func (r *dotReader) nodeList(g *subgraph, id dotToken) *subgraph {
	start := len(r.mentions)
	for r.err == nil {
		known := r.nodes
		number, err := r.node(id.text)
		if r.check(id.offset, err); r.nodes > known {
			r.describeDOT(number, g.defaults.node)
		}
		r.mentions = append(r.mentions, number)
		for part := 0; part < 2 && r.accept(":"); part++ {
			r.id("a port")
		}
		if !r.accept(",") {
			break
		}
		id = r.id("a node")
	}
	return &subgraph{list: true, members: []span{{start, len(r.mentions)}}}
}

func (r *dotReader) subgraph(parent *subgraph) *subgraph {
	g := &subgraph{}
	if r.accept("subgraph") && r.atID() {
		if parent.children == nil {
			parent.children = map[string]*subgraph{}
		}
		if name := r.id("a name").text; parent.children[name] == nil {
			parent.children[name] = g
		} else {
			g = parent.children[name]
		}
	}
	g.defaults = dotDefaults{overlay(parent.defaults.node, g.own.node), overlay(parent.defaults.edge, g.own.edge)}
	r.body(g)
	g.defaults = dotDefaults{}
	return g
}

// chain reads the rest of a statement such as "a -> {b c} -> d [weight=2]".
func (r *dotReader) chain(g *subgraph, offset int, first *subgraph) {
	sides := []*subgraph{first}
	for r.token.kind == "--" || r.token.kind == "->" {
		if arrow := r.next(); r.directed && arrow.kind == "--" {
			r.fail(r.errorAt(arrow.offset, `the edges of a "digraph" are written "->", not "--"`))
		} else if !r.directed && arrow.kind == "->" {
			r.fail(r.errorAt(arrow.offset, `the edges of a "graph" are written "--": for "->", make it a "digraph"`))
		}
		if r.token.kind == "subgraph" || r.token.kind == "{" {
			sides = append(sides, r.subgraph(g))
		} else {
			sides = append(sides, r.nodeList(g, r.id("a node or a subgraph")))
		}
	}
	given := r.attributeLists(len(sides) > 1)
	if len(sides) == 1 && first.list && r.err == nil {
		for _, node := range r.mentions[first.members[0].from:] {
			r.describeDOT(node, given)
		}
	}
	// Only now are the sides known: a later one may have added to an earlier.
	for i := 1; i < len(sides) && r.err == nil; i++ {
		r.check(offset, r.connectAll(sides[i-1], sides[i], g.defaults.edge, given))
	}
}

// ends returns the nodes of one side of an edge.
func (r *dotReader) ends(side *subgraph) []int32 {
	var nodes []int32
	for _, span := range side.members {
		nodes = append(nodes, r.mentions[span.from:span.to]...)
	}
	r.expanded += len(nodes)
	if side.list {
		return nodes
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

func (r *dotReader) connectAll(tails, heads *subgraph, defaults, given attributes) error {
	sources, targets := r.ends(tails), r.ends(heads)
	pairs := len(sources) * len(targets)
	if int64(len(sources))*int64(len(targets)) > int64(MaxEdges-len(r.edges)) {
		return fmt.Errorf("joining %s to %d makes %w", count(len(sources), "node"), len(targets), errTooManyEdges)
	}
	if r.expanded += pairs; r.expanded > 3*MaxEdges {
		return fmt.Errorf("its subgraphs expand to %w", errTooManyEdges)
	}
	cost, err := r.weigh(overlay(defaults, given), pairs)
	if err != nil {
		return err
	}
	var key int32
	if name, keyed := given["key"]; keyed && !r.strict {
		if key = r.keys[name]; key == 0 {
			key = int32(len(r.keys) + 1)
			r.keys[name] = key
		}
	}
	// Defaults apply only to a new edge.
	reweighs := slices.ContainsFunc(r.names(), func(name string) bool { _, set := given[name]; return set })
	for _, from := range sources {
		for _, to := range targets {
			if earlier := r.earlier(dotKey{from, to, key}); earlier == nil {
				err = r.addEdge(edge{from, to, cost}, likeTheGraph)
			} else if reweighs {
				earlier.cost = cost
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// earlier returns the edge that a statement names again, or nil if the caller is to add one.
func (r *dotReader) earlier(k dotKey) *edge {
	if !r.strict && k.key == 0 {
		return nil
	}
	if !r.directed {
		k.from, k.to = min(k.from, k.to), max(k.from, k.to)
	}
	if index, known := r.keyed[k]; known {
		return &r.edges[index]
	}
	r.keyed[k] = int32(len(r.edges))
	return nil
}

// overlay may return one of its arguments, so the result must not be changed.
func overlay(base, given attributes) attributes {
	if len(given) == 0 {
		return base
	}
	if len(base) == 0 {
		return given
	}
	values := maps.Clone(base)
	maps.Copy(values, given)
	return values
}

var (
	dotLineBreaks = strings.NewReplacer(`\\`, `\`, `\n`, " ", `\l`, " ", `\r`, " ")
	htmlTag       = regexp.MustCompile(`<[^<>]*>?`)
)

// describeDOT describes a node, in whose label \N stands for its id.
func (r *dotReader) describeDOT(node int32, values attributes) {
	if label := values["label"]; strings.Contains(label, `\`) {
		values = overlay(values, attributes{"label": dotLineBreaks.Replace(strings.Replace(label, `\N`, clip(r.ids[node]), 1))})
	}
	r.describe(node, values)
}
