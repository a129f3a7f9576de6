package service

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/cron"
	"github.com/hustings/hustings/internal/daemon/guard"
)

// RunSchedule runs a command at each tick that comes while this member leads.
func (s *Service) RunSchedule(ctx context.Context, schedule *cron.Schedule, command *guard.Job) error {
	runner := cron.New(cron.Config{
		Schedule: schedule, MaxLate: s.Config.MaxLate, StopTimeout: s.Config.StopTimeout,
		Log: s.Log, Resign: s.Election.Resign, Changed: func() { s.publish(func(*notes) {}) },
		Job: func(ctx context.Context, tenure hustings.Tenure, tick time.Time) (*int, error) {
			err := s.runUnder(ctx, tenure, command, "HUSTINGS_TICK="+strconv.FormatInt(tick.Unix(), 10))
			if ended, ok := errors.AsType[*guard.Exit](err); ok {
				return &ended.Code, nil
			}
			return nil, err
		},
	})
	s.publish(func(n *notes) { n.cron = runner.Status })
	first := runner.Status()
	s.Log.Info("scheduled", "schedule", first.Schedule, "zone", first.Zone, "next_tick", first.NextTick)
	return s.Lead(ctx, runner.Work)
}
