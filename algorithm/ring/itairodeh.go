package ring

import (
	"strconv"

	"github.com/hustings/hustings/election"
)

// ItaiRodeh elects on a one-way ring whose processes have no ids. They are all
// alike, so no deterministic algorithm can single one out. Instead each active
// process draws a number from 1 to N, and sends it round as in [LCR]. A larger
// number makes a process a relay. As numbers may tie, a bid counts its hops to know
// when it is home, and is marked by any other holder of its number. A process whose
// bid returns unmarked leads; if it returns marked, the process draws again.
//
// It ends with probability 1, in O(N log N) messages on average. This is the form
// without round numbers, which needs FIFO links and has finitely many states.
//
// Itai and Rodeh (1981); Fokkink and Pang (2006).
func ItaiRodeh() election.Algorithm {
	return election.Algorithm{
		Name:         "itai-rodeh",
		Idea:         "Processes without ids draw random numbers and send them round. The largest leads if nobody else drew it; those that tie draw again.",
		Origin:       "Itai and Rodeh 1981; Fokkink and Pang 2006",
		New:          func(info election.Info) election.Process { return &itaiRodeh{n: info.N} },
		Messages:     []election.Message{Bid{}, Elected{}},
		Model:        election.Model{Network: election.OneWayRing, Knows: election.KnowsSize, AllInitiate: true, Anonymous: true, Draws: true},
		Winner:       election.Winner{Rule: "any process"},
		MessageBound: election.Bound{Formula: "O(N log N) on average"},
		TimeBound:    election.Bound{Formula: "O(N) on average"},
	}
}

// Bid carries a drawn number round the ring.
type Bid struct {
	Number int
	Hops   int  // N when it is home
	Tied   bool // another active process holds the same number
}

// Elected says that there is a leader. It has no id to name.
type Elected struct{ election.Announcement }

type itaiRodeh struct {
	election.NoTimers
	n      int
	number int // 0 for a relay
	leads  bool
}

func (p *itaiRodeh) Start(env election.Env) { p.draw(env) }

func (p *itaiRodeh) draw(env election.Env) {
	p.number = 1 + election.Draw(env, p.n)
	env.Send(successor, Bid{Number: p.number, Hops: 1})
}

func (p *itaiRodeh) Receive(env election.Env, _ election.Port, message election.Message) {
	switch m := message.(type) {
	case Bid:
		switch home := m.Hops == p.n && p.number != 0; {
		case home && m.Tied:
			p.draw(env)
		case home:
			p.leads = true
			env.Decide(election.Self)
			env.Send(successor, Elected{})
		case m.Number == p.number:
			env.Send(successor, Bid{m.Number, m.Hops + 1, true})
		case m.Number > p.number:
			p.number = 0
			env.Send(successor, Bid{m.Number, m.Hops + 1, m.Tied})
		}
	case Elected:
		if !p.leads {
			env.Decide(election.Another)
			env.Send(successor, message)
		}
	}
}

func (p *itaiRodeh) View() election.View {
	if p.number == 0 {
		return contender(false)
	}
	return election.View{Role: "bidding " + strconv.Itoa(p.number)}
}
