package ui

import (
	"context"
	"fmt"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/budget"
	"github.com/hustings/hustings/internal/lab/checker"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/compare"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/simulator"
	"github.com/hustings/hustings/internal/lab/ui/scene"
	"github.com/hustings/hustings/topology"
)

// request describes an election. A file takes the place of the setup's topology.
type request struct {
	Setup struct {
		instance.Spec
		Seed uint64 `json:"seed,string"` // which a JavaScript number may not hold
	} `json:"setup"`
	File  *upload         `json:"file"`
	Check checker.Options `json:"check"`
}

func (r request) resolve(ctx context.Context) (instance.Spec, *instance.Setup, error) {
	spec := r.Setup.Spec
	spec.Seed = r.Setup.Seed
	graph, err := r.graph()
	if err != nil {
		return spec, nil, err
	}
	s, err := resolve.OnGraph(spec, graph)
	if err == nil && s.Algorithm.Model.Knows&election.KnowsDiameter != 0 && s.Diameter == 0 {
		// Found now, the diameter can be given up on. The graph remembers it.
		s.Graph.DiameterBounds(ctx)
		err = context.Cause(ctx)
	}
	return spec, s, err
}

func run(ctx context.Context, r request) (*scene.Scene, error) {
	spec, s, err := r.resolve(ctx)
	if err != nil {
		return nil, err
	}
	options, err := resolve.SimOptions(spec)
	if err != nil {
		return nil, err
	}
	var result *scene.Scene
	err = budget.Share(ctx, simulator.Footprint(s.Graph)+sceneMemory, func(alone bool) error {
		var builder scene.Builder
		if options.Shared = !alone; scene.Fits(s.Graph.Nodes(), s.Graph.Edges()) {
			options.Trace, options.TraceOptions.MaxEvents = &builder, scene.MaxEvents
		}
		report, err := simulator.Run(ctx, s, options)
		if err == nil {
			result = builder.Scene(report)
		}
		return err
	})
	return result, err
}

func check(ctx context.Context, r request) (_ *checked, err error) {
	if r.Setup.Topology, err = resolve.DefaultTopology(r.Setup.Spec, resolve.CheckNodes); err != nil {
		return nil, err
	}
	spec, s, err := r.resolve(ctx)
	if err != nil {
		return nil, err
	}
	r.Check.Spec, r.Check.Limits = &spec, explore.Limits{Memory: checkMemory}
	var report checker.Report
	err = budget.Share(ctx, checkMemory, func(bool) (err error) {
		ctx, cancel := context.WithTimeout(ctx, checkTime)
		defer cancel()
		report, err = checker.Run(ctx, s, r.Check)
		return err
	})
	if err != nil {
		return nil, err
	}
	return newChecked(report), nil
}

func sweep(ctx context.Context, s compare.Sweep) (compare.Table, error) {
	nodes := 0
	for _, size := range s.Sizes {
		nodes += min(max(size, 0), maxSweepSize+1)
	}
	if nodes > maxSweepSize {
		return compare.Table{}, fmt.Errorf("the sizes add up to more than the lab's limit of %d nodes: use hustings compare", maxSweepSize)
	}
	s.Admit = func(graph *topology.Graph) error {
		_, err := withinLimits(graph, nil)
		return err
	}
	plan, err := compare.NewPlan(s)
	if err != nil {
		return compare.Table{}, err
	}
	if plan.Runs() > maxSweepRuns {
		return compare.Table{}, fmt.Errorf("the comparison has %d runs, and the lab's limit is %d: use hustings compare", plan.Runs(), maxSweepRuns)
	}
	return plan.Run(ctx, nil)
}
