package service

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cluster/clock"
)

// journal logs, at the debug level, from when and until when this member holds
// each tenure, on the clock that the machine's processes share. The lines of
// all the members together show whether two ever led at once.
type journal struct {
	log     *slog.Logger
	current atomic.Pointer[tenure]
	// A renewal must not wait for the log, so its line goes by way of here.
	renewed chan claim
}

type tenure struct {
	term  hustings.Lease
	since time.Duration
	until atomic.Int64 // the term forgets its deadline once that has passed
}

type claim struct {
	token        uint64
	since, until time.Duration
}

func (t *tenure) claim() claim {
	return claim{t.term.Grant().Token, t.since, time.Duration(t.until.Load())}
}

func newJournal(log *slog.Logger) *journal {
	return &journal{log: log, renewed: make(chan claim, 64)}
}

func (j *journal) begin(term hustings.Lease) {
	if !j.log.Enabled(context.Background(), slog.LevelDebug) {
		return
	}
	current := &tenure{term: term, since: clock.System()}
	current.until.Store(int64(term.Deadline()))
	j.current.Store(current)
	j.record("lease held", current.claim())
}

// onRenew returns an observer of renewals that also calls next.
func (j *journal) onRenew(next func(time.Duration)) func(time.Duration) {
	return func(took time.Duration) {
		next(took)
		if current := j.current.Load(); current != nil {
			current.until.Store(max(current.until.Load(), int64(current.term.Deadline())))
			select {
			case j.renewed <- current.claim():
			default:
			}
		}
	}
}

func (j *journal) end() {
	if current := j.current.Swap(nil); current != nil {
		last := current.claim()
		last.until = min(max(last.until, current.term.Deadline()), clock.System())
		j.record("lease ended", last)
	}
}

func (j *journal) write(ctx context.Context) {
	for {
		select {
		case renewal := <-j.renewed:
			j.record("lease held", renewal)
		case <-ctx.Done():
			return
		}
	}
}

func (j *journal) record(message string, c claim) {
	j.log.Debug(message, "token", c.token, "since_ns", int64(c.since), "until_ns", int64(c.until))
}
