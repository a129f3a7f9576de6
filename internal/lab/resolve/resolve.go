// Package resolve resolves a [instance.Spec], an election in the words of the
// command line, against the catalogue and the topologies.
package resolve

import (
	"errors"
	"fmt"
	"strings"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/topology"
)

// DefaultNodes is the size of the network of a command that is given none.
const DefaultNodes = 8

// CheckNodes takes its place in a check: at this size every algorithm is quick to check.
const CheckNodes = 3

// Family returns the generator that shows an algorithm's kind of network best.
func Family(network election.Network) string {
	switch network {
	case election.OneWayRing:
		return "ring"
	case election.TwoWayRing:
		return "biring"
	case election.Tree:
		return "tree"
	case election.Complete:
		return "complete"
	default:
		return "random"
	}
}

// DefaultTopology returns the spec's topology. If it has none, it returns one
// that suits the algorithm, with a node for each id listed, or else that many nodes.
func DefaultTopology(spec instance.Spec, nodes int) (string, error) {
	if spec.Topology != "" {
		return spec.Topology, nil
	}
	a, err := algorithm.Configure(spec.Algorithm, algorithm.Options{Wave: spec.Wave, Traversal: spec.Traversal})
	if err != nil {
		return "", err
	}
	if ids, err := parseIDs("ids", spec.IDs); err == nil && len(ids) > 0 {
		nodes = len(ids)
	}
	return fmt.Sprintf("%s:%d", Family(a.Model.Network), nodes), nil
}

// Resolve opens the spec's topology, which may be a file, and calls [OnGraph].
func Resolve(spec instance.Spec) (*instance.Setup, error) {
	if _, err := algorithm.Lookup(spec.Algorithm); err != nil {
		return nil, err
	}
	name, err := DefaultTopology(spec, DefaultNodes)
	if err != nil {
		return nil, err
	}
	graph, err := topology.Options{Weight: spec.Weight}.Open(name)
	if err != nil {
		return nil, err
	}
	return OnGraph(spec, graph)
}

// OnGraph resolves a spec on a graph, in place of its topology. It reads no file.
func OnGraph(spec instance.Spec, graph *topology.Graph) (*instance.Setup, error) {
	config := instance.Config{
		Graph:    Adaptation{Undirected: spec.Undirected, LargestComponent: spec.LargestComponent}.Apply(graph),
		Diameter: spec.Diameter,
	}
	var err error
	if config.IDs, err = arrangeIDs(spec, config.Graph); err != nil {
		return nil, err
	}
	if !strings.EqualFold(spec.Initiators, "all") {
		if config.Initiators, err = parseIDs("initiators", spec.Initiators); err != nil {
			return nil, err
		}
	}
	if config.Algorithm, err = configure(spec, config); err != nil {
		return nil, err
	}
	s, err := instance.New(config)
	if _, unsuitable := errors.AsType[*instance.UnsuitableError](err); unsuitable {
		return nil, fmt.Errorf("%w%s", err, waysOn(config.Algorithm, config.Graph))
	}
	return s, err
}

func configure(spec instance.Spec, config instance.Config) (election.Algorithm, error) {
	succession, err := parseIDs("succession", spec.Succession)
	if err != nil {
		return election.Algorithm{}, err
	}
	candidates, err := parseIDs("candidates", spec.Candidates)
	if err != nil {
		return election.Algorithm{}, err
	}
	return algorithm.Configure(spec.Algorithm, algorithm.Options{
		Wave: spec.Wave, Traversal: spec.Traversal, Succession: succession, Candidates: candidates,
		Fits: fits(config.Graph), IDs: config.IDs,
	})
}

func fits(graph *topology.Graph) func(election.Network) bool {
	return func(network election.Network) bool { return graph.Suits(network) == nil }
}

// waysOn tells a user whose graph does not suit an algorithm what would.
func waysOn(a election.Algorithm, graph *topology.Graph) string {
	var ways strings.Builder
	if options, found := Remedy(graph, a.Model.Network); found {
		fmt.Fprintf(&ways, "\n  to adapt the network, add %v", options)
	} else {
		fmt.Fprintf(&ways, "\n  a network that suits it: --topology %s:%d", Family(a.Model.Network), DefaultNodes)
	}
	var names []string
	for _, suiting := range algorithm.Suiting(fits(graph)) {
		names = append(names, suiting.Name)
	}
	if len(names) > 0 {
		fmt.Fprintf(&ways, "\n  algorithms that suit this one: %s", strings.Join(names, ", "))
	}
	return ways.String()
}
