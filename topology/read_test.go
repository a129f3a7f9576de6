package topology

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

func readString(t testing.TB, name, text string) *Graph {
	t.Helper()
	g, err := Read(name, strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	return g
}

func TestEveryFormatHoweverSaved(t *testing.T) {
	const want = "Malmö-Oslo:2.5 Malmö-St Ives:0.75 Oslo-St Ives:1200 St Ives-Derry:4"
	for _, extension := range []string{"csv", "edgelist", "dot", "gml", "graphml", "json"} {
		path := filepath.Join("testdata", "sites."+extension)
		g, err := Open(path)
		if err != nil {
			t.Fatal(err)
		}
		if point, _ := g.Point(0); (point == Point{13, 55.6}) == (extension == "csv" || extension == "edgelist") {
			t.Errorf("%s: Malmö is at %v", path, point)
		}
		if point, placed := g.Point(3); placed {
			t.Errorf("%s: Derry is at %v", path, point)
		}
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		text := strings.ReplaceAll(string(content), "\r\n", "\n")
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.Replace(text, "UTF-8", "UTF-16", 1))
		if err != nil {
			t.Fatal(err)
		}
		for _, saved := range []string{text, "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), wide} {
			for _, name := range []string{strings.ToUpper(path), "no-extension"} {
				if g := readString(t, name, saved); picture(g) != want || len(g.Notes()) > 0 {
					t.Errorf("%s as %s: got %s, with the notes %q", path, name, picture(g), g.Notes())
				}
			}
		}
	}
}

func graphML(body string) string { return "<graphml>" + body + "</graphml>" }

