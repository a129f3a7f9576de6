package service

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"
	"time"

	"github.com/hustings/hustings/internal/cluster/lead"
	"github.com/hustings/hustings/internal/daemon/backend"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/guard"
)

// errand is all that a guard needs to release a tenure.
type errand struct {
	Contact backend.Contact `json:"contact"`
	Ticket  []byte          `json:"ticket"`
}

// Release returns the guard's way to release what [Service.RunCommand] has won.
func Release(backends backend.Set) guard.Release {
	return func(ctx context.Context, encoded []byte) error {
		var e errand
		if err := json.Unmarshal(encoded, &e); err != nil {
			return err
		}
		return backends.Release(ctx, e.Contact, e.Ticket)
	}
}

// RunCommand runs a command whenever this member leads. Unless it is to be
// restarted, a command that ends by itself is returned as a [*guard.Exit].
func (s *Service) RunCommand(ctx context.Context, command *guard.Job) error {
	var backoff guard.Backoff
	for {
		ran, err := s.leadUntilExit(ctx, command)
		ended, exited := errors.AsType[*guard.Exit](err)
		if !exited {
			return err
		}
		if s.Config.OnExit != config.Restart {
			s.Log.Info(ended.Error(), "code", ended.Code)
			return err
		}
		// Outside Lead the member votes and does not stand, so another takes over.
		delay := backoff.Next(ran)
		s.Log.Warn(ended.Error(), "code", ended.Code, "campaign_in", delay.String())
		select {
		case <-time.After(delay):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// leadUntilExit also returns how long the command ran for the last time.
func (s *Service) leadUntilExit(ctx context.Context, command *guard.Job) (ran time.Duration, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	err = s.Lead(ctx, func(ctx context.Context, term *lead.Term) error {
		ticket, err := json.Marshal(errand{s.Contact, term.Win().Ticket})
		if err != nil {
			return err
		}
		defer func(began time.Time) { ran = time.Since(began) }(time.Now())
		token := term.Win().Token
		err = command.Run(ctx, guard.Tenure{Term: term, Ticket: ticket, Log: s.Log.With("token", token), Env: []string{
			"HUSTINGS_TOKEN=" + strconv.FormatUint(token, 10), "HUSTINGS_NAME=" + s.Config.Name, "HUSTINGS_ELECTION=" + s.Config.Election,
		}})
		if err != nil {
			cancel(err) // or a loss at the same moment would hide it
		}
		return err
	})
	return ran, err
}
