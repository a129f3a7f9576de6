package leasecheck

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/hustings/hustings/internal/lab/checker/explore"
)

// A state of the cluster is the view of each party, and the tenure that worked last.
const (
	firstVoter = Contenders
	parties    = Contenders + Voters
	lastWorked = parties // 1 + the tenure, or 0; kept only where P2 is promised
)

type state [parties + 1]uint32

// cluster is the system that one plan searches. It is for one goroutine only.
type cluster struct {
	*plan
	parties [parties]*party // the voters share one
	// routes holds, by party and output, the input that its receivers know it as.
	routes [parties][]int
	// works holds, by tenure, the output of its holder that is its work.
	works []messageSet
	// anyHandover makes it a breach for a tenure to follow another, whatever their tokens.
	anyHandover bool
	choices     []choice
}

// event is a tick, or an output of a party.
type event struct {
	party int
	move  move
}

// choice is an event and the state that it leads to.
type choice struct {
	event
	after state
}

func newCluster(ctx context.Context, p *plan, memory int64) (*cluster, error) {
	c := &cluster{plan: p}
	voter := &automaton{losesOutput: true}
	var heard []message
	for i := range Contenders {
		holder := new(automaton)
		if err := tabulate(ctx, holder, p.newContender(i), p.holderActions(i), memory); err != nil {
			return nil, err
		}
		c.parties[i] = newParty(holder, true)
		for input, m := range holder.inputs {
			if c.parties[i].views[firstView].heeds&(1<<input) != 0 {
				heard = append(heard, m)
			}
		}
		for _, m := range holder.outputs {
			if m.kind != work {
				bitOf(&voter.inputs, m)
			}
			c.routes[i] = append(c.routes[i], slices.Index(voter.inputs, m))
		}
	}
	for tenure := range p.Tenures {
		c.works = append(c.works, c.parties[contenderOf(tenure)].small.outputBit(message{kind: work, tenure: tenure}))
	}
	actions := p.voterActions(voter.inputs, func(m message) bool { return slices.Contains(heard, m) })
	if err := tabulate(ctx, voter, p.boot(true, directory{}, lowestToken-1), actions, memory); err != nil {
		return nil, err
	}
	shared := newParty(voter, false)
	for i := firstVoter; i < parties; i++ {
		c.parties[i] = shared
		for _, m := range voter.outputs {
			m.voter = i - firstVoter
			c.routes[i] = append(c.routes[i], slices.Index(c.parties[contenderOf(m.tenure)].small.inputs, m))
		}
	}
	return c, nil
}

func (c *cluster) system() explore.System {
	initial := c.initial()
	return explore.System{
		Initial:     initial[:],
		NewExpander: func() explore.Expander { return c.expand },
		Bytes: func() (total int64) {
			for _, p := range c.parties[:firstVoter+1] {
				total += p.bytes
			}
			return total
		},
	}
}

func (c *cluster) initial() (s state) {
	for i := range parties {
		s[i] = firstView
	}
	return s
}

func (c *cluster) expand(words explore.State, next *explore.Successors) (bool, error) {
	s := state(words)
	for _, choice := range c.choose(&s) {
		after := c.canonical(choice.after)
		next.Add(after[:])
	}
	property, _ := c.judge(&s)
	return property != "", nil
}

func (c *cluster) view(s *state, party int) *view { return &c.parties[party].views[s[party]] }

// choose lists what can happen next, leaving out whatever ends all chance of a breach.
func (c *cluster) choose(s *state) []choice {
	c.choices = c.choices[:0]
	try := func(e event) {
		if after := c.apply(*s, e); c.atRisk(&after) {
			c.choices = append(c.choices, choice{e, after})
		}
	}
	try(event{move: tick})
	for i, p := range c.parties {
		for rest := c.view(s, i).canEmit; rest != 0; rest &= rest - 1 {
			output := bits.TrailingZeros64(uint64(rest))
			if c.matters(s, i, output) {
				try(event{i, p.emitting(output)})
			}
		}
	}
	return c.choices
}

// matters reports whether an output could change anything outside its party.
func (c *cluster) matters(s *state, party, output int) bool {
	m := &c.parties[party].small.outputs[output]
	switch {
	case m.kind == work:
		return c.clocksAgree && s[lastWorked] != uint32(1+m.tenure) && c.mayFollowWrongly(s, m.tenure)
	case party < firstVoter:
		return true
	}
	holder := c.view(s, contenderOf(m.tenure))
	return holder.heeds&^holder.inbox&(1<<c.routes[party][output]) != 0
}

func (c *cluster) apply(s state, e event) state {
	advance := func(party int, m move) { s[party] = c.parties[party].after(s[party], m) }
	if e.move == tick {
		for party := range parties {
			advance(party, tick)
		}
		return s
	}
	advance(e.party, e.move)
	m, input := c.output(e)
	if m.kind == work {
		s[lastWorked] = uint32(1 + m.tenure)
	}
	for party, end := receivers(m); party < end; party++ {
		advance(party, receiving(input))
	}
	return s
}

// output returns what an event sends, and which input that is to its receivers.
func (c *cluster) output(e event) (message, int) {
	p := c.parties[e.party]
	output := e.move - p.emitting(0)
	return p.small.outputs[output], c.routes[e.party][output]
}

// receivers returns the range of parties that a message is for.
func receivers(m message) (first, end int) {
	switch m.kind {
	case work:
		return 0, 0
	case grant, refusal:
		return contenderOf(m.tenure), contenderOf(m.tenure) + 1
	default:
		return firstVoter, parties
	}
}

// canonical picks one state to stand for all that differ only in the voters' numbers.
func (c *cluster) canonical(s state) state {
	var best state
	for i, o := range orders {
		var voters [Voters]uint32
		voters[o[0]], voters[o[1]], voters[o[2]] = s[firstVoter], s[firstVoter+1], s[firstVoter+2]
		if voters[0] > voters[1] || voters[1] > voters[2] {
			continue
		}
		candidate := s
		copy(candidate[firstVoter:], voters[:])
		for holder := 0; i > 0 && holder < Contenders; holder++ {
			candidate[holder] = c.parties[holder].after(s[holder], renumbering(i))
		}
		if best[0] == 0 || slices.Compare(candidate[:], best[:]) < 0 {
			best = candidate
		}
	}
	return best
}

func partyName(party int) string {
	if party < firstVoter {
		return contenderName(party)
	}
	return fmt.Sprintf("voter %d", party-firstVoter+1)
}
