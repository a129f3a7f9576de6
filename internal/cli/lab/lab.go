// Package lab holds the commands that run, compare and check the election
// algorithms.
package lab

import (
	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/lab/budget"
)

// Commands returns the lab's commands. Each keeps within the budget of memory,
// and writes no file over another that it uses.
func Commands() []*cobra.Command {
	commands := []*cobra.Command{UI(), Topology(), List(), Sim(), Elect(), Compare(), Check()}
	for _, command := range commands {
		command.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
			budget.Enforce(budget.Default)
			return checkOutputs(cmd)
		}
	}
	return commands
}
