package trace

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/trace/inspect"
	"github.com/hustings/hustings/topology"
)

// Options are what a host adds to a trace.
type Options struct {
	Source    string
	Unit      election.Duration
	Spec      *instance.Spec // may be nil
	MaxEvents int            // after which the trace is truncated; 0 for [MaxEvents]
}

// Recorder turns what a host sees into a trace. After an error it records
// nothing more, and [Recorder.Close] returns that error.
type Recorder struct {
	setup     *instance.Setup
	sink      Sink
	limit     int
	events    int
	truncated bool
	err       error
	sends     []sent     // by number, from 1
	states    []snapshot // the last of each node
}

type sent struct {
	from, to int
	message  *Message
}

type snapshot struct {
	state json.RawMessage
	view  *View
}

// Fits returns an error if a graph is too large to trace.
func Fits(g *topology.Graph) error {
	if g.Nodes() > MaxNodes || g.Edges() > MaxEdges {
		return fmt.Errorf("%s is too large to trace or narrate: the limits are %d nodes and %d edges", g.Name(), MaxNodes, MaxEdges)
	}
	return nil
}

// NewRecorder begins the trace of an election.
func NewRecorder(s *instance.Setup, sink Sink, options Options) *Recorder {
	r := &Recorder{setup: s, sink: sink, limit: min(cmp.Or(options.MaxEvents, MaxEvents), MaxEvents)}
	if r.err = Fits(s.Graph); r.err == nil {
		r.states = make([]snapshot, len(s.IDs))
		r.err = sink.Begin(newHeader(s, options))
	}
	return r
}

func newHeader(s *instance.Setup, options Options) *Header {
	a, g := s.Algorithm, s.Graph
	header := &Header{
		Version: Version, Source: options.Source, Setup: options.Spec, Unit: options.Unit,
		Algorithm: Algorithm{
			Name: a.Name, Idea: a.Idea, Origin: a.Origin, Winner: a.Winner.Rule,
			MessageBound: a.MessageBound.Formula, TimeBound: a.TimeBound.Formula, Anonymous: a.Model.Anonymous,
		},
		Topology: g.Name(), Directed: g.Directed(), Edges: make([]Edge, 0, g.Edges()),
	}
	for position, id := range s.IDs {
		node := Node{ID: id, Initiator: s.Initiates(position)}
		if g.Labelled() {
			node.Label = g.Label(position)
		}
		if point, placed := g.Point(position); placed {
			node.Point = &[2]float64{point.X, point.Y}
		}
		header.Nodes = append(header.Nodes, node)
	}
	for edge := range g.AllEdges() {
		header.Edges = append(header.Edges, Edge{From: edge.From, To: edge.To})
		if g.Weighted() {
			header.Edges[len(header.Edges)-1].Cost = new(edge.Cost)
		}
	}
	return header
}

// full reports whether an event that is offered now must be left out.
func (r *Recorder) full() bool {
	r.truncated = r.events >= r.limit
	return r.truncated || r.err != nil
}

// Record adds an event. Those of messages and states have methods of their own.
func (r *Recorder) Record(event Event) {
	if r.full() {
		return
	}
	if event.Kind == Crash {
		r.states[event.Node] = snapshot{}
	}
	r.events++
	r.err = r.sink.Add(event)
}

// Send records a message, and returns its number.
func (r *Recorder) Send(tick election.Time, from, to int, message election.Message) int {
	if r.full() {
		return 0
	}
	return r.SendDescribed(tick, from, to, Describe(message))
}

// SendDescribed is [Recorder.Send] for a message that was described elsewhere.
func (r *Recorder) SendDescribed(tick election.Time, from, to int, message *Message) int {
	if r.full() {
		return 0
	}
	r.sends = append(r.sends, sent{from, to, message})
	r.Record(Event{Kind: Send, Tick: tick, Node: from, Peer: &to, Number: len(r.sends), Message: message})
	return len(r.sends)
}

// Deliver records the arrival of the message of that number.
func (r *Recorder) Deliver(tick election.Time, number int) {
	r.arrive(Event{Kind: Deliver, Tick: tick, Number: number})
}

// Drop records that the message of that number will never arrive.
func (r *Recorder) Drop(tick election.Time, number int, cause string) {
	r.arrive(Event{Kind: Drop, Tick: tick, Number: number, Cause: cause})
}

func (r *Recorder) arrive(event Event) {
	if r.full() {
		return
	}
	send := r.sends[event.Number-1]
	event.Node, event.Peer, event.Message = send.to, &send.from, send.message
	r.Record(event)
}

// State records a process's state and view, if either has changed. Call it after each step.
func (r *Recorder) State(tick election.Time, node int, process election.Process) {
	if r.truncated || r.err != nil {
		return
	}
	event := DescribeState(r.setup.Graph, node, process)
	last := &r.states[node]
	if bytes.Equal(event.State, last.state) && reflect.DeepEqual(event.View, last.view) {
		return
	}
	*last, event.Tick = snapshot{event.State, event.View}, tick
	r.Record(event)
}

// Err returns the first error, if any.
func (r *Recorder) Err() error { return r.err }

// Close ends the trace with the election's result.
func (r *Recorder) Close(result instance.Report) error {
	if r.err != nil {
		return r.err
	}
	return r.sink.Finish(End{Kind: Result, Events: r.events, Truncated: r.truncated, Result: result})
}

var classNames = [...]string{
	election.ClassElection: "election",
	election.ClassAnnounce: "announce",
	election.ClassControl:  "control",
}

// Describe returns a message's content.
func Describe(message election.Message) *Message {
	return &Message{Type: inspect.TypeName(message), Class: classNames[election.ClassOf(message)], Fields: inspect.JSON(message)}
}

// DescribeState returns the State event of a node's process, without a tick.
func DescribeState(g *topology.Graph, node int, process election.Process) Event {
	event := Event{Kind: State, Node: node, State: inspect.JSON(process)}
	viewer, ok := process.(election.Viewer)
	if !ok {
		return event
	}
	view := viewer.View()
	event.View = &View{Role: view.Role, Group: view.Group}
	for _, port := range view.Tree {
		if port >= 0 && int(port) < g.OutDegree(node) {
			peer, _ := g.Link(node, port)
			event.View.Tree = append(event.View.Tree, peer)
		}
	}
	return event
}
