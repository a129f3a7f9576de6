package lab

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
)

// setupFlags are the flags that describe an election, for every command that holds one.
type setupFlags struct {
	spec  instance.Spec
	graph graphFlags
	nodes int // in the default topology
}

// addSetupFlags declares the setup flags of a command whose argument is an
// algorithm. Without --topology, the election has that many nodes.
func addSetupFlags(cmd *cobra.Command, nodes int) *setupFlags {
	f := &setupFlags{nodes: nodes}
	flags := cmd.Flags()
	flags.StringVar(&f.spec.Topology, "topology", "", "a graph file, or a `SPEC` such as ring:8 or grid:3x4 (default: one that suits the algorithm)")
	f.graph.declare(flags)
	flags.StringVar(&f.spec.IDs, "ids", "", "the `IDS` by position, such as 3,1,2, or ascending, descending or random (default ascending)")
	flags.StringVar(&f.spec.Initiators, "initiators", "all", "the `IDS` that begin the election, or all")
	flags.StringVar(&f.spec.Wave, "wave", "", "the `WAVE` of extinction: echo (default: what suits the topology)")
	flags.StringVar(&f.spec.Traversal, "traversal", "", "the `TRAVERSAL` of extinction or kkm: ring, clique, tarry or dfs")
	flags.StringVar(&f.spec.Succession, "succession", "", "the `IDS` that next-in-line tries, in order (default: all, descending)")
	flags.StringVar(&f.spec.Candidates, "candidates", "", "the `IDS` that may win candidate-ordinary (default: the higher half)")
	flags.IntVar(&f.spec.Diameter, "diameter", 0, "the bound `D` on the diameter, for the algorithms that need one (default: the true one)")
	flags.Uint64Var(&f.spec.Seed, "seed", 1, "the seed `N` of whatever is random")
	cmd.ValidArgsFunction = cobra.FixedCompletions(algorithm.Names(), cobra.ShellCompDirectiveNoFileComp)
	return f
}

// sizeLimit is the most nodes with which a command can do something.
type sizeLimit struct {
	nodes int
	to    string // what it does
}

// resolve builds the election, after which f.spec describes it in full. What
// was changed in reading the graph is noted on standard error.
func (f *setupFlags) resolve(cmd *cobra.Command, name string, limit sizeLimit) (*instance.Setup, error) {
	if cmd.Flags().Changed("diameter") && f.spec.Diameter < 1 {
		return nil, errors.New("--diameter must be at least 1")
	}
	f.spec.Algorithm, f.spec.Undirected, f.spec.LargestComponent = name, f.graph.Undirected, f.graph.LargestComponent
	f.spec.Weight = f.graph.Weight
	var err error
	if f.spec.Topology, err = resolve.DefaultTopology(f.spec, f.nodes); err != nil {
		return nil, err
	}
	// The command has other limits too, but only a graph of very many nodes is slow to build.
	if limit.nodes > 0 && resolve.GeneratedNodes(f.spec.Topology) > float64(limit.nodes) {
		return nil, fmt.Errorf("%s is too large to %s: the limit is %d nodes", f.spec.Topology, limit.to, limit.nodes)
	}
	s, err := resolve.Resolve(f.spec)
	if err != nil {
		return nil, err
	}
	for _, note := range s.Graph.Notes() {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
	}
	return s, nil
}
