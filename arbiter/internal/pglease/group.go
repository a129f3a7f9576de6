package pglease

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// Kind names the arbiter in messages and in the status.
const Kind = "postgres"

// Group is one member's elections and shard sets in a database.
type Group struct {
	*remote.Group
	agent *agent
}

// NewGroup sends nothing.
func NewGroup(config *pgxpool.Config, member driver.Member) (*Group, error) {
	if member.TTL == 0 {
		member.TTL = remote.DefaultTTL
	}
	member, err := member.Complete()
	if err != nil {
		return nil, err
	}
	a := newAgent(link{config: config}, member)
	return &Group{agent: a, Group: remote.NewGroup(remote.Server{
		Kind: Kind, MostKeys: mostKeys, Disconnect: a.close,
		Seat: func(member *remote.Member) (remote.Seat, error) {
			s := &seat{Member: member, vacant: never, claims: map[claim]chan bool{}}
			a.join(s, topicID{name: member.Election}, member.Settings)
			return s, nil
		},
		AskToResign: func(ctx context.Context, _ string, token uint64) error {
			return errand(ctx, config, changes{Resign: []uint64{token}})
		},
		Evict: func(ctx context.Context, ticket []byte) error {
			tokens, ours := Tokens(ticket)
			if !ours {
				return fmt.Errorf("%q is not a ticket for PostgreSQL", ticket)
			}
			return errand(ctx, config, changes{Free: tokens})
		},
		List: func(ctx context.Context, _ *remote.Member) (status.Listing, error) { return a.list(ctx) },
	}, member)}, nil
}

// JoinSet begins to follow the named shard set.
func (g *Group) JoinSet(name string, settings driver.Settings, host driver.SetHost) (driver.Set, error) {
	s := &set{host: host, asks: map[text]bool{}}
	g.agent.join(s, topicID{name, true}, settings)
	return s, nil
}

const ticketPrefix = "postgres 1 "

func ticket(tokens ...uint64) []byte {
	encoded, _ := json.Marshal(tokens) // plain numbers
	return append([]byte(ticketPrefix), encoded...)
}

// Tokens returns the entries that a ticket names, and false for another arbiter's ticket.
func Tokens(ticket []byte) (tokens []uint64, ours bool) {
	encoded, ours := strings.CutPrefix(string(ticket), ticketPrefix)
	return tokens, ours && json.Unmarshal([]byte(encoded), &tokens) == nil
}

// errand makes changes for somebody who is no member, until that works or ctx ends.
func errand(ctx context.Context, config *pgxpool.Config, wanted changes) error {
	return remote.Persist(ctx, func(ctx context.Context) error {
		err := once(ctx, link{config: config}, wanted)
		if lasting(err) {
			return remote.Fatal(err)
		}
		return err
	})
}

// Prepare makes the tables if need be. It returns only an error that waiting will not mend.
func Prepare(ctx context.Context, config *pgxpool.Config) error {
	if err := once(ctx, link{config: config, mayCreate: true}, changes{}); lasting(err) {
		return withRemedy(err)
	}
	return nil
}

func once(ctx context.Context, l link, wanted changes) error {
	defer l.drop()
	if err := l.connect(ctx); err != nil {
		return err
	}
	_, err := l.exchange(ctx, &request{Wall: time.Now().UnixNano(), PatienceMs: patience(remote.DefaultTTL, 0).Milliseconds(), changes: wanted})
	return err
}

// list waits for the next read, and describes the mirror.
func (a *agent) list(ctx context.Context) (listing status.Listing, _ error) {
	read := make(chan struct{})
	a.update(func() { a.readers, a.look = append(a.readers, read), min(a.look, a.asked+quickPoll) })
	a.start()
	select {
	case <-read:
	case <-a.done:
		return listing, context.Canceled
	case <-ctx.Done():
		return listing, fmt.Errorf("%s has not answered: %w", Kind, ctx.Err())
	}
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.problem != nil {
		return listing, a.problem
	}
	m, now := &a.mirror, a.member.Clock()
	for id, t := range m.topics {
		if id.set {
			if owners := m.spread(*t, now); len(owners) > 0 {
				listing.ShardSets = append(listing.ShardSets, status.Spread{Set: id.name, Owners: owners})
			}
		} else if sight := m.sight(*t, now); sight.Holder.ID != "" && sight.Doubt == "" {
			listing.Elections = append(listing.Elections, driver.View{Leader: sight.Holder.Name, Token: sight.Token, Address: sight.Holder.Address}.Line(id.name))
		} else if len(sight.Line) > 0 {
			listing.Elections = append(listing.Elections, status.Election{Election: id.name})
		}
	}
	return listing, nil
}
