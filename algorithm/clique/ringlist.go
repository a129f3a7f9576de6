package clique

import (
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// RingList takes a roll-call round a ring that is laid over the complete graph, in
// order of position. An initiator sends a list on which each process writes its
// id. Every hop is acknowledged, and a successor that stays silent is skipped. When
// the list reaches a process that is already on it, it names all the living, and
// the largest of them goes round in the same way as the result.
//
// It takes at most kN messages, but each holds up to N ids.
//
// As in Tanenbaum, Distributed Operating Systems (1995).
func RingList() election.Algorithm {
	return election.Algorithm{
		Name:   "ring-list",
		Idea:   "A list goes round a logical ring, skipping the dead and collecting the ids of the living. The largest on it leads.",
		Origin: "Tanenbaum 1995",
		New: func(info election.Info) election.Process {
			return &ringList{roster: newRoster(info), initiator: info.Initiator}
		},
		Messages: []election.Message{List{}, Result{}, Ack{}},
		Model:    model(),
		Winner:   largestLive(),
		MessageBound: election.Bound{Formula: "kN", Of: func(in election.Instance) int64 {
			return formula.K(in) * formula.N(in)
		}},
		// Two laps, on which each of the f dead costs T instead of one hop.
		TimeBound: election.Bound{Formula: "2N+4f", Of: func(in election.Instance) int64 {
			return 2*formula.N(in) + 4*int64(len(in.Dead))
		}},
	}
}

type (
	// List collects the ids of the living.
	List struct{ Visited []election.ID }
	// Result carries the winner round the ring.
	Result struct {
		election.Announcement
		Leader  election.ID
		Visited []election.ID
	}
	// Ack says that a List or a Result has arrived.
	Ack struct{ election.Control }
)

type ringList struct {
	roster
	initiator bool
	unacked   []election.Message // sent to the successor, oldest first
	skipped   int                // silent positions between this one and the successor
}

func (p *ringList) Start(env election.Env) {
	if p.initiator {
		p.visit(env, List{})
	}
}

func (p *ringList) Receive(env election.Env, from election.Port, message election.Message) {
	switch message.(type) {
	case List, Result:
		env.Send(from, Ack{})
		p.visit(env, message)
	case Ack:
		if len(p.unacked) == 0 || from != p.successor() {
			return
		}
		if p.unacked = p.unacked[1:]; len(p.unacked) > 0 {
			p.await(env)
		} else {
			p.unacked, p.skipped = nil, 0 // the next message tries everyone afresh
			env.StopTimer(silence)
		}
	}
}

func (p *ringList) visit(env election.Env, message election.Message) {
	self := []election.ID{p.id}
	switch m := message.(type) {
	case List:
		if slices.Contains(m.Visited, p.id) {
			p.visit(env, Result{Leader: slices.Max(m.Visited)})
		} else {
			p.pass(env, List{slices.Concat(m.Visited, self)})
		}
	case Result:
		if !slices.Contains(m.Visited, p.id) && slices.Contains(p.members, m.Leader) {
			env.Decide(m.Leader)
			p.pass(env, Result{Leader: m.Leader, Visited: slices.Concat(m.Visited, self)})
		}
	}
}

// pass sends a message to the successor. With everyone else skipped, a process is
// its own successor.
func (p *ringList) pass(env election.Env, message election.Message) {
	if p.skipped == int(p.ports()) {
		p.visit(env, message)
		return
	}
	env.Send(p.successor(), message)
	if p.unacked = append(p.unacked, message); len(p.unacked) == 1 {
		p.await(env)
	}
}

// successor relies on the ports leading to the other members in order of position.
func (p *ringList) successor() election.Port {
	return election.Port(p.position+p.skipped) % p.ports()
}

func (p *ringList) Timeout(env election.Env, _ election.Timer) {
	unanswered := p.unacked
	p.unacked = nil
	p.skipped++
	for _, message := range unanswered {
		p.pass(env, message)
	}
	if len(p.unacked) == 0 {
		p.skipped = 0
	}
}
