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
}

type tenure struct {
	term  hustings.Lease
	since time.Duration
	until atomic.Int64 // the term forgets its deadline once that has passed
}

func (j *journal) begin(term hustings.Lease) {
	if !j.log.Enabled(context.Background(), slog.LevelDebug) {
		return
	}
	current := &tenure{term: term, since: clock.System()}
	current.until.Store(int64(term.Deadline()))
	j.current.Store(current)
	j.record("lease held", current, term.Deadline())
}

func (j *journal) onRenew(time.Duration) {
	if current := j.current.Load(); current != nil && int64(current.term.Deadline()) > current.until.Load() {
		current.until.Store(max(current.until.Load(), int64(current.term.Deadline())))
		j.record("lease held", current, time.Duration(current.until.Load()))
	}
}

func (j *journal) end() {
	if current := j.current.Swap(nil); current != nil {
		j.record("lease ended", current, min(max(time.Duration(current.until.Load()), current.term.Deadline()), clock.System()))
	}
}

func (j *journal) record(message string, t *tenure, until time.Duration) {
	j.log.Debug(message, "token", t.term.Grant().Token, "since_ns", int64(t.since), "until_ns", int64(until))
}
