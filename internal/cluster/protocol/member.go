// Package protocol is one member of a cluster as a pure state machine: the lease,
// succession and a nominator, for all of its elections.
//
// The caller feeds it events, each with the time, then calls [Member.Advance]
// and carries out the [Output]. Package lease alone decides who leads; a
// mistake here can cost time, never safety.
package protocol

import (
	"math"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

type (
	// Time is a reading of this member's clock. It is positive.
	Time = lease.Time
	// Duration is in the ticks of that clock.
	Duration = lease.Duration
)

const never = Time(math.MaxInt64)

// The limits of a cluster.
const (
	MaxVoters    = 15
	MaxElections = 4096
)

// Config describes a member.
type Config struct {
	Name        string
	Incarnation uint64
	Voters      []string // this member included
	TTL, MaxTTL Duration
	Witness     bool
	Available   bool // lead without a majority: see available.go

	Durable bool        // whether it has a disk
	Floor   lease.Token // as stored, or zero
	Records []Record    // as stored
}

// Settings are the member's choices for an election that it joins.
type Settings struct {
	TTL       Duration
	Priority  int
	Preempt   bool
	PreemptIn Duration
	Nominator *election.Algorithm // nil for next-in-line
}

// Output is what the caller must do after [Member.Advance].
type Output struct {
	Events []Event // to be read before the member is next fed or advanced
	Sends  []Envelope
	Write  *Write // store it, then call [Member.Written]
	Wake   Time   // call Advance again by then
}

// Envelope is a status for one peer.
type Envelope struct {
	To     string
	Status *Status
}

// Event is news of one election for the member's own user.
type Event struct {
	Election string
	Kind     EventKind
	Name     string       // of the Leader, of the nominator that Elected it, or of who Outranked it
	Tenure   lease.Tenure // for the Leader, only its token
	Sent     Time         // with Elected and Renewed: what the lease counts from
}

// EventKind says what an [Event] is.
type EventKind uint8

// Each Elected must be answered, once its work has ended, by [Member.Release].
const (
	Elected EventKind = iota + 1
	Renewed
	Lapsed
	Outranked // it should hand over
	Leader    // the hint of who leads has changed
)

// Member is the state machine. It is not safe for concurrent use.
type Member struct {
	config Config
	floor  lease.Floor
	disk   disk

	peers []*peer // the voters, then any guests
	self  int     // this member's index in peers

	seats   []*seat // in order of creation, so that runs repeat; the stored ones first
	byName  map[string]*seat
	stirred []*seat // those that the next Advance must visit
	alarm   Time    // no seat needs a visit before this

	shortest, longest Duration // of its own TTLs
	lastBeat          Time

	events   []Event
	refusals map[lease.Verdict]uint64
}

// New returns a member that starts now.
func New(now Time, config Config) *Member {
	m := &Member{
		config: config, floor: lease.NewFloor(now, config.MaxTTL, config.Floor),
		self:   slices.Index(config.Voters, config.Name),
		byName: map[string]*seat{}, refusals: map[lease.Verdict]uint64{},
		shortest: config.TTL, longest: config.TTL,
	}
	for _, name := range config.Voters {
		m.peers = append(m.peers, &peer{name: name})
	}
	for _, record := range config.Records {
		m.addSeat(record.Election).voter = lease.RestoreVoter(now, record.Record)
	}
	return m
}

func (m *Member) majority() int { return lease.Majority(len(m.config.Voters)) }

// seat returns the seat for an election, making it if the limit allows.
func (m *Member) seat(name string) *seat {
	if s := m.byName[name]; s != nil || m.Full() {
		return s
	}
	return m.addSeat(name)
}

func (m *Member) addSeat(name string) *seat {
	s := newSeat(m, name)
	m.seats, m.byName[name] = append(m.seats, s), s
	return s
}

// stir has the next Advance visit a seat.
func (m *Member) stir(s *seat) *seat {
	if !s.stirred {
		s.stirred, m.stirred = true, append(m.stirred, s)
	}
	return s
}

// Advance acts on everything since the last call. Now must be read before the
// output is sent, and wall is the wall clock in microseconds.
func (m *Member) Advance(now Time, wall lease.Token) Output {
	opened := m.floor.Advance(now, wall)
	m.disk.floorDue = m.disk.floorDue || opened && m.config.Durable

	interval := timing.Beat(m.pace(now))
	beat := m.lastBeat == 0 || now >= m.lastBeat.Add(interval)
	if beat {
		m.lastBeat = now
	}
	if beat || opened || now >= m.alarm {
		m.alarm = never
		for _, s := range m.seats {
			if beat || opened || now >= s.wake {
				m.stir(s)
			} else {
				m.alarm = min(m.alarm, s.wake)
			}
		}
	}
	for _, s := range m.stirred {
		s.advance(now, wall, beat)
		s.stirred, m.alarm = false, min(m.alarm, s.wake)
	}
	m.stirred = m.stirred[:0]

	output := Output{Events: m.events, Sends: m.flush(now, beat), Write: m.nextWrite(now)}
	m.events = m.events[:0]
	output.Wake = min(m.alarm, m.lastBeat.Add(interval))
	if m.floor.Waiting() {
		output.Wake = min(output.Wake, m.floor.Until)
	}
	return output
}
