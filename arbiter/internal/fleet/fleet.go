// Package fleet plugs etcd and Kubernetes into the command line.
package fleet

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"github.com/spf13/pflag"
	"k8s.io/klog/v2"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/arbiter/internal/etcdqueue"
	"github.com/hustings/hustings/arbiter/internal/kubelease"
	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/internal/cluster/lead"
	"github.com/hustings/hustings/internal/daemon/backend"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/status"
)

// Backends returns the arbiters that --arbiter can name.
func Backends() []backend.Backend {
	// client-go would write in a format of its own, of faults that are reported anyway.
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	return []backend.Backend{
		arbiter{etcdqueue.Kind, new(etcdTarget)},
		arbiter{kubelease.Kind, new(kubeTarget)},
	}
}

// target says how to reach an arbiter. Its JSON is all that the guard is told.
type target interface {
	flags(*pflag.FlagSet)
	// locate completes the target from what follows the scheme in --arbiter.
	locate(address string, cfg *config.Config) error
	dial(context.Context) (connection, error)
}

// connection is a client of an arbiter.
type connection struct {
	join    func(remote.Config) (*remote.Group, error)
	resign  func(ctx context.Context, election string, token uint64) error
	release func(ctx context.Context, ticket []byte) error
	close   func() error
}

type arbiter struct {
	scheme string
	target target
}

func (a arbiter) Scheme() string             { return a.scheme }
func (a arbiter) Flags(flags *pflag.FlagSet) { a.target.flags(flags) }

func (a arbiter) Join(ctx context.Context, cfg *config.Config, log *slog.Logger, options ...hustings.Option) (backend.Member, error) {
	s, err := a.open(ctx, cfg, remote.Config{Name: cfg.Name, Logger: log}, options...)
	if err != nil {
		return backend.Member{}, err
	}
	contact, err := json.Marshal(a.target)
	if err != nil {
		return backend.Member{}, errors.Join(err, s.Close())
	}
	// An arbiter that is down is no reason to restart a member: only a hang is,
	// and then Report does not return.
	alive := func() bool { return s.election.Report().Name != "" }
	return backend.Member{Election: s.election, Contact: contact, Alive: alive, Close: s.Close}, nil
}

// observer is the name of a client that only looks. It is never sent.
const observer = "observer"

func (a arbiter) Connect(ctx context.Context, cfg *config.Config) (backend.Client, error) {
	s, err := a.open(ctx, cfg, remote.Config{Name: observer, Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return nil, err
	}
	return s, nil
}

func (a arbiter) Release(ctx context.Context, contact, ticket []byte) error {
	if err := json.Unmarshal(contact, a.target); err != nil {
		return fmt.Errorf("the contact for %s is unreadable: %w", a.scheme, err)
	}
	connection, err := a.target.dial(ctx)
	if err != nil {
		return err
	}
	return errors.Join(connection.release(ctx, ticket), connection.close())
}

func (a arbiter) open(ctx context.Context, cfg *config.Config, member remote.Config, options ...hustings.Option) (*session, error) {
	if err := cmp.Or(a.refuse(cfg), a.target.locate(strings.TrimPrefix(cfg.Arbiter, a.scheme+"://"), cfg)); err != nil {
		return nil, fmt.Errorf("%w: %w", hustings.ErrConfig, err)
	}
	connection, err := a.target.dial(ctx)
	if err != nil {
		return nil, err
	}
	group, err := connection.join(member)
	if err != nil {
		return nil, errors.Join(err, connection.close())
	}
	s := &session{scheme: a.scheme, connection: connection, group: group}
	election, err := group.Election(cfg.Election, options...)
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	s.election = (*lead.Election)(election)
	return s, nil
}

// refuse rejects the settings of the embedded quorum.
func (a arbiter) refuse(cfg *config.Config) error {
	if cfg.Mode != "" && cfg.Mode != string(hustings.ModeQuorum) {
		return cfg.Refuse(a.scheme+" allows one leader or none", "mode")
	}
	return cmp.Or(
		cfg.Refuse("members have no peers, ports or votes of their own under "+a.scheme,
			"peers", "listen", "secret-file", "data-dir", "max-ttl", "witness"),
		cfg.Refuse("fleets are kept apart by --election, and by --etcd-prefix or the namespace", "cluster"),
		cfg.Refuse("candidates lead in the order in which they queue under "+a.scheme, "priority-command"),
	)
}

// session is a connection and one election on it.
type session struct {
	scheme     string
	connection connection
	group      *remote.Group
	election   *lead.Election
}

// Status gives the arbiter's own record.
func (s *session) Status(ctx context.Context, from string) (status.Report, error) {
	if from != "" {
		return status.Report{}, fmt.Errorf("%w: members have no port under %s: ask for /v1/status at the --http address of %s",
			errors.ErrUnsupported, s.scheme, from)
	}
	report, err := s.group.Look(ctx, s.election.Name())
	report.Name, report.TTLMs = s.scheme, 0 // each member has its own TTL
	report.Members = slices.DeleteFunc(report.Members, func(member status.Member) bool { return member.Role == status.Voter })
	return report, err
}

func (s *session) Resign(ctx context.Context, heir string) (uint64, error) {
	if heir != "" {
		return 0, remote.Unsupported(s.scheme, "a named successor")
	}
	report, err := s.Status(ctx, "")
	switch {
	case err != nil || report.Leader == nil:
		return 0, err
	case report.Token == nil:
		return 0, fmt.Errorf("%w: %s is another client of %s, and cannot be asked to resign", errors.ErrUnsupported, *report.Leader, s.scheme)
	}
	return *report.Token, s.connection.resign(ctx, s.election.Name(), *report.Token)
}

func (s *session) Close() error { return errors.Join(s.group.Close(), s.connection.close()) }
