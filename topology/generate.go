package topology

import (
	"errors"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"strconv"
	"strings"

	"github.com/hustings/hustings/internal/lab/budget"
)

// generator builds one family of graphs from what follows the colon of a spec.
type generator struct {
	form  string
	build func(argument string) (*Graph, error)
}

var generators = []generator{
	{"ring:N", sized(ring)},
	{"biring:N", sized(biring)},
	{"complete:N", sized(complete)},
	{"line:N", sized(line)},
	{"star:N", sized(star)},
	{"tree:N", sized(tree)},
	{"grid:RxC", func(argument string) (*Graph, error) { return lattice(argument, false) }},
	{"torus:RxC", func(argument string) (*Graph, error) { return lattice(argument, true) }},
	{"hypercube:D", hypercube},
	{"random:N[:SEED]", random},
}

// Generators returns the forms of spec that [Generate] takes, such as "ring:N".
func Generators() []string {
	forms := make([]string, len(generators))
	for i, generator := range generators {
		forms[i] = generator.form
	}
	return forms
}

// Generate builds the graph that a spec such as "ring:8" or "grid:3x4" names.
// It never touches a file, and gives the same graph on every machine.
func Generate(spec string) (*Graph, error) {
	generator, argument, found := findGenerator(spec)
	if !found {
		return nil, fmt.Errorf("unknown topology %q: the generators are %s", spec, strings.Join(Generators(), ", "))
	}
	graph, err := generator.build(argument)
	if errors.Is(err, budget.ErrExceeded) {
		return nil, fmt.Errorf("topology %q: %w", spec, err)
	}
	if err != nil {
		return nil, fmt.Errorf("topology %q: %w (the form is %s)", spec, err, generator.form)
	}
	graph.name = spec
	graph.componentsOnce.Do(func() { graph.components.count = 1 })
	return graph, nil
}

func findGenerator(spec string) (_ generator, argument string, found bool) {
	family, argument, _ := strings.Cut(strings.ToLower(spec), ":")
	for _, generator := range generators {
		if strings.HasPrefix(generator.form, family+":") {
			return generator, argument, true
		}
	}
	return generator{}, "", false
}

func parseSize(text string) (int, error) {
	size, err := strconv.Atoi(text)
	switch {
	case text == "":
		return 0, errors.New("a size is missing")
	case size > MaxNodes: // Atoi saturates
		return 0, errTooManyNodes
	case err != nil || size < 1:
		return 0, fmt.Errorf("the size %q is not a whole number of at least 1", text)
	}
	return size, nil
}

func sized(build func(nodes int) (*Graph, error)) func(string) (*Graph, error) {
	return func(argument string) (*Graph, error) {
		nodes, err := parseSize(argument)
		if err != nil {
			return nil, err
		}
		if err := reserve(nodes, nodes); err != nil {
			return nil, err
		}
		return build(nodes)
	}
}

func (g *Graph) withDiameter(diameter int) *Graph {
	g.diameter.Store(&diameter)
	return g
}

func ring(nodes int) (*Graph, error) {
	plan := plan{nodes: nodes, directed: true, edges: make([]edge, 0, nodes)}
	for node := range nodes {
		plan.join(node, (node+1)%nodes)
	}
	return plan.build().withDiameter(nodes - 1), nil
}

func biring(nodes int) (*Graph, error) {
	if nodes < 3 {
		return nil, errors.New("a two-way ring needs at least 3 nodes")
	}
	if nodes == 3 {
		return complete(3) // whose ports must be in order of position
	}
	g := &Graph{nodes: nodes, first: make([]int32, nodes+1), arcs: make([]arc, 2*nodes)}
	for node := range nodes {
		g.first[node+1] = int32(2 * (node + 1))
		g.arcs[2*node] = arc{int32((node + 1) % nodes), 1}
		g.arcs[2*node+1] = arc{int32((node + nodes - 1) % nodes), 0}
	}
	return g.withDiameter(nodes / 2), nil
}

func complete(nodes int) (*Graph, error) {
	if nodes > MaxComplete {
		return nil, fmt.Errorf("more than the limit of %d nodes for a complete graph", MaxComplete)
	}
	return (&Graph{nodes: nodes}).withDiameter(min(nodes-1, 1)), nil
}

