package leasecheck

import (
	"fmt"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// contender is a real holder, and how much of its bounds it has used.
type contender struct {
	holder   lease.Holder
	requests int // in this tenure
}

type holderAction = action[contender]

func (p *plan) newContender(index int) contender {
	first := p.tenure(index)
	return contender{holder: *lease.NewHolder(first.Member, first.Incarnation, Voters, p.TTL)}
}

// holderActions lets a contender call any method at any time, or none for as
// long as it likes, which is a pause.
func (p *plan) holderActions(index int) []holderAction {
	actions := []holderAction{
		{label{tick: true}, func(c *contender) (outcome, bool) {
			return outcome{shows: sawLapsed.when(c.holder.Deadline() == now)}, true
		}},
		{label{}, func(c *contender) (outcome, bool) {
			leads := c.holder.Phase(now) == lease.Leading
			if !leads {
				return outcome{}, false
			}
			return outcome{output: message{kind: work, tenure: p.indexOf(c.holder.Tenure())}}, true
		}},
		{label{text: "sees that its lease has lapsed"}, func(c *contender) (outcome, bool) {
			return outcome{}, c.holder.Phase(now) == lease.Over
		}},
		{label{text: "gives up"}, func(c *contender) (outcome, bool) {
			c.holder.GiveUp()
			return outcome{}, true
		}},
		{label{}, p.request},
		{label{}, func(c *contender) (outcome, bool) {
			tenure, ok := c.holder.Release()
			if !ok {
				return outcome{}, false
			}
			c.requests = p.Requests
			return outcome{output: message{kind: release, tenure: p.indexOf(tenure)}}, true
		}},
	}
	for tenure := index; tenure < p.Tenures; tenure += Contenders {
		actions = append(actions, p.begin(tenure), holderAction{label{}, func(c *contender) (outcome, bool) {
			return outcome{output: message{kind: release, tenure: tenure}}, c.holder.HasReleased(p.tenure(tenure))
		}})
		for sequence := range uint64(p.Requests) {
			for verdict := lease.Granted; verdict <= lease.Released; verdict++ {
				// The voters' actions are adjacent, which [automaton.renumbered] relies on.
				for voter := range Voters {
					actions = append(actions, p.count(message{refusal, tenure, sequence + 1, voter}, verdict))
				}
			}
		}
	}
	return actions
}

func (p *plan) begin(tenure int) holderAction {
	var previous lease.Token
	if tenure >= Contenders {
		previous = p.tokens[tenure-Contenders]
	}
	return holderAction{label{text: fmt.Sprintf("begins a tenure with token %d", p.tokens[tenure])}, func(c *contender) (outcome, bool) {
		if c.holder.Tenure().Token != previous {
			return outcome{}, false
		}
		c.holder.Begin(p.tokens[tenure])
		c.requests = 0
		return outcome{}, c.holder.Tenure().Token != previous
	}}
}

func (p *plan) request(c *contender) (outcome, bool) {
	request, ok := c.holder.Request(now)
	if c.requests++; !ok || c.requests > p.Requests {
		return outcome{}, false
	}
	sent := message{kind: acquire, tenure: p.indexOf(request.Tenure), sequence: request.Sequence}
	if request.Renew {
		sent.kind = renew
	}
	if request != p.requestOf(sent) {
		panic(fmt.Sprintf("leasecheck: the holder sent %+v, which the check cannot represent", request))
	}
	return outcome{output: sent}, true
}

func (p *plan) requestOf(m message) lease.Request {
	return lease.Request{Renew: m.kind == renew, Tenure: p.tenure(m.tenure), Sequence: m.sequence, TTL: p.TTL}
}

// count delivers an answer. A refusal's promise is left out: it can only change
// the next token, and [plans] tries them all.
func (p *plan) count(m message, verdict lease.Verdict) holderAction {
	if verdict == lease.Granted {
		m.kind = grant
	}
	answer := lease.Answer{Tenure: p.tenure(m.tenure), Sequence: m.sequence, Verdict: verdict}
	text := fmt.Sprintf("receives from voter %d %s", m.voter+1, p.describe(m))
	return holderAction{label{text: text, input: m}, func(c *contender) (outcome, bool) {
		led := c.holder.Deadline() > now
		switch won := c.holder.Count(now, m.voter, answer); {
		case won && led:
			return outcome{shows: sawRenewed}, true
		case won:
			return outcome{shows: sawWon}, true
		}
		return outcome{}, true
	}}
}
