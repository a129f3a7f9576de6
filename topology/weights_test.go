package topology

import (
	"slices"
	"strings"
	"testing"
)

// twoMeasures is one network in every format, with two numbers on each edge.
var twoMeasures = map[string]string{
	"g.csv":  "source,target,kind,km,Latency\na,b,x,30,2\nb,c,y,40,3\n",
	"g.txt":  "a b {'km': 30, 'Latency': np.float64(2)}\nb c {'km': 40, 'Latency': 3}\n",
	"g.dot":  "graph { edge [km=30 penwidth=2]; a -- b [Latency=2]; b -- c [km=40 Latency=3] }",
	"g.gml":  `graph [ node [ id "a" size 1 ] node [ id "b" ] node [ id "c" ] edge [ id 0 source "a" target "b" km 30 Latency 2 ] edge [ source "b" target "c" km 40 Latency 3 ] ]`,
	"g.json": `{"links":[{"source":"a","target":"b","key":0,"km":30,"Latency":2},["b","c",{"km":40,"Latency":3}]]}`,
	"g.graphml": graphML(`<key id="k" for="edge" attr.name="km"><default>30</default></key><key id="l" attr.name="Latency"/><graph><node id="a"/><node id="b"/><node id="c"/>` +
		`<edge source="a" target="b"><data key="l">2</data></edge><edge source="b" target="c" km="40"><data key="l">3</data></edge></graph>`),
}

func TestChoosingTheWeight(t *testing.T) {
	for name, text := range twoMeasures {
		g := readString(t, name, text)
		if notes := strings.Join(g.Notes(), "; "); g.Weighted() || !strings.Contains(notes, `"km", "Latency"`) || !slices.Equal(g.NumericAttributes(), []string{"km", "Latency"}) {
			t.Errorf("%s: got %s (%s), with numbers under %q", name, picture(g), notes, g.NumericAttributes())
		}
		for weight, want := range map[string]string{"latency": "a-b:2 b-c:3", "KM": "a-b:30 b-c:40", "none": "a-b b-c"} {
			g, err := Options{Weight: weight}.Read(name, strings.NewReader(text))
			if err != nil {
				t.Errorf("%s by %s: %v", name, weight, err)
			} else if picture(g) != want || len(g.Notes()) > 0 {
				t.Errorf("%s by %s: got %s %q, want %s", name, weight, picture(g), g.Notes(), want)
			}
		}
		if _, err := (Options{Weight: "delay"}).Read(name, strings.NewReader(text)); err == nil || !strings.Contains(err.Error(), `numbers under "km", "Latency"`) {
			t.Errorf("%s by a name that it lacks: %v", name, err)
		}
	}
}

func TestAChosenWeightBeatsTheUsualOne(t *testing.T) {
	for name, text := range map[string]string{"g.csv": "from,to,weight,Delay (ms)\na,b,heavy,2\n", "g.dot": "graph { a -- b [weight=heavy delay=2] }"} {
		if g, err := (Options{Weight: "delay"}).Read(name, strings.NewReader(text)); err != nil || picture(g) != "a-b:2" {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := (Options{Weight: "delay"}).Open("ring:3"); err == nil {
		t.Error("a generator took the name of a weight")
	}
}