func rooted(nodes int, parent func(node int) int) *Graph {
	plan := plan{nodes: nodes, edges: make([]edge, 0, nodes)}
	for node := 1; node < nodes; node++ {
		plan.join(parent(node), node)
	}
	return plan.build()
}

func line(nodes int) (*Graph, error) {
	return rooted(nodes, func(node int) int { return node - 1 }).withDiameter(nodes - 1), nil
}

func star(nodes int) (*Graph, error) {
	return rooted(nodes, func(int) int { return 0 }).withDiameter(min(nodes-1, 2)), nil
}

func tree(nodes int) (*Graph, error) {
	// The left subtree gains a level at 2, 4, 8... nodes, and the right at 3, 6, 12...
	left, right := bits.Len(uint(nodes/2)), bits.Len(uint(nodes/3))
	return rooted(nodes, func(node int) int { return (node - 1) / 2 }).withDiameter(left + right), nil
}

func lattice(argument string, wrap bool) (*Graph, error) {
	rowsText, columnsText, _ := strings.Cut(argument, "x")
	rows, err := parseSize(rowsText)
	if err != nil {
		return nil, err
	}
	columns, err := parseSize(columnsText)
	if err != nil {
		return nil, err
	}
	if rows > MaxNodes/columns {
		return nil, errTooManyNodes
	}
	if err := reserve(rows*columns, 2*rows*columns); err != nil {
		return nil, err
	}
	plan := plan{nodes: rows * columns, edges: make([]edge, 0, 2*rows*columns)}
	points := make([]Point, plan.nodes)
	for node := range plan.nodes {
		row, column := node/columns, node%columns
		points[node] = Point{float64(column), float64(rows - 1 - row)}
		if column+1 < columns || wrap && columns > 2 {
			plan.join(node, row*columns+(column+1)%columns)
		}
		if row+1 < rows || wrap && rows > 2 {
			plan.join(node, (node+columns)%plan.nodes)
		}
	}
	plan.sortAndMerge()
	graph := plan.build()
	graph.points = points
	if wrap {
		return graph.withDiameter(rows/2 + columns/2), nil
	}
	return graph.withDiameter(rows + columns - 2), nil
}

func hypercube(argument string) (*Graph, error) {
	const maxDimension = 19 // the last with at most MaxEdges edges
	dimension, err := strconv.Atoi(argument)
	if dimension > maxDimension {
		return nil, fmt.Errorf("%w, which allows %d dimensions", errTooManyEdges, maxDimension)
	}
	if err != nil || dimension < 0 {
		return nil, fmt.Errorf("the dimension %q is not a whole number", argument)
	}
	if err := reserve(1<<dimension, dimension<<dimension/2); err != nil {
		return nil, err
	}
	plan := plan{nodes: 1 << dimension, edges: make([]edge, 0, dimension<<dimension/2)}
	for node := range plan.nodes {
		for bit := 1; bit < plan.nodes; bit <<= 1 {
			if node&bit == 0 {
				plan.join(node, node|bit)
			}
		}
	}
	return plan.build().withDiameter(dimension), nil
}

// random joins each node to an earlier one, which connects the graph, and then
// draws as many pairs again, so that a node has about four neighbours.
func random(argument string) (*Graph, error) {
	sizeText, seedText, seeded := strings.Cut(argument, ":")
	nodes, err := parseSize(sizeText)
	if err != nil {
		return nil, err
	}
	seed := uint64(1)
	if seeded {
		if seed, err = strconv.ParseUint(seedText, 10, 64); err != nil {
			return nil, fmt.Errorf("the seed %q is not a whole number below 2^64", seedText)
		}
	}
	if err := reserve(nodes, 2*nodes); err != nil {
		return nil, err
	}
	source := rand.New(rand.NewPCG(seed, uint64(nodes)))
	plan := plan{nodes: nodes, edges: make([]edge, 0, 2*nodes)}
	for node := 1; node < nodes; node++ {
		plan.join(source.IntN(node), node)
		if from, to := source.IntN(nodes), source.IntN(nodes); from != to {
			plan.join(from, to)
		}
	}
	plan.sortAndMerge()
	return plan.build(), nil
}
