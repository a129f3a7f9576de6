package cluster

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/cli/exit"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/guard"
	"github.com/hustings/hustings/internal/daemon/service"
	"github.com/hustings/hustings/internal/daemon/shell"
	"github.com/hustings/hustings/internal/daemon/target"
)

// Run returns the command that runs a program on the leader alone.
func Run(targets target.Set) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [flags] -- COMMAND [ARG...]",
		Short: "Run a command on one member at a time",
		Long: `Run a member of a cluster, and run COMMAND only while that member leads. The
command gets the standard streams, and HUSTINGS_TOKEN, HUSTINGS_NAME and
HUSTINGS_ELECTION in its environment.

If the lease cannot be renewed, the command and all its children get TERM, then
KILL, and are gone before the lease ends. The member then campaigns again. On
TERM, INT or HUP, or a resignation, it keeps the lease while they drain, for up
to --stop-timeout.

With --shards N, the members share N copies evenly, each with its own lease, and
HUSTINGS_SHARD from 0 to N-1. A copy that exits is started again, unless you give
--on-exit exit.

The exit code is the command's if that ends by itself, and 0 after a signal.

Each flag is also a variable (--data-dir is HUSTINGS_DATA_DIR) and a key of the
config file. A flag beats its variable, which beats the file.`,
		Example: `  # One member alone
  hustings run --name a --peers a=localhost:7400 -- sh -c 'echo "token $HUSTINGS_TOKEN"'

  # On each of three hosts, one of which runs the scheduler
  hustings run --config /etc/hustings/config.yaml --on-exit restart -- my-scheduler --verbose`,
		DisableFlagsInUseLine: true,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("no command to run: give it after the flags, as in \"hustings run --config FILE -- COMMAND\"")
			}
			// Or "--preempt true -- job" would run true, and exit with 0.
			if cmd.ArgsLenAtDash() < 0 && slices.Contains(args, "--") {
				return fmt.Errorf(`%q is not a flag, yet comes before "--": quote a value that has spaces, and write a switch as --preempt or --preempt=false`, args[0])
			}
			return nil
		},
	}
	load := bindConfig(cmd, targets, config.Run)
	cmd.Flags().SetInterspersed(false) // flags after the command are its own
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		cfg, err := load()
		if err != nil {
			return err
		}
		jobs, err := guard.NewPool(guard.Config{Command: args, Env: shell.Environ(), StopTimeout: cfg.StopTimeout})
		if err != nil {
			return withExitCode(err)
		}
		defer jobs.Close()
		return serve(cmd, targets, cfg, func(ctx context.Context, s *service.Service) error {
			run := s.RunCommand
			if cfg.Shards > 0 {
				run = s.RunShards
			}
			err := run(ctx, jobs)
			if ended, ok := errors.AsType[*guard.Exit](err); ok {
				return exit.With(ended.Code, nil)
			}
			return err
		})
	}
	return cmd
}

// Guard returns the hidden command under which "run" starts its guard.
func Guard(targets target.Set) *cobra.Command {
	return &cobra.Command{
		Use:    guard.Subcommand,
		Hidden: true,
		Args:   cobra.NoArgs,
		RunE:   func(*cobra.Command, []string) error { return guard.Guard(targets.Evict) },
	}
}
