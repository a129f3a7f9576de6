// Package remote holds what is common to arbiters that live in another system:
// the elections of one member, what it sees of each, and the pace of its
// renewals and retries. The holder's rules are those of [lead.Term].
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/cluster/lead"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/status"
)

// Config describes a member.
type Config struct {
	Name   string
	TTL    time.Duration
	Logger *slog.Logger
}

// Driver is one election on one kind of arbiter. It gets most of
// [lead.Arbiter] by embedding its [Member].
type Driver interface {
	lead.Arbiter
	// Follow reads the election, watches it, and passes what it sees to
	// [Member.Show]. It returns nil if the watch ends and needs only to be begun
	// afresh, and an error if the arbiter cannot be read.
	Follow(ctx context.Context) error
}

// Group is one member's elections on one arbiter.
type Group struct {
	kind   string
	config Config
	drive  func(*Member) (Driver, error)

	running    context.Context
	stop       context.CancelFunc
	background sync.WaitGroup

	mutex     sync.Mutex
	closed    bool
	elections map[string]*lead.Election
	members   map[string]*Member
}

// NewGroup checks config and fills in its defaults. It sends nothing.
func NewGroup(kind string, config Config, drive func(*Member) (Driver, error)) (*Group, error) {
	if config.Name == "" {
		host, err := os.Hostname()
		if err != nil {
			return nil, fmt.Errorf("%w: no name is given, and the host has none: %w", lead.ErrConfig, err)
		}
		config.Name = host
	}
	config.TTL = cmp.Or(config.TTL, lead.DefaultTTL)
	config.Logger = cmp.Or(config.Logger, slog.Default())
	if err := wire.ValidateName(config.Name); err != nil {
		return nil, fmt.Errorf("%w: the member's name: %w", lead.ErrConfig, err)
	}
	if err := lead.CheckTTL("TTL", config.TTL); err != nil {
		return nil, err
	}
	g := &Group{kind: kind, config: config, drive: drive, elections: map[string]*lead.Election{}, members: map[string]*Member{}}
	g.running, g.stop = context.WithCancel(context.Background())
	return g, nil
}

// Election begins to follow the named election.
func (g *Group) Election(name string, options ...hustings.Option) (*hustings.Election, error) {
	settings, err := lead.Resolve(g.config.TTL, options)
	if err != nil {
		return nil, err
	}
	if err := cmp.Or(wire.ValidateName(name), g.refuse(settings)); err != nil {
		return nil, fmt.Errorf("%w: election %q: %w", lead.ErrConfig, name, err)
	}
	member := &Member{
		Name: g.config.Name, Election: name, Settings: settings, Now: clock.System,
		kind: g.kind, log: g.config.Logger.With("election", name),
		sight: Sight{Problem: errConnecting}, changed: make(chan struct{}),
		health: settings.Unhealthy,
	}
	driver, err := g.drive(member)
	if err != nil {
		return nil, err
	}

	g.mutex.Lock()
	defer g.mutex.Unlock()
	switch joined := g.elections[name]; {
	case g.closed:
		return nil, lead.ErrClosed
	case joined != nil && len(options) > 0:
		return nil, fmt.Errorf("%w: election %q has been joined, so its options are fixed", lead.ErrConfig, name)
	case joined != nil:
		return (*hustings.Election)(joined), nil
	}
	election := lead.New(name, settings, driver, g.config.Logger)
	g.elections[name] = election
	g.members[name] = member
	g.background.Go(func() { member.follow(g.running, driver) })
	g.background.Go(func() { member.announce(g.running, election) })
	return (*hustings.Election)(election), nil
}

// Look returns the state of an election that has been joined, as soon as the
// arbiter has answered, or why it has not.
func (g *Group) Look(ctx context.Context, name string) (status.Report, error) {
	g.mutex.Lock()
	election, member := g.elections[name], g.members[name]
	g.mutex.Unlock()
	if _, err := member.await(ctx, func(sight Sight) bool { return !errors.Is(sight.Problem, errConnecting) }); err != nil {
		return status.Report{}, fmt.Errorf("%s has not answered: %w", g.kind, err)
	}
	member.looked.Do(func() { member.vouch(ctx) })
	sight, _ := member.Sight()
	return election.Report(), sight.Problem
}

func (g *Group) refuse(settings lead.Settings) error {
	switch {
	case settings.Priority != 0:
		return Unsupported(g.kind, "a priority")
	case settings.Preempt:
		return Unsupported(g.kind, "pre-emption")
	case settings.Nominator != nil:
		return Unsupported(g.kind, "a nominator")
	}
	return nil
}

// Unsupported refuses a way of choosing the leader.
func Unsupported(kind, wish string) error {
	return fmt.Errorf("%w: %s cannot honour %s, as its candidates lead in the order in which they queue",
		errors.ErrUnsupported, kind, wish)
}

// Close stops all work, waits for it, releases what was held and stops following.
func (g *Group) Close() error {
	g.mutex.Lock()
	g.closed = true
	var returned []<-chan struct{}
	for _, election := range g.elections {
		returned = append(returned, election.Shut())
	}
	g.mutex.Unlock()
	for _, done := range returned {
		<-done
	}
	g.stop()
	g.background.Wait()
	return nil
}
