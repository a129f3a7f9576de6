// Package trace is the record of one election: its format, a recorder for any
// host, a writer and a reader of JSON Lines, and a narrator.
//
// A file is a [Header] on its first line, then one [Event] to a line, then an
// [End]. It stands alone: reading it runs no algorithm.
package trace

import (
	"encoding/json"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
)

// Version is the version of the format. Version 2 added [Notice], decisions on
// nobody and on [election.Another], and keys that a reader of version 1 skips.
const Version = 2

// The limits of a trace.
const (
	MaxNodes  = 100_000
	MaxEdges  = 500_000
	MaxEvents = 5_000_000
	MaxLine   = 64 << 20 // bytes
)

// Header is the election's setting.
type Header struct {
	Version   int               `json:"hustings_trace"`
	Source    string            `json:"source"`          // the command that ran it: sim, check or elect
	Setup     *instance.Spec    `json:"setup,omitempty"` // as the user gave it
	Algorithm Algorithm         `json:"algorithm"`
	Unit      election.Duration `json:"unit"` // ticks in one unit of time; 0 if ticks only give an order
	Topology  string            `json:"topology"`
	Directed  bool              `json:"directed"`
	Nodes     []Node            `json:"nodes"` // events and edges name a node by its index here
	Edges     []Edge            `json:"edges"`
}

// Algorithm is what a reader needs to know of the algorithm.
type Algorithm struct {
	Name         string `json:"name"`
	Idea         string `json:"idea,omitempty"`
	Origin       string `json:"origin,omitempty"`
	Winner       string `json:"winner,omitempty"`
	MessageBound string `json:"message_bound,omitempty"` // the formulas; their values are in the result
	TimeBound    string `json:"time_bound,omitempty"`
	Anonymous    bool   `json:"anonymous,omitempty"` // the processes do not know the ids that name them here
}

// Node is one process.
type Node struct {
	ID        election.ID `json:"id"`
	Initiator bool        `json:"initiator"`
	Label     string      `json:"label,omitempty"`
	Point     *[2]float64 `json:"point,omitempty"` // x, then y, which grows upwards
}

// Edge joins two nodes, one way if the graph is directed.
type Edge struct {
	From int      `json:"from"`
	To   int      `json:"to"`
	Cost *float64 `json:"cost,omitempty"` // if the graph is weighted
}

// Kind says what an event is.
type Kind string

// Start, Deliver, Timeout and Notice each open a step of a process. The Send, Decide,
// Halt and State events that follow are what it did.
const (
	Start   Kind = "start"
	Deliver Kind = "deliver" // Node receives message Number from Peer
	Timeout Kind = "timeout" // Node's Timer runs out
	Notice  Kind = "notice"  // Node suspects that it has no leader
	Send    Kind = "send"    // Node sends message Number to Peer
	Decide  Kind = "decide"  // Node decides on Leader, which may be None or Another
	Halt    Kind = "halt"
	State   Kind = "state" // Node has a new State and View
	Drop    Kind = "drop"  // message Number from Peer will never reach Node, for a Cause
	Crash   Kind = "crash"
	Recover Kind = "recover"
	Cut     Kind = "cut"  // the link between Node and Peer, both ways
	Heal    Kind = "heal" // every link; Node is NoNode
	Result  Kind = "result"
)

// NoNode is the Node of an event that concerns none.
const NoNode = -1

// Event is one thing that happened. Ticks never decrease.
type Event struct {
	Kind    Kind            `json:"kind"`
	Tick    election.Time   `json:"tick"`
	Node    int             `json:"node"`
	Peer    *int            `json:"peer,omitempty"`
	Number  int             `json:"number,omitempty"` // counts the sends, from 1
	Message *Message        `json:"message,omitempty"`
	Cause   string          `json:"cause,omitempty"` // lost, cut, crashed or halted
	Timer   *election.Timer `json:"timer,omitempty"`
	Leader  election.ID     `json:"leader,omitempty"`
	Kept    bool            `json:"kept,omitempty"`  // a process recovers with what it had stored
	State   json.RawMessage `json:"state,omitempty"` // all of it, not only what changed
	View    *View           `json:"view,omitempty"`
}

// Message is a message's content.
type Message struct {
	Type   string          `json:"type"`
	Class  string          `json:"class"` // election, announce or control
	Fields json.RawMessage `json:"fields"`
}

// View is an [election.View], with nodes in place of ports.
type View struct {
	Role  string `json:"role,omitempty"`
	Group string `json:"group,omitempty"`
	Tree  []int  `json:"tree,omitempty"`
}

// End closes a trace.
type End struct {
	Kind      Kind            `json:"kind"` // always Result
	Events    int             `json:"events"`
	Truncated bool            `json:"truncated,omitempty"` // the run went on after the last event
	Result    instance.Report `json:"result"`
}

// Sink takes a trace as it is made or read: Begin, any number of Add, and Finish.
type Sink interface {
	Begin(*Header) error
	Add(Event) error
	Finish(End) error
}

// Trace is a [Sink] that keeps everything in memory.
type Trace struct {
	Header *Header `json:"header"`
	Events []Event `json:"events"`
	End    End     `json:"end"`
}

// Begin keeps the header.
func (t *Trace) Begin(header *Header) error { t.Header = header; return nil }

// Add keeps an event.
func (t *Trace) Add(event Event) error { t.Events = append(t.Events, event); return nil }

// Finish keeps the end.
func (t *Trace) Finish(end End) error { t.End = end; return nil }

// Play gives the whole trace to a sink.
func (t *Trace) Play(sink Sink) error {
	if err := sink.Begin(t.Header); err != nil {
		return err
	}
	for _, event := range t.Events {
		if err := sink.Add(event); err != nil {
			return err
		}
	}
	return sink.Finish(t.End)
}

// Ending is a [Sink] that keeps only the end.
type Ending struct{ End }

// Begin does nothing.
func (*Ending) Begin(*Header) error { return nil }

// Add does nothing.
func (*Ending) Add(Event) error { return nil }

// Finish keeps the end.
func (e *Ending) Finish(end End) error { e.End = end; return nil }

// Sinks is a [Sink] that passes a trace to each of several.
type Sinks []Sink

// Begin passes on the header.
func (s Sinks) Begin(header *Header) error {
	return s.each(func(sink Sink) error { return sink.Begin(header) })
}

// Add passes on an event.
func (s Sinks) Add(event Event) error {
	return s.each(func(sink Sink) error { return sink.Add(event) })
}

// Finish passes on the end.
func (s Sinks) Finish(end End) error {
	return s.each(func(sink Sink) error { return sink.Finish(end) })
}

func (s Sinks) each(f func(Sink) error) error {
	for _, sink := range s {
		if err := f(sink); err != nil {
			return err
		}
	}
	return nil
}
