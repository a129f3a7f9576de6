package service

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/guard"
	"github.com/hustings/hustings/internal/daemon/target"
)

// RunCommand runs a command whenever this member leads. Unless it is to be
// restarted, a command that ends by itself is returned as a [*guard.Exit].
func (s *Service) RunCommand(ctx context.Context, jobs *guard.Pool) error {
	command, err := jobs.Get()
	if err != nil {
		return err
	}
	defer jobs.Put(command)
	var delay time.Duration
	for {
		ran, err := s.leadUntilExit(ctx, command)
		ended, exited := errors.AsType[*guard.Exit](err)
		if !exited {
			return err
		}
		if s.Config.OnExit != config.Restart {
			s.Log.Info(ended.Error(), slices.Concat([]any{"code", ended.Code}, rerunNote(ended))...)
			return err
		}
		// Outside Lead the member votes and does not stand, so another takes over.
		delay = restartDelay(delay, ran)
		s.Log.Warn(ended.Error(), slices.Concat([]any{"code", ended.Code, "campaign_in", delay.String()}, rerunNote(ended))...)
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// rerunNote warns those who start "hustings run" from a crontab.
func rerunNote(ended *guard.Exit) []any { // any, as the log takes it
	if ended.Code != 0 {
		return nil
	}
	return []any{"note", "another member will now run it: to run a job once for each tick of a schedule, use hustings cron"}
}

// restartDelay doubles the last delay, and starts again after a run that outlasted the longest.
func restartDelay(last, ran time.Duration) time.Duration {
	const first, longest = 500 * time.Millisecond, 30 * time.Second
	if ran >= longest {
		return first
	}
	return min(max(2*last, first), longest)
}

// leadUntilExit also returns how long the command ran for the last time.
func (s *Service) leadUntilExit(ctx context.Context, command *guard.Job) (ran time.Duration, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err = s.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
		defer func(began time.Time) { ran = time.Since(began) }(time.Now())
		err := s.runUnder(ctx, tenure, command)
		if err != nil {
			cancel(err) // or a loss at the same moment would hide it
		}
		return err
	})
	return ran, err
}

// runUnder is [guard.Job.Run] for one of this member's tenures.
func (s *Service) runUnder(ctx context.Context, tenure hustings.Tenure, command *guard.Job, variables ...string) error {
	ticket, err := target.Errand(s.target, tenure.Lease().Grant().Ticket)
	if err != nil {
		return err
	}
	token := tenure.Token()
	return command.Run(ctx, guard.Tenure{
		Term: tenure.Lease(), Ticket: ticket, Log: s.Log.With("token", token),
		Env: slices.Concat(identity(s.Config), variables, []string{"HUSTINGS_TOKEN=" + strconv.FormatUint(token, 10)}),
	})
}
