// Package cli assembles the hustings command line.
package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/cli/cluster"
	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/cli/lab"
	"github.com/hustings/hustings/internal/daemon/target"
)

// Main runs the command that the program's arguments name and returns its exit code.
// The arbiters are those that --arbiter may name.
func Main(arbiters ...target.Target) int {
	err := Root(arbiters...).Execute()
	if err != nil && err.Error() != "" {
		fmt.Fprintln(os.Stderr, "hustings:", err)
	}
	return exit.Code(err)
}

// Root returns the tree of commands.
func Root(arbiters ...target.Target) *cobra.Command {
	targets := append(target.Set{&target.Quorum{}}, arbiters...)
	root := &cobra.Command{
		Use:           "hustings",
		Short:         "Leader election: an algorithm nominates, a quorum lease ratifies",
		Version:       thisBuild().String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addGroup(root, "cluster", "A cluster:",
		cluster.Demo(),
		cluster.Keygen(),
		cluster.Node(targets),
		cluster.Run(targets),
		cluster.Cron(targets),
		cluster.Campaign(targets),
		cluster.Guard(targets),
		cluster.Status(targets),
		cluster.Resign(targets),
	)

	addGroup(root, "algorithms", "The algorithms:", lab.Commands()...)
	root.AddCommand(copyCommand(), versionCommand())
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, command := range commands {
		command.GroupID = id
		root.AddCommand(command)
	}
}
