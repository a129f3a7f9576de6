package topology

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// direction is what a file says of one edge.
type direction uint8

const (
	likeTheGraph direction = iota
	oneWay
	twoWay
)

// parseDirection reads the words that the formats use for whether something is directed.
func parseDirection(word string) (direction, error) {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "":
		return likeTheGraph, nil
	case "directed", "true", "yes", "1":
		return oneWay, nil
	case "undirected", "mutual", "false", "no", "0":
		return twoWay, nil
	}
	return 0, fmt.Errorf("%.40q says neither directed nor undirected", word)
}

// noWeight is the cost of an edge until the draft is finished, if it was given none.
var noWeight = math.NaN()

// draft collects what a reader finds in a file.
type draft struct {
	plan
	weights
	directions []direction // by edge
	numbers    map[string]int32
	ids        []string
	labels     []string // by node, as far as the last that has one
	points     []Point  // nil until one is given
	// awaited holds, by node, the line of an edge that named it before its
	// declaration, and 0 after it.
	awaited []int32
	// assumedEncoding is set if the file is not UTF-8, and has not said what it is.
	assumedEncoding bool
}

func newDraft(weight string) *draft {
	chosen := strings.ToLower(strings.TrimSpace(weight))
	return &draft{numbers: map[string]int32{}, weights: weights{chosen: chosen, byName: map[string]*tally{}}}
}

func (d *draft) note(format string, args ...any) {
	d.notes = append(d.notes, fmt.Sprintf(format, args...))
}

func (d *draft) noteFirstOf(graphs int) {
	if graphs > 1 {
		d.note("read only the first of %d graphs", graphs)
	}
}

// node returns the number of the node with an id, adding it if it is new.
func (d *draft) node(id string) (int32, error) {
	if number, known := d.numbers[id]; known {
		return number, nil
	}
	if d.nodes == MaxNodes {
		return 0, errTooManyNodes
	}
	if err := d.makeRoom(d.nodes); err != nil {
		return 0, err
	}
	id = strings.Clone(id) // or it would hold on to its whole row
	number := int32(d.nodes)
	d.nodes++
	d.numbers[id], d.ids, d.awaited = number, append(d.ids, id), append(d.awaited, 0)
	return number, nil
}

// makeRoom looks at the memory now and then, as a number of nodes or edges grows.
func (d *draft) makeRoom(number int) error {
	if number%(1<<15) != 0 {
		return nil
	}
	return reserve(d.nodes, len(d.edges))
}

// declare adds a node in a format that lists each node once.
func (d *draft) declare(id string) (int32, error) {
	if id == "" {
		return 0, errors.New("a node has no id")
	}
	if number, known := d.numbers[id]; known && d.awaited[number] == 0 {
		return 0, fmt.Errorf("two nodes have the id %.40q", id)
	}
	number, err := d.node(id)
	if err == nil {
		d.awaited[number] = 0
	}
	return number, err
}

// describe gives a node the label and coordinates among its attributes.
func (d *draft) describe(node int32, attributes attributes) {
	if label := strings.Join(strings.Fields(clip(attributes.first("label", "name"))), " "); label != "" {
		d.padLabels()
		d.labels[node] = label
	}
	if point := attributes.point(); point.known() {
		d.padPoints()
		d.points[node] = point
	}
}

func (d *draft) padLabels() { d.labels = append(d.labels, d.ids[len(d.labels):]...) }

func (d *draft) padPoints() {
	for len(d.points) < d.nodes {
		d.points = append(d.points, nowhere)
	}
}

func (d *draft) addEdge(e edge, way direction) error {
	if len(d.edges) >= MaxEdges {
		return errTooManyEdges
	}
	d.edges, d.directions = append(d.edges, e), append(d.directions, way)
	return d.makeRoom(len(d.edges))
}

// connect adds an edge, and its ends if they are new.
func (d *draft) connect(source, target string, cost float64, way direction) error {
	if source == "" || target == "" {
		return fmt.Errorf("an edge needs both a source and a target, but has %.40q and %.40q", source, target)
	}
	from, err := d.node(source)
	if err != nil {
		return err
	}
	to, err := d.node(target)
	if err != nil {
		return err
	}
	return d.addEdge(edge{from, to, cost}, way)
}

// connectDeclared adds an edge whose ends must be declared, before it or after.
func (d *draft) connectDeclared(line int, attributes attributes) error {
	cost, err := d.weigh(attributes, 1)
	if err != nil {
		return err
	}
	way, err := parseDirection(attributes["directed"])
	if err != nil {
		return err
	}
	known := d.nodes
	err = d.connect(attributes["source"], attributes["target"], cost, way)
	for node := known; node < d.nodes; node++ {
		d.awaited[node] = int32(line)
	}
	return err
}

func undeclaredNode(id string) error {
	return fmt.Errorf("an edge names the node %.40q, which is not among the nodes", id)
}

func (d *draft) finish() (*Graph, error) {
	if d.nodes == 0 {
		return nil, errNoNodes
	}
	for node, line := range d.awaited {
		if line != 0 {
			return nil, atLine(int(line), undeclaredNode(d.ids[node]))
		}
	}
	if err := d.checkChosen(); err != nil {
		return nil, err
	}
	d.settleWeights()
	if err := d.settleDirections(); err != nil {
		return nil, err
	}
	if d.assumedEncoding {
		d.note("the file is not UTF-8, so it was read as Windows-1252")
	}
	d.numbers = nil // which leaves room to build in
	d.padLabels()
	d.simplify()
	graph := d.build()
	if d.points != nil {
		d.padPoints()
	}
	graph.labels, graph.points, graph.numeric = d.labels, d.points, d.numericNames()
	return graph, nil
}

func (d *draft) settleWeights() {
	missing := 0
	for i, e := range d.edges {
		if !e.weighted() {
			d.edges[i].cost = 1
			missing++
		}
	}
	if d.weighted = missing < len(d.edges); d.weighted && missing > 0 {
		d.note("gave the weight 1 to %s that had none", count(missing, "edge"))
	}
}

// settleDirections makes a graph with any one-way edge directed, and each of its
// two-way edges a pair of links.
func (d *draft) settleDirections() error {
	if len(d.edges) == 0 {
		return nil
	}
	usual := twoWay
	if d.directed {
		usual = oneWay
	}
	for i, way := range d.directions {
		if way == likeTheGraph {
			d.directions[i] = usual
		}
	}
	if d.directed = slices.Contains(d.directions, oneWay); !d.directed {
		return nil
	}
	given := len(d.edges)
	for i, e := range d.edges[:given] {
		if d.directions[i] == twoWay && e.from != e.to {
			if err := d.addEdge(edge{e.to, e.from, e.cost}, oneWay); err != nil {
				return err
			}
		}
	}
	if added := len(d.edges) - given; added > 0 {
		d.note("read %s among directed ones as a link each way", count(added, "undirected edge"))
	}
	return nil
}
