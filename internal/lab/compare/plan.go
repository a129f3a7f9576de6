package compare

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"slices"
	"strings"
	"unsafe"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

// The limits of a sweep.
const (
	MaxSizes = 64
	MaxRuns  = 1_000_000
	MaxNodes = 2 * topology.MaxNodes // in all its sizes together
)

// Sweep describes a comparison. Every field may be left out.
type Sweep struct {
	// Algorithms are names, each with an optional wave or traversal, as in
	// "kkm:dfs". By default they are all those that suit the networks.
	Algorithms []string `json:"algorithms,omitempty"`
	// Family is a generator's name, such as "ring". By default each algorithm
	// runs on the family that suits it, and with no algorithms it is "ring".
	Family     string   `json:"family,omitempty"`
	Sizes      []int    `json:"sizes,omitempty"` // in nodes; by default 8, 64 and 512
	Orders     []string `json:"ids,omitempty"`   // by default ascending, descending and random
	Seeds      int      `json:"seeds,omitempty"` // 1 to Seeds are run wherever a seed matters; by default 10
	Schedule   string   `json:"schedule,omitempty"`
	Initiators string   `json:"initiators,omitempty"`

	// Adapt is applied to a family's networks.
	Adapt resolve.Adaptation `json:"-"`
	// Graph, unless it is nil, is the one network, in place of Family and Sizes.
	Graph *topology.Graph `json:"-"`
	// Admit, unless it is nil, may refuse each network of a family.
	Admit func(*topology.Graph) error `json:"-"`
	// Weight is the attribute by which Graph was weighed, for the setup of a failed run.
	Weight string `json:"-"`
}

// Plan is a sweep that has been checked and is ready to run.
type Plan struct {
	cells []cell
	runs  int
}

// limitError refuses a sweep as too large. Leaving the algorithm out would hide that.
type limitError struct{ error }

// cell is the runs behind one row.
type cell struct {
	name  string
	spec  instance.Spec
	graph *topology.Graph
	seeds int
	about resolve.Algorithm
}

// Runs returns how many elections the plan holds.
func (p *Plan) Runs() int { return p.runs }

// NewPlan checks a sweep and builds its networks. It reads no file.
func NewPlan(sweep Sweep) (*Plan, error) {
	if err := sweep.settle(); err != nil {
		return nil, err
	}
	b := planner{Sweep: sweep, graphs: map[string]*topology.Graph{}}
	names := sweep.Algorithms
	if len(names) == 0 {
		names = algorithm.Names()
	}
	var plan Plan
	var refusal error
	for _, name := range names {
		cells, err := b.cells(name)
		if err != nil && (len(sweep.Algorithms) > 0 || errors.Is(err, budget.ErrExceeded) || errors.As(err, new(limitError))) {
			return nil, err
		}
		// That some algorithms do not suit is expected, and explains least.
		if _, unsuitable := errors.AsType[*instance.UnsuitableError](err); refusal == nil || err != nil && !unsuitable {
			refusal = err
		}
		plan.cells = append(plan.cells, cells...)
	}
	if len(plan.cells) == 0 {
		return nil, refusal
	}
	for _, c := range plan.cells {
		plan.runs += c.seeds
	}
	if plan.runs > MaxRuns {
		return nil, fmt.Errorf("the sweep has %d runs: the limit is %d", plan.runs, MaxRuns)
	}
	if err := budget.Reserve("the table", int64(plan.runs)*int64(unsafe.Sizeof(sample{})+16)); err != nil {
		return nil, err
	}
	slices.SortStableFunc(plan.cells, func(a, b cell) int { return a.graph.Nodes() - b.graph.Nodes() })
	return &plan, nil
}

