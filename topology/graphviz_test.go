//go:build slow

package topology

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var dotSeeds = flag.Uint64("dot-seeds", 2000, "how many generated graphs to read beside Graphviz")

// listing makes gvpr print a graph's nodes in order, then its edges. A field may hold a line break.
const listing = `BEG_G { printf("G\t%d\t;;\n", isDirect($G)) }
N { printf("N\t%s\t%s\t;;\n", $.name, aget($, "label")) }
E { printf("E\t%s\t%s\t%s\t;;\n", $.tail.name, $.head.name, aget($, "weight")) }`

// outline is what both readers must agree on, before parallel edges are merged.
type outline struct {
	directed           bool
	ids, labels, edges []string
}

func (o *outline) addEdge(from, to string, cost float64) {
	if !o.directed {
		from, to = min(from, to), max(from, to)
	}
	o.edges = append(o.edges, fmt.Sprintf("%q %q %v", from, to, cost))
	slices.Sort(o.edges)
}

// readByGraphviz returns false if gvpr finds a syntax error.
func readByGraphviz(t *testing.T, text string) (outline, bool) {
	t.Helper()
	var complaints strings.Builder
	command := exec.CommandContext(t.Context(), "gvpr", "-q", listing)
	command.Stdin, command.Stderr = strings.NewReader(text), &complaints
	output, err := command.Output()
	if strings.Contains(complaints.String(), "syntax error") {
		return outline{}, false
	}
	if err != nil {
		t.Fatalf("gvpr, from Graphviz: %v\n%s", err, &complaints)
	}
	var o outline
	for record := range strings.SplitSeq(string(output), "\t;;\n") {
		switch fields := strings.Split(record, "\t"); fields[0] {
		case "G":
			if o.ids != nil {
				return o, true
			}
			o.directed = fields[1] == "1"
		case "N":
			o.ids, o.labels = append(o.ids, fields[1]), append(o.labels, cmp.Or(fields[2], fields[1]))
		case "E":
			cost, err := strconv.ParseFloat(fields[3], 64)
			if err != nil {
				cost = noWeight
			}
			o.addEdge(fields[1], fields[2], cost)
		}
	}
	return o, true
}

// agreeWithGraphviz reports whether the text was a graph.
func agreeWithGraphviz(t *testing.T, name, text string, plainLabels bool) bool {
	t.Helper()
	want, valid := readByGraphviz(t, text)
	d := newDraft("weight")
	err := readDOT(d, []byte(text))
	if valid != (err == nil) {
		t.Fatalf("%s: Graphviz accepts it: %v, and we say: %v\n%s", name, valid, err, text)
	}
	if !valid {
		return false
	}
	d.padLabels()
	got := outline{directed: d.directed, ids: d.ids, labels: d.labels}
	for _, e := range d.edges {
		got.addEdge(d.ids[e.from], d.ids[e.to], e.cost)
	}
	// gvpr lists each node's edges after it, but the nodes themselves in order of creation.
	if got.directed != want.directed || !slices.Equal(got.ids, want.ids) || !slices.Equal(got.edges, want.edges) ||
		plainLabels && !slices.Equal(got.labels, want.labels) {
		t.Fatalf("%s:\n%s\n got %#v\nwant %#v", name, text, got, want)
	}
	return true
}

func TestFixturesReadAsGraphvizDoes(t *testing.T) {
	sites, err := os.ReadFile("testdata/sites.dot")
	if err != nil {
		t.Fatal(err)
	}
	agreeWithGraphviz(t, "sites.dot", string(sites), false)
	for _, file := range goodFiles {
		if strings.HasSuffix(file.name, ".dot") && !agreeWithGraphviz(t, file.name, file.text, false) {
			t.Errorf("%s is not DOT", file.name)
		}
	}
}

func TestGeneratedGraphsReadAsGraphvizDoes(t *testing.T) {
	refused := 0
	for seed := range *dotSeeds {
		w := dotWriter{Rand: rand.New(rand.NewPCG(seed, 0))}
		name := fmt.Sprint("seed ", seed)
		w.graph()
		if !agreeWithGraphviz(t, name, w.text(), true) {
			t.Fatalf("%s is not DOT:\n%s", name, w.text())
		}
		// Without one of its marks, it is another graph or none.
		at := w.IntN(len(w.tokens))
		if slices.Contains([]string{"{", "[", "]", "=", ",", ";", "+", ":", "subgraph", w.arrow}, w.tokens[at]) {
			w.tokens = slices.Delete(w.tokens, at, at+1)
			if !agreeWithGraphviz(t, name+", damaged", w.text(), false) {
				refused++
			}
		}
	}
	if refused == 0 {
		t.Error("no damaged graph was refused")
	}
}

// dotWriter draws a graph from the whole grammar, with few names so that they meet.
type dotWriter struct {
	*rand.Rand
	tokens []string
	strict bool
	arrow  string
}

// put writes one of the choices, in which "|" separates tokens.
func (w *dotWriter) put(choices ...string) {
	w.tokens = append(w.tokens, strings.Split(choices[w.IntN(len(choices))], "|")...)
}

func (w *dotWriter) text() string {
	gaps := []string{" ", " ", " ", "\n", "\t", " /* { \" */ ", " // -- x\n", "\n# 1 \"file\"\n"}
	var text strings.Builder
	for _, token := range w.tokens {
		text.WriteString(token + gaps[w.IntN(len(gaps))])
	}
	return text.String()
}

func (w *dotWriter) graph() {
	if w.strict = w.IntN(3) == 0; w.strict {
		w.put("strict", "STRICT")
	}
	if w.arrow = "--"; w.IntN(2) == 0 {
		w.put("graph", "Graph")
	} else {
		w.arrow = "->"
		w.put("digraph", "diGraph")
	}
	w.put("", "g", `"s"`)
	w.body(0)
}

func (w *dotWriter) body(depth int) {
	w.put("{")
	for range w.IntN(10 / (1 + depth)) {
		switch w.IntN(8) {
		case 0:
			w.put("edge|[|weight|=|2|]", "Edge|[|weight|=|3|]|[|]", `edge|[|weight|=|""|]`)
		case 1:
			w.put("node|[|label|=|x|]", `NODE|[|"label"|=|"y"|]`, "graph|[|label|=|z|]", "label|=|z")
		case 2:
			w.side(depth)
			w.put("", "[|label|=|p|]", "[|shape|=|box|;|label|=|q|,|]")
		default:
			w.side(depth)
			for range 1 + w.IntN(2) {
				w.put(w.arrow)
				w.side(depth)
			}
			w.put("", "", "[|weight|=|5|]", `[|color|=|red|weight|=|"7"|+|".5"|]`, "[|weight|=|8|]|[|weight|=|<9>|]")
			if !w.strict { // where Graphviz lets a key make a parallel edge after all, one way round
				w.put("", "", "[|key|=|k|]", "[|key|=|j|]")
			}
		}
		w.put("", ";")
	}
	w.put("}")
}

func (w *dotWriter) side(depth int) {
	if depth < 3 && w.IntN(3) == 0 {
		w.put("", "subgraph", "subgraph|s", `subgraph|"s"`, "subgraph|t")
		w.body(depth + 1)
		return
	}
	for {
		w.put("a", `"a"`, "<a>", "A", "b", "ab", `"a"|+|"b"`, "\"a\\\nb\"", "c", "é", "-1.5", ".5", `".5"`, `"node"`, `"q\"x"`, `"z\\"`, `""`, "<<i>d</i>>")
		if w.put("", "", "", ":|p", ":|p|:|ne"); w.IntN(5) > 0 {
			return
		}
		w.put(",")
	}
}
