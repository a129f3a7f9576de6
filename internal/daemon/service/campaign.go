package service

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/campaign"
)

// Campaign leads on behalf of the program at the other end of two pipes.
func (s *Service) Campaign(ctx context.Context, input io.Reader, output io.Writer) error {
	program := campaign.New(campaign.Config{Input: input, Output: output, StopTimeout: s.Config.StopTimeout, Log: s.Log, Resign: s.Election.Resign})
	defer program.Close()
	go program.Follow(s.Election.Watch(program.Present()))
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(program.Present(), func() { cancel(context.Cause(program.Present())) })()

	// Lead releases the lease when its work returns, so the process must be able to
	// end while that work is still waiting for the lease to run out.
	result, abandoned := make(chan error, 1), make(chan struct{})
	go func() {
		result <- s.Election.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
			end := s.attend(ctx, tenure)
			ended := program.Work(ctx, tenure)
			if end(); !ended {
				cancel(context.Cause(program.Present()))
				close(abandoned)
				for tenure.Check() == nil {
					time.Sleep(tenure.Remaining())
				}
			}
			return nil
		})
	}()
	var err error
	select {
	case err = <-result:
	case <-abandoned:
		s.abandoned = true
	}
	gone := context.Cause(program.Present())
	if gone == nil {
		return err
	}
	s.Log.Info("stopping", "cause", gone.Error(), "lease_left_to_run_out", s.abandoned)
	if errors.Is(gone, campaign.ErrGone) {
		return nil
	}
	return gone
}
