package topology

import (
	"bytes"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/gonum/graph/formats/dot"
	"gonum.org/v1/gonum/graph/formats/dot/ast"
)

// dotReader walks the syntax tree of a Graphviz file.
type dotReader struct {
	*draft
	text      []byte
	mentions  []int32           // every node named so far, in order
	subgraphs map[string][]span // a subgraph with a name may be opened many times
	expanded  int               // mentions looked through to find the ends of edges
}

// span is a stretch of mentions.
type span struct{ from, to int }

// dotDefaults holds what "node [...]" and "edge [...]" have set in a subgraph.
type dotDefaults struct{ node, edge attributes }

var dotSyntaxError = regexp.MustCompile(`(?s)^(\d+):\d+: error: (.*)`)

func readDOT(d *draft, text []byte) error {
	if len(text) > MaxDOTSize {
		return fmt.Errorf("larger than the limit of %d MiB for DOT: an edge list may be larger", MaxDOTSize>>20)
	}
	if err := requireUTF8(text); err != nil {
		return err
	}
	if err := screenDOT(text); err != nil {
		return err
	}
	file, err := dot.ParseBytes(append(text, '\n')) // which ends a comment on the last line
	if err != nil {
		if parts := dotSyntaxError.FindStringSubmatch(err.Error()); parts != nil {
			line, _ := strconv.Atoi(parts[1])
			return errorAt(min(line, lineOf(text, len(text)-1)), "bad DOT: %.200s", parts[2])
		}
		return fmt.Errorf("bad DOT: %.200s", err.Error())
	}
	d.noteFirstOf(len(file.Graphs))
	d.directed = file.Graphs[0].Directed
	r := &dotReader{draft: d, text: text, subgraphs: map[string][]span{}}
	return r.statements(file.Graphs[0].Stmts, dotDefaults{attributes{}, attributes{}})
}

// screenDOT finds the faults that the parser would meet too late, or report
// without a line: deep nesting, and the wrong kind of edge for the graph.
func screenDOT(text []byte) error {
	depth, directed := 0, false
	for at := 0; at < len(text); at += dotTokenLength(text[at:]) {
		switch rest := text[at:]; {
		case rest[0] == '{':
			if depth++; depth > MaxNesting {
				return atLine(lineOf(text, at), errTooDeep)
			}
		case rest[0] == '}':
			depth = max(depth-1, 0)
			directed = directed && depth > 0
		case depth == 0:
			directed = directed || bytes.EqualFold(rest[:dotTokenLength(rest)], []byte("digraph"))
		case directed && bytes.HasPrefix(rest, []byte("--")):
			return errorAt(lineOf(text, at), `the edges of a "digraph" are written "->", not "--"`)
		case !directed && bytes.HasPrefix(rest, []byte("->")):
			return errorAt(lineOf(text, at), `the edges of a "graph" are written "--": for "->", make it a "digraph"`)
		}
	}
	return nil
}

// dotTokenLength measures a comment, a string or a word; anything else is one byte.
func dotTokenLength(text []byte) int {
	through := func(end string) int {
		if length := bytes.Index(text[len(end):], []byte(end)); length >= 0 {
			return length + 2*len(end)
		}
		return len(text)
	}
	switch {
	case text[0] == '#' || bytes.HasPrefix(text, []byte("//")):
		return through("\n")
	case bytes.HasPrefix(text, []byte("/*")):
		return through("*/")
	case text[0] == '"':
		at := 1
		for ; at < len(text) && text[at] != '"'; at++ {
			if text[at] == '\\' {
				at++
			}
		}
		return min(at+1, len(text))
	case text[0] == '<':
		at := 1
		for open := 1; at < len(text) && open > 0; at++ {
			switch text[at] {
			case '<':
				open++
			case '>':
				open--
			}
		}
		return at
	}
	if length := bytes.IndexFunc(text, func(r rune) bool { return r != '_' && !isAlphanumeric(r) }); length >= 0 {
		return max(1, length)
	}
	return len(text)
}

