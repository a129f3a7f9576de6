package lab

import (
	"github.com/spf13/pflag"

	"github.com/hustings/hustings/internal/lab/resolve"
)

// addGraphFlags declares the flags of every command that takes a topology.
func addGraphFlags(flags *pflag.FlagSet, options *resolve.Adaptation) {
	flags.BoolVar(&options.Undirected, "undirected", false, "ignore direction: make every link two-way")
	flags.BoolVar(&options.LargestComponent, "largest-component", false, "keep only the largest connected part of the graph")
}
