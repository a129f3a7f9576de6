package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"github.com/hustings/hustings/internal/cluster/timing"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/cron"
	"github.com/hustings/hustings/internal/daemon/guard"
	"github.com/hustings/hustings/internal/daemon/service"
	"github.com/hustings/hustings/internal/daemon/shell"
	"github.com/hustings/hustings/internal/daemon/target"
)

// Cron returns the command that runs a program once for each tick of a schedule.
func Cron(targets target.Set) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cron [flags] SCHEDULE -- COMMAND [ARG...]",
		Short: "Run a command once for each tick of a schedule, on one member",
		Long: `Run a member of a cluster, and run COMMAND at each tick of SCHEDULE while that
member leads. No tick starts twice. The command gets HUSTINGS_TICK, in Unix
seconds, and all that "hustings run" would give it. Give each job an --election
of its own.

SCHEDULE has the five fields of a crontab, or six with seconds first. Or it is
@hourly, @daily, @weekly, @monthly, @yearly, or such as "@every 90s". It is in
UTC, unless it begins with such as CRON_TZ=Europe/Berlin.

A tick that comes while the last still runs is skipped. After a failover, the
new leader runs the latest missed tick, if that is within --max-late. On TERM,
INT or HUP, or a resignation, a running command has --stop-timeout to finish.

Each flag is also a variable (--data-dir is HUSTINGS_DATA_DIR) and a key of the
config file. A flag beats its variable, which beats the file.`,
		Example: `  # One member alone
  hustings cron --name a --peers a=localhost:7400 '@every 2s' -- sh -c 'echo "tick $HUSTINGS_TICK"'

  # On any number of hosts, one of which runs the backup each night
  hustings cron --join voters.internal:7400 --secret-file /etc/hustings/secret \
    --election backup 'CRON_TZ=Europe/Berlin 30 2 * * *' -- backup --all`,
		DisableFlagsInUseLine: true,
		Args:                  scheduleAndCommand,
	}
	load := bindConfig(cmd, targets, config.Cron)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		schedule, err := cron.Parse(args[0], os.Getenv("CRON_TZ"))
		if err != nil {
			return err
		}
		cfg, err := load()
		if err != nil {
			return err
		}
		// A command that is told to stop has had its --stop-timeout already.
		command, err := guard.New(guard.Config{Command: args[1:], Env: shell.Environ(), StopTimeout: cmp.Or(cfg.Grace, timing.Grace(cfg.TTL))})
		if err != nil {
			return withExitCode(err)
		}
		defer command.Close()
		return serve(cmd, targets, cfg, func(ctx context.Context, s *service.Service) error {
			return s.RunSchedule(ctx, schedule, command)
		})
	}
	return cmd
}

func scheduleAndCommand(cmd *cobra.Command, args []string) error {
	const form = `as in: hustings cron --config FILE '*/5 * * * *' -- COMMAND`
	switch dash := cmd.ArgsLenAtDash(); {
	case len(args) == 0 || dash == 0:
		return errors.New(`no schedule: give it before "--", ` + form)
	case dash < 0 || dash == len(args):
		return errors.New(`no command to run: give it after "--", ` + form)
	case dash > 1:
		return fmt.Errorf(`%d words come before "--", from %q on, and only the schedule may: quote it, %s`, dash, args[0], form)
	}
	return nil
}
