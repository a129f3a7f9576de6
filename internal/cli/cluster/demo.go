package cluster

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/common/page"
	"github.com/hustings/hustings/internal/daemon/demo"
)

// interrupted is what a shell reports of a program that Ctrl-C has ended.
const interrupted = 130

// Demo returns the command that fails a local cluster over.
func Demo() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Watch a cluster of real processes elect a leader and replace it",
		Long: `Start five members on this machine, as separate processes that talk over TLS.
Make the first leader resign, kill the second, freeze the third and wake it.
Then check, from the members' own records, that no two ever led at once.

It takes about ten seconds, uses only loopback, and leaves nothing behind.

With --ui the cluster keeps running until Ctrl-C, and you do the harm: its
dashboard has buttons that kill, freeze, cut off and restore each member.`,
		Example: `  hustings demo
  hustings demo --ttl 300ms
  hustings demo --ui`,
		Args: cobra.NoArgs,
	}
	ttl := cmd.Flags().Duration("ttl", demo.DefaultTTL, fmt.Sprintf("how long a lease lasts, from %v to %v", demo.LeastTTL, demo.MostTTL))
	ui := cmd.Flags().Bool("ui", false, "keep the cluster running, behind a dashboard with buttons")
	address := cmd.Flags().String("http", "127.0.0.1:7481", "with --ui: the loopback `ADDRESS` to serve on; port 0 is any free one")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *ttl < demo.LeastTTL || *ttl > demo.MostTTL {
			return fmt.Errorf("the demo takes a --ttl from %v to %v, not %v", demo.LeastTTL, demo.MostTTL, *ttl)
		}
		if !*ui && cmd.Flags().Changed("http") {
			return errors.New("--http needs --ui")
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
		defer stop()
		if *ui {
			listener, err := page.Listen(*address)
			if err != nil {
				return fmt.Errorf("--http: %w", err)
			}
			defer listener.Close()
			return withExitCode(demo.Serve(ctx, demo.Spec(*ttl), listener, cmd.OutOrStdout()))
		}
		err := demo.Run(ctx, demo.Spec(*ttl), cmd.OutOrStdout())
		if err != nil && ctx.Err() != nil {
			return exit.With(interrupted, errors.New("interrupted: the members are stopped and their files removed"))
		}
		return withExitCode(err)
	}
	return cmd
}
