package lab

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

// Topology returns the command that describes a graph.
func Topology() *cobra.Command {
	var (
		options        graphFlags
		asJSON, labels bool
		timeout        time.Duration
	)
	command := &cobra.Command{
		Use:   "topology SPEC",
		Short: "Describe a generated graph, or the graph in a file",
		Long: `Describe a graph: its size, whether it is connected, its diameter and the
algorithms that can run on it.

SPEC is a file (GraphML, GML, DOT, node-link JSON, TGF, an edge list or CSV) or one of:
  ` + strings.Join(topology.Generators(), "\n  "),
		Example: `  hustings topology grid:3x4
  hustings topology backbone.graphml --labels
  hustings topology links.csv --undirected --largest-component --json`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 {
				return fmt.Errorf("give one topology, such as ring:8 or a file, not %d", len(args))
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			if timeout <= 0 {
				return fmt.Errorf("--timeout must be above zero, not %v", timeout)
			}
			graph, err := options.open(cmd, args[0])
			if err != nil {
				return err
			}
			summary := summariseGraph(cmd.Context(), graph, timeout, labels)
			for _, note := range summary.Notes[len(graph.Notes()):] { // the rest are printed already
				fmt.Fprintln(cmd.ErrOrStderr(), "note:", note)
			}
			if asJSON {
				return json.NewEncoder(cmd.OutOrStdout()).Encode(summary)
			}
			return summary.print(cmd.OutOrStdout())
		},
	}
	options.declare(command.Flags())
	command.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	command.Flags().BoolVar(&labels, "labels", false, "list the nodes' labels by position, which is the order of --ids")
	command.Flags().DurationVar(&timeout, "timeout", 30*time.Second, "how long to seek the exact diameter before settling for bounds")
	return command
}

type graphSummary struct {
	Nodes          int      `json:"nodes"`
	Edges          int      `json:"edges"`
	Directed       bool     `json:"directed"`
	Weighted       bool     `json:"weighted"`
	Connected      bool     `json:"connected"`
	Components     int      `json:"components"`
	Diameter       *int     `json:"diameter"`
	DiameterBounds []int    `json:"diameter_bounds,omitempty"`
	Algorithms     []string `json:"algorithms"`
	Notes          []string `json:"notes"`
	Labels         []string `json:"labels,omitempty"`

	graph *topology.Graph
}

func summariseGraph(ctx context.Context, graph *topology.Graph, timeout time.Duration, labels bool) graphSummary {
	summary := graphSummary{
		Nodes: graph.Nodes(), Edges: graph.Edges(), Directed: graph.Directed(), Weighted: graph.Weighted(),
		Connected: graph.Connected(), Components: graph.Components(),
		Algorithms: []string{}, Notes: append([]string{}, graph.Notes()...), graph: graph,
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	if low, high := graph.DiameterBounds(ctx); low < high {
		summary.DiameterBounds = []int{low, high}
		summary.Notes = append(summary.Notes, fmt.Sprintf("the exact diameter needs a longer --timeout than %v", timeout))
	} else if summary.Connected {
		summary.Diameter = &low
	}
	for _, suiting := range algorithm.Suiting(func(network election.Network) bool { return graph.Suits(network) == nil }) {
		summary.Algorithms = append(summary.Algorithms, suiting.Name)
	}
	for node := 0; labels && node < graph.Nodes(); node++ {
		summary.Labels = append(summary.Labels, graph.Label(node))
	}
	return summary
}

func (s graphSummary) print(out io.Writer) error {
	answer := map[bool]string{true: "yes", false: "no"}
	connected, diameter, algorithms := "yes", "none", strings.Join(s.Algorithms, ", ")
	if !s.Connected {
		connected, algorithms = fmt.Sprintf("no, %d components", s.Components), "none"
		if options, found := resolve.Remedy(s.graph, election.AnyNetwork); found {
			algorithms += " as it is: try " + options.String()
		}
	}
	if s.Diameter != nil {
		diameter = strconv.Itoa(*s.Diameter)
	} else if s.DiameterBounds != nil {
		diameter = fmt.Sprintf("between %d and %d", s.DiameterBounds[0], s.DiameterBounds[1])
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "nodes\t%d\nedges\t%d\ndirected\t%s\nweighted\t%s\nconnected\t%s\ndiameter\t%s\nalgorithms\t%s\n",
		s.Nodes, s.Edges, answer[s.Directed], answer[s.Weighted], connected, diameter, algorithms)
	if s.Labels != nil {
		fmt.Fprint(table, "\nposition\tlabel\n")
	}
	for position, label := range s.Labels {
		fmt.Fprintf(table, "%d\t%q\n", position, label)
	}
	return table.Flush()
}
