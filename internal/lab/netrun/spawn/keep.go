package spawn

import (
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/hustings/hustings/election"
)

// Event is news from the nodes that [Keep] runs.
type Event struct {
	Kind EventKind   `json:"event"`
	ID   election.ID `json:"id"`
	PID  int         `json:"pid,omitempty"` // of the node's process
}

// EventKind says what has become of the node in an [Event].
type EventKind string

// The kinds of event.
const (
	Started EventKind = "started"
	Leader  EventKind = "leader" // every running node now follows it
	Ended   EventKind = "ended"
)

// Keep starts the nodes, and lets them replace each leader that is killed, until
// ctx ends or no node is left. It calls report for one event at a time.
func Keep(ctx context.Context, config Config, report func(Event)) error {
	running, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	children, common, err := launch(running, config)
	defer func() { abort(nil); reap(children) }()
	if err != nil {
		return err
	}
	common.Keep, common.MaxDelay = true, config.MaxDelay
	// Every node dials, and soon gives up on a neighbour, as any may be killed or frozen.
	common.Crowded = false
	t := tally{report: report, decisions: map[election.ID]election.ID{}, pids: map[election.ID]int{}}
	for _, c := range children {
		t.decisions[c.id], t.pids[c.id] = election.None, c.command.Process.Pid
		report(Event{Started, c.id, t.pids[c.id]})
	}
	var group sync.WaitGroup
	for _, c := range children {
		group.Go(func() {
			if err := c.follow(common, t.decide); err != nil {
				abort(err)
			} else if running.Err() == nil {
				t.end(c.id)
			}
		})
	}
	if group.Wait(); ctx.Err() != nil {
		return nil
	}
	abort(errors.New("every node has ended"))
	return context.Cause(running)
}

// follow passes on a child's decisions until it ends. Only a problem that the
// child reports is an error: to be killed is not.
func (c *child) follow(own orders, decide func(id, leader election.ID)) error {
	own.ID = c.id
	_ = json.NewEncoder(c.input).Encode(own) // if it has been killed already, reading fails too
	var a answer
	for c.read(&a) == nil {
		if a.Problem != "" {
			return errors.New(a.Problem)
		}
		decide(c.id, a.Result.Decision)
	}
	return nil
}

// A tally reports each leader on which the running nodes come to agree.
type tally struct {
	report func(Event)
	pids   map[election.ID]int

	lock      sync.Mutex
	decisions map[election.ID]election.ID // of the running nodes
	leader    election.ID                 // the last one reported
}

func (t *tally) decide(id, leader election.ID) {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.decisions[id] = leader
	t.count()
}

func (t *tally) end(id election.ID) {
	t.lock.Lock()
	defer t.lock.Unlock()
	delete(t.decisions, id)
	t.report(Event{Ended, id, t.pids[id]})
	t.count()
}

func (t *tally) count() {
	choices := slices.Compact(slices.Collect(maps.Values(t.decisions)))
	if len(choices) != 1 || choices[0] == t.leader {
		return
	}
	if _, running := t.decisions[choices[0]]; running {
		t.leader = choices[0]
		t.report(Event{Leader, t.leader, t.pids[t.leader]})
	}
}
