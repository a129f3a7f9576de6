package engine

import "github.com/hustings/hustings/election"

// Event is something that happened at [Engine.Now].
type Event struct {
	Kind EventKind
	Node int // for Delivered and Dropped, the receiver

	// For Sent, Delivered and Dropped:
	Peer    int           // the link's other end
	Port    election.Port // Node's port
	Number  uint32        // counts sends from 1; a duplicate has its original's
	Message election.Message

	Cause  Cause          // for Dropped
	Timer  election.Timer // for TimedOut
	Leader election.ID    // for Decided
}

// EventKind says what happened.
type EventKind uint8

// Started, Delivered and TimedOut are reported before the process handles them.
const (
	Started EventKind = iota
	Sent
	Delivered
	Dropped
	TimedOut
	Decided
	Halted
)

// Cause says why a message was dropped.
type Cause string

// The causes of a drop.
const (
	Lost        Cause = "lost"
	LinkCut     Cause = "cut"
	NodeCrashed Cause = "crashed"
	NodeHalted  Cause = "halted"
)

func (p *parcel) event(kind EventKind) Event {
	return Event{
		Kind: kind, Node: int(p.to), Peer: int(p.from),
		Port: election.Port(p.port), Number: p.number, Message: p.message,
	}
}

func (e *Engine) observe(event Event) {
	if e.config.Observe != nil {
		e.config.Observe(event)
	}
}
