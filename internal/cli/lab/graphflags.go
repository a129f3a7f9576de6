package lab

import (
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

// graphFlags are the flags of every command that takes a topology.
type graphFlags struct {
	topology.Options
	resolve.Adaptation
}

func (f *graphFlags) declare(flags *pflag.FlagSet) {
	flags.StringVar(&f.Weight, "weight", "", "the `NAME` of a file's attribute or column of weights, or none (default: weight, value, cost, or the only one with numbers)")
	flags.BoolVar(&f.Undirected, "undirected", false, "ignore direction: make every link two-way")
	flags.BoolVar(&f.LargestComponent, "largest-component", false, "keep only the largest connected part of the graph")
}

// open opens a topology, adapts it, and prints its notes to standard error.
func (f *graphFlags) open(cmd *cobra.Command, spec string) (*topology.Graph, error) {
	graph, err := f.Open(spec)
	if err != nil {
		return nil, err
	}
	graph = f.Apply(graph)
	for _, note := range graph.Notes() {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
	}
	return graph, nil
}
