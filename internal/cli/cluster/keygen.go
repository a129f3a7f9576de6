package cluster

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/daemon/config"
)

// Keygen returns the command that prints a new secret.
func Keygen() *cobra.Command {
	return &cobra.Command{
		Use:   "keygen",
		Short: "Print a new secret for a cluster",
		Long: `Print a new secret of 256 random bits. Whoever has it can join the cluster, so
keep it in a file that only the members can read, and give them --secret-file.`,
		Example: "  (umask 077; hustings keygen > secret)",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), config.NewSecret())
			return withExitCode(err)
		},
	}
}
