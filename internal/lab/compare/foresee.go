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

// foresee refuses a row whose runs would only meet one of the simulator's limits.
// The worst case counts only if the same election on a small network of the same
// family comes near its own.
func (p *planner) foresee(c cell, s *instance.Setup) error {
	var bound int64
	if s.Algorithm.MessageBound.Of != nil {
		bound = s.Algorithm.MessageBound.Of(s.Instance(nil))
	}
	links := c.graph.Links()
	if c.graph.Nodes() <= pilotNodes || bound <= simulator.MaxSteps && links <= simulator.MaxInFlight {
		return nil
	}
	const near = 0.25
	ofBound, ofLinks := p.pilot(c)
	if messages := ofBound * float64(bound); ofBound >= near && messages > simulator.MaxSteps {
		return fmt.Errorf("%s on %s with %s ids would send about %.1e messages (its bound is %s), and a run is limited to %.0e steps: choose a smaller size, or other --ids",
			c.name, c.graph.Name(), c.spec.IDs, messages, s.Algorithm.MessageBound.Formula, float64(simulator.MaxSteps))
	}
	if pending := min(ofLinks, 1) * float64(links); ofLinks >= near && pending > simulator.MaxInFlight {
		return fmt.Errorf("%s on %s would have about %.1e messages on their way at once, and a run is limited to %.0e: choose a smaller size",
			c.name, c.graph.Name(), pending, float64(simulator.MaxInFlight))
	}
	return nil
}

// pilot runs a cell's election at a small size. It returns its messages as a part of
// their bound, and the most on their way at once as a part of the links. A file's
// network has no small size, and gives 0.
func (p *planner) pilot(c cell) (ofBound, ofLinks float64) {
	family, _, _ := strings.Cut(strings.ToLower(c.graph.Name()), ":")
	spec, _ := sized(family, pilotNodes) // which every family has
	graph, err := topology.Generate(spec)
	if err != nil || c.graph.Labelled() {
		return 0, 0
	}
	c.graph = p.Adapt.Apply(graph)
	result, err := c.run(context.Background(), 1, simulator.Options{})
	if err != nil {
		return 0, 0
	}
	if result.bound != nil {
		ofBound = result.messages / float64(max(1, *result.bound))
	}
	return ofBound, float64(result.sizes.Pending) / float64(c.graph.Links())
}
