package checker

import (
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/trace"
)

// Counterexample is a run that violates a property.
type Counterexample struct {
	instance.Violation
	IDs        []election.ID `json:"ids"`
	Initiators []election.ID `json:"initiators"`
	Steps      []Step        `json:"steps"`
	Trace      *trace.Trace  `json:"-"`
}

// Step is one event, in words, and what its process did.
type Step struct {
	Time    *election.Time `json:"time,omitempty"` // only in a model that has time
	Text    string         `json:"text"`
	Effects []string       `json:"effects,omitempty"`
}

// teller records a path through a model as a trace.
type teller struct {
	*expander
	recorder *trace.Recorder
	tick     election.Time    // counts steps, if the model has no time
	inFlight map[int][]flight // by the index of a queue
	messages instance.Messages
	opened   []int // where in the trace each step begins
	trace    trace.Trace
}

type flight struct {
	letter uint32
	number int
}

func (m *model) tell(found explore.Result, spec *instance.Spec) (*Counterexample, error) {
	t := &teller{expander: m.newExpander(), inFlight: map[int][]flight{}}
	t.recorder = trace.NewRecorder(m.setup, &t.trace, trace.Options{Source: "check", Unit: m.maxDelay, Spec: spec})
	t.observe = t.record
	state := slices.Clone(m.initial)
	follow := func(path []int) {
		for _, choice := range path {
			_ = t.take(state, t.choices(state)[choice]) // the search has taken this step
		}
		t.survey(state)
	}
	follow(found.Path)
	violation := t.judge()
	if first := len(t.opened) + 1; found.Loop != nil {
		follow(found.Loop)
		violation = new(instance.Violated(instance.Termination, "an endless cycle: steps %d to %d can repeat for ever", first, len(t.opened)))
	}
	report := m.setup.Report(t.outcome(), t.messages)
	report.Fail(*violation)
	if err := t.recorder.Close(report); err != nil {
		return nil, err
	}
	return &Counterexample{*violation, m.setup.IDs, m.setup.Initiators, t.narrate(), &t.trace}, nil
}

func (t *teller) record(e event, before explore.State) {
	if e.kind == eventTick {
		t.tick = t.tick.Add(t.ticksToWait(before))
		return
	}
	t.opened = append(t.opened, len(t.trace.Events))
	if !t.timed() {
		t.tick = election.Time(len(t.opened))
	}
	was := t.locals.Get(before[e.node])
	switch e.kind {
	case eventLose:
		cause := "lost"
		if was.crashed {
			cause = "crashed"
		}
		t.recorder.Drop(t.tick, t.land(e, before), cause)
		return
	case eventDeliver:
		t.recorder.Deliver(t.tick, t.land(e, before))
	case eventStart:
		t.note(trace.Event{Kind: trace.Start, Node: e.node})
	case eventTimeout:
		t.note(trace.Event{Kind: trace.Timeout, Node: e.node, Timer: &was.timers[e.index].name})
	case eventCrash:
		t.note(trace.Event{Kind: trace.Crash, Node: e.node})
	case eventRecover:
		_, kept := was.process.(election.Durable)
		t.note(trace.Event{Kind: trace.Recover, Node: e.node, Kept: kept})
		return
	case eventNotice:
		t.note(trace.Event{Kind: trace.Notice, Node: e.node})
	}
	t.recordStep(was, t.stepFor(before, e), before)
}

func (t *teller) recordStep(was *local, s *step, before explore.State) {
	is := t.locals.Get(s.next)
	if is.decision != was.decision && !is.crashed {
		t.note(trace.Event{Kind: trace.Decide, Node: is.node, Leader: is.decision})
	}
	for _, sent := range s.sends {
		to, message := sent.to, t.letters.Get(sent.letter).message
		t.messages.Add(election.ClassOf(message), 1)
		t.inFlight[sent.queue] = append(t.inFlight[sent.queue], flight{sent.letter, t.recorder.Send(t.tick, is.node, to, message)})
		t.discardIfStopped(sent.queue, t.locals.Get(before[to]))
	}
	if !is.stopped && !is.crashed {
		t.recorder.State(t.tick, is.node, is.process)
	} else if !is.crashed && is.fault == nil {
		t.note(trace.Event{Kind: trace.Halt, Node: is.node})
	}
	for _, at := range t.inbound[is.node] {
		t.discardIfStopped(at, is)
	}
}

func (t *teller) note(e trace.Event) {
	e.Tick = t.tick
	t.recorder.Record(e)
}

// land returns the number of the oldest message that matches the one an event takes.
func (t *teller) land(e event, before explore.State) int {
	letter, flights := t.queues.Get(before[e.queue]).items[e.index].letter, t.inFlight[e.queue]
	i := slices.IndexFunc(flights, func(f flight) bool { return f.letter == letter })
	number := flights[i].number
	t.inFlight[e.queue] = slices.Delete(flights, i, i+1)
	return number
}

func (t *teller) discardIfStopped(queue int, receiver *local) {
	if !receiver.stopped || receiver.fault != nil {
		return
	}
	cause := "halted"
	if receiver.crashed {
		cause = "crashed"
	}
	for _, f := range t.inFlight[queue] {
		t.recorder.Drop(t.tick, f.number, cause)
	}
	delete(t.inFlight, queue)
}

func (t *teller) narrate() (steps []Step) {
	for i, e := range t.trace.Events {
		switch text := t.trace.Header.Narrate(e); {
		case len(steps) < len(t.opened) && t.opened[len(steps)] == i:
			step := Step{Text: text}
			if t.timed() {
				step.Time = new(e.Tick)
			}
			steps = append(steps, step)
		case e.Kind != trace.State:
			last := &steps[len(steps)-1]
			last.Effects = append(last.Effects, text)
		}
	}
	return steps
}
