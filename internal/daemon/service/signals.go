package service

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// ErrSignal is the cause when the process has been asked to stop.
var ErrSignal = errors.New("asked to stop by a signal")

// untilSignal returns a context that ends on TERM, INT or HUP. Later signals are
// swallowed until restore is called, so that they cannot cut a handover short.
func untilSignal(ctx context.Context, log *slog.Logger) (_ context.Context, restore func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// Ctrl-C on a pipeline ends the log's reader too, and the next line would kill
	// this process. PIPE is caught, not ignored, because a hook would inherit that.
	brokenPipes := make(chan os.Signal, 1)
	signal.Notify(brokenPipes, syscall.SIGPIPE)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case received := <-signals:
			cancel(ErrSignal)
			log.Info("stopping", "signal", received.String())
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		cancel(nil)
		watcher.Wait()
		signal.Stop(signals)
		signal.Stop(brokenPipes)
	}
}
