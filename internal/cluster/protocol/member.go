// Package protocol is one member of a cluster as a pure state machine: the lease,
// succession and a nominator, for all of its elections.
//
// The caller feeds it events, each with the time, then calls [Member.Advance]
// and carries out the [Output]. Package lease alone decides who leads; a
// mistake here can cost time, never safety.
//
// A member has two sides, and reaches its own other side as it does any peer's.
// As a candidate (seat.go, set.go) it tells each voter where it stands, and asks
// for leases (bid.go, support.go). As a voter (clerk.go) it answers, and tells
// the candidates who leads and who is next. A member that joins has only the first.
package protocol

import (
	"maps"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

type (
	// Time is a reading of this member's clock. It is positive.
	Time = lease.Time
	// Duration is in the ticks of that clock.
	Duration = lease.Duration
)

const never = lease.Never

// The limits of a cluster.
const (
	MaxVoters    = 15
	MaxElections = 250_000 // that are in use, each key of a shard set among them
)

// Config describes a member.
type Config struct {
	lease.Identity
	Voters      map[string]string // their addresses, this member's too; empty if it joins
	Lost        []string
	TTL, MaxTTL Duration
	Witness     bool
	Available   bool // lead without a majority: see available.go
	Capacity    int  // stands in for MaxElections, if set

	Durable bool  // whether it has a disk
	Stored  Write // what that held
	Reserve lease.Token
}

// Write is all that a member stores, to be replaced at once and durably.
type Write struct {
	lease.State
	Book map[string]string // the addresses of the voters in those terms
}

// Output is what the caller must do after [Member.Advance].
type Output struct {
	Sends []Envelope
	Write *Write            // store it, then call [Member.Written]
	Book  map[string]string // if not nil, the voters to keep links with from now on
	Wake  Time              // call Advance again by then
}

// Envelope is a status for one peer.
type Envelope struct {
	To     string
	Status *Status
	Whole  bool // the peer has missed one, so this must be readable without the last
}

// Member is the state machine. It is not safe for concurrent use.
type Member struct {
	agenda
	config Config
	wall   lease.Token // as of this Advance

	peers    table[*peer]
	self     *peer
	mailing  []*peer // those that may be due a status
	statuses uint64  // how many it has sent
	council  council

	voter      *lease.Voter
	files      table[*file]
	keys       int           // in all the files
	turnedAway queue[string] // peers whose stands found no room
	writeAt    Time          // no write begins before this
	refusals   map[lease.Verdict]uint64

	holder *lease.Holder
	parts  table[*part]
	serial uint64
	wanted map[Duration]int // how many parts want each TTL
	groups []*group         // the shortest TTL first
}

// New returns a member that starts now.
func New(now Time, config Config) *Member {
	if config.Capacity == 0 {
		config.Capacity = MaxElections
	}
	var own lease.Terms
	switch {
	case config.Available:
		own = lease.Terms{Voters: []string{config.Name}, TTL: config.MaxTTL}
	case len(config.Voters) > 0:
		own = lease.Terms{Voters: slices.Sorted(maps.Keys(config.Voters)), TTL: config.MaxTTL}
	}
	m := &Member{
		config: config, holder: lease.NewHolder(), wanted: map[Duration]int{}, refusals: map[lease.Verdict]uint64{},
		voter: lease.NewVoter(now, lease.Config{
			Identity: config.Identity, Own: own, Lost: config.Lost,
			Durable: config.Durable, Stored: config.Stored.State, Reserve: config.Reserve,
		}),
	}
	m.council = council{
		task: task{run: m.convene}, ttl: config.TTL, tidied: now,
		profile: &Profile{Started: now, TTL: config.TTL, Pace: config.TTL, Stance: m.voter.Stance(), Book: config.Stored.Book},
	}
	m.self = m.peer(now, config.Name)
	m.open(now, m.self)
	m.reconvene()
	return m
}

func (m *Member) votes() bool { return len(m.config.Voters) > 0 }

// Advance acts on everything since the last call. Now must be read before the
// output is sent, and wall is the wall clock in microseconds.
func (m *Member) Advance(now Time, wall lease.Token) Output {
	m.wall = wall
	var expiry Time
	for {
		var freed []string
		freed, expiry = m.voter.Expire(now)
		for _, election := range freed {
			m.touch(now, election)
		}
		if m.work(now); !m.due(now, m.self) {
			break
		}
		m.receive(now, m.self, m.config.Incarnation, m.compose(now, m.self))
	}
	output := Output{Sends: m.flush(now), Write: m.nextWrite(now)}
	if c := &m.council; c.rebooked {
		output.Book, c.rebooked = c.profile.Book, false
	}
	if output.Wake = min(m.next(), expiry); now < m.writeAt {
		output.Wake = min(output.Wake, m.writeAt)
	}
	return output
}

func (m *Member) nextWrite(now Time) *Write {
	if now < m.writeAt {
		return nil
	}
	if state, due := m.voter.BeginWrite(); due {
		return &Write{state, m.council.profile.Book}
	}
	return nil
}

// Written takes the outcome of the last [Write]. One that failed is tried again.
func (m *Member) Written(now Time, stored bool) {
	m.voter.EndWrite(stored)
	if !stored {
		m.writeAt = now.Add(timing.Beat(m.config.TTL))
		return
	}
	m.stir(&m.council.task)
	for _, p := range m.peers.values {
		if p.unstored {
			p.unstored, p.flags = false, p.flags|Stored
			m.urge(p, now)
		}
	}
}
