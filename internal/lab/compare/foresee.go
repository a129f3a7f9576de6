package compare

import (
	"context"
	"fmt"
	"strings"

	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/simulator"
	"github.com/hustings/hustings/topology"
)

// pilotNodes is small enough to be quick, and large enough to tell N² from N log N.
const pilotNodes = 128

// foresee refuses a row whose runs would only meet the simulator's limit on
// steps. A bound is for the worst case, so it counts only if the same election on
// a small network of the same family comes near its own.
func (p *planner) foresee(c cell, s *instance.Setup) error {
	if s.Algorithm.MessageBound.Of == nil || c.graph.Nodes() <= pilotNodes {
		return nil
	}
	bound := s.Algorithm.MessageBound.Of(s.Instance(nil))
	if bound <= simulator.MaxSteps {
		return nil
	}
	if share := p.pilot(c); share >= 0.25 && share*float64(bound) > simulator.MaxSteps {
		return fmt.Errorf("%s on %s with %s ids would send about %.1e messages (its bound is %s), and a run is limited to %.0e steps: choose a smaller size, or other --ids",
			c.name, c.graph.Name(), c.spec.IDs, share*float64(bound), s.Algorithm.MessageBound.Formula, float64(simulator.MaxSteps))
	}
	return nil
}

// pilot returns the part of its bound that a cell's election uses at a small size,
// or 0 if it has none, as a file's network does not.
func (p *planner) pilot(c cell) float64 {
	family, _, _ := strings.Cut(strings.ToLower(c.graph.Name()), ":")
	spec, _ := sized(family, pilotNodes) // which every family has
	graph, err := topology.Generate(spec)
	if err != nil || c.graph.Labelled() {
		return 0
	}
	c.graph = p.Adapt.Apply(graph)
	result, err := c.run(context.Background(), 1, simulator.Options{})
	if err != nil || result.bound == nil {
		return 0
	}
	return result.messages / float64(max(1, *result.bound))
}