var goodFiles = []struct{ name, text, want, note string }{
	{"plain.txt", "a b\nb\tc # why\n\n% end", "a-b b-c", ""},
	{"snap.txt", "# Directed graph: g\n# From To\n1 2\n2 1\n", "1>2 2>1", ""},
	{"konect.txt", "% asym unweighted\n1 2\n", "1>2", ""},
	{"undirected.txt", "# Undirected graph\n# directed: false\n1 2\n", "1-2", ""},
	{"tuples.txt", "(0, 0) (0, 1) {}\n", "(0, 0)-(0, 1)", ""},
	{"dictionary.csv", "0,1,{'kind': 'x', 'weight': 2}\n", "0-1:2", ""},
	{"commas.txt", "New York,Los Angeles\nLos Angeles, Reno\n", "New York-Los Angeles Los Angeles-Reno", ""},
	{"tabs.txt", "New York\tBoston\t2\n", "New York-Boston:2", ""},
	{"decimal-comma.txt", "a b 1,5\nb c 2\n", "a-b:1.5 b-c:2", ""},
	{"flow.txt", "start end\nstart a\n", "start-end start-a", ""},
	{"wide.txt", "a b 2 red\n", "a-b:2", "ignored those after it"},
	{"parallel.txt", "a b 3\nb a 0\n", "a-b:0", "merged 1 parallel edge, keeping the lightest"},
	{"loop.txt", "a a\na b\n", "a-b", "dropped 1 self-loop"},
	{"partial.txt", "a b 3\nb c\n", "a-b:3 b-c:1", "gave the weight 1 to 1 edge"},
	{"sheet.csv", "Links, 2024;;\n;;\nFrom;To;Cost (ms)\na;b;1,5\nb;c;1.234\nc;d;2.000,25\n", "a-b:1.5 b-c:1234 c-d:2000.25", "skipped 1 row"},
	{"thousands.csv", "source,target,weight\na,b,\"1,234\"\nb,c,0.5\n", "a-b:1234 b-c:0.5", ""},
	{"decimals.csv", "a,b,1.234\n", "a-b:1.234", ""},
	{"excel.csv", "sep=;\na,1;b\n", "a,1-b", ""},
	{"pandas.csv", ",weight,target,source\n0,2,b,a\n", "a-b:2", ""},
	{"gephi.csv", "Source,Target,Type\na,b,Directed\nb,c,Undirected\n", "a>b b>c c>b", "a link each way"},
	{"kinds.csv", "Source,Target,Type\na,b,fibre\n", "a-b", ""},
	{"german.csv", "Von;Nach;Minuten\na;b;2\n", "a-b:2", `took the column "Minuten"`},
	{"stray.csv", "Von,Nach\na,b\n", "Von-Nach a-b", "touches no other"},
	{"joined.csv", "from,to\na,b\nfrom,to\nb,c\n", "a-b b-c", ""},
	{"hash.csv", "from,to\na,b\n#1,b\n", "a-b", "took 1 row for comments"},
	{"latin1.csv", "Malm\xf6,Malm\xe4\n", "Malmö-Malmä", "read as Windows-1252"},
	{"windows.json", "{\"links\":[[\"C\x9cur\",\"b\"]]}", "Cœur-b", "read as Windows-1252"},
	{"windows.graphml", graphML("<graph><node id='\xf6'/><node id='b'/><edge source='\xf6' target='b'/></graph>"), "ö-b", "read as Windows-1252"},
	{"latin1.dot", "graph { charset=latin1; \"Malm\xf6\" -- b }", "Malmö-b", ""},
	{"metric.csv", "source,target,interface,metric\na,b,eth0,5\nb,c,eth1,7\n", "a-b:5 b-c:7", `took the column "metric"`},
	{"own-words.csv", "site_a,site_b,interface,metric\na,b,eth0,5\n", "a-b:5", `took the column "metric"`},
	{"several.csv", "from,to,km,ms\na,b,5,7\n", "a-b:5", `numbers under "km", "ms"`},
	{"units.csv", "from,to,delay\na,b,5 ms\n", "a-b", `"delay" has values such as "5 ms"`},
	{"sites.csv", "site_a,site_b\nOslo,Bergen\n", "Oslo-Bergen", "took line 1 for a header"},
	{"alike.txt", "site1 site2\nsite3 site1\n", "site1-site2 site1-site3", ""},
	{"latency.graphml", graphML(`<key id="d" for="edge" attr.name="latency"/><graph><node id="a"/><node id="b"/><edge id="0" source="a" target="b"><data key="d">2.5</data></edge></graph>`), "a-b:2.5", `took "latency"`},
	{"label.dot", `graph { a -- b [label="25.1" penwidth=3]; b -- c [label="2,5"] }`, "a-b:25.1 b-c:2.5", `took "label"`},
	{"slip.dot", `graph { a -- b [label=1]; b -- c [label=2]; c -- d [label=x] }`, "a-b b-c c-d", `"label" has values such as "x"`},
	{"rare.dot", `graph { a -- b [label=7]; b -- c -- d }`, "a-b b-c c-d", `numbers under "label"`},
	{"yed.tgf", "1 A\n2 St Ives\n3\n#\n1 2 5\n2 3 7\n", "A-St Ives:5 St Ives-3:7", `took "label"`},
	{"tgf.txt", "1 A\n2 B\n3 C\n#\n1 2\n2 3\n", "A-B B-C", ""},
	{"not-tgf.txt", "1 2\n2 3\n3 1\n#\n1 3\n", "1-2 1-3 2-3", "merged 1 parallel edge"},
	{"counts.txt", "4 3\n0 1\n1 2\n2 3\n", "0-1 1-2 2-3", "took line 1 for the numbers of nodes and edges"},
	{"square-counts.txt", "3 3 2\n1 2 5\n2 3 6\n", "1-2:5 2-3:6", "took line 1 for the numbers of nodes and edges"},
	{"doubt.txt", "5 2\n1 2\n2 3\n", "5-2 2-1 2-3", "it may count the nodes and edges"},
	{"no-counts.txt", "3 2\n2 1\n1 0\n0 3\n", "3-2 3-0 2-1 1-0", ""},
	{"r.csv", "\"\",\"V1\",\"V2\"\n\"1\",1,2\n\"2\",2,3\n\"3\",3,1\n\"4\",3,4\n", "1-2 1-3 2-3 3-4", `columns "V1" and "V2"`},
	{"r.txt", "\"from\" \"to\"\n\"1\" 7 8\n\"2\" 8 9\n", "7-8 8-9", ""},
	{"index.csv", ",u,v\n0,10,20\n1,20,30\n2,30,10\n", "10-20 10-30 20-30", `columns "u" and "v"`},
	{"square-index.csv", ",0,1\n0,10,20\n1,20,30\n2,30,40\n", "10-20 20-30 30-40", `columns "0" and "1"`},
	{"index.txt", "\tp\tq\tms\n0\ta\tb\t5\n", "a-b:5", `took the column "ms"`},
	{"html.dot", "graph { a; <a> -- b; b -- c }", "a-b b-c", ""},
	{"scoped.dot", "graph { a--b; subgraph s {x} subgraph t { subgraph s {y} } a -- subgraph s {} }", "a-b a-x", ""},
	{"remembered.dot", "graph { subgraph s { edge [weight=5] } subgraph s { a--b } }", "a-b:5", ""},
	{"strict.dot", "strict graph { a--b [weight=1]; b--a [weight=9]; edge [weight=3]; a--b }", "a-b:9", ""},
	{"keyed.dot", "graph { a--b [key=k weight=1]; a--b [key=k weight=9] }", "a-b:9", ""},
	{"joined.dot", `graph { "a"+"b" -- c; ab -- d }`, "ab-c ab-d", ""},
	{"lists.dot", "graph { a, b -- c:p:n }", "a-c b-c", ""},
	{"subgraphs.dot", "digraph {a -> {b c} -> d} // end", "a>b a>c b>d c>d", ""},
	{"reopened.dot", "graph {subgraph s {a} b; subgraph s {c} -- d}", "a-d c-d", ""},
	{"labels.dot", `graph {x; node [label="n\N"]; a [label=<<b>"A</b>>]; x -- a -- b}`, `x-"A "A-nb`, ""},
	{"two.dot", "digraph {a -> b} graph {c -- d}", "a>b", "only the first of 2"},
	{"late.gml", "graph [ node [ id 1 ] node [ id 2 ] edge [ source 2 target 1 ] directed 1 ]", "2>1", ""},
	{"spaces.gml", "graph\u00a0[ node [ id\u00a01 ] node [ id 2 ] edge [ source 2 target 1 value \"x\" ] ]", "1-2", ""},
	{"d3.json", `{"nodes":[{"name":"x"},{"name":"x"},{"name":"y"}],"links":[{"source":0,"target":1,"value":2},{"source":"y","target":1,"value":3}]}`, "x-x:2 x-y:3", ""},
	{"objects.json", `{"nodes":[{"id":1},{"id":0}],"links":[{"source":{"id":0},"target":1}],"directed":true}`, "0>1", ""},
	{"tuples.json", `{"nodes":[{"id":[0,0]},{"id":[0,1]}],"edges":[{"source":[0, 0],"target":[0, 1]}]}`, "[0,0]-[0,1]", ""},
	{"short.json", `{"edges":[["a","b",2],{"from":"b","to":"c","weight":"3"}]}`, "a-b:2 b-c:3", ""},
	{"latin1.graphml", `<?xml version="1.0" encoding="ISO-8859-1"?>` + graphML("<graph><node id='\xf6'/><node id='b'/><edge source='\xf6' target='b'/></graph>"), "ö-b", ""},
	{"yed.graphml", graphML(`<graph edgedefault="directed"><node id="g"><graph><node id="n"><data key="d"><y:ShapeNode><y:NodeLabel>A<y:LabelModel/></y:NodeLabel></y:ShapeNode></data></node></graph></node><edge source="n" target="g"/></graph>`), "A>g", ""},
	{"mixed.graphml", graphML(`<graph><node id="a"/><node id="b"/><node id="c"/><edge source="a" target="b" directed="true"/><edge source="b" target="c"/></graph>`), "a>b b>c c>b", "a link each way"},
}

