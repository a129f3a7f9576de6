package clique

import (
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/election"
)

// Bully elects the largest id that is alive. A process sends Election to every
// higher id. If none answers in time, it leads. Any that is alive answers OK, and
// takes over by holding an election of its own; should no Victory follow, the
// first process tries again. A crashed leader that comes back finds nobody above
// it, and leads at once: hence the name.
//
// It takes at most m(m−1) messages, where m counts the ids from the lowest
// initiator upwards. That needs a process to start only on its first Election
// of a round: starting on each would cost 2^N−2.
//
// Garcia-Molina (1982).
func Bully() election.Algorithm {
	return election.Algorithm{
		Name:     "bully",
		Idea:     "A process challenges every higher id, and any that is alive takes over the election. The one that hears no answer leads.",
		Origin:   "Garcia-Molina 1982",
		New:      func(info election.Info) election.Process { return &bully{contender: newContender(info)} },
		Messages: []election.Message{Election{}, OK{}, Victory{}},
		Model:    model(),
		Winner:   largestLive(),
		MessageBound: election.Bound{Formula: "m(m−1)", Of: func(in election.Instance) int64 {
			below, _ := slices.BinarySearch(slices.Sorted(slices.Values(in.IDs)), formula.Smallest(in.Initiators))
			m := int64(len(in.IDs) - below)
			return m * (m - 1)
		}},
		TimeBound: constant("5", 5), // Election, T, Victory
	}
}

type bully struct {
	contender
	answered bool // while asking: a higher id is alive
	retried  bool // it has started again since it last heard a Victory
}

func (p *bully) Start(env election.Env) {
	if p.initiator {
		p.challenge(env)
	}
}

func (p *bully) Notice(env election.Env) { p.notice(env, p.challenge) }

func (p *bully) challenge(env election.Env) {
	if p.id == slices.Max(p.members) {
		p.lead(env)
		return
	}
	for port := range p.ports() {
		if p.peer(port) > p.id {
			env.Send(port, Election{p.round})
		}
	}
	p.stage, p.answered = asking, false
	p.await(env)
}

func (p *bully) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Election:
		current := p.join(env, m.Round, p.challenge)
		if p.answer(env, from); current && p.stage == idle {
			p.challenge(env)
		}
	case OK:
		if p.join(env, m.Round, p.challenge) && p.peer(from) > p.id {
			if m.Leading {
				p.follow(env, from)
			}
			p.answered = p.stage == asking
		}
	case Victory:
		p.hearVictory(env, from, m, p.challenge)
		p.answered, p.retried = p.answered && p.stage == asking, false
	}
}

func (p *bully) Timeout(env election.Env, _ election.Timer) {
	switch {
	case p.stage == asking && !p.answered:
		p.lead(env)
	case p.stage == asking:
		p.stage, p.answered = expecting, false
		p.await(env)
	case p.stage == expecting:
		// Those that answered may take this round to be over, and follow a dead leader.
		if !p.retried {
			p.round, p.retried = p.round+1, true
		}
		p.challenge(env)
	}
}
