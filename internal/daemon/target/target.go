// Package target turns the command line's settings into an arbiter: the embedded
// quorum, or a system that --arbiter names.
package target

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/daemon/config"
)

// Target says how to reach one kind of arbiter. Its JSON is all that a guard is
// told. An error that is the user's to mend wraps [driver.ErrConfig].
type Target interface {
	// Scheme is how --arbiter begins. The embedded quorum's is empty.
	Scheme() string
	// Flags declares the target's own settings. It is called for each command.
	Flags(*pflag.FlagSet)
	// Locate completes the target from the settings, and dials nothing.
	Locate(*config.Config) error
	// Open connects as a member. The context bounds only the call.
	Open(context.Context, *config.Config, driver.Member) (driver.Arbiter, error)
	// Dial connects as an outsider.
	Dial(context.Context) (driver.Client, error)
}

// Set is the targets that a program links.
type Set []Target

// Flags declares the settings of them all.
func (s Set) Flags(flags *pflag.FlagSet) {
	for _, target := range s {
		target.Flags(flags)
	}
}

// Locate returns the target that --arbiter names, ready to be opened or dialled.
func (s Set) Locate(cfg *config.Config) (Target, error) {
	target, err := s.pick(cfg)
	if err != nil {
		return nil, err
	}
	if err := target.Locate(cfg); err != nil {
		return nil, fmt.Errorf("%w: %w", driver.ErrConfig, err)
	}
	return target, nil
}

func (s Set) pick(cfg *config.Config) (Target, error) {
	scheme, _, found := strings.Cut(cfg.Arbiter, "://")
	if target := s.find(scheme); target != nil && (cfg.Arbiter == "" || found && scheme != "") {
		return target, s.refuseOthers(cfg, scheme)
	}
	var schemes []string
	for _, target := range s {
		if target.Scheme() != "" {
			schemes = append(schemes, target.Scheme()+"://")
		}
	}
	if len(schemes) == 0 {
		return nil, errors.New("--arbiter needs hustings-fleet, which is this program with the etcd, Kubernetes and PostgreSQL clients linked in:\n" +
			"  go install github.com/hustings/hustings/arbiter/cmd/hustings-fleet@latest")
	}
	return nil, fmt.Errorf("--arbiter must begin with %s", strings.Join(schemes, " or "))
}

// refuseOthers refuses the settings of the targets that were not picked, which
// would otherwise be ignored.
func (s Set) refuseOthers(cfg *config.Config, picked string) error {
	var problems []error
	for _, target := range s {
		if target.Scheme() == picked {
			continue
		}
		var flags pflag.FlagSet
		target.Flags(&flags)
		flags.VisitAll(func(flag *pflag.Flag) {
			problems = append(problems, cfg.Refuse("it is for --arbiter "+target.Scheme()+"://", flag.Name))
		})
	}
	return errors.Join(problems...)
}

// errand is all that a guard needs to release a lease. It holds secrets, so it
// travels by pipe, never in arguments or the environment.
type errand struct {
	Scheme string          `json:"scheme"`
	Target json.RawMessage `json:"target"`
	Ticket []byte          `json:"ticket"`
}

// Errand returns what [Set.Evict] needs to release a lease won on a target.
func Errand(target Target, ticket []byte) ([]byte, error) {
	contact, err := json.Marshal(target)
	if err != nil {
		return nil, err
	}
	return json.Marshal(errand{target.Scheme(), contact, ticket})
}

// Evict releases the lease of a member that has died, once its work has ended. It
// runs in the guard, where no flag is set.
func (s Set) Evict(ctx context.Context, encoded []byte) error {
	var e errand
	if err := json.Unmarshal(encoded, &e); err != nil {
		return err
	}
	target := s.find(e.Scheme)
	if target == nil {
		return fmt.Errorf("no arbiter for the scheme %q is linked in", e.Scheme)
	}
	if err := json.Unmarshal(e.Target, target); err != nil {
		return err
	}
	client, err := target.Dial(ctx)
	if err != nil {
		return err
	}
	return errors.Join(client.Evict(ctx, e.Ticket), client.Close())
}

func (s Set) find(scheme string) Target {
	for _, target := range s {
		if target.Scheme() == scheme {
			return target
		}
	}
	return nil
}
