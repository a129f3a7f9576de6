package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/shell"
)

var errNotProbed = errors.New("not checked yet")

// standing is the part of an election that the probes steer.
type standing interface {
	SetHealth(problem error)
	SetPriority(priority int) error
}

func isProbed(cfg *config.Config) bool { return cfg.Health.Checked() || cfg.PriorityCommand != "" }

// probe runs the health check and the priority command until ctx ends. A member
// that cannot tell its priority is unhealthy: its rank may be stale.
func probe(ctx context.Context, cfg *config.Config, election standing, log *slog.Logger) {
	p := &prober{config: cfg, election: election, log: log}
	if cfg.PriorityCommand != "" {
		p.rank.problem = errNotProbed
	}
	var probes sync.WaitGroup
	if cfg.Health.Checked() {
		p.health.problem = errNotProbed
		probes.Go(func() { p.repeat(ctx, cfg.Health.Interval, &p.health, "health check", p.checkHealth) })
	}
	if cfg.PriorityCommand != "" {
		probes.Go(func() { p.repeat(ctx, cfg.PriorityInterval, &p.rank, "priority command", p.readPriority) })
	}
	probes.Wait()
}

type prober struct {
	config   *config.Config
	election standing
	log      *slog.Logger

	mutex        sync.Mutex
	health, rank verdict
}

// verdict is what a probe's results add up to.
type verdict struct {
	problem  error
	contrary int // results in a row that disagree
}

// take counts a result and reports whether the verdict has changed. The first
// result stands by itself, so that a member starts without delay.
func (v *verdict) take(result error, threshold int) bool {
	first := errors.Is(v.problem, errNotProbed)
	if !first && (result == nil) == (v.problem == nil) {
		v.contrary = 0
		return false
	}
	if v.contrary++; !first && v.contrary < threshold {
		return false
	}
	*v = verdict{problem: result}
	return true
}

func (p *prober) repeat(ctx context.Context, interval time.Duration, v *verdict, name string, check func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for {
		result := check(ctx)
		if ctx.Err() != nil {
			return
		}
		p.record(v, name, result)
		select {
		case <-ticker.C:
		case <-ctx.Done():
			return
		}
	}
}

func (p *prober) record(v *verdict, name string, result error) {
	if result != nil {
		result = fmt.Errorf("%s: %w", name, result)
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !v.take(result, p.config.Health.Threshold) {
		return
	}
	problem := cmp.Or(p.health.problem, p.rank.problem)
	p.election.SetHealth(problem)
	if result != nil {
		p.log.Warn("unhealthy", "problem", result)
	} else if problem == nil {
		p.log.Info("healthy")
	}
}

func (p *prober) checkHealth(ctx context.Context) error {
	health := p.config.Health
	if health.URL != "" {
		return fetch(ctx, health.URL, health.Timeout)
	}
	_, err := shell.Run(ctx, health.Command, health.Timeout, identity(p.config)...)
	return err
}

func (p *prober) readPriority(ctx context.Context) error {
	output, err := shell.Run(ctx, p.config.PriorityCommand, p.config.Health.Timeout, identity(p.config)...)
	if err != nil {
		return err
	}
	output = strings.TrimSpace(output)
	priority, err := strconv.Atoi(output)
	if err != nil {
		return fmt.Errorf("printed %.40q, which is not a whole number", output)
	}
	return p.election.SetPriority(priority)
}

// probeClient asks the named server itself, afresh each time: no proxy, no
// redirect and no kept connection can answer in its place.
var probeClient = &http.Client{
	Transport:     &http.Transport{DisableKeepAlives: true},
	CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
}

func fetch(ctx context.Context, address string, limit time.Duration) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %v", limit))
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	response, err := probeClient.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // the URL may hold a credential, and this reaches the status
	} else if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	return nil
}
