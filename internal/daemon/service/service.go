// Package service is a member of one election as a process, with its log, probes,
// hooks and HTTP API, and what "hustings run", "cron" and "campaign" do with it.
package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"sync"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/logqueue"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/httpapi"
	"github.com/hustings/hustings/internal/daemon/target"
)

// Service is a running member.
type Service struct {
	Config   *config.Config
	Log      *slog.Logger
	Election *hustings.Election

	target  target.Target
	hooks   *hooks
	journal *journal
	notes   notes
	// abandoned is set if work may still be running, so that its lease must not be released.
	abandoned bool
	shards    *shardSet // nil without --shards
}

// Body is what a command does with its member. Its context ends, with the cause
// [ErrSignal], when the process is asked to stop.
type Body func(context.Context, *Service) error

// Run starts a member, calls body, and takes the member down when body returns.
func Run(ctx context.Context, cfg *config.Config, where target.Target, logs io.Writer, body Body) error {
	log, queue := logqueue.New(newLogger(cfg, logs))
	defer queue.Flush()
	ctx, restoreSignals := untilSignal(ctx, log)
	defer restoreSignals()

	s := &Service{Config: cfg, Log: log, target: where, hooks: newHooks(cfg, log), journal: &journal{log: log}}
	options, err := electionOptions(cfg, s.journal)
	if err != nil {
		return err
	}
	// Bound first, so that a port in use is found before any vote is cast.
	var listener net.Listener
	if cfg.HTTP != "" {
		if listener, err = net.Listen("tcp", cfg.HTTP); err != nil {
			return fmt.Errorf("%w: --http: %w", hustings.ErrConfig, err)
		}
		defer listener.Close()
	}
	arbiter, err := where.Open(ctx, cfg, driver.Member{Name: cfg.Name, TTL: cfg.TTL, Logger: log})
	if err != nil {
		return unlessSignalled(ctx, err)
	}
	node, err := hustings.Open(arbiter)
	if err != nil {
		return err
	}
	if s.Election, err = node.Election(cfg.Election, options...); err == nil {
		err = s.joinShards(node)
	}
	if err != nil {
		return errors.Join(err, node.Close())
	}

	s.publish(func(*notes) {})

	// These outlive ctx: a member that is draining its work is still a member.
	background, stopBackground := context.WithCancel(context.WithoutCancel(ctx))
	var tasks sync.WaitGroup
	tasks.Go(func() { s.hooks.run(background) })
	tasks.Go(func() { s.hooks.follow(background, s.Election) })
	tasks.Go(func() { probe(background, cfg, s, log) })
	tasks.Go(func() { notifySystemd(background, ctx.Done(), node, s.Election, log) })
	started := []any{"name", cfg.Name, "cluster", cfg.Cluster, "election", cfg.Election, "ttl", cfg.TTL.String()}
	if listener != nil {
		tasks.Go(func() { httpapi.Serve(background, listener, httpapi.New(node), log) })
		started = append(started, "http", listener.Addr().String())
	}
	log.Info("started", started...)

	err = unlessSignalled(ctx, body(ctx, s))
	if !s.abandoned {
		if closing := node.Close(); closing != nil {
			log.Error("could not leave in good order", "error", closing)
		}
	}
	stopBackground()
	tasks.Wait()
	return err
}

// Lead is [hustings.Election.Lead], with the hooks run for each tenure.
func (s *Service) Lead(ctx context.Context, work func(context.Context, hustings.Tenure) error) error {
	return s.Election.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
		defer s.attend(ctx, tenure)()
		return work(ctx, tenure)
	})
}

// attend starts what goes with a tenure: its journal, hooks and readiness probe.
func (s *Service) attend(ctx context.Context, tenure hustings.Tenure) (end func()) {
	s.journal.begin(tenure.Lease())
	s.hooks.elected(tenure)
	stopProbing := s.probeReadiness(ctx, tenure)
	return func() {
		stopProbing()
		s.hooks.deposed(tenure)
		s.journal.end()
	}
}

// unlessSignalled drops an error that says only that a signal was obeyed.
func unlessSignalled(ctx context.Context, err error) error {
	if errors.Is(context.Cause(ctx), ErrSignal) && (errors.Is(err, ErrSignal) || errors.Is(err, context.Canceled)) {
		return nil
	}
	return err
}

func newLogger(cfg *config.Config, logs io.Writer) *slog.Logger {
	options := &slog.HandlerOptions{Level: cfg.LogLevel}
	if cfg.LogFormat == "json" {
		return slog.New(slog.NewJSONHandler(logs, options))
	}
	return slog.New(slog.NewTextHandler(logs, options))
}

func electionOptions(cfg *config.Config, journal *journal) ([]hustings.Option, error) {
	options := []hustings.Option{
		hustings.WithGrace(cfg.Grace), hustings.WithPriority(cfg.Priority),
		hustings.WithRenewalObserver(journal.onRenew), hustings.WithAdvertise(cfg.Advertise),
	}
	if cfg.Preempt {
		options = append(options, hustings.WithPreemption(cfg.PreemptDelay))
	}
	if isProbed(cfg) {
		options = append(options, hustings.WithHealth(errNotProbed))
	}
	if cfg.Nominator != election.NextInLine {
		nominator, err := algorithm.Lookup(cfg.Nominator)
		if err != nil {
			return nil, fmt.Errorf("%w: %w", hustings.ErrConfig, err)
		}
		options = append(options, hustings.WithNominator(nominator))
	}
	return options, nil
}
