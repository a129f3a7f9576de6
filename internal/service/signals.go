package service

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"os/signal"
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
	go func() {
		select {
		case received := <-signals:
			log.Info("stopping", "signal", received.String())
			cancel(ErrSignal)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(signals)
		cancel(nil)
	}
}
