package simulator

import (
	"github.com/hustings/hustings/internal/lab/simulator/engine"
	"github.com/hustings/hustings/internal/lab/trace"
)

func (r *run) observe(event engine.Event) {
	if sizes := r.options.Sizes; sizes != nil && event.Kind == engine.Sent {
		sizes.Pending = max(sizes.Pending, r.engine.InFlight())
		sizes.Message = max(sizes.Message, r.sizer.Words(event.Message))
	}
	if r.recorder == nil {
		return
	}
	now := r.engine.Now()
	switch event.Kind {
	case engine.Sent:
		r.recorder.Send(now, event.Node, event.Peer, event.Message)
	case engine.Delivered:
		r.recorder.Deliver(now, int(event.Number))
	case engine.Dropped:
		r.recorder.Drop(now, int(event.Number), string(event.Cause))
	case engine.Started:
		r.recorder.Record(trace.Event{Kind: trace.Start, Tick: now, Node: event.Node})
	case engine.TimedOut:
		r.recorder.Record(trace.Event{Kind: trace.Timeout, Tick: now, Node: event.Node, Timer: &event.Timer})
	case engine.Decided:
		r.recorder.Record(trace.Event{Kind: trace.Decide, Tick: now, Node: event.Node, Leader: event.Leader})
	case engine.Halted:
		r.recorder.Record(trace.Event{Kind: trace.Halt, Tick: now, Node: event.Node})
	}
}

func (r *run) afterStep(node int) {
	if node == engine.NoNode {
		return
	}
	process := r.engine.Process(node)
	r.watchTerms(process)
	if sizes := r.options.Sizes; sizes != nil {
		sizes.State = max(sizes.State, r.sizer.Words(process))
	}
	if r.recorder != nil {
		r.recorder.State(r.engine.Now(), node, process)
	}
}
