package lab

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

// openGraph opens a topology, adapts it, and prints its notes to standard error.
func openGraph(cmd *cobra.Command, spec string, options resolve.Adaptation) (*topology.Graph, error) {
	graph, err := topology.Open(spec)
	if err != nil {
		return nil, err
	}
	graph = options.Apply(graph)
	for _, note := range graph.Notes() {
		fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
	}
	return graph, nil
}
