package netrun

import (
	"errors"
	"fmt"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun/synchroniser"
	"github.com/hustings/hustings/internal/lab/trace"
)

// A node hosts one process, and sees the election through to an outcome that all
// nodes share. It is pure.
//
// A process that has decided may still be needed as a relay, or may yet change
// its mind, so nodes wait until the whole network is quiet. They find that out
// as Dijkstra and Scholten (1980) do. Every message is a debt. A node pays at once,
// except for the message that woke it, which it pays when it has no timer and
// nobody owes it anything. At the start each node owes its parent in the tree.
// So when the root is owed nothing, nothing is running and nothing is in flight.
//
// The root then polls the tree, and floods the outcome: the leader if all agree
// on one, or else what is wrong. A node that meets a problem floods it at once.
type node struct {
	place
	setup    *instance.Setup
	channels map[election.ID]*channel
	living   []election.ID // who takes part, ascending; nil until that is known
	hurried  bool          // a neighbour's patience has run out
	asked    election.ID   // whom it last told to hurry

	observer *observer
	process  election.Process // the observer, or the synchroniser around it
	now      election.Time
	timers   synchroniser.Timers
	halted   bool
	loopback []election.Message // sent to itself, on a ring of one

	awake   bool
	wokenBy election.ID
	owed    map[election.ID]int // by each neighbour; no entry is 0

	polled  bool
	awaited []election.ID // children that have yet to vote
	vote    item

	outcome *item
	knowing map[election.ID]bool // neighbours that have sent an outcome
}

func newNode(s *instance.Setup, p place, record bool) *node {
	n := &node{
		place: p, setup: s, channels: map[election.ID]*channel{},
		observer: &observer{id: p.id, revises: s.Algorithm.Model.Revises, record: record},
		owed:     map[election.ID]int{}, knowing: map[election.ID]bool{},
	}
	for _, id := range p.neighbours {
		n.channels[id] = &channel{}
	}
	if !tolerant(s) {
		n.begin(slices.Sorted(slices.Values(s.IDs)))
	}
	return n
}

// takesPart reports whether a node is in the election, or may yet be.
func (n *node) takesPart(id election.ID) bool {
	_, found := slices.BinarySearch(n.living, id)
	return found || n.living == nil
}

func (n *node) flood(it item) {
	for _, c := range n.channels {
		c.push(it)
	}
}

// muster is told which neighbours are linked, until the election has begun. The
// lowest id there says who takes part: as soon as all are there, or once any
// node's patience has run out.
func (n *node) muster(present []election.ID, impatient bool) {
	if n.living != nil || n.outcome != nil {
		return
	}
	impatient = impatient || n.hurried
	living := slices.Sorted(slices.Values(append(slices.Clone(present), n.id)))
	switch first := living[0]; {
	case first == n.id && (impatient || len(present) == len(n.neighbours)):
		n.adopt(living)
	case first != n.id && impatient && n.asked != first:
		n.asked = first
		n.channels[first].push(item{Kind: kindHurry})
	}
}

// adopt begins an election that may have absentees. They are told too, in case
// they turn up late.
func (n *node) adopt(living []election.ID) {
	n.flood(item{Kind: kindBegin, Living: living})
	if n.parent, n.children = living[0], nil; n.parent == n.id {
		n.parent, n.children = election.None, living[1:]
	}
	n.begin(living)
}

