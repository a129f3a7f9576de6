// Package cli assembles the hustings command line.
package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/cli/lab"
)

// Main runs the command that the program's arguments name and returns its exit code.
func Main() int {
	err := newRoot().Execute()
	if err != nil && err.Error() != "" {
		fmt.Fprintln(os.Stderr, "hustings:", err)
	}
	return exit.Code(err)
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:           "hustings",
		Short:         "Leader election: an algorithm nominates, a quorum lease ratifies",
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	addGroup(root, "cluster", "A cluster:")

	addGroup(root, "algorithms", "The algorithms:",
		lab.List(),
	)
	return root
}

func addGroup(root *cobra.Command, id, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: id, Title: title})
	for _, command := range commands {
		command.GroupID = id
		root.AddCommand(command)
	}
}
