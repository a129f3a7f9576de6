package mesh

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// Tree elects on a tree. A flood of wake-ups first reaches the leaves. Then
// tokens move inwards: a process that has heard from all its neighbours but one
// sends that one the smallest id so far. Two tokens cross on some edge, whose ends
// then know the smallest id of all, and it travels back out. The winner need not
// be an initiator.
//
// One wake-up and one token cross each edge each way: exactly 4(N−1) messages.
//
// Tel, Introduction to Distributed Algorithms (1994).
func Tree() election.Algorithm {
	return election.Algorithm{
		Name:   "tree",
		Idea:   "Once everyone is awake, the smallest id so far moves in from the leaves. Where two tokens cross the winner is known, and the news moves back out.",
		Origin: "Tel 1994",
		New: func(info election.Info) election.Process {
			return &tree{
				smallest: info.ID, awake: info.Initiator, wakeups: info.Ports,
				heard: make([]bool, info.Ports), silent: info.Ports, inward: election.NoPort,
			}
		},
		Messages: []election.Message{Wakeup{}, Token{}},
		Model:    election.Model{Network: election.Tree, AnyOrder: true},
		Winner:   formula.SmallestID(),
		MessageBound: election.Bound{Formula: "4(N−1)", Of: func(in election.Instance) int64 {
			return 4 * (formula.N(in) - 1)
		}},
		// Every wake-up has arrived by D+1, and no chain of tokens is longer than D.
		TimeBound: election.Bound{Formula: "2D+1", Of: func(in election.Instance) int64 {
			return formula.Sum(formula.Product(2, formula.D(in)), 1)
		}},
	}
}

// Wakeup says that an election has begun.
type Wakeup struct{}

type tree struct {
	election.NoTimers
	smallest election.ID
	awake    bool
	wakeups  int           // still to arrive
	heard    []bool        // by port: its token has arrived
	silent   int           // how many have not
	inward   election.Port // where its first token went
}

func (p *tree) Start(env election.Env) {
	if p.awake {
		p.wake(env)
		p.proceed(env)
	}
}

func (p *tree) wake(env election.Env) {
	p.awake = true
	spread.Send(env, len(p.heard), election.NoPort, Wakeup{})
}

func (p *tree) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Wakeup:
		if !p.awake {
			p.wake(env)
		}
		p.wakeups--
	case Token:
		p.smallest = min(p.smallest, m.ID)
		if p.heard[from] {
			return
		}
		p.heard[from] = true
		p.silent--
	}
	p.proceed(env)
}

func (p *tree) proceed(env election.Env) {
	switch {
	case p.wakeups != 0: // tokens wait until every neighbour is awake
	case p.silent == 1:
		p.inward = election.Port(slices.Index(p.heard, false))
		env.Send(p.inward, Token{p.smallest})
	case p.silent == 0:
		env.Decide(p.smallest)
		spread.Send(env, len(p.heard), p.inward, Token{p.smallest})
	}
}

func (p *tree) View() election.View {
	if !p.awake {
		return election.View{Role: "asleep"}
	}
	view := election.View{Role: "awake", Group: fmt.Sprint(p.smallest)}
	if p.inward != election.NoPort {
		view.Tree = []election.Port{p.inward}
	}
	return view
}
