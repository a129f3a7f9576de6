// Package cron runs a job at each tick of a schedule, at most once across a cluster.
package cron

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"sync"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/status"
)

const (
	// punctual is how late a tick may always start, as none starts on the dot.
	punctual = time.Second
	// longestSleep bounds the harm of a step of the wall clock, which timers do not follow.
	longestSleep = time.Second
	// claimTTLs is how many TTLs a claim may take. A lease that is in trouble ends sooner.
	claimTTLs = 2
)

// Job runs for one tick, and returns its exit code, or nil if it was stopped first.
// An error means that this member can run no more jobs.
type Job func(ctx context.Context, tenure hustings.Tenure, tick time.Time) (code *int, err error)

// Config describes a [Runner].
type Config struct {
	Schedule *Schedule
	Job      Job
	// MaxLate is how long after its tick a job may still start.
	MaxLate time.Duration
	// StopTimeout is how long a handover waits for a job before it stops it.
	StopTimeout time.Duration
	Log         *slog.Logger
	// Resign hands the lead to another member.
	Resign func()
	// Changed is called when [Runner.Status] has news. It must not block.
	Changed func()
}

// Runner is one member's part in running a schedule.
type Runner struct {
	config Config
	born   time.Time
	ledger *ledger
}

// New returns a runner, which does nothing outside [Runner.Work].
func New(config Config) *Runner {
	config.MaxLate = max(config.MaxLate, punctual)
	return &Runner{config: config, born: time.Now().Round(0), ledger: newLedger(config.Log, config.Changed)}
}

// Status describes the schedule, and this member's ticks.
func (r *Runner) Status() *status.Cron {
	s, report := r.config.Schedule, r.ledger.read()
	report.Schedule, report.Zone, report.NextTick = s.text, s.zone.String(), s.Next(time.Now())
	return &report
}

// Work is the work of [hustings.Election.Lead]. It returns once its job has ended.
func (r *Runner) Work(ctx context.Context, tenure hustings.Tenure) error {
	// A tick that has been claimed is nobody else's to run, so a handover waits for it.
	patient, stop := outlast(ctx, tenure, r.config.StopTimeout)
	defer stop()
	// Look back for a tick that the last leader missed. One that is too late to run
	// is still worth reporting, unless it came before this member started.
	since := time.Now().Round(0).Add(-r.config.MaxLate)
	if r.born.Before(since) {
		since = r.born
	}
	s := &shift{Runner: r, tenure: tenure, began: time.Now().Round(0), next: r.config.Schedule.Next(since)}
	for tick := range s.ticks(ctx) {
		switch err := s.claim(patient, tick); {
		case err == nil && time.Since(tick) > r.config.MaxLate:
			r.ledger.miss(tick, 1)
		case err == nil:
			if err := s.run(ctx, patient, tick); err != nil {
				return err
			}
		case errors.Is(err, hustings.ErrClaimed):
			if tick.After(s.began) { // or else it is only the last leader's
				r.ledger.taken(tick)
			}
		case errors.Is(err, context.DeadlineExceeded):
			r.config.Log.Error("handing over, as a tick could not be claimed in time: check this host's clock, and the voters' clocks and disks", "tick", tick)
			r.config.Resign()
		case errors.Is(err, hustings.ErrLost), patient.Err() != nil:
			r.config.Log.Warn("the tenure ended during a claim: the next leader runs that tick, unless the claim was recorded", "tick", tick)
			return nil
		default:
			return err
		}
	}
	return nil
}

// outlast returns a context that ends some time after ctx, or as soon as the lease is lost.
func outlast(ctx context.Context, tenure hustings.Tenure, by time.Duration) (context.Context, context.CancelFunc) {
	patient, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		defer stop()
		select {
		case <-ctx.Done(): // which a loss causes too
		case <-patient.Done():
		}
		select {
		case <-time.After(by):
		case <-tenure.Lost():
		case <-patient.Done():
		}
	}()
	return patient, stop
}

// shift is a runner's progress through the schedule in one tenure.
type shift struct {
	*Runner
	tenure hustings.Tenure
	began  time.Time
	next   time.Time // the first tick that has not been dealt with
}

// ticks yields each tick as it comes, until ctx ends. Of several that are due, it
// yields the latest.
func (s *shift) ticks(ctx context.Context) iter.Seq[time.Time] {
	schedule := s.config.Schedule
	return func(yield func(time.Time) bool) {
		for ctx.Err() == nil {
			now := time.Now()
			if now.Before(s.next) {
				select {
				case <-time.After(min(clock.Early(s.next.Sub(now)), longestSleep)):
				case <-ctx.Done():
				}
				continue
			}
			tick := schedule.latest(s.next.Add(-time.Second), now)
			if first := later(s.next, schedule.Next(s.began)); first.Before(tick) {
				s.ledger.miss(first, schedule.count(first, tick))
			}
			if s.next = schedule.Next(tick); !yield(tick) {
				return
			}
		}
	}
}

// claim gives up after a while, so that a leader whose clock is ahead of the voters'
// does not hold up every tick.
func (s *shift) claim(ctx context.Context, tick time.Time) error {
	ctx, cancel := context.WithTimeout(ctx, claimTTLs*s.tenure.Lease().Grant().TTL)
	defer cancel()
	return s.tenure.Claim(ctx, tick)
}

// run runs the job until patient ends, and skips the ticks that come meanwhile.
func (s *shift) run(ctx, patient context.Context, tick time.Time) error {
	running, finish := context.WithCancel(patient)
	var skipper sync.WaitGroup
	defer skipper.Wait()
	defer finish()
	defer context.AfterFunc(ctx, func() {
		if !errors.Is(context.Cause(ctx), hustings.ErrLost) {
			s.config.Log.Info("waiting for the command to finish", "tick", tick, "for_at_most", s.config.StopTimeout.String())
		}
	})()

	s.ledger.start(tick, s.tenure.Token())
	skipper.Go(func() {
		for skipped := range s.ticks(running) {
			// The claim keeps a successor from running it late.
			if err := s.claim(patient, skipped); !errors.Is(err, hustings.ErrLost) {
				s.ledger.skip(skipped, tick)
			}
		}
	})
	began := time.Now()
	code, err := s.config.Job(patient, s.tenure, tick)
	s.ledger.finish(tick, code, time.Since(began))
	return err
}
