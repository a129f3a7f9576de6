package cluster

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/service"
	"github.com/hustings/hustings/internal/daemon/target"
)

// Campaign returns the command that leads on behalf of the program that started it.
func Campaign(targets target.Set) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "campaign",
		Short: "Lead on behalf of a program in any language, over a pipe",
		Long: `Run a member of a cluster for the program that started it, which stays up as a
warm standby. With --join it needs no port.

It writes one JSON object a line. The key "event" is one of:

  elected   start work, with "token", and never work past "deadline_ns"
  renewed   "deadline_ns" has moved
  stop      end the work, because of "cause", and then say "done"
  leader    "leader", "token" and "leader_address" tell who leads

The deadline is on CLOCK_BOOTTIME, or CLOCK_MONOTONIC_RAW on macOS. Check it
before each step of the work.

It reads these lines:

  resign       hand over: "stop" follows
  done TOKEN   that tenure's work has ended, so release the lease. Without the
               token, say it exactly once for each "elected"

At the end of its input it stops renewing and exits, and the lease runs out.

Each flag is also a variable (--data-dir is HUSTINGS_DATA_DIR) and a key of the
config file. A flag beats its variable, which beats the file.`,
		Example: `  # Try it by hand: type resign, and then done
  hustings campaign --name a --peers a=localhost:7400

  # What a program would start, with pipes for its input and output
  hustings campaign --join voters.internal:7400 --secret-file /etc/hustings/secret --election indexer`,
		Args: cobra.NoArgs,
	}
	load := bindConfig(cmd, targets, config.Campaign)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if !clock.Shared {
			return fmt.Errorf(`%w: "hustings campaign" has no clock to share with a program on %s; use the Go library`, errors.ErrUnsupported, runtime.GOOS)
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		return serve(cmd, targets, cfg, func(ctx context.Context, s *service.Service) error {
			return s.Campaign(ctx, cmd.InOrStdin(), cmd.OutOrStdout())
		})
	}
	return cmd
}
