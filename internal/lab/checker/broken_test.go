package checker

import (
	"math/rand/v2"

	"github.com/hustings/hustings/election"
)

// erratic is a random state machine. What it does is a function of its seed,
// its state and the event, so it is deterministic, and hardly ever correct.
type erratic struct {
	seed  uint64
	id    election.ID
	ports int
	mood  uint64
	fuel  int  // events that it will still act on
	deaf  bool // it ignores messages in some moods, and heeds them in others
	loops bool // acting takes no fuel
}

type noise struct{ Kind uint64 }

func newErratic(random *rand.Rand) election.Algorithm {
	seed, fuel, deaf, loops := random.Uint64(), 2+random.IntN(3), random.IntN(2) == 0, random.IntN(4) == 0
	return election.Algorithm{
		Name:  "erratic",
		Model: election.Model{Timing: election.Timing(random.IntN(3)), Revises: random.IntN(2) == 0},
		New: func(info election.Info) election.Process {
			return &erratic{seed: seed + uint64(info.ID), id: info.ID, ports: info.Ports, fuel: fuel, deaf: deaf, loops: loops}
		},
	}
}

func (p *erratic) Start(env election.Env) { p.act(env, 0) }

func (p *erratic) Timeout(env election.Env, timer election.Timer) { p.act(env, 1+uint64(timer)) }

func (p *erratic) Receive(env election.Env, from election.Port, message election.Message) {
	if kind := message.(noise).Kind; !p.deaf || kind != p.mood {
		p.act(env, 4+2*uint64(from)+kind)
	}
}

func (p *erratic) act(env election.Env, event uint64) {
	if p.fuel == 0 {
		return
	}
	random := rand.New(rand.NewPCG(p.seed, event<<16|p.mood<<8|uint64(p.fuel)))
	p.mood = random.Uint64N(3)
	// A step that takes no fuel causes only one more, so the states are finite.
	free := p.loops && event > 0 && p.fuel == 1
	effects := 1
	if !free {
		p.fuel--
		effects += random.IntN(2)
	}
	for range effects {
		switch choice := random.IntN(16); {
		case choice < 10:
			env.Send(election.Port(random.IntN(p.ports)), noise{random.Uint64N(2)})
		case choice < 12:
			env.SetTimer(election.Timer(random.IntN(2)), election.Duration(random.IntN(5)))
		case choice == 12:
			env.StopTimer(0)
		case choice == 13 && event > 0:
			env.Halt()
		case event > 0:
			env.Decide(p.id)
		}
	}
}

// mutant is a correct process that goes wrong once, in a way that depends on the
// order in which its messages arrive.
type mutant struct {
	election.Process
	id    election.ID
	after int // messages
	port  election.Port
	flaw  int
}

func mutate(a election.Algorithm, random *rand.Rand) election.Algorithm {
	build, victim := a.New, election.ID(1+random.IntN(2))
	flawed := mutant{id: victim, after: 1 + random.IntN(5), port: election.Port(random.IntN(2)), flaw: random.IntN(4)}
	a.New = func(info election.Info) election.Process {
		if info.ID != victim {
			return build(info)
		}
		p := flawed
		p.Process = build(info)
		return &p
	}
	return a
}

func (p *mutant) Receive(env election.Env, from election.Port, message election.Message) {
	strikes := p.after == 1 && from == p.port
	p.after = max(0, p.after-1)
	switch {
	case !strikes:
		p.Process.Receive(env, from, message)
	case p.flaw == 0: // the message is overlooked
	case p.flaw == 1:
		p.Process.Receive(env, from, message)
		p.Process.Receive(env, from, message)
	case p.flaw == 2:
		env.Decide(p.id)
		p.Process.Receive(env, from, message)
	default:
		env.Halt()
	}
}
