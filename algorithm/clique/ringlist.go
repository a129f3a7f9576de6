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
// It takes at most kN messages, but each holds up to N ids. After the first
// election all the followers may notice at once, so from then on a process signs no
// list whose author is below that of one it has signed, and only one list comes home.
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
	List struct {
		Visited []election.ID
		Round   Round `json:",omitempty"`
	}
	// Result carries the winner round the ring.
	Result struct {
		election.Announcement
		Leader  election.ID
		Visited []election.ID
		Round   Round `json:",omitempty"`
	}
	// Ack says that a List or a Result has arrived.
	Ack struct{ election.Control }
)

type ringList struct {
	roster
	initiator bool
	round     Round
	leader    election.ID        // the result of this round, once it is known
	signed    election.ID        // until then, in a later round: the highest author of a list that it has signed
	unacked   []election.Message // sent to the successor, oldest first
	skipped   int                // silent positions between this one and the successor
}

func (p *ringList) Start(env election.Env) {
	if p.initiator {
		p.visit(env, List{})
	}
}

func (p *ringList) Notice(env election.Env) { p.open(env) }

// open sends a list round for a new election.
func (p *ringList) open(env election.Env) { p.visit(env, List{Round: p.round + 1}) }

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
	switch m := message.(type) {
	case List:
		p.enter(env, m.Round)
		p.sign(env, m)
	case Result:
		p.enter(env, m.Round)
		p.accept(env, m)
	}
}

func (p *ringList) enter(env election.Env, round Round) {
	if round > p.round {
		p.round, p.leader, p.signed = round, election.None, election.None
		p.unacked, p.skipped = nil, 0
		env.StopTimer(silence)
		env.Decide(election.None)
	}
}

func (p *ringList) sign(env election.Env, m List) {
	author := p.id
	if len(m.Visited) > 0 {
		author = m.Visited[0]
	}
	switch {
	case p.leader != election.None && (p.round > 0 || formula.Largest(m.Visited) > p.leader):
		p.open(env) // a process has recovered
	case m.Round < p.round || author < p.signed:
	case slices.Contains(m.Visited, p.id):
		p.accept(env, Result{Leader: slices.Max(m.Visited), Round: p.round})
	default:
		if p.round > 0 {
			p.signed = author
		}
		p.pass(env, List{slices.Concat(m.Visited, []election.ID{p.id}), p.round})
	}
}

func (p *ringList) accept(env election.Env, m Result) {
	switch {
	case m.Round < p.round || slices.Contains(m.Visited, p.id) || !slices.Contains(p.members, m.Leader):
	case m.Leader < p.id || p.leader != election.None && m.Leader != p.leader:
		p.open(env) // a process has crashed or recovered since a list passed it
	default:
		p.leader, p.signed = m.Leader, election.None
		env.Decide(m.Leader)
		p.pass(env, Result{Leader: m.Leader, Visited: slices.Concat(m.Visited, []election.ID{p.id}), Round: p.round})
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
	unanswered, round := p.unacked, p.round
	p.unacked = nil
	p.skipped++
	for _, message := range unanswered {
		if p.round == round {
			p.pass(env, message)
		}
	}
	if len(p.unacked) == 0 {
		p.skipped = 0
	}
}
