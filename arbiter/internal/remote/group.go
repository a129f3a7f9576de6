// Package remote holds what is common to arbiters that live in another system:
// the elections of one member, what it sees of each, and the pace of its
// renewals and retries. The holder's rules are those of [driver.Lease].
package remote

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// Seat is one election on one kind of arbiter. It gets Report, Leave and Claim by embedding its [Member].
type Seat interface {
	driver.Seat
	// Follow reads the election, watches it, and passes what it sees to
	// [Member.Show]. It returns nil if the watch ends and needs only to be begun
	// afresh, and an error if the arbiter cannot be read.
	Follow(ctx context.Context) error
}

// Server is what differs from one kind of arbiter to the next.
type Server struct {
	Kind string
	Seat func(*Member) (Seat, error)
	// AskToResign does nothing if the tenure with that token is over.
	AskToResign func(ctx context.Context, election string, token uint64) error
	Evict       func(ctx context.Context, ticket []byte) error
	// List is [driver.Lister], on behalf of a member of no election.
	List       func(context.Context, *Member) (status.Listing, error)
	Set        func(*Set) (SetStore, error)
	MostKeys   int
	Disconnect func() error // may be nil
}

// Group is one member's elections on a server. It is a [driver.Arbiter], a
// [driver.Sharder], a [driver.Lister], a [driver.Monitor] and a [driver.Client].
type Group struct {
	server Server
	member driver.Member

	running context.Context
	stop    context.CancelFunc

	sets   sync.WaitGroup // their goroutines, which outlast Leave
	joined atomic.Bool    // it is a member, and no mere client

	mutex   sync.Mutex
	members map[string]*Member
}

// NewGroup sends nothing.
func NewGroup(server Server, member driver.Member) *Group {
	member.TTL = cmp.Or(member.TTL, DefaultTTL)
	g := &Group{server: server, member: member, members: map[string]*Member{}}
	g.running, g.stop = context.WithCancel(context.Background())
	return g
}

// Kind names the server.
func (g *Group) Kind() string { return g.server.Kind }

// Member returns the configuration, with the default TTL that suits a server.
func (g *Group) Member() driver.Member { return g.member }

// Join begins to follow the named election.
func (g *Group) Join(election string, settings driver.Settings, host driver.Host) (driver.Seat, error) {
	member, seat, err := g.follow(election, settings)
	if err == nil {
		g.joined.Store(true)
		member.background.Go(func() { member.announce(member.life, host) })
	}
	return seat, err
}

func (g *Group) follow(election string, settings driver.Settings) (*Member, Seat, error) {
	member := newMember(election, settings)
	member.group, member.kind = g, g.server.Kind
	seat, err := g.server.Seat(member)
	if err != nil {
		return nil, nil, err
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.members[election] = member
	member.life, member.stop = context.WithCancel(g.running)
	member.background.Go(func() { member.follow(member.life, seat.Follow) })
	return member, seat, nil
}

// MostKeys is the server's limit on the keys of a set.
func (g *Group) MostKeys() int { return g.server.MostKeys }

// JoinSet begins to follow the named shard set.
func (g *Group) JoinSet(name string, settings driver.Settings, host driver.SetHost) (_ driver.Set, err error) {
	s := &Set{Member: newMember(name, settings), host: host, wake: make(chan struct{}, 1), owners: map[string]Holding{}, asking: map[string]bool{}}
	s.log = settings.Logger.With("shards", name)
	if s.store, err = g.server.Set(s); err != nil {
		return nil, err
	}
	g.joined.Store(true)
	s.life, s.stop = context.WithCancel(g.running)
	g.sets.Go(func() { s.follow(s.life, s.store.Follow) })
	g.sets.Go(func() { s.vouchForView(s.life) })
	g.sets.Go(func() { s.run(s.life) })
	return s, nil
}

// Leave stops following the election.
func (m *Member) Leave() error {
	m.stop()
	m.background.Wait()
	m.group.mutex.Lock()
	defer m.group.mutex.Unlock()
	delete(m.group.members, m.Election)
	return nil
}

// Alive does not return if an election has hung.
func (g *Group) Alive() bool {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	for _, member := range g.members {
		member.Sight()
	}
	return true
}

// Refusals is empty: nothing connects to the member.
func (g *Group) Refusals() map[string]uint64 { return nil }

// Close stops following.
func (g *Group) Close() error {
	g.stop()
	g.sets.Wait()
	g.mutex.Lock()
	for _, member := range g.members {
		member.background.Wait()
	}
	g.mutex.Unlock()
	if g.server.Disconnect == nil {
		return nil
	}
	return g.server.Disconnect()
}
