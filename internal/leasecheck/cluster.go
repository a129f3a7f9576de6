package leasecheck

import (
	"context"
	"fmt"
	"math/bits"
	"slices"

	"github.com/hustings/hustings/internal/explore"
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
	seen   sighting
	events []event
}

// event is a tick, or an output of a party.
type event struct {
	party int
	move  move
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
	for _, e := range c.choices(&s) {
		after := c.canonical(c.apply(s, e))
		next.Add(after[:])
	}
	property, _ := c.judge(&s)
	return property != "", nil
}

func (c *cluster) view(s *state, party int) *view { return &c.parties[party].views[s[party]] }

func (c *cluster) choices(s *state) []event {
	c.events = append(c.events[:0], event{move: tick})
	for i, p := range c.parties {
		for rest := c.view(s, i).canEmit; rest != 0; rest &= rest - 1 {
			output := bits.TrailingZeros64(uint64(rest))
			if c.matters(s, i, output) {
				c.events = append(c.events, event{i, p.emitting(output)})
			}
		}
	}
	return c.events
}

// matters reports whether an output could change anything outside its party.
func (c *cluster) matters(s *state, party, output int) bool {
	m := &c.parties[party].small.outputs[output]
	switch {
	case m.kind == work:
		return c.clocksAgree && s[lastWorked] != uint32(1+m.tenure)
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
		c.seen |= sawHandedOver.when(s[lastWorked] != 0)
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
		candidate := s
		for voter, becomes := range o {
			candidate[firstVoter+becomes] = s[firstVoter+voter]
		}
		if !slices.IsSorted(candidate[firstVoter:parties]) {
			continue
		}
		for holder := range Contenders {
			candidate[holder] = c.parties[holder].after(s[holder], renumbering(i))
		}
		if best[0] == 0 || slices.Compare(candidate[:], best[:]) < 0 {
			best = candidate
		}
	}
	return best
}

// judge returns the promise that the contenders could break now, if any, and
// the work by which they would.
func (c *cluster) judge(s *state) (Property, []event) {
	var working []event
	for holder, p := range c.parties[:Contenders] {
		for rest := c.view(s, holder).canEmit; rest != 0; rest &= rest - 1 {
			output := bits.TrailingZeros64(uint64(rest))
			m, last := p.small.outputs[output], int(s[lastWorked])-1
			switch e := (event{holder, p.emitting(output)}); {
			case m.kind != work:
			case len(working) > 0 && working[0].party != holder:
				return P1, []event{working[0], e}
			case last >= 0 && last != m.tenure && c.tokens[m.tenure] <= c.tokens[last]:
				return P2, []event{e}
			default:
				working = append(working, e)
			}
		}
	}
	return "", nil
}

func partyName(party int) string {
	if party < firstVoter {
		return contenderName(party)
	}
	return fmt.Sprintf("voter %d", party-firstVoter+1)
}