func (n *node) begin(living []election.ID) {
	n.living, n.awake, n.wokenBy = living, true, n.parent
	for _, child := range n.children {
		n.owed[child]++
	}
	n.step(func() {
		// Under the synchroniser every message takes one tick.
		info := n.setup.Info(n.position, 1)
		n.observer.process = n.setup.Algorithm.New(info)
		n.process = n.observer
		if _, votes := n.observer.process.(election.Termed); votes && 2*len(living) <= len(n.setup.IDs) {
			panic(fmt.Sprintf("it needs a majority of the %d nodes, and only %s came", len(n.setup.IDs), instance.List(living)))
		}
		if synchronised(n.setup) {
			config := synchroniser.Config{Ports: info.Ports, InPorts: info.InPorts, Diameter: n.setup.Graph.Diameter(), MaxTicks: 2 * maxPulses}
			for port, id := range n.out {
				if !n.takesPart(id) {
					config.Dead = append(config.Dead, election.Port(port))
				}
			}
			n.process = synchroniser.Wrap(n.observer, config)
		}
		n.process.Start(environment{n})
	})
}

// step runs the algorithm's code, which may panic on a message it did not expect.
func (n *node) step(action func()) {
	defer func() {
		if cause := recover(); cause != nil {
			n.fail(fmt.Errorf("%s failed: %v", n.setup.Algorithm.Name, cause))
		}
	}()
	action()
	for ; len(n.loopback) > 0 && !n.halted; n.loopback = n.loopback[1:] {
		n.process.Receive(environment{n}, n.in[n.id], n.loopback[0])
	}
	if !n.awake || len(n.timers) > 0 || len(n.owed) > 0 {
		return
	}
	if n.awake = false; n.wokenBy == election.None {
		n.poll()
	} else {
		n.pay(n.wokenBy)
	}
}

// advance moves the clock of an asynchronous algorithm.
func (n *node) advance(now election.Time) {
	if n.now = now; len(n.timers) == 0 || n.outcome != nil {
		return
	}
	n.step(func() {
		for timer := range n.timers.Due(now) {
			n.process.Timeout(environment{n}, timer)
		}
	})
}

func (n *node) pay(creditor election.ID) { n.channels[creditor].push(item{Kind: kindCredit}) }

// receive takes a frame from a neighbour.
func (n *node) receive(from election.ID, f frame) {
	items, err := n.channels[from].accept(f)
	for _, it := range items {
		n.knowing[from] = n.knowing[from] || it.Kind == kindEnd
		if err == nil && n.outcome == nil && n.takesPart(from) {
			err = n.handle(from, it)
		}
	}
	if err != nil {
		n.blame(from, err)
	}
}

func (n *node) blame(neighbour election.ID, err error) {
	if n.takesPart(neighbour) {
		n.fail(fmt.Errorf("bad message from %d: %w", neighbour, err))
	}
}

var errOutOfTurn = errors.New("it is out of turn")

func (n *node) handle(from election.ID, it item) error {
	switch {
	case it.Kind == kindEnd && it.Problem != "":
		n.end(item{Kind: kindEnd, Problem: legible(it.Problem)})
	case it.Kind == kindHurry && tolerant(n.setup):
		n.hurried = true
	case it.Kind == kindBegin && tolerant(n.setup):
		return n.join(from, it.Living)
	case n.living == nil:
		return errOutOfTurn
	case it.Kind == kindMessage && !n.polled:
		return n.deliver(from, it)
	case it.Kind == kindCredit && n.owed[from] > 0:
		n.step(func() {
			if n.owed[from]--; n.owed[from] == 0 {
				delete(n.owed, from)
			}
		})
	case it.Kind == kindPoll && from == n.parent && !n.awake && !n.polled:
		n.poll()
	case it.Kind == kindVote && slices.Contains(n.awaited, from):
		n.count(from, it)
	case it.Kind == kindEnd && n.polled && len(n.awaited) == 0 && n.vote.Problem == "" && n.agrees(it.Leader):
		n.end(it)
	default:
		return errOutOfTurn
	}
	return nil
}

