package leasecheck

import (
	"fmt"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// The size of the cluster that is checked.
const (
	Voters     = 3
	Contenders = 2
)

// lowestToken is above the least promise that a voter can end its wait with.
const lowestToken lease.Token = 2

// plan is one of the searches that make up a check.
type plan struct {
	Bounds
	// tokens holds each tenure's token. The contenders take the tenures in turn.
	tokens []lease.Token
	// clocksAgree is P2's condition. Without it, only P1 is promised.
	clocksAgree bool
}

// plans covers every way in which the tenures' tokens can compare, ties
// included. That stands for all that wall clocks and refusals can do to them.
func plans(bounds Bounds) []plan {
	var all []plan
	var extend func(tokens []lease.Token)
	extend = func(tokens []lease.Token) {
		if len(tokens) < bounds.Tenures {
			for token := range lease.Token(bounds.Tenures) {
				if own := len(tokens) - Contenders; own < 0 || lowestToken+token > tokens[own] {
					extend(append(slices.Clip(tokens), lowestToken+token))
				}
			}
			return
		}
		distinct := slices.Compact(slices.Sorted(slices.Values(tokens)))
		gapless := distinct[len(distinct)-1] == lowestToken+lease.Token(len(distinct)-1)
		mirrored := len(tokens)%Contenders == 0 && tokens[0] > tokens[1]
		if gapless && !mirrored {
			all = append(all, plan{bounds, tokens, false}, plan{bounds, tokens, true})
		}
	}
	extend(nil)
	slices.Reverse(all) // ties are the least likely to show a fault
	return all
}

func contenderOf(tenure int) int { return tenure % Contenders }

// tenure gives both contenders one name. That is the harder case, and it covers
// a member that restarts while its old process lives on.
func (p *plan) tenure(index int) lease.Tenure {
	return lease.Tenure{Member: "member", Incarnation: uint64(1 + contenderOf(index)), Token: p.tokens[index]}
}

// indexOf finds a tenure that the lease's own code has named.
func (p *plan) indexOf(tenure lease.Tenure) int {
	for index := range p.tokens {
		if p.tenure(index) == tenure {
			return index
		}
	}
	panic(fmt.Sprintf("leasecheck: the lease named %+v, which never began", tenure))
}

// message is something that one party does and another can notice.
type message struct {
	kind     messageKind
	tenure   int
	sequence uint64
	voter    int // the sender of an answer, as its receiver sees it
}

type messageKind uint8

const (
	nothing messageKind = iota
	acquire
	renew
	release
	grant
	refusal
	work // the holder asks whether it leads, and is told that it does
)

func contenderName(contender int) string { return string(rune('A' + contender)) }

func (p *plan) describe(m message) string {
	owner := contenderName(contenderOf(m.tenure))
	switch m.kind {
	case release:
		return fmt.Sprintf("%s's Release of token %d", owner, p.tokens[m.tenure])
	case grant:
		return fmt.Sprintf("a grant of %s's request %d for token %d", owner, m.sequence, p.tokens[m.tenure])
	case refusal:
		return fmt.Sprintf("a refusal of %s's request %d for token %d", owner, m.sequence, p.tokens[m.tenure])
	case renew:
		return fmt.Sprintf("%s's Renew of token %d (request %d)", owner, p.tokens[m.tenure], m.sequence)
	default:
		return fmt.Sprintf("%s's Acquire with token %d (request %d)", owner, p.tokens[m.tenure], m.sequence)
	}
}