func (s *Sweep) settle() error {
	switch {
	case s.Graph != nil && len(s.Sizes) > 0:
		return fmt.Errorf("%s is one network, of one size: to sweep sizes, name a family, such as ring", s.Graph.Name())
	case s.Graph != nil:
		s.Sizes = []int{s.Graph.Nodes()}
	case len(s.Sizes) == 0:
		s.Sizes = []int{8, 64, 512}
	}
	if len(s.Orders) == 0 {
		s.Orders = orders
	}
	if len(s.Algorithms) == 0 {
		s.Family = cmp.Or(s.Family, "ring")
	}
	s.Sizes = slices.Compact(slices.Sorted(slices.Values(s.Sizes)))
	s.Seeds = cmp.Or(s.Seeds, 10)
	total := 0
	for _, size := range s.Sizes {
		total += min(size, MaxNodes+1)
	}
	unknownOrder := slices.IndexFunc(s.Orders, func(order string) bool { return !slices.Contains(orders, order) })
	switch {
	case s.Sizes[0] < 1:
		return fmt.Errorf("size %d is not positive", s.Sizes[0])
	case len(s.Sizes) > MaxSizes || total > MaxNodes:
		return fmt.Errorf("a sweep takes at most %d sizes, of %d nodes in all", MaxSizes, MaxNodes)
	case s.Seeds < 1 || s.Seeds > MaxRuns:
		return fmt.Errorf("the number of seeds must be from 1 to %d", MaxRuns)
	case unknownOrder >= 0:
		return fmt.Errorf("unknown order of ids %.40q: choose from %s", s.Orders[unknownOrder], strings.Join(orders, ", "))
	case len(s.Orders) > len(orders) || len(s.Algorithms) > 2*len(algorithm.Names()):
		return errors.New("an algorithm or an order of ids is named more than once")
	}
	return nil
}

var orders = []string{"ascending", "descending", "random"}

type planner struct {
	Sweep
	graphs map[string]*topology.Graph // by spec
}

// cells returns an algorithm's rows, or why it cannot have them all.
func (p *planner) cells(name string) ([]cell, error) {
	spec := instance.Spec{
		Weight: p.Weight, Undirected: p.Adapt.Undirected, LargestComponent: p.Adapt.LargestComponent,
		Schedule: p.Schedule, Initiators: p.Initiators,
	}
	spec.Algorithm, spec.Traversal, _ = strings.Cut(name, ":")
	if spec.Traversal == "echo" {
		spec.Wave, spec.Traversal = spec.Traversal, ""
	}
	a, err := algorithm.Configure(spec.Algorithm, algorithm.Options{Wave: spec.Wave, Traversal: spec.Traversal})
	if err != nil {
		return nil, err
	}
	name = strings.TrimSuffix(a.Name+":"+spec.Wave+spec.Traversal, ":")
	var cells []cell
	for _, size := range p.Sizes {
		graph, err := p.graph(a.Model.Network, size)
		if err != nil {
			return nil, err
		}
		spec.Topology, spec.IDs = graph.Name(), "ascending"
		s, _, err := prepare(spec, graph)
		if err != nil {
			return nil, err
		}
		for _, spec.IDs = range p.Orders {
			c := cell{name: name, spec: spec, graph: graph, seeds: 1, about: resolve.Of(s.Algorithm)}
			if spec.IDs == "random" || s.Algorithm.Model.Draws || strings.EqualFold(spec.Schedule, string(instance.Random)) {
				c.seeds = p.Seeds
			}
			if err := p.foresee(c, s); err != nil {
				return nil, limitError{err}
			}
			cells = append(cells, c)
		}
	}
	return cells, nil
}

func (p *planner) graph(network election.Network, nodes int) (*topology.Graph, error) {
	if p.Graph != nil {
		return p.Graph, nil
	}
	spec, err := sized(strings.ToLower(cmp.Or(p.Family, resolve.Family(network))), nodes)
	if err != nil || p.graphs[spec] != nil {
		return p.graphs[spec], err
	}
	graph, err := topology.Generate(spec)
	if err != nil {
		return nil, err
	}
	if p.Admit != nil {
		if err := p.Admit(graph); err != nil {
			return nil, limitError{err}
		}
	}
	p.graphs[spec] = p.Adapt.Apply(graph)
	return p.graphs[spec], nil
}

// sized returns the spec of a family's member that has that many nodes.
func sized(family string, nodes int) (string, error) {
	switch family {
	case "grid", "torus":
		rows := 1
		for divisor := 2; divisor*divisor <= nodes; divisor++ {
			if nodes%divisor == 0 {
				rows = divisor
			}
		}
		return fmt.Sprintf("%s:%dx%d", family, rows, nodes/rows), nil
	case "hypercube":
		if nodes&(nodes-1) != 0 {
			return "", fmt.Errorf("no hypercube has %d nodes: its size is a power of two", nodes)
		}
		return fmt.Sprintf("hypercube:%d", bits.TrailingZeros(uint(nodes))), nil
	default:
		return fmt.Sprintf("%s:%d", family, nodes), nil
	}
}