func (n *node) join(from election.ID, living []election.ID) error {
	for i, id := range living {
		if _, known := n.setup.Position(id); !known || i > 0 && living[i-1] >= id {
			return errors.New("its list of the living is not a list of ids")
		}
	}
	switch {
	case len(living) == 0:
		return errors.New("its list of the living is empty")
	case n.living == nil && !slices.Contains(living, n.id):
		// The others' election is sound and may go on, so this outcome is not flooded.
		// The list is, for the sake of any that began with another and wait for this node.
		n.flood(item{Kind: kindBegin, Living: living})
		n.living = []election.ID{n.id}
		n.outcome = &item{Kind: kindEnd, Problem: fmt.Sprintf("%d is too late: the election began among %s", n.id, instance.List(living))}
	case n.living == nil:
		n.adopt(living)
	case !slices.Equal(living, n.living):
		n.fail(fmt.Errorf("it began the election among %s, but %d says that it is among %s", instance.List(n.living), from, instance.List(living)))
	}
	return nil
}

func (n *node) deliver(from election.ID, it item) error {
	port, linked := n.in[from]
	if !linked {
		return errors.New("the link runs the other way")
	}
	known := n.setup.Algorithm.Messages
	if it.Type == "" && synchronised(n.setup) {
		known, it.Type = []election.Message{synchroniser.Pulse{}}, "Pulse"
	}
	message, err := wire.DecodeMessage(known, it.Type, it.Body)
	if err != nil {
		return err
	}
	if n.awake {
		n.pay(from)
	} else {
		n.awake, n.wokenBy = true, from
	}
	n.step(func() {
		if !n.halted {
			n.process.Receive(environment{n}, port, message)
		}
	})
	return nil
}

func (n *node) poll() {
	n.polled, n.awaited = true, slices.Clone(n.children)
	for _, child := range n.children {
		n.channels[child].push(item{Kind: kindPoll})
	}
	n.vote = item{Kind: kindVote, Leader: n.observer.decision}
	if n.vote.Leader == election.None {
		n.vote.Problem = fmt.Sprintf("all is quiet, and %d knows of no leader", n.id)
	}
	n.count(n.id, n.vote)
}

// agrees reports whether a leader is the one that this node's subtree decided on.
// Anonymous followers know only that another leads.
func (n *node) agrees(leader election.ID) bool {
	return leader == n.vote.Leader || n.vote.Leader == election.Another && n.setup.Algorithm.Model.Anonymous
}

func (n *node) count(from election.ID, vote item) {
	n.awaited = slices.DeleteFunc(n.awaited, func(id election.ID) bool { return id == from })
	switch {
	case n.vote.Problem != "":
	case vote.Problem != "":
		n.vote.Problem = legible(vote.Problem)
	case n.agrees(vote.Leader):
		n.vote.Leader = vote.Leader
	case vote.Leader != election.Another || !n.setup.Algorithm.Model.Anonymous:
		n.vote.Problem = fmt.Sprintf("%d takes %d as its leader, but %d takes %d", n.id, n.vote.Leader, from, vote.Leader)
	}
	switch {
	case len(n.awaited) > 0:
	case n.parent != election.None:
		n.channels[n.parent].push(n.vote)
	case n.vote.Problem != "":
		n.end(item{Kind: kindEnd, Problem: n.vote.Problem})
	case n.vote.Leader == election.Another:
		n.end(item{Kind: kindEnd, Problem: "all is quiet, and nobody claims to lead"})
	case !n.takesPart(n.vote.Leader):
		n.end(item{Kind: kindEnd, Problem: fmt.Sprintf("all take %d as their leader, but it took no part", n.vote.Leader)})
	default:
		n.end(item{Kind: kindEnd, Leader: n.vote.Leader})
	}
}

func (n *node) fail(err error) {
	n.end(item{Kind: kindEnd, Problem: legible(fmt.Sprintf("node %d: %v", n.id, err))})
}

// end keeps the first outcome that it is given, and passes it on.
func (n *node) end(outcome item) {
	if n.outcome == nil {
		n.outcome = &outcome
		n.flood(outcome)
	}
}

// legible makes a problem, which may quote a peer, fit to print and to pass on.
func legible(problem string) string { return trace.Printable(fmt.Sprintf("%.2000s", problem)) }
