package lab

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/topology"
)

// List returns the command that shows the catalogue.
func List() *cobra.Command {
	var (
		spec    string
		options graphFlags
		asJSON  bool
	)
	cmd := &cobra.Command{
		Use:   "list [ALGO...]",
		Short: "Show the algorithms: what each needs, who wins and what it costs",
		Long: `Show the algorithms: what each needs, who wins and what it costs.

Name some to read how they work. With --topology, only those that can run on
that network are listed, and the reasons against the rest follow.`,
		Example: `  hustings list
  hustings list hs ghs
  hustings list --topology grid:3x4
  hustings list --json`,
		ValidArgs: algorithm.Names(),
		RunE: func(cmd *cobra.Command, names []string) error {
			var graph *topology.Graph
			if cmd.Flags().Changed("topology") {
				var err error
				if graph, err = options.open(cmd, spec); err != nil {
					return err
				}
			}
			found, err := survey(names, graph)
			if err != nil {
				return err
			}
			if asJSON {
				encoder := json.NewEncoder(cmd.OutOrStdout())
				encoder.SetIndent("", "  ")
				encoder.SetEscapeHTML(false)
				return encoder.Encode(found.suited)
			}
			return found.print(cmd.OutOrStdout(), len(names) > 0)
		},
	}
	cmd.Flags().StringVar(&spec, "topology", "", "list only the algorithms that suit this network: a file, or a `SPEC` such as ring:8")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print an array of objects")
	options.declare(cmd.Flags())
	return cmd
}

// listing is the algorithms that suit a network, and the objections to the rest.
type listing struct {
	suited     []resolve.Algorithm
	objections []objection
}

type objection struct {
	reason string
	names  []string
}

// survey tries the named algorithms, or all, against a graph, which may be nil.
func survey(names []string, graph *topology.Graph) (listing, error) {
	suits := func(election.Network) error { return nil }
	var options algorithm.Options
	if graph != nil {
		suits = graph.Suits
		options.Fits = func(network election.Network) bool { return suits(network) == nil }
	}
	if len(names) == 0 {
		names = algorithm.Names()
	}
	found := listing{suited: []resolve.Algorithm{}}
	for _, name := range names {
		a, err := algorithm.Configure(name, options)
		if err != nil {
			return listing{}, err
		}
		if err := suits(a.Model.Network); err == nil {
			found.suited = append(found.suited, resolve.Of(a))
		} else if remedy, ok := resolve.Remedy(graph, a.Model.Network); ok {
			found.object(a.Name, fmt.Sprintf("%v (try %v)", err, remedy))
		} else {
			found.object(a.Name, err.Error())
		}
	}
	return found, nil
}

func (l *listing) object(name, reason string) {
	if i := slices.IndexFunc(l.objections, func(o objection) bool { return o.reason == reason }); i >= 0 {
		l.objections[i].names = append(l.objections[i].names, name)
	} else {
		l.objections = append(l.objections, objection{reason, []string{name}})
	}
}

func (l *listing) print(out io.Writer, inFull bool) error {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	if len(l.suited) > 0 && !inFull {
		fmt.Fprintln(table, "ALGORITHM\tNETWORK\tNEEDS\tWINNER\tMESSAGES\tTIME")
	}
	for i, a := range l.suited {
		needs := cmp.Or(strings.Join(a.Needs(), ", "), "-")
		if !inFull {
			fmt.Fprintf(table, "%s\t%s\t%s\t%s\t%s\t%s\n", a.Name, a.Network, needs, a.Winner, a.Messages, a.Time)
			continue
		}
		if i > 0 {
			fmt.Fprintln(table)
		}
		atMost := "at most "
		if a.Draws {
			atMost = ""
		}
		fmt.Fprintf(table, "%s (%s)\n%s\n  network\t%s\n  needs\t%s\n  winner\t%s\n  messages\t%s%s\n  time\t%[7]s%[9]s\n",
			a.Name, a.Origin, a.Idea, a.Network, needs, a.Winner, atMost, a.Messages, a.Time)
	}
	if len(l.suited) > 0 {
		fmt.Fprintf(table, "\n%s\n", resolve.Legend)
	} else {
		fmt.Fprintln(table, "No algorithm listed suits this network.")
	}
	for _, o := range l.objections {
		fmt.Fprintf(table, "\nNot %s:\n  %s\n", strings.Join(o.names, ", "), o.reason)
	}
	return table.Flush()
}
