package cron

import (
	"log/slog"
	"maps"
	"sync"
	"time"

	"github.com/hustings/hustings/status"
)

// ledger logs what becomes of each tick, and keeps it for the status.
type ledger struct {
	log     *slog.Logger
	changed func()

	mutex  sync.Mutex
	report status.Cron // what its pointers lead to is never changed
}

func newLedger(log *slog.Logger, changed func()) *ledger {
	return &ledger{log: log, changed: changed, report: status.Cron{Outcomes: map[status.Outcome]uint64{}}}
}

func (l *ledger) read() status.Cron {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	report := l.report
	report.Outcomes = maps.Clone(report.Outcomes)
	return report
}

func (l *ledger) start(tick time.Time, token uint64) {
	l.record(status.Tick{Time: tick, Outcome: status.Running}, 0)
	l.log.Info("tick started", "tick", tick, "late", time.Since(tick).Round(time.Millisecond).String(), "token", token)
}

func (l *ledger) finish(tick time.Time, code *int, took time.Duration) {
	log := l.log.With("tick", tick, "took", took.Round(time.Millisecond).String())
	switch {
	case code == nil:
		l.record(status.Tick{Time: tick, Outcome: status.Stopped}, 1)
		log.Warn("tick stopped: the tenure ended first, and nobody will run it again")
	case *code == 0:
		l.record(status.Tick{Time: tick, Outcome: status.Succeeded, ExitCode: code}, 1)
		log.Info("tick succeeded")
	default:
		l.record(status.Tick{Time: tick, Outcome: status.Failed, ExitCode: code}, 1)
		log.Warn("tick failed", "code", *code)
	}
}

func (l *ledger) skip(tick, running time.Time) {
	l.record(status.Tick{Time: tick, Outcome: status.Skipped}, 1)
	l.log.Warn("tick skipped: the last is still running", "tick", tick, "running", running)
}

// miss takes the first of some ticks in a row.
func (l *ledger) miss(tick time.Time, ticks uint64) {
	l.record(status.Tick{Time: tick, Outcome: status.Missed}, ticks)
	l.log.Warn("tick missed: it is later than --max-late, or a later one is due", "tick", tick, "late", time.Since(tick).Round(time.Millisecond).String(), "ticks", ticks)
}

func (l *ledger) taken(tick time.Time) {
	l.record(status.Tick{Time: tick, Outcome: status.Taken}, 1)
	l.log.Warn("tick taken: it counts as claimed already, as when this host's clock is behind another's", "tick", tick)
}

func (l *ledger) record(tick status.Tick, count uint64) {
	defer l.changed()
	l.mutex.Lock()
	defer l.mutex.Unlock()
	r := &l.report
	if count > 0 {
		r.Outcomes[tick.Outcome] += count
	}
	if r.LastTick == nil || !tick.Time.Before(r.LastTick.Time) {
		r.LastTick = &tick
	}
	if tick.Outcome == status.Running || r.LastRun != nil && tick.Time.Equal(r.LastRun.Time) {
		r.LastRun = &tick
	}
	if tick.Outcome == status.Succeeded {
		r.LastSuccess = &tick.Time
	}
}