func (r *dotReader) statements(statements []ast.Stmt, defaults dotDefaults) error {
	for _, statement := range statements {
		var err error
		switch statement := statement.(type) {
		case *ast.AttrStmt:
			switch statement.Kind {
			case ast.NodeKind:
				defaults.node = overlay(defaults.node, statement.Attrs)
			case ast.EdgeKind:
				defaults.edge = overlay(defaults.edge, statement.Attrs)
			}
		case *ast.NodeStmt:
			err = r.mention(statement.Node, defaults, statement.Attrs)
		case *ast.Subgraph:
			_, err = r.vertex(statement, defaults)
		case *ast.EdgeStmt:
			err = r.chain(statement, defaults)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *dotReader) mention(node *ast.Node, defaults dotDefaults, given []*ast.Attr) error {
	id, known := unquoteDOT(node.ID), r.nodes
	number, err := r.node(id)
	if err != nil {
		return err
	}
	r.mentions = append(r.mentions, number)
	if r.nodes == known {
		defaults.node = nil // they apply only where a node first appears
	}
	if len(defaults.node)+len(given) > 0 {
		values := overlay(defaults.node, given)
		values["label"] = dotLabel(values["label"], id)
		r.describe(number, values)
	}
	return nil
}

// vertex reads a node or a subgraph, and returns where its nodes are mentioned.
func (r *dotReader) vertex(vertex ast.Vertex, defaults dotDefaults) ([]span, error) {
	start := len(r.mentions)
	if node, ok := vertex.(*ast.Node); ok {
		return []span{{start, start + 1}}, r.mention(node, defaults, nil)
	}
	subgraph := vertex.(*ast.Subgraph)
	err := r.statements(subgraph.Stmts, defaults)
	name := unquoteDOT(subgraph.ID)
	spans := r.subgraphs[name]
	if start < len(r.mentions) {
		spans = append(spans, span{start, len(r.mentions)})
	}
	if name != "" {
		r.subgraphs[name] = spans
	}
	return spans, err
}

// ends returns the distinct nodes that one side of an edge stands for.
func (r *dotReader) ends(vertex ast.Vertex, defaults dotDefaults) ([]int32, error) {
	spans, err := r.vertex(vertex, defaults)
	if err != nil {
		return nil, err
	}
	var nodes []int32
	for _, span := range spans {
		if r.expanded += span.to - span.from; r.expanded > 2*MaxEdges {
			return nil, fmt.Errorf("its subgraphs expand to %w", errTooManyEdges)
		}
		nodes = append(nodes, r.mentions[span.from:span.to]...)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes), nil
}

// chain reads a statement such as "a -> {b c} -> d".
func (r *dotReader) chain(statement *ast.EdgeStmt, defaults dotDefaults) error {
	values := overlay(defaults.edge, statement.Attrs)
	cost, err := values.weight()
	if err != nil {
		return atLine(r.lineOfWeight(values["weight"]), err)
	}
	sources, err := r.ends(statement.From, defaults)
	for step := statement.To; step != nil && err == nil; step = step.To {
		var targets []int32
		if targets, err = r.ends(step.Vertex, defaults); err == nil {
			err = r.connectAll(sources, targets, cost)
		}
		sources = targets
	}
	return err
}

func (r *dotReader) connectAll(sources, targets []int32, cost float64) error {
	if int64(len(sources))*int64(len(targets)) > int64(MaxEdges-len(r.edges)) {
		return fmt.Errorf("joining %s to %d makes %w", count(len(sources), "node"), len(targets), errTooManyEdges)
	}
	for _, from := range sources {
		for _, to := range targets {
			if err := r.addEdge(edge{from, to, cost}, likeTheGraph); err != nil {
				return err
			}
		}
	}
	return nil
}

// lineOfWeight looks in the text, since the syntax tree keeps no positions.
func (r *dotReader) lineOfWeight(value string) int {
	pattern, err := regexp.Compile(`(?i:weight)"?\s*=\s*"?\s*` + regexp.QuoteMeta(fmt.Sprintf("%.40s", value)))
	if err == nil {
		if match := pattern.FindIndex(r.text); match != nil {
			return lineOf(r.text, match[0])
		}
	}
	return 0
}

func overlay(base attributes, given []*ast.Attr) attributes {
	values := make(attributes, len(base))
	maps.Copy(values, base)
	for _, attribute := range given {
		values.set(unquoteDOT(attribute.Key), unquoteDOT(attribute.Val))
	}
	return values
}

func unquoteDOT(id string) string {
	if strings.HasPrefix(id, `"`) {
		return strings.ReplaceAll(id[1:len(id)-1], `\"`, `"`)
	}
	return id
}

var (
	dotLineBreaks = strings.NewReplacer(`\n`, " ", `\l`, " ", `\r`, " ")
	htmlTag       = regexp.MustCompile(`<[^<>]*>?`)
)

// dotLabel returns the words of a label, in which \N stands for the node's id.
func dotLabel(label, id string) string {
	if inner, ok := strings.CutPrefix(label, "<"); ok {
		label = htmlTag.ReplaceAllString(strings.TrimSuffix(inner, ">"), " ")
	}
	return dotLineBreaks.Replace(strings.Replace(label, `\N`, id, 1))
}
