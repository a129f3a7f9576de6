package wave

import (
	"fmt"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// KKM makes an election of any traversal, at log k times its cost.
//
// Every initiator sends out a token of level 0, which annexes the processes that
// it visits. A token dies on ground of a higher level. When it strays on to the
// ground of a rival of its own level, it chases that rival's trail if its owner
// is the larger, and otherwise waits to be found. Where two tokens of one level
// meet, they give way to a single token of the next. So each level has at most
// half the tokens of the one below, and the last token completes its traversal.
// Which process that elects can depend on the schedule.
//
// A level takes one traversal's worth of Annex messages, and at most N of Chase.
// Over [Tarry] that is (⌊log k⌋+1)(2E + N).
//
// Korach, Kutten and Moran (1990), with the rules as Tel (1994) gives them.
func KKM(t Traversal) election.Algorithm {
	a := election.Algorithm{
		Name:   "kkm",
		Idea:   "Tokens traverse the network, annexing it. Two of one level chase each other and merge into one of the next, until one completes its traversal.",
		Origin: "Korach, Kutten and Moran 1990",
		New: func(info election.Info) election.Process {
			return &kkm{
				id: info.ID, initiator: info.Initiator, level: -1, last: election.NoPort,
				router: t.New(info), result: spread.New(info), parent: election.NoPort, directed: info.Directed,
			}
		},
		Messages: []election.Message{Annex{}, Chase{}, spread.Announce{}},
		Model:    election.Model{Network: t.Network},
		Winner:   election.Winner{Rule: "any process"},
	}
	if annex := t.RivalHops; annex.Of != nil {
		a.MessageBound = election.Bound{Formula: "(⌊log k⌋+1)(" + plusN(annex.Formula) + ")", Of: func(in election.Instance) int64 {
			return formula.Product(formula.FloorLog(formula.K(in))+1, formula.Sum(annex.Of(in), formula.N(in)))
		}}
		a.TimeBound = thenAnnounce(a.MessageBound) // at worst, one message at a time
	}
	return a
}

// Annex is a token that is making its owner's traversal.
type Annex struct {
	Owner election.ID
	Level int
}

// Chase is a token that is following the trail of a rival of its own level.
type Chase struct {
	Owner election.ID
	Level int
}

type kkm struct {
	election.NoTimers
	id        election.ID
	initiator bool
	level     int           // of the token that last annexed it; −1 before any
	owner     election.ID   // of that token
	last      election.Port // where that token went, until a chaser has followed it
	waiting   bool          // a token of this level has stopped here
	router    Router
	result    spread.Result

	parent   election.Port // kept only for the picture, like directed
	directed bool
}

func (p *kkm) Start(env election.Env) {
	if p.initiator {
		p.launch(env, 0)
	}
}

func (p *kkm) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Annex:
		p.meet(env, from, m.Owner, m.Level, message)
	case Chase:
		p.meet(env, from, m.Owner, m.Level, message)
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

// meet applies the first rule that matches. Their order matters: with the third
// and fourth swapped, two tokens can wait in one place for ever.
func (p *kkm) meet(env election.Env, from election.Port, owner election.ID, level int, token election.Message) {
	_, chasing := token.(Chase)
	switch {
	case level < p.level: // it dies
	case level > p.level:
		if chasing {
			token = Annex{owner, level}
		}
		p.adopt(from, owner, level)
		p.step(env, from, token)
	case p.waiting:
		p.launch(env, level+1)
	case p.last == election.NoPort:
		p.waiting = true
	case !chasing && owner == p.owner:
		p.step(env, from, token)
	case chasing || owner > p.owner:
		if !chasing {
			token = Chase{owner, level}
		}
		env.Send(p.last, token)
		p.last = election.NoPort
	default:
		p.waiting = true
	}
}

// launch sends out a token of this process's own.
func (p *kkm) launch(env election.Env, level int) {
	p.adopt(election.NoPort, p.id, level)
	p.step(env, election.NoPort, Annex{p.id, level})
}

func (p *kkm) adopt(parent election.Port, owner election.ID, level int) {
	p.level, p.owner, p.waiting, p.parent = level, owner, false, parent
	p.router.Join(parent)
}

// step moves the owner's token on, unless its traversal has finished.
func (p *kkm) step(env election.Env, from election.Port, annex election.Message) {
	if p.last = p.router.Next(from); p.last == election.NoPort {
		p.result.Announce(env, p.id)
	} else {
		env.Send(p.last, annex)
	}
}

func (p *kkm) View() election.View {
	if p.level < 0 {
		return election.View{Role: "asleep"}
	}
	view := election.View{Role: "annexed", Group: fmt.Sprintf("%d/%d", p.owner, p.level), Tree: treeLink(p.parent, p.directed)}
	if p.waiting {
		view.Role = "waiting"
	} else if p.parent == election.NoPort {
		view.Role = "root"
	}
	return view
}
