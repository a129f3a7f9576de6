// Package logqueue keeps a log from holding up those who write to it. Lines wait
// in a queue, and reach the real handler in order, on another goroutine. A log
// that nobody reads loses its oldest lines, and says how many once it flows again.
package logqueue

import (
	"context"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"
)

const (
	mostWaiting = 4096 // lines; a few for each of a thousand elections that change hands at once

	// Flush gives up on a handler that takes this long over one line, or over all.
	linePatience  = time.Second
	flushPatience = 5 * time.Second
)

// Queue holds the lines of one log. It has a goroutine only while it has lines,
// so it needs no closing.
type Queue struct {
	root slog.Handler
	lost atomic.Uint64

	mutex      sync.Mutex
	waiting    []line
	unreported uint64        // lost lines that the log has not been told of
	drained    chan struct{} // closed when the goroutine ends; nil while there is none
	busySince  time.Time     // when the goroutine took its present line
}

type line struct {
	to     func() slog.Handler
	ctx    context.Context
	record slog.Record
}

// New returns a logger that writes to log and never waits for it. If log is
// already such a logger, it is returned with its own queue. Nil stands for
// [slog.Default]. Values are formatted later, so do not change one once logged.
func New(log *slog.Logger) (*slog.Logger, *Queue) {
	if log == nil {
		log = slog.Default()
	}
	if queued, ok := log.Handler().(*handler); ok {
		return log, queued.queue
	}
	q := &Queue{root: log.Handler()}
	return slog.New(&handler{q, log.Handler}), q
}

// Lost counts the lines that were dropped, or that the handler failed to write.
func (q *Queue) Lost() uint64 { return q.lost.Load() }

// Flush waits until every line has been written, unless the handler is stuck.
func (q *Queue) Flush() {
	for limit := time.Now().Add(flushPatience); ; {
		q.mutex.Lock()
		drained, wait := q.drained, min(linePatience-time.Since(q.busySince), time.Until(limit))
		q.mutex.Unlock()
		if drained == nil || wait <= 0 {
			return
		}
		select {
		case <-drained:
		case <-time.After(wait):
		}
	}
}

func (q *Queue) add(next line) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if len(q.waiting) == mostWaiting {
		q.shift()
		q.unreported++
		q.lost.Add(1)
	}
	q.waiting = append(q.waiting, next)
	if q.drained == nil {
		q.drained, q.busySince = make(chan struct{}), time.Now()
		go q.write()
	}
}

func (q *Queue) shift() (first line) {
	first, q.waiting[0] = q.waiting[0], line{}
	q.waiting = q.waiting[1:]
	return first
}

// take returns the next line and the number lost just before it. If there is no
// line, the goroutine must end. It is told of losses that are still to report.
func (q *Queue) take(unreported uint64) (next line, gap uint64, ok bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.unreported += unreported
	if len(q.waiting) == 0 {
		close(q.drained)
		q.waiting, q.drained = nil, nil
		return line{}, 0, false
	}
	gap, q.unreported, q.busySince = q.unreported, 0, time.Now()
	return q.shift(), gap, true
}

func (q *Queue) write() {
	for next, gap, ok := q.take(0); ok; next, gap, ok = q.take(gap) {
		if gap > 0 {
			// An error, since the lost lines may have been.
			notice := slog.NewRecord(next.record.Time, slog.LevelError, "log lines were lost, as the log was not taking them", 0)
			notice.AddAttrs(slog.Uint64("lines", gap))
			if q.root.Handle(context.Background(), notice) == nil {
				gap = 0
			}
		}
		if next.to().Handle(next.ctx, next.record) != nil {
			gap++
			q.lost.Add(1)
		}
	}
}

// handler derives its target only on the queue's goroutine, because a handler
// that is stuck may be holding a lock that WithAttrs needs.
type handler struct {
	queue  *Queue
	target func() slog.Handler
}

func (h *handler) Enabled(ctx context.Context, level slog.Level) bool {
	return h.queue.root.Enabled(ctx, level)
}

func (h *handler) Handle(ctx context.Context, record slog.Record) error {
	h.queue.add(line{h.target, context.WithoutCancel(ctx), record.Clone()})
	return nil
}

func (h *handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return &handler{h.queue, sync.OnceValue(func() slog.Handler { return h.target().WithAttrs(attrs) })}
}

func (h *handler) WithGroup(name string) slog.Handler {
	return &handler{h.queue, sync.OnceValue(func() slog.Handler { return h.target().WithGroup(name) })}
}
