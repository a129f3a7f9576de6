package topology

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// weightNames are the attributes that give an edge's cost, in order of preference.
var weightNames = []string{"weight", "value", "cost"}

// unweighted is the name that asks for no weights.
const unweighted = "none"

// maxTallies bounds the attributes that are considered as weights, since a
// default may give each of them to every edge.
const maxTallies = 64

// mayWeigh rules out the attributes that identify an edge or say how to draw it.
func mayWeigh(name string) bool {
	switch name {
	case "", "id", "key", "index", "name", "source", "target", "from", "to", "directed",
		"penwidth", "width", "arrowsize", "fontsize", "labelfontsize", "labelangle", "labeldistance", "minlen",
		"color", "fillcolor", "fontcolor", "constraint", "decorate", "headclip", "tailclip", "headport", "tailport",
		"samehead", "sametail", "lhead", "ltail", "pos", "lp", "xlp", "head_lp", "tail_lp":
		return false
	}
	return !strings.HasSuffix(name, "_id") && !strings.HasSuffix(name, " id")
}

// tally counts the values that the edges have under one attribute or column.
type tally struct {
	name           string // as the file spells it
	numbers, words int
	measures       int // words such as "12ms"
	firstWord      string
}

var measure = regexp.MustCompile(`^\d+(?:[.,]\d+)? ?[\pL%/]+$`)

func (t *tally) add(value string, edges int) {
	switch {
	case isAbsent(value):
	case isNumber(value):
		t.numbers += edges
	default:
		t.words, t.firstWord = t.words+edges, cmp.Or(t.firstWord, value)
		if isDigits(value[:1]) && measure.MatchString(value) {
			t.measures += edges
		}
	}
}

func (t *tally) numeric() bool { return t.numbers > 0 && t.words == 0 }

// mostlyNumeric allows for a slip, which can then be reported on its own line.
func (t *tally) mostlyNumeric() bool { return t.numbers > 0 && t.numbers >= t.words }

// weights finds the attribute that holds the costs of a file's edges.
type weights struct {
	chosen  string   // in lower case; empty for the usual names
	found   bool     // whether any edge or column has the chosen name
	tallies []*tally // in order of appearance
	byName  map[string]*tally
}

// tallyOf returns an attribute's tally, or nil if it cannot be the weight.
func (w *weights) tallyOf(name string) *tally {
	lower := strings.ToLower(name)
	if w.byName[lower] == nil && len(w.tallies) < maxTallies && mayWeigh(lower) {
		w.byName[lower] = &tally{name: clip(name)}
		w.tallies = append(w.tallies, w.byName[lower])
	}
	return w.byName[lower]
}

// setOnEdge is [attributes.set] for an edge, whose weight may have any name.
func (w *weights) setOnEdge(values attributes, name, value string) {
	lower := strings.ToLower(name)
	if w.tallyOf(name) != nil || lower == w.chosen || slices.Contains(weightNames, lower) {
		values[lower] = clip(strings.TrimSpace(value))
	}
	values.set(lower, value)
}

// weigh returns the cost of some edges that share their attributes, and tallies those.
func (w *weights) weigh(values attributes, edges int) (float64, error) {
	for name, value := range values {
		if t := w.byName[name]; t != nil {
			t.add(value, edges)
		}
	}
	for _, name := range w.names() {
		text := values[name]
		if w.found = w.found || text != ""; isAbsent(text) {
			continue
		}
		switch n, ok := parseNumber(text); {
		case ok && n.doubtful && n.mark == ',':
			return 0, ambiguousWeight(text)
		case ok:
			return n.value, nil
		case name == "weight" || name == w.chosen: // "value" and "cost" have other uses
			return 0, badWeight(text)
		}
	}
	return noWeight, nil
}

// names returns the attributes that may give the cost, in order of preference.
func (w *weights) names() []string {
	switch w.chosen {
	case "":
		return weightNames
	case unweighted:
		return nil
	}
	return []string{w.chosen}
}

func badWeight(text string) error { return fmt.Errorf("the weight %.40q is not a finite number", text) }

func (w *weights) numericNames() (names []string) {
	for _, t := range w.tallies {
		if t.numeric() {
			names = append(names, t.name)
		}
	}
	return names
}

// checkChosen refuses a name that the file does not have.
func (w *weights) checkChosen() error {
	if w.found || w.chosen == "" || w.chosen == unweighted {
		return nil
	}
	if names := w.numericNames(); len(names) > 0 {
		return fmt.Errorf("no edge has a %.40q to take for its weight: the edges have numbers under %s", w.chosen, quoted(names))
	}
	return fmt.Errorf("no edge has a %.40q to take for its weight, and no other name in the file has numbers under it", w.chosen)
}

// otherWeight returns the one numeric attribute of a file that has no weights
// under the usual names. If there is none to take, a note says what came close.
func (d *draft) otherWeight() (name string) {
	if d.chosen != "" || slices.ContainsFunc(d.edges, edge.weighted) {
		return ""
	}
	names := d.numericNames()
	if len(names) == 1 && 2*d.tallyOf(names[0]).numbers >= len(d.edges) {
		return names[0]
	}
	if len(names) > 0 {
		d.note("every edge weighs 1: to use the numbers under %s, choose with --weight", quoted(names))
		return ""
	}
	for _, t := range d.tallies {
		if t.words > 0 && 2*(t.numbers+t.measures) >= t.numbers+t.words {
			d.note("every edge weighs 1: %.40q has values such as %.40q, which is not a number", t.name, t.firstWord)
		}
	}
	return ""
}

func quoted(names []string) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = strconv.Quote(name)
	}
	return strings.Join(words, ", ")
}
