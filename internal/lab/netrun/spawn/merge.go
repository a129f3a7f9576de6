package spawn

import (
	"errors"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun"
	"github.com/hustings/hustings/internal/lab/trace"
)

var errDiverged = errors.New("cannot trace the run: the algorithm does not repeat itself, given the same events")

// merge writes the nodes' steps as one trace, in causal order: each goes in the
// first tick in which what it depends on has happened, or under the synchroniser
// in its own. It gives the steps to fresh processes, to recover what they sent
// and their states, and checks that these end as the real ones did.
func merge(config Config, results []netrun.Result, report instance.Report) error {
	s := config.Setup
	m := &merger{setup: s, lockStep: s.Algorithm.Model.Timing != election.Asynchronous}
	options := trace.Options{Source: "elect", Spec: &config.Spec}
	if m.lockStep {
		options.Unit = 1
	}
	m.recorder = trace.NewRecorder(s, config.Trace, options)
	for node, result := range results {
		m.actors = append(m.actors, &actor{
			merger: m, node: node, process: s.Algorithm.New(s.Info(node, 1)),
			steps: result.Steps, inboxes: make([][]parcel, s.Graph.InDegree(node)),
		})
	}
	for m.playTick() {
		m.tick++
	}
	for node, a := range m.actors {
		if len(a.steps) > 0 || a.decision != results[node].Decision || a.sent != results[node].Messages.Total {
			return errDiverged
		}
		for _, inbox := range a.inboxes {
			for _, p := range inbox {
				m.recorder.Drop(m.tick, p.number, "halted")
			}
		}
	}
	return m.recorder.Close(report)
}

type merger struct {
	setup    *instance.Setup
	lockStep bool
	recorder *trace.Recorder
	actors   []*actor
	tick     election.Time
}

// playTick reports whether a later tick may have anything to play.
func (m *merger) playTick() (more bool) {
	for _, a := range m.actors {
		for ; len(a.steps) > 0; a.steps = a.steps[1:] {
			step := a.steps[0]
			if m.lockStep && step.Now > m.tick {
				more = true
				break
			}
			if step.Kind == trace.Deliver && (len(a.inboxes[step.Port]) == 0 || a.inboxes[step.Port][0].sent == m.tick) {
				break
			}
			a.play(step)
			more = true
		}
	}
	return more
}

type parcel struct {
	message election.Message
	number  int
	sent    election.Time
}

// An actor goes through one node's steps again, and is its process's Env.
type actor struct {
	*merger
	node     int
	process  election.Process
	steps    []netrun.Step
	inboxes  [][]parcel // by port
	decision election.ID
	sent     int64
}

func (a *actor) record(event trace.Event) {
	event.Tick, event.Node = a.tick, a.node
	a.recorder.Record(event)
}

func (a *actor) play(step netrun.Step) {
	switch step.Kind {
	case trace.Start:
		a.record(trace.Event{Kind: trace.Start})
		a.process.Start(a)
	case trace.Timeout:
		a.record(trace.Event{Kind: trace.Timeout, Timer: &step.Timer})
		a.process.Timeout(a, step.Timer)
	default:
		p := a.inboxes[step.Port][0]
		a.inboxes[step.Port] = a.inboxes[step.Port][1:]
		a.recorder.Deliver(a.tick, p.number)
		a.process.Receive(a, step.Port, p.message)
	}
	a.recorder.State(a.tick, a.node, a.process)
}

func (a *actor) Send(port election.Port, message election.Message) {
	to, toPort := a.setup.Graph.Link(a.node, port)
	inbox := &a.actors[to].inboxes[toPort]
	*inbox = append(*inbox, parcel{message, a.recorder.Send(a.tick, a.node, to, message), a.tick})
	a.sent++
}

func (a *actor) Decide(leader election.ID) {
	if leader = a.setup.Meaning(a.node, leader); leader != a.decision {
		a.decision = leader
		a.record(trace.Event{Kind: trace.Decide, Leader: leader})
	}
}

// Draw repeats the real draws. If they run out, the run has diverged, which merge finds.
func (a *actor) Draw(int) (drawn int) {
	if step := &a.steps[0]; len(step.Draws) > 0 {
		drawn, step.Draws = step.Draws[0], step.Draws[1:]
	}
	return drawn
}

func (a *actor) Halt()              { a.record(trace.Event{Kind: trace.Halt}) }
func (a *actor) Now() election.Time { return a.steps[0].Now }

// The steps say when timers fired.
func (*actor) SetTimer(election.Timer, election.Duration) {}
func (*actor) StopTimer(election.Timer)                   {}
