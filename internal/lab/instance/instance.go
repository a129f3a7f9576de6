// Package instance is what the simulator, the checker and a real election share:
// it turns an algorithm and a graph into what each process knows, and judges
// how the election ended. It knows no algorithm.
package instance

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/topology"
)

// Config is an election as a user gives it.
type Config struct {
	Algorithm  election.Algorithm
	Graph      *topology.Graph
	IDs        []election.ID // by position; nil for 1 to N
	Initiators []election.ID // nil for all
	Diameter   int           // the bound given to the processes; 0 for the true one
}

// Setup is a [Config] that has been checked, with its IDs and Initiators
// filled in. It never changes, and is safe for concurrent use.
type Setup struct {
	Config
	positions positions
	initiates []bool
}

// maxLinks bounds the graphs of the algorithms that keep state for every port.
const maxLinks = 2 * topology.MaxEdges

// New checks that the parts of an election fit together.
func New(config Config) (*Setup, error) {
	if config.Algorithm.New == nil {
		return nil, errors.New("the algorithm has no New function")
	}
	if config.Graph == nil {
		return nil, errors.New("there is no graph to run on")
	}
	if config.Algorithm.Name == "" {
		config.Algorithm.Name = "the algorithm"
	}
	s := &Setup{Config: config}
	for _, step := range []func() error{s.checkGraph, s.placeIDs, s.markInitiators, s.checkTicks} {
		if err := step(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// UnsuitableError says that a graph is not of the family that an algorithm needs.
type UnsuitableError struct {
	Algorithm string
	Reason    error
}

func (e *UnsuitableError) Error() string {
	return fmt.Sprintf("%s cannot run on this network: %v", e.Algorithm, e.Reason)
}

func (s *Setup) checkGraph() error {
	name, model := s.Algorithm.Name, s.Algorithm.Model
	err := s.Graph.Suits(model.Network)
	if err == nil && s.knows(election.KnowsMembers) {
		err = s.Graph.Suits(election.Complete)
	}
	switch {
	case err != nil:
		return &UnsuitableError{Algorithm: name, Reason: err}
	case s.Graph.Links() > maxLinks && (model.Network != election.Complete || s.knows(election.KnowsWeights)):
		return fmt.Errorf("%s uses every link, and %s has %d: the limit is %d", name, s.Graph.Name(), s.Graph.Links(), maxLinks)
	case model.Anonymous && s.knows(election.KnowsMembers|election.KnowsWeights):
		return fmt.Errorf("%s is anonymous, so it cannot know the members or the weights, which hold ids", name)
	case s.Diameter < 0 || s.Diameter > topology.MaxNodes:
		return fmt.Errorf("the diameter is %d: it must be from 1 to %d", s.Diameter, topology.MaxNodes)
	case s.Diameter > 0 && !s.knows(election.KnowsDiameter):
		return fmt.Errorf("%s takes no diameter", name)
	}
	return nil
}

func (s *Setup) placeIDs() (err error) {
	nodes := s.Graph.Nodes()
	if err := budget.Reserve("numbering the nodes of "+s.Graph.Name(), 48*int64(nodes)); err != nil {
		return err
	}
	if s.IDs == nil {
		s.IDs = Ascending(nodes)
	}
	if len(s.IDs) != nodes {
		return fmt.Errorf("%d ids were given for the %d nodes of %s", len(s.IDs), nodes, s.Graph.Name())
	}
	s.positions, err = newPositions(s.IDs)
	return err
}

func (s *Setup) markInitiators() error {
	if s.Initiators == nil {
		s.Initiators = s.IDs
		s.initiates = slices.Repeat([]bool{true}, len(s.IDs))
		return nil
	}
	s.initiates = make([]bool, len(s.IDs))
	for _, id := range s.Initiators {
		position, known := s.Position(id)
		if !known {
			return fmt.Errorf("unknown initiator %d: no process has that id", id)
		}
		if s.initiates[position] {
			return fmt.Errorf("initiator %d is named twice", id)
		}
		s.initiates[position] = true
	}
	switch {
	case len(s.Initiators) == 0:
		return errors.New("there are no initiators: an election needs at least one")
	case s.Algorithm.Model.AllInitiate && len(s.Initiators) < len(s.IDs):
		return fmt.Errorf("%s needs every process to be an initiator, not %d of %d", s.Algorithm.Name, len(s.Initiators), len(s.IDs))
	}
	return nil
}

// checkTicks refuses a lock-step election that would outlast the clock.
func (s *Setup) checkTicks() error {
	bound := s.Algorithm.TimeBound
	if s.Algorithm.Model.Timing == election.LockStep && bound.Of != nil && bound.Of(s.Instance(nil)) == math.MaxInt64 {
		return fmt.Errorf("%s takes %s ticks, which would overflow the clock when the smallest id is %d: use smaller ids",
			s.Algorithm.Name, bound.Formula, slices.Min(s.IDs))
	}
	return nil
}

// Ascending returns the ids 1 to n.
func Ascending(n int) []election.ID {
	ids := make([]election.ID, n)
	for position := range ids {
		ids[position] = election.ID(position + 1)
	}
	return ids
}

// Position returns the node that has an id.
func (s *Setup) Position(id election.ID) (node int, known bool) { return s.positions.of(id) }

// Initiates reports whether a node is an initiator.
func (s *Setup) Initiates(node int) bool { return s.initiates[node] }

func (s *Setup) knows(fact election.Knowledge) bool { return s.Algorithm.Model.Knows&fact != 0 }

func (s *Setup) diameter() int {
	if s.Diameter > 0 {
		return s.Diameter
	}
	return s.Graph.Diameter()
}

// Info returns what a node knows, and no more than its model allows, on a host
// whose messages take at most maxDelay.
func (s *Setup) Info(node int, maxDelay election.Duration) election.Info {
	info := election.Info{
		ID: s.IDs[node], Initiator: s.initiates[node],
		Directed: s.Graph.Directed(), Ports: s.Graph.OutDegree(node), InPorts: s.Graph.InDegree(node),
	}
	if s.knows(election.KnowsSize) {
		info.N = len(s.IDs)
	}
	if s.knows(election.KnowsDiameter) {
		info.Diameter = s.diameter()
	}
	if s.knows(election.KnowsWeights) {
		info.Weights = make([]election.Weight, info.Ports)
		for port := range election.Port(info.Ports) {
			peer, _ := s.Graph.Link(node, port)
			low, high := min(info.ID, s.IDs[peer]), max(info.ID, s.IDs[peer])
			info.Weights[port] = election.Weight{Cost: s.Graph.Cost(node, port), Low: low, High: high}
		}
	}
	if s.knows(election.KnowsMembers) {
		info.Members, info.Position = s.IDs, node
	}
	if s.Algorithm.Model.Timing == election.BoundedDelay {
		info.MaxDelay = maxDelay
	}
	if s.Algorithm.Model.Anonymous {
		info.ID = election.Self
	}
	return info
}

// Meaning returns the id on which a node has decided, given what it passed to Decide.
func (s *Setup) Meaning(node int, leader election.ID) election.ID {
	if leader == election.Self {
		return s.IDs[node]
	}
	return leader
}

// Instance returns the election as seen from outside, given the ids that
// crashed before it.
func (s *Setup) Instance(dead []election.ID) election.Instance {
	in := election.Instance{
		IDs: s.IDs, Initiators: s.Initiators, Dead: dead,
		Edges: s.Graph.Edges(), Links: s.Graph.Links(), Diameter: s.diameter,
	}
	if s.Algorithm.Model.Network == election.OneWayRing {
		// A ring from a file may list its nodes in any order, and a winner can depend on the true one.
		in.IDs = make([]election.ID, len(s.IDs))
		for i, node := 0, 0; i < len(s.IDs); i++ {
			in.IDs[i] = s.IDs[node]
			node, _ = s.Graph.Link(node, 0)
		}
	}
	return in
}
