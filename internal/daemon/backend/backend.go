// Package backend is the seam between the command line and whatever ratifies
// an election: the embedded quorum, or a system named by --arbiter.
package backend

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cluster/lead"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/status"
)

// Backend is one kind of arbiter. An error that is the user's to mend wraps
// [hustings.ErrConfig], or [errors.ErrUnsupported] with the reason.
type Backend interface {
	// Scheme is how --arbiter begins. The embedded quorum's is empty.
	Scheme() string
	// Flags declares the backend's own settings. It is called for each command.
	Flags(*pflag.FlagSet)
	// Join enters the election as a member. The context bounds only the call.
	Join(context.Context, *config.Config, *slog.Logger, ...hustings.Option) (Member, error)
	// Connect prepares to look at the election from outside.
	Connect(context.Context, *config.Config) (Client, error)
	// Release ends the tenure of a member that has died, once its work has
	// ended. It runs in the guard, where no flag is set.
	Release(ctx context.Context, contact, ticket []byte) error
}

// Member is a process's part in an election.
type Member struct {
	Election *lead.Election
	Contact  []byte       // what Release needs, credentials included
	Alive    func() bool  // false if the member has hung
	Close    func() error // called once Lead has returned
}

// Client looks at an election without taking part.
type Client interface {
	// Status returns the view of the member called from, or the best there is.
	Status(ctx context.Context, from string) (status.Report, error)
	// Resign asks the leader to hand over, to heir if that is not empty, and does
	// not wait. It returns the token given up, or zero if nobody leads.
	Resign(ctx context.Context, heir string) (uint64, error)
	Close() error
}

// Contact lets another process reach a member's arbiter. It holds secrets, so
// it travels by pipe, never in arguments or the environment.
type Contact struct {
	Scheme string `json:"scheme"`
	Data   []byte `json:"data"`
}

// Set is the backends that a program links.
type Set []Backend

// Flags declares the settings of them all.
func (s Set) Flags(flags *pflag.FlagSet) {
	for _, backend := range s {
		backend.Flags(flags)
	}
}

// Pick returns the backend that --arbiter names.
func (s Set) Pick(cfg *config.Config) (Backend, error) {
	scheme, _, found := strings.Cut(cfg.Arbiter, "://")
	if backend := s.find(scheme); backend != nil && (cfg.Arbiter == "" || found && scheme != "") {
		return backend, s.refuseOthers(cfg, scheme)
	}
	var schemes []string
	for _, backend := range s {
		if backend.Scheme() != "" {
			schemes = append(schemes, backend.Scheme()+"://")
		}
	}
	if len(schemes) == 0 {
		return nil, errors.New("--arbiter needs hustings-fleet, which is this program with the etcd and Kubernetes clients linked in:\n" +
			"  go install github.com/hustings/hustings/arbiter/cmd/hustings-fleet@latest")
	}
	return nil, fmt.Errorf("--arbiter must begin with %s", strings.Join(schemes, " or "))
}

// refuseOthers refuses the settings of the backends that were not picked, which
// would otherwise be ignored.
func (s Set) refuseOthers(cfg *config.Config, picked string) error {
	var problems []error
	for _, backend := range s {
		if backend.Scheme() == picked {
			continue
		}
		var flags pflag.FlagSet
		backend.Flags(&flags)
		flags.VisitAll(func(flag *pflag.Flag) {
			problems = append(problems, cfg.Refuse("it is for --arbiter "+backend.Scheme()+"://", flag.Name))
		})
	}
	return errors.Join(problems...)
}

// Release calls [Backend.Release] on the backend that made contact.
func (s Set) Release(ctx context.Context, contact Contact, ticket []byte) error {
	backend := s.find(contact.Scheme)
	if backend == nil {
		return fmt.Errorf("no arbiter for the scheme %q is linked in", contact.Scheme)
	}
	return backend.Release(ctx, contact.Data, ticket)
}

func (s Set) find(scheme string) Backend {
	for _, backend := range s {
		if backend.Scheme() == scheme {
			return backend
		}
	}
	return nil
}
