package service

import (
	"context"
	"sync"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/status"
)

// readyRetry is how often --ready-url is asked while it fails. It adds to each failover.
const readyRetry = 50 * time.Millisecond

// notes are what the daemon adds to its election's status.
type notes struct {
	mutex   sync.Mutex
	probed  uint64 // the tenure that --ready-url was last asked in
	unready error  // what it said
	cron    func() *status.Cron
}

// publish changes the notes, and tells those who watch the status.
func (s *Service) publish(change func(*notes)) {
	s.notes.mutex.Lock()
	change(&s.notes)
	s.notes.mutex.Unlock()
	s.Election.Annotate(s.amend)
}

func (s *Service) amend(report *status.Report) {
	n := &s.notes
	n.mutex.Lock()
	defer n.mutex.Unlock()
	if n.cron != nil {
		report.Cron = n.cron()
	}
	if !report.Serving || s.Config.ReadyURL == "" {
		return
	}
	unready := n.unready
	if n.probed != *report.Token {
		unready = errNotProbed
	}
	if unready != nil {
		report.Serving, report.NotServing = false, "not ready: "+unready.Error()
	}
}

// probeReadiness follows --ready-url, if there is one, until ctx ends or stop is called.
func (s *Service) probeReadiness(ctx context.Context, tenure hustings.Tenure) (stop func()) {
	ctx, stop = context.WithCancel(ctx)
	if s.Config.ReadyURL == "" {
		return stop
	}
	go func() {
		for wasReady := false; ; {
			err := fetch(ctx, s.Config.ReadyURL, s.Config.Health.Timeout)
			if ctx.Err() != nil {
				return
			}
			s.publish(func(n *notes) {
				if n.probed <= tenure.Token() {
					n.probed, n.unready = tenure.Token(), err
				}
			})
			pause := min(readyRetry, s.Config.Health.Interval)
			if err == nil {
				pause = s.Config.Health.Interval
			}
			if err == nil && !wasReady {
				s.Log.Info("serving", "token", tenure.Token())
			} else if err != nil && wasReady {
				s.Log.Warn("not serving", "token", tenure.Token(), "problem", err)
			}
			wasReady = err == nil
			select {
			case <-time.After(pause):
			case <-ctx.Done():
			}
		}
	}()
	return stop
}
