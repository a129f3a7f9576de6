package wave

import (
	"fmt"

	"github.com/hustings/hustings/algorithm/internal/formula"
	"github.com/hustings/hustings/algorithm/internal/spread"
	"github.com/hustings/hustings/election"
)

// Extinction makes an election of any wave. Every initiator launches the wave,
// tagged with its own id. A process takes part only in the smallest wave that it
// has seen: it drops the messages of larger ones, and abandons its own for a
// smaller. A wave needs every process in order to finish, and the smallest
// initiator joins no wave but its own, so that is the only one that can.
//
// It takes at most k times the messages of one wave: 2Ek over [Echo]. Over the
// [Ring] traversal it is the algorithm of Chang and Roberts.
//
// Tel, Introduction to Distributed Algorithms (1994).
func Extinction(w Wave) election.Algorithm {
	a := election.Algorithm{
		Name:   "extinction",
		Idea:   "Every initiator launches a wave, and smaller ids' waves wipe out larger ones. The only wave to finish names the winner.",
		Origin: "Tel 1994; echo by Chang 1982",
		New: func(info election.Info) election.Process {
			p := &extinction{id: info.ID, wave: w.New(info), result: spread.New(info), parent: election.NoPort, directed: info.Directed}
			if info.Initiator {
				p.root = info.ID
			}
			return p
		},
		Model:     election.Model{Network: w.Network, AnyOrder: w.AnyOrder},
		Winner:    formula.SmallestInitiator(),
		TimeBound: thenAnnounce(w.TimeBound),
	}
	for _, m := range w.Messages {
		a.Messages = append(a.Messages, m)
	}
	a.Messages = append(a.Messages, spread.Announce{})
	if one := w.MessageBound; one.Of != nil {
		a.MessageBound = election.Bound{Formula: "k × " + one.Formula, Of: func(in election.Instance) int64 {
			return formula.Product(formula.K(in), one.Of(in))
		}}
	}
	return a
}

type extinction struct {
	election.NoTimers
	id     election.ID
	root   election.ID // of the wave that it is in, or None
	wave   Participant
	result spread.Result

	parent   election.Port // kept only for the picture, like directed
	directed bool
}

func (p *extinction) Start(env election.Env) {
	if p.root == p.id && p.wave.Join(env, Tag{p.id}, election.NoPort) {
		p.result.Announce(env, p.id)
	}
}

func (p *extinction) Receive(env election.Env, from election.Port, message election.Message) {
	switch m := message.(type) {
	case Message:
		tag := m.tag()
		if p.root == election.None || tag.Root < p.root {
			p.root, p.parent = tag.Root, from
			p.wave.Join(env, tag, from)
		}
		if tag.Root == p.root && p.wave.Receive(env, from, message) {
			p.result.Announce(env, p.id)
		}
	case spread.Announce:
		p.result.Hear(env, from, message)
	}
}

func (p *extinction) View() election.View {
	switch p.root {
	case election.None:
		return election.View{Role: "asleep"}
	case p.id:
		return election.View{Role: "root", Group: fmt.Sprint(p.root)}
	}
	return election.View{Role: "joined", Group: fmt.Sprint(p.root), Tree: treeLink(p.parent, p.directed)}
}
