package leasecheck

import "math/bits"

// judge returns the promise that the contenders could break now, if any, and
// the work by which they would.
func (c *cluster) judge(s *state) (Property, []event) {
	first := -1
	for tenure, bit := range c.works {
		switch {
		case c.view(s, contenderOf(tenure)).canEmit&bit == 0:
		case first >= 0 && contenderOf(first) != contenderOf(tenure):
			return P1, []event{c.work(first), c.work(tenure)}
		case s[lastWorked] != 0 && c.followsWrongly(tenure, int(s[lastWorked])-1):
			return P2, []event{c.work(tenure)}
		default:
			first = tenure
		}
	}
	return "", nil
}

func (c *cluster) work(tenure int) event {
	holder := contenderOf(tenure)
	return event{holder, c.parties[holder].emitting(bits.TrailingZeros64(uint64(c.works[tenure])))}
}

func (c *cluster) followsWrongly(later, earlier int) bool {
	return later != earlier && (c.tokens[later] <= c.tokens[earlier] || c.anyHandover)
}

// mayWork reports whether any answers at all could still make a tenure lead.
func (c *cluster) mayWork(s *state, tenure int) bool {
	return c.view(s, contenderOf(tenure)).mayEmit&c.works[tenure] != 0
}

func (c *cluster) mayFollowWrongly(s *state, earlier int) bool {
	for later := range c.works {
		if c.followsWrongly(later, earlier) && c.mayWork(s, later) {
			return true
		}
	}
	return false
}

// atRisk reports whether a breach is still conceivable: it takes two tenures.
func (c *cluster) atRisk(s *state) bool {
	working := 0
	for tenure := range c.works {
		if c.mayWork(s, tenure) {
			working++
		}
	}
	return working > 1 || s[lastWorked] != 0 && c.mayFollowWrongly(s, int(s[lastWorked])-1)
}
