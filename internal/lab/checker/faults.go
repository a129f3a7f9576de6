package checker

import (
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/checker/explore"
	"github.com/hustings/hustings/internal/lab/instance"
)

// Crashes, recoveries, and the noticing that follows them. As in the simulator, a
// follower notices that its leader has crashed within a timeout, but here it may do
// so at any moment until then. And when all is quiet, a process that is adrift
// notices that, once for each fault.

// The arguments of inputHost: what the host does to a node.
const (
	hostCrash   uint32 = iota
	hostRecover        // it has yet to start
	hostWait           // a tick passes with its leader down
	hostRelent         // its leader is back
	hostNotice
	hostRouse // plus the faults so far: a notice for being adrift
)

// noticed is local.waited once it has been told that its leader is silent.
const noticed = -1

// orphaned reports whether a node has yet to notice that its leader is down.
func (x *expander) orphaned(state explore.State, l *local) bool {
	if l.stopped || l.waited == noticed || l.leaderAt < 0 {
		return false
	}
	return x.locals.Get(state[l.leaderAt]).crashed
}

// surveyOrphans lists who may notice a crashed leader, and says whether any must before time passes.
func (x *expander) surveyOrphans(state explore.State) (urgent bool) {
	for node, l := range x.here {
		if x.orphaned(state, l) {
			x.events = append(x.events, event{kind: eventNotice, node: node, subject: subject{index: int(hostNotice)}})
			urgent = urgent || l.waited >= instance.NoticeAfter(x.maxDelay)
		}
	}
	return urgent
}

// surveyFaults lists the events that the host may cause, and sets x.quiet.
func (x *expander) surveyFaults() {
	down, recovered := 0, 0
	for _, l := range x.here {
		if recovered += l.lives; l.crashed {
			down++
		}
	}
	if changes := down + 2*recovered; len(x.events) == 0 && x.notices && changes > 0 {
		for _, node := range x.setup.Adrift(x.outcome()) {
			if l := x.here[node]; l.roused < changes && !l.stopped {
				x.events = append(x.events, event{kind: eventNotice, node: node, subject: subject{index: int(hostRouse) + changes}})
			}
		}
	}
	x.quiet, x.recovered = len(x.events) == 0, recovered
	for node, l := range x.here {
		switch {
		case !l.crashed && down+recovered < x.crashes:
			x.events = append(x.events, event{kind: eventCrash, node: node})
		case l.crashed && recovered < x.recoveries:
			x.events = append(x.events, event{kind: eventRecover, node: node})
		}
	}
}

// tickOrphans counts a tick towards each orphan's timeout.
func (x *expander) tickOrphans(state explore.State) {
	for node := range x.nodes {
		switch l := x.locals.Get(state[node]); {
		case x.orphaned(state, l):
			state[node] = x.steps.Get(stepOf(state[node], inputHost, hostWait)).next
		case l.waited > 0:
			state[node] = x.steps.Get(stepOf(state[node], inputHost, hostRelent)).next
		}
	}
}

// host does to a node what needs no handler, and reports whether that was all.
func (e *env) host(argument uint32) bool {
	switch m := e.model; argument {
	case hostCrash:
		e.crashed, e.stopped = true, m.recoveries == 0
		e.decision, e.leaderAt, e.timers, e.waited, e.roused = election.None, -1, nil, 0, 0
		if !e.stopped { // messages may yet reach its next life
			crashed, _ := e.snapshot(e.process)
			e.process, e.processKey = e.snapshot(m.setup.Reborn(e.node, max(1, m.maxDelay), crashed))
		}
	case hostRecover:
		e.crashed, e.started = false, false
		e.lives++
	case hostWait:
		e.waited++
	case hostRelent:
		e.waited = 0
	default:
		return false
	}
	return true
}

func (e *env) notice(argument uint32) {
	if argument == hostNotice {
		e.waited = noticed
	} else {
		e.roused = int(argument - hostRouse)
	}
	if noticer, ok := e.process.(election.Noticer); ok {
		noticer.Notice(e)
	}
}