func TestGoodFiles(t *testing.T) {
	for _, file := range goodFiles {
		t.Run(file.name, func(t *testing.T) {
			g := readString(t, file.name, file.text)
			notes := strings.Join(g.Notes(), "; ")
			if picture(g) != file.want || !strings.Contains(notes, file.note) || file.note == "" && notes != "" {
				t.Errorf("got %s (%s), want %s (%s)", picture(g), notes, file.want, file.note)
			}
		})
	}
}

var badFiles = []struct{ text, want string }{
	{" \n", "g.csv: the file is empty"},
	{"\x1f\x8b\x00", "g.gz: this is not UTF-8 text"},
	{"0 1 2\n", "g.adjlist: .adjlist files are not read"},
	{"from,to\n", "g.csv: the graph has no nodes"},
	{"a b\n\nc\n", "g.txt:3: an edge needs both"},
	{"a b\nNew York Boston\n", `g.txt:2: the weight "Boston"`},
	{"a b 1\nb c NaN\n", `g.txt:2: the weight "NaN"`},
	{"a b {'weight': inf}\n", `g.txt:1: the weight "inf"`},
	{"from,to,weight\na,b,1,5\n", "g.csv:2: this row has 4 columns"},
	{"a;b;2\nb;c;1,234\n", `g.csv:2: the weight "1,234" is ambiguous`},
	{"a;b;1.234\n", `g.csv:1: the weight "1.234" is ambiguous`},
	{"from,to\na,\"b\nc,d\n", "g.csv:2: bad CSV"},
	{",a,b\na,0,1\nb,1,0\n", "g.csv:1: this looks like an adjacency matrix"},
	{"source,weight\na,1\n", "g.csv:1: this header does not name both ends"},
	{"graph {\na -- \n}", "g.dot:3: bad DOT"},
	{"graph {\n\"->\" -- a\na -> b}", `g.dot:3: the edges of a "graph"`},
	{"digraph {\na -- b}", `g.dot:2: the edges of a "digraph"`},
	{"graph {\na -- b\nb -- c [weight=heavy]}", `g.dot:3: the weight "heavy"`},
	{"graph {\na [label=\"x];\nb [label=\"y\"];\nc [label=\"z\"];\n}", "g.dot:2: a quoted string is never closed"},
	{"graph {\na [label=\"x\ny\"];\nb -- \"c;\n}", "g.dot:4: a quoted string is never closed"},
	{"graph {\na -- b [weight=1;\nb -- c\n}", `g.dot:2: this "[" is never closed`},
	{"graph {\n  subgraph s {\n    a [x=1]\n  b -- c\n}", `g.dot:2: this "{" is never closed`},
	{"graph {\n/* a\nb }", "g.dot:2: this comment is never closed"},
	{"graph {\na [label=<x]\nb }", `g.dot:2: this "<" is never closed`},
	{"graph {\nedge -- b }", `g.dot:2: bad DOT: expected "[" after the keyword "edge"`},
	{"graph [\nnode [ id 1\nnode [ id 2 ]\n]", `g.gml:2: this "[" is never closed`},
	{"graph [\n  node [ id 1 ]\n  node [\n    id 2\n]", `g.gml:3: this "[" is never closed`},
	{"graph [\nnode\nid 1\n]\n]", `g.gml:2: this node has no "["`},
	{"graph [\nnode [ id 1 ] ]\nnode [ id 2 ]\n]", `g.gml:2: this "]" closes the graph before its last node`},
	{"graph [\nnode [ label \"a ]\nnode [ label \"b\" ]\n]", "g.gml:2: a quoted string is never closed"},
	{graphML("<graph>\n<node id='a'>\n<node id='b'/>\n</graph>"), "g.graphml:2: bad XML: an element that begins here is never closed"},
	{"site_a,site_b,latency_ms\na,b,1\nb,c,2\nc,d,3\nd,e,4\ne,f,5\nf,g,12ms\n", `g.csv:7: the weight "12ms"`},
	{"1 A\n#\n1 2\n", `g.tgf:3: an edge names the node "2"`},
	{"c a comment\np edge 2 1\ne 1 2\n", "g.txt: DIMACS files are not read"},
	{"*Vertices 2\n1 a\n", "g.txt: Pajek files are not read"},
	{"graph {\n<\">" + strings.Repeat("{", 101), "g.dot:2: nested deeper"},
	{"graph [\nnode [ id 1 ]\nnode [ id 1 ] ]", `g.gml:3: two nodes have the id "1"`},
	{"graph [\nnode [ id 1 ]\nedge [ source 1 target 2 ]\n]", `g.gml:3: an edge names the node "2"`},
	{"graph [\nnode [ id 1\n", `g.gml:2: this "[" is never closed`},
	{"graph [\nlabel \"x ]\n", "g.gml:2: a quoted string is never closed"},
	{"graph [\nnode [ id ] ]", `g.gml:2: the key "id" has no value`},
	{"a 1", "g.gml: this is not GML"},
	{strings.Repeat("a [ ", 101), "g.gml:1: nested deeper"},
	{"{\"links\":\n[,]}", "g.json:2: bad JSON"},
	{`{"name":"x"}`, "g.json: this is not node-link JSON"},
	{"{\n\"links\":3}", "g.json:2: expected a list of links"},
	{"{\"nodes\":[{\"id\":1}],\"links\":[\n{\"source\":1,\"target\":0}]}", `g.json:2: an edge names the node "0"`},
	{"{\"links\":[[1,2],\n{\"source\":1}]}", `g.json:2: a link has no "target"`},
	{strings.Repeat("[", 101), "g.json:1: nested deeper"},
	{"<gexf/>", "g.xml:1: this is not GraphML"},
	{"<graphml>\n<graph>", "g.graphml:2: bad XML"},
	{graphML("<graph>\n<node/></graph>"), "g.graphml:2: a node has no id"},
	{graphML("<graph>\n<hyperedge/></graph>"), "g.graphml:2: a <hyperedge>"},
	{graphML("<graph><node id='a'/>\n<edge source='a' target='b'/>\n</graph>"), `g.graphml:2: an edge names the node "b"`},
	{`<!DOCTYPE g [<!ENTITY e "x">]>` + graphML("&e;"), "g.graphml:1: bad XML"},
	{graphML(strings.Repeat("<a>", 100)), "g.graphml:1: nested deeper"},
}

