package clique

import (
	"cmp"
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// NextInLine settles the succession beforehand, in a list that everyone shares.
// An initiator probes one entry at a time, giving each T to declare Victory, and a
// process that is probed leads. On reaching its own entry the initiator leads. If
// the whole list is dead, it falls back on [BullyDirect].
//
// With no list given, it is every id, highest first. If f dead entries come before
// the first live one, it takes at most k(f+2) messages: usually just two.
//
// Gholipour and others (2009).
func NextInLine(succession ...election.ID) election.Algorithm {
	succession = slices.Clone(succession)
	// heir returns the first live entry, if any, and how many dead ones precede it.
	heir := func(in election.Instance) (election.ID, int64) {
		line := without(succession, without(succession, in.IDs))
		if len(succession) == 0 {
			line = slices.Sorted(slices.Values(in.IDs))
			slices.Reverse(line)
		}
		if alive := living(in, line); len(alive) > 0 {
			return alive[0], int64(slices.Index(line, alive[0]))
		}
		return election.None, int64(len(line))
	}
	return election.Algorithm{
		Name:   "next-in-line",
		Idea:   "Everyone shares a list of successors. An initiator probes them in turn, and the first that is alive leads.",
		Origin: "Gholipour and others 2009",
		New: func(info election.Info) election.Process {
			p := &nextInLine{bullyDirect: newBullyDirect(info)}
			p.favoured = succession
			return p
		},
		Messages: []election.Message{Probe{}, Election{}, OK{}, Grant{}, Victory{}},
		Model:    model(),
		Winner: election.Winner{Rule: "first live in the list", Of: func(in election.Instance) election.ID {
			id, _ := heir(in)
			return cmp.Or(id, largestLive().Of(in))
		}},
		MessageBound: election.Bound{Formula: "k(f+2)", Of: func(in election.Instance) int64 {
			id, f := heir(in)
			if id == election.None {
				return formula.K(in)*f + bullyDirectMessages(in)
			}
			return formula.K(in) * (f + 2)
		}},
		TimeBound: election.Bound{Formula: "3f+2", Of: func(in election.Instance) int64 {
			id, f := heir(in)
			if id == election.None {
				return 3*f + 5
			}
			return 3*f + 2
		}},
	}
}

// Probe tells a process that everyone ahead of it in the list is dead.
type Probe struct {
	Round Round `json:",omitempty"`
}

type nextInLine struct {
	bullyDirect
	line   []election.ID // the entries still to be probed
	probed election.ID   // the last one probed, if there is no list
}

func (p *nextInLine) Start(env election.Env) {
	if p.initiator {
		p.begin(env)
	}
}

func (p *nextInLine) Notice(env election.Env) { p.notice(env, p.begin) }

func (p *nextInLine) begin(env election.Env) {
	p.line, p.probed = p.favoured, election.None
	p.probe(env)
}

func (p *nextInLine) probe(env election.Env) {
	switch entry := p.nextEntry(); entry {
	case election.None:
		p.poll(env)
	case p.id:
		p.lead(env)
	default:
		env.Send(p.portTo(entry), Probe{p.round})
		p.stage = probing
		p.await(env)
	}
}

// nextEntry takes the next member from the line, or None if it has run out.
func (p *nextInLine) nextEntry() election.ID {
	if len(p.favoured) == 0 {
		next := p.id
		for _, id := range p.members {
			if id > next && (id < p.probed || p.probed == election.None) {
				next = id
			}
		}
		p.probed = next
		return next
	}
	for len(p.line) > 0 {
		next := p.line[0]
		if p.line = p.line[1:]; slices.Contains(p.members, next) {
			return next
		}
	}
	return election.None
}

func (p *nextInLine) Receive(env election.Env, from election.Port, message election.Message) {
	if m, probed := message.(Probe); probed {
		current := p.join(env, m.Round, p.begin)
		if p.answer(env, from); current {
			p.lead(env)
		}
	} else {
		p.handle(env, from, message, p.begin)
	}
}

func (p *nextInLine) Timeout(env election.Env, timer election.Timer) {
	if p.stage == probing {
		p.probe(env)
	} else {
		p.bullyDirect.Timeout(env, timer)
	}
}
