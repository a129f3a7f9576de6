package lab

import (
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/common/page"
	"github.com/hustings/hustings/internal/lab/ui"
)

// UI returns the command that serves the lab.
func UI() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "ui",
		Short: "Watch, compare and check the algorithms in a browser",
		Long: `Serve the lab to a browser on this machine, until Ctrl-C. Play any algorithm on
any network, step through it, crash its nodes, chart its costs and watch the
checker's counterexamples. The page's address holds the whole setup.`,
		Example: `  hustings ui
  hustings ui --http localhost:0`,
		Args: cobra.NoArgs,
	}
	// The port is fixed so that a link works on anyone's machine.
	address := cmd.Flags().String("http", "127.0.0.1:7480", "the loopback `ADDRESS` to serve on; port 0 is any free one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		routes, err := ui.New()
		if err != nil {
			return err
		}
		listener, err := page.Listen(*address)
		if err != nil {
			return fmt.Errorf("--http: %w", err)
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		fmt.Fprintf(cmd.OutOrStdout(), "The lab is at http://%s/ until Ctrl-C.\n", listener.Addr())
		return page.Serve(ctx, listener, routes)
	}
	return cmd
}