func checkRefused(t *testing.T, text, want string) {
	t.Helper()
	name, _, _ := strings.Cut(want, ":")
	if _, err := Read(name, strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want %s", err, want)
	}
}

func TestBadFiles(t *testing.T) {
	for _, file := range badFiles {
		checkRefused(t, file.text, file.want)
	}
}

type endlessReader struct{}

func (endlessReader) Read(p []byte) (int, error) { return len(p), nil }

func TestLimits(t *testing.T) {
	if _, err := Read("endless", endlessReader{}); !errors.Is(err, errTooBig) {
		t.Errorf("an endless file gave %v", err)
	}
	checkRefused(t, strings.Repeat("a ", MaxDOTSize/2+1), "g.dot: larger than the limit of 8 MiB")
	checkRefused(t, "a b\n"+strings.Repeat("a ", MaxRowSize), "g.txt:2: a row is longer")
	checkRefused(t, "a,b\n"+strings.Repeat("a", MaxRowSize+8192), "g.csv:2: a row is longer")

	var nodes strings.Builder
	for node := range 4000 {
		nodes.WriteString(string(rune(0x4e00+node)) + " ")
	}
	checkRefused(t, "graph {subgraph s {"+nodes.String()+"} -- subgraph s {}}", "g.dot:1: joining 4000 nodes to 4000 makes more than the limit")

	full := newDraft("")
	full.nodes = MaxNodes
	if _, err := full.node("one more"); !errors.Is(err, errTooManyNodes) {
		t.Errorf("a node past the limit gave %v", err)
	}
}

