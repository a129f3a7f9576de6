package scene

import (
	"fmt"
	"strings"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/trace"
	"github.com/hustings/hustings/internal/lab/ui/listing"
)

// mostSendsTold keeps a step's narration to one line. A broadcast counts as one.
const mostSendsTold = 2

// Builder is a [trace.Sink] that makes a scene. The zero value is ready to use.
type Builder struct {
	scene     Scene
	header    *trace.Header // nil unless the network is drawn
	roles     []string      // how each node was last described
	last      trace.Event
	sends     int           // different messages in the current step
	receivers []election.ID // of the latest of them
	events    int
	text      int
	truncated bool
}

// Of returns the scene of a whole trace.
func Of(t *trace.Trace) *Scene {
	var b Builder
	_ = t.Play(&b) // a Builder never fails
	return b.Scene(t.End.Result)
}

// Begin lays out the network.
func (b *Builder) Begin(header *trace.Header) error {
	b.scene = Scene{Source: header.Source, Algorithm: header.Algorithm, Unit: int64(header.Unit), Directed: header.Directed}
	if Fits(len(header.Nodes), len(header.Edges)) {
		b.header, b.roles = header, make([]string, len(header.Nodes))
		b.scene.place(header)
		// A trace may come from another program, whose algorithm only has the same name.
		if ours, err := algorithm.Lookup(header.Algorithm.Name); err == nil && ours.Idea == header.Algorithm.Idea {
			b.scene.Code = listing.Of(ours.Name)
		}
	}
	return nil
}

// Add takes the next event, unless the scene is full.
func (b *Builder) Add(e trace.Event) error {
	if b.truncated = b.events >= MaxEvents || b.text >= maxText; b.truncated || b.header == nil {
		return nil
	}
	b.events++
	if e.Kind == trace.Heal { // whatever else a stranger's trace says
		e.Node, e.Peer = trace.NoNode, nil
	}
	if b.opensStep(e) {
		b.scene.Steps = append(b.scene.Steps, Step{Kind: e.Kind, Tick: decimal(e.Tick), Node: e.Node, Peer: e.Peer, Text: b.header.Narrate(e)})
		b.sends = 0
	} else {
		b.tell(e)
	}
	b.apply(e)
	b.last = e
	return nil
}

func (b *Builder) opensStep(e trace.Event) bool {
	if len(b.scene.Steps) == 0 || e.Tick != b.last.Tick {
		return true
	}
	switch e.Kind {
	case trace.Send, trace.Decide, trace.Halt, trace.State:
		return e.Node != b.step().Node
	case trace.Drop:
		if b.header.Source == "check" { // so that steps are numbered as the checker tells them
			return e.Cause == "lost"
		}
		return b.last.Kind != trace.Send || b.last.Number != e.Number
	default:
		return true
	}
}

func (b *Builder) step() *Step { return &b.scene.Steps[len(b.scene.Steps)-1] }

// tell adds an event to the narration of the current step.
func (b *Builder) tell(e trace.Event) {
	switch {
	case e.Kind == trace.Send:
		b.tellSend(e)
	case e.Kind == trace.Drop, e.Kind == trace.State && (e.View == nil || e.View.Role+e.View.Group == ""):
	default:
		text := strings.TrimPrefix(b.header.Narrate(e), b.scene.Nodes[e.Node].ID+" ")
		if e.Kind == trace.State {
			if b.roles[e.Node] == text {
				return
			}
			b.roles[e.Node] = text
		}
		b.step().Effects = append(b.step().Effects, text)
	}
}

func (b *Builder) tellSend(e trace.Event) {
	step, message := b.step(), e.Message.String()
	if b.sends == 0 || b.last.Kind != trace.Send || b.last.Message.String() != message {
		b.sends, b.receivers = b.sends+1, nil
	}
	if b.sends > mostSendsTold {
		step.More++
		return
	}
	if b.receivers == nil {
		step.Effects = append(step.Effects, "")
	}
	b.receivers = append(b.receivers, b.header.Nodes[*e.Peer].ID)
	step.Effects[len(step.Effects)-1] = fmt.Sprintf("sends %s to %s", message, instance.List(b.receivers))
}

func (b *Builder) apply(e trace.Event) {
	step, index := b.step(), len(b.scene.Steps)-1
	switch e.Kind {
	case trace.Send:
		flight := Flight{From: e.Node, To: *e.Peer, Type: e.Message.Type, Class: e.Message.Class, Text: e.Message.String(), Sent: index, Ended: -1}
		b.scene.Flights = append(b.scene.Flights, flight)
		b.text += len(flight.Text)
	case trace.Deliver, trace.Drop:
		flight := &b.scene.Flights[e.Number-1]
		flight.Ended, flight.Lost = index, e.Cause
	case trace.Decide:
		step.Leader = new(leaderName(e.Leader))
	case trace.Halt:
		step.Halts = true
	case trace.State:
		step.State, step.View = string(e.State), e.View
		b.text += len(e.State)
	case trace.Crash:
		b.roles[e.Node] = ""
	}
}

func leaderName(id election.ID) string {
	switch id {
	case election.None:
		return ""
	case election.Another:
		return "another"
	default:
		return decimal(id)
	}
}

// Finish notes whether the trace holds the whole run.
func (b *Builder) Finish(end trace.End) error {
	b.truncated = b.truncated || end.Truncated
	return nil
}

// Scene returns the scene of a run that had that result. If the builder was
// given no trace, because the network does not fit, the scene is only the result.
func (b *Builder) Scene(result instance.Report) *Scene {
	s := b.scene
	s.Result, s.Algorithm.Name = result, result.Algorithm
	s.Nodes, s.Edges, s.Steps, s.Flights, s.Leaders = orEmpty(s.Nodes), orEmpty(s.Edges), orEmpty(s.Steps), orEmpty(s.Flights), []string{}
	for _, id := range result.Leaders {
		s.Leaders = append(s.Leaders, decimal(id))
	}
	if b.header == nil {
		s.Omitted = tooLarge(result)
	} else if b.truncated {
		s.Omitted = fmt.Sprintf("The run is too long to draw: these are its first %d events. The result is of the whole run.", b.events)
	}
	return &s
}

// orEmpty spares the page a null where it expects a list.
func orEmpty[T any](list []T) []T {
	if list == nil {
		return []T{}
	}
	return list
}
