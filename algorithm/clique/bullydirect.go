package clique

import (
	"slices"

	"github.com/hustings/hustings/election"
)

// BullyDirect is [Bully] without the cascade of elections. An Election draws only
// an OK. After T the initiator knows who is alive, and sends Grant to the highest
// of them, which leads; if nobody answered, it leads itself. Should no Victory
// follow a Grant, it tries again.
//
// An initiator with h higher ids causes at most 2h+1 messages.
//
// As in Petrov, Database Internals (2019).
func BullyDirect() election.Algorithm {
	return election.Algorithm{
		Name:   "bully-direct",
		Idea:   "An initiator asks every higher id whether it is alive, and tells the highest that answers to lead.",
		Origin: "Petrov 2019",
		New: func(info election.Info) election.Process {
			p := newBullyDirect(info)
			return &p
		},
		Messages:     []election.Message{Election{}, OK{}, Grant{}, Victory{}},
		Model:        model(),
		Winner:       largestLive(),
		MessageBound: election.Bound{Formula: "Σ(2h+1)", Of: bullyDirectMessages},
		TimeBound:    constant("5", 5), // T, Grant, Victory
	}
}

// Grant tells a process to lead.
type Grant struct {
	Round Round `json:",omitempty"`
}

// bullyDirect polls the members whose ids are at least floor or, if it has a list
// of candidates, those.
type bullyDirect struct {
	contender
	floor      election.ID   // None for the middle id, until that is needed
	candidates []election.ID // in ascending order
	best       election.ID   // while asking: the highest eligible id known to be alive
}

func newBullyDirect(info election.Info) bullyDirect {
	return bullyDirect{contender: newContender(info), floor: info.ID}
}

func (p *bullyDirect) eligible(id election.ID) bool {
	if len(p.candidates) == 0 {
		return id >= p.floor
	}
	_, listed := slices.BinarySearch(p.candidates, id)
	return listed
}

func (p *bullyDirect) Start(env election.Env) {
	if p.initiator {
		p.poll(env)
	}
}

func (p *bullyDirect) Notice(env election.Env) { p.notice(env, p.poll) }

func (p *bullyDirect) poll(env election.Env) {
	if p.floor == election.None {
		p.floor = upperHalf(p.members)[0]
	}
	p.stage, p.best = asking, election.None
	if p.eligible(p.id) {
		p.best = p.id
	}
	asked := false
	for port := range p.ports() {
		if p.eligible(p.peer(port)) {
			env.Send(port, Election{p.round})
			asked = true
		}
	}
	if asked {
		p.await(env)
	} else {
		p.choose(env)
	}
}

func (p *bullyDirect) choose(env election.Env) {
	switch p.best {
	case election.None: // no candidate is alive
		p.stage = idle
	case p.id:
		p.lead(env)
	default:
		env.Send(p.portTo(p.best), Grant{p.round})
		p.stage = expecting
		p.await(env)
	}
	p.best = election.None
}

func (p *bullyDirect) Receive(env election.Env, from election.Port, message election.Message) {
	p.handle(env, from, message, p.poll)
}

func (p *bullyDirect) handle(env election.Env, from election.Port, message election.Message, start campaign) {
	switch m := message.(type) {
	case Election:
		p.join(env, m.Round, start)
		p.answer(env, from)
	case OK:
		if p.join(env, m.Round, start) && p.eligible(p.peer(from)) {
			p.best = max(p.best, p.peer(from))
		}
		if m.Leading && m.Round == p.round {
			p.follow(env, from)
		}
	case Grant:
		if p.join(env, m.Round, start) {
			p.lead(env)
		} else {
			p.answer(env, from)
		}
	case Victory:
		p.hearVictory(env, from, m, start)
	}
	if p.stage != asking {
		p.best = election.None
	}
}

func (p *bullyDirect) Timeout(env election.Env, _ election.Timer) {
	switch p.stage {
	case asking:
		p.choose(env)
	case expecting:
		p.poll(env)
	}
}

func bullyDirectMessages(in election.Instance) (total int64) {
	ids := slices.Sorted(slices.Values(in.IDs))
	for _, initiator := range in.Initiators {
		below, _ := slices.BinarySearch(ids, initiator)
		total += pollMessages(len(ids) - below - 1)
	}
	return total
}

// pollMessages is the cost of asking so many processes, and granting to one.
func pollMessages(asked int) int64 {
	if asked <= 0 {
		return 0
	}
	return 2*int64(asked) + 1
}