func fuzzFormat(f *testing.F, extensions ...string) {
	for _, extension := range extensions {
		if content, err := os.ReadFile("testdata/sites" + extension); err == nil {
			f.Add(string(content))
		}
		for _, file := range goodFiles {
			if strings.HasSuffix(file.name, extension) {
				f.Add(file.text)
			}
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		g, err := Read("g"+extensions[0], strings.NewReader(text))
		if err != nil {
			if failure, ok := errors.AsType[*FileError](err); !ok || failure.Line > 1+len(text) {
				t.Fatalf("misplaced error: %v", err)
			}
			return
		}
		checkPorts(t, g)
		if g.Nodes() < 100 && g.Diameter() != plainDiameter(g) {
			t.Fatalf("diameter %d, want %d", g.Diameter(), plainDiameter(g))
		}
	})
}

func FuzzEdgeList(f *testing.F) { fuzzFormat(f, ".txt", ".edgelist") }
func FuzzCSV(f *testing.F)      { fuzzFormat(f, ".csv") }
func FuzzDOT(f *testing.F)      { fuzzFormat(f, ".dot") }
func FuzzGML(f *testing.F)      { fuzzFormat(f, ".gml") }
func FuzzGraphML(f *testing.F)  { fuzzFormat(f, ".graphml") }
func FuzzTGF(f *testing.F)      { fuzzFormat(f, ".tgf") }
func FuzzJSON(f *testing.F)     { fuzzFormat(f, ".json") }
