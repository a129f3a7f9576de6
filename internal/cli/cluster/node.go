package cluster

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/service"
	"github.com/hustings/hustings/internal/daemon/target"
)

// Node returns the command that runs a member with no work of its own.
func Node(targets target.Set) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "node",
		Short: "Run a member that votes and leads, with no work of its own",
		Long: `Run a member of a cluster. It votes, campaigns and leads, and tells others
through its hooks and its HTTP API. With --witness it only votes.

Each flag is also a variable (--data-dir is HUSTINGS_DATA_DIR) and a key of the
config file. A flag beats its variable, which beats the file.`,
		Example: `  # One member alone, with /leader and /metrics
  hustings node --name a --peers a=localhost:7400 --http localhost:8400

  # One of three hosts that share the output of "hustings keygen"
  hustings node --name a --peers a=10.0.0.1:7400,b=10.0.0.2:7400,c=10.0.0.3:7400 \
    --secret-file /etc/hustings/secret --data-dir /var/lib/hustings`,
		Args: cobra.NoArgs,
	}
	load := bindConfig(cmd, targets, config.Node)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		return serve(cmd, targets, cfg, func(ctx context.Context, s *service.Service) error {
			if cfg.Witness {
				<-ctx.Done()
				return nil
			}
			return s.Lead(ctx, func(ctx context.Context, _ hustings.Tenure) error {
				<-ctx.Done()
				return nil
			})
		})
	}
	return cmd
}
