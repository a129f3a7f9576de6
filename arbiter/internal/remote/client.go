package remote

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// observe returns an election that is followed only to be looked at.
func (g *Group) observe(election string) (*Member, error) {
	g.mutex.Lock()
	member := g.members[election]
	g.mutex.Unlock()
	if member != nil {
		return member, nil
	}
	if err := driver.CheckName(election); err != nil {
		return nil, fmt.Errorf("%w: election %q: %w", driver.ErrConfig, election, err)
	}
	observer, err := driver.Member{Name: "observer", Logger: slog.New(slog.DiscardHandler)}.Complete() // the name is never sent
	if err == nil {
		member, _, err = g.follow(election, driver.Settings{Member: observer})
	}
	return member, err
}

// Status gives the arbiter's own record as soon as it has answered, or why it has not.
func (g *Group) Status(ctx context.Context, election, from string) (status.Report, error) {
	if from != "" {
		return status.Report{}, fmt.Errorf("%w: members have no port under %s: ask for /v1/status at the --http address of %s",
			errors.ErrUnsupported, g.Kind(), from)
	}
	member, err := g.observe(election)
	if err != nil {
		return status.Report{}, err
	}
	if _, err := member.await(ctx, func(sight Sight) bool { return !errors.Is(sight.Problem, errConnecting) }); err != nil {
		return status.Report{}, fmt.Errorf("%s has not answered: %w", g.Kind(), err)
	}
	member.looked.Do(func() { member.vouch(ctx) })
	sight, _ := member.Sight()
	report := member.Report()
	report.Name, report.Arbiter, report.Election, report.Changes = g.Kind(), g.Kind(), election, []status.Change{}
	report.Members = slices.DeleteFunc(report.Members, func(member status.Member) bool { return member.Role == status.Voter })
	return report, sight.Problem
}

// Resign leaves the leader a request on the server.
func (g *Group) Resign(ctx context.Context, election, heir string) (uint64, error) {
	if heir != "" {
		return 0, driver.Unranked(g.Kind(), "a named successor")
	}
	report, err := g.Status(ctx, election, "")
	switch {
	case err != nil || report.Leader == nil:
		return 0, err
	case report.Token == nil:
		return 0, fmt.Errorf("%w: %s is another client of %s, and cannot be asked to resign", errors.ErrUnsupported, *report.Leader, g.Kind())
	}
	return *report.Token, g.server.AskToResign(ctx, election, *report.Token)
}

// Evict ends the tenure that a ticket names.
func (g *Group) Evict(ctx context.Context, ticket []byte) error { return g.server.Evict(ctx, ticket) }
