package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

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
	member, _, err := g.follow(election, Outsider().Settings)
	return member, err
}

// vouch waits a little for a sign of life from the holder. Where the arbiter
// expires nothing, a first sight cannot tell a live one from a dead one.
func (m *Member) vouch(ctx context.Context) {
	const shortest, longest = 500 * time.Millisecond, 4 * time.Second
	first, _ := m.Sight()
	if first.Holder.ID == "" || first.Expires == 0 && first.Doubt == "" {
		return
	}
	began := m.Now()
	ctx, cancel := context.WithTimeout(ctx, min(max(first.Expires-began, shortest), longest))
	defer cancel()
	_, err := m.await(ctx, func(sight Sight) bool { return sight.Expires != first.Expires || sight.Doubt != first.Doubt })
	if err == nil || first.Doubt != "" {
		return
	}
	unseen := fmt.Sprintf("%s has not been seen to renew its lease", first.Holder.Name)
	if now := m.Now(); now-began < first.Expires-now { // a live holder would have, by half way
		m.Warn(unseen + ", and may be gone")
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.sight.Expires == first.Expires {
		m.sight.Doubt = unseen
	}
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
func (g *Group) Resign(ctx context.Context, election, heir string, only uint64) (uint64, error) {
	if heir != "" {
		return 0, driver.Unranked(g.Kind(), "a named successor")
	}
	report, err := g.Status(ctx, election, "")
	switch {
	case err != nil || report.Leader == nil:
		return 0, err
	case report.Token == nil:
		return 0, fmt.Errorf("%w: %s is another client of %s, and cannot be asked to resign", errors.ErrUnsupported, *report.Leader, g.Kind())
	case only != 0 && only != *report.Token:
		return 0, nil
	}
	return *report.Token, g.server.AskToResign(ctx, election, *report.Token)
}

// Evict ends the tenure that a ticket names.
func (g *Group) Evict(ctx context.Context, ticket []byte) error { return g.server.Evict(ctx, ticket) }

// List gives all that the server has in use. A member that is allowed to read only
// its own elections has a partial listing, and no error.
func (g *Group) List(ctx context.Context) (listing status.Listing, err error) {
	outsider := Outsider()
	outsider.Settings.TTL = g.member.TTL
	if listing, err = g.server.List(ctx, outsider); IsFatal(err) && g.joined.Load() {
		return status.Listing{Partial: true}, nil
	}
	return listing, err
}
