// Package contrast shows why the lease exists. Five processes run the catalogue's
// bully through one fault. Whoever bully elects also asks for the real lease, so
// one run gives two accounts of who leads: bully's own, and the lease's.
//
// This package only carries the messages, keeps the time and says when to ask.
// Who leads is decided by the code that ships.
package contrast

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
)

const size = 5

// Times are in milliseconds, and all are whole steps.
const (
	step    election.Duration = 20
	delay   election.Duration = 100 // of every message
	beat    election.Duration = 200 // between heartbeats
	silence election.Duration = 800 // after which a follower suspects its leader
	ttl     election.Duration = 2000

	// The run is shown from time 0. Before that the voters wait out a TTL, as after any start.
	launch   election.Time     = -4000
	onset    election.Time     = 1000 // of the fault
	shortest election.Duration = 500
	longest  election.Duration = 10_000
	epilogue election.Duration = 3600
)

// Kind is a kind of fault.
type Kind string

// The kinds of fault.
const (
	Partition Kind = "partition" // the victims hear only each other
	Freeze    Kind = "freeze"    // they stand still, while their clocks run and their mail waits
	Crash     Kind = "crash"     // they stop, and start again remembering nothing
)

// Fault is what the reader chooses.
type Fault struct {
	Kind    Kind              `json:"kind"`
	Victims []election.ID     `json:"victims"`
	Lasts   election.Duration `json:"lasts"`
}

func (f Fault) check() error {
	switch {
	case f.Kind != Partition && f.Kind != Freeze && f.Kind != Crash:
		return fmt.Errorf("there is no fault %.40q: choose partition, freeze or crash", f.Kind)
	case len(f.Victims) == 0 || slices.Min(f.Victims) < 1 || slices.Max(f.Victims) > size:
		return fmt.Errorf("choose whom the %s strikes, from the processes 1 to %d", f.Kind, size)
	case f.Kind == Partition && len(f.Victims) == size:
		return fmt.Errorf("a partition needs two sides: leave at least one of the %d processes out", size)
	case f.Lasts < shortest || f.Lasts > longest:
		return fmt.Errorf("the fault must last from %s to %s", seconds(shortest), seconds(longest))
	}
	return nil
}

// Run is all that the page draws.
type Run struct {
	Fault  Fault             `json:"fault"`
	During Span              `json:"during"` // the fault
	TTL    election.Duration `json:"ttl"`
	Delay  election.Duration `json:"delay"`
	Step   election.Duration `json:"step"`   // between frames
	Frames []Frame           `json:"frames"` // from time 0
	Events []Event           `json:"events"`
	Bully  Account           `json:"bully"`
	Lease  Account           `json:"lease"`
}

// Frame is the processes at one moment, in the order of their ids.
type Frame [size]Status

// Status is one process at one moment.
type Status struct {
	Down   Kind        `json:"down,omitempty"`   // if it is frozen or has crashed
	Leader election.ID `json:"leader,omitempty"` // as bully has decided

	// As a voter.
	Waiting   bool              `json:"waiting,omitempty"` // it has just started, and grants nothing
	Grantee   election.ID       `json:"grantee,omitempty"`
	GrantLeft election.Duration `json:"grant_left,omitempty"`

	// As a holder.
	Asking    bool              `json:"asking,omitempty"`
	LeaseLeft election.Duration `json:"lease_left,omitempty"`
	Token     uint64            `json:"token,omitempty"` // while it has the lease
}

// Flight is a message, which takes [Run.Delay].
type Flight struct {
	From election.ID   `json:"from"`
	To   election.ID   `json:"to"`
	Type string        `json:"type"`
	Sent election.Time `json:"sent"`
	Cut  bool          `json:"cut,omitempty"` // by the partition
}

// Play runs bully and the lease through a fault.
func Play(f Fault) (*Run, error) {
	f.Victims = slices.Compact(slices.Sorted(slices.Values(f.Victims)))
	if err := f.check(); err != nil {
		return nil, err
	}
	bully, err := algorithm.Lookup("bully")
	if err != nil {
		return nil, err
	}
	f.Lasts -= f.Lasts % step
	w := &world{algorithm: bully, Run: Run{Fault: f, During: Span{onset, onset.Add(f.Lasts)}, TTL: ttl, Delay: delay, Step: step}}
	for w.now = launch; w.now <= w.During.To.Add(epilogue); w.now = w.now.Add(step) {
		w.advance()
	}
	w.Bully.judge(w.Frames, func(id election.ID, s Status) (bool, uint64) { return s.Leader == id, 0 })
	w.Lease.judge(w.Frames, func(_ election.ID, s Status) (bool, uint64) { return s.LeaseLeft > 0, s.Token })
	w.tell()
	return &w.Run, nil
}

// world is the network and the clock.
type world struct {
	Run
	algorithm election.Algorithm
	now       election.Time
	processes [size]*process // nil for one that has crashed
	starts    uint64
	mail      [size][]letter // by receiver, in the order of arrival
}

type letter struct {
	due     election.Time
	deliver func(receiver *process)
}

// process is one life of one participant.
type process struct {
	nominator
	member
}

// suffers returns the fault that a process is under now, if any.
func (w *world) suffers(id election.ID) Kind {
	if w.During.From <= w.now && w.now < w.During.To && slices.Contains(w.Fault.Victims, id) {
		return w.Fault.Kind
	}
	return ""
}

// send posts a letter. It is drawn as a flight of some type in an account, unless that is nil.
func (w *world) send(from, to election.ID, account *Account, messageType string, deliver func(receiver *process)) {
	cut := (w.suffers(from) == Partition) != (w.suffers(to) == Partition)
	if account != nil && from != to && w.now.Add(delay) > 0 {
		account.Flights = append(account.Flights, Flight{From: from, To: to, Type: messageType, Sent: w.now, Cut: cut})
	}
	if !cut {
		w.mail[to-1] = append(w.mail[to-1], letter{w.now.Add(delay), deliver})
	}
}

func (w *world) advance() {
	var frame Frame
	for i := range frame {
		id := election.ID(i + 1)
		switch w.suffers(id) {
		case Crash:
			w.processes[i], w.mail[i], frame[i].Down = nil, nil, Crash
			continue
		case Freeze:
			frame[i].Down = Freeze
		default:
			w.run(id)
		}
		frame[i].Leader = w.processes[i].leader
		w.processes[i].describe(&frame[i])
	}
	if w.now >= 0 {
		w.Frames = append(w.Frames, frame)
	}
}

// run gives a process its turn in one step.
func (w *world) run(id election.ID) {
	p, mail := w.processes[id-1], &w.mail[id-1]
	if p == nil {
		w.starts++
		p = &process{newNominator(w, id), newMember(w, id)}
		w.processes[id-1] = p
		p.bully.Start(&p.nominator)
	}
	for len(*mail) > 0 && (*mail)[0].due <= w.now {
		first := (*mail)[0]
		*mail = (*mail)[1:]
		first.deliver(p)
	}
	p.watch()
	p.ratify(p.leader == id)
}

// everyone returns the ids.
func everyone() []election.ID {
	ids := make([]election.ID, size)
	for i := range ids {
		ids[i] = election.ID(i + 1)
	}
	return ids
}

func (w *world) beats() bool { return w.now.Sub(0)%beat == 0 }
