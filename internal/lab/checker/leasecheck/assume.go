package leasecheck

import (
	"cmp"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// This file is the one case that the lease assumes away: voters whose memory is
// lost or out of date, who make a majority of some other terms, and reach nobody
// who knows better. It takes a voter that has really forgotten something, or a
// second founding. Being out of date alone excuses nothing.

// fact is some terms, and where they stand in a line.
type fact struct {
	founding, generation uint64
	lease.Terms
	current bool // all earlier generations are retired
}

func factsOf(charter lease.Charter) (facts []fact) {
	for _, line := range charter {
		for _, t := range line.Current {
			facts = append(facts, fact{line.Founding, line.Generation, t, true})
		}
		for _, t := range line.Next {
			facts = append(facts, fact{line.Founding, line.Generation + 1, t, false})
		}
	}
	return facts
}

func (f fact) compare(g fact) int {
	return cmp.Or(cmp.Compare(f.founding, g.founding), cmp.Compare(f.generation, g.generation), f.Compare(g.Terms))
}

func (f fact) retires(g fact) bool {
	return f.current && f.founding == g.founding && f.generation > g.generation
}

// knownFrom reports whether some facts include this one, or its retirement.
func (f fact) knownFrom(facts []fact) bool {
	return slices.ContainsFunc(facts, func(g fact) bool { return g.compare(f) == 0 || g.retires(f) })
}

// past is what a voter would know if it never forgot.
type past struct {
	honoured []fact
	longest  lease.Duration // of its own TTLs
}

func (p past) with(other past) past {
	p.longest = max(p.longest, other.longest)
	for _, f := range other.honoured {
		if !slices.ContainsFunc(p.honoured, func(g fact) bool { return g.retires(f) || g.compare(f) == 0 && (g.current || !f.current) }) {
			p.honoured = slices.DeleteFunc(slices.Clone(p.honoured), func(g fact) bool { return f.retires(g) || g.compare(f) == 0 })
			p.honoured = append(p.honoured, f)
			slices.SortFunc(p.honoured, fact.compare)
		}
	}
	return p
}

// witness is a voter as another party has heard it, and the truth about its past.
type witness struct {
	lease.Peer
	past past
}

func honouredBy(voters []witness) (facts []fact) {
	for _, w := range voters {
		facts = append(facts, factsOf(w.Honours)...)
	}
	return facts
}

// forgetful reports whether one of some voters has lost terms that none of them knows of.
func forgetful(voters []witness) bool {
	known := honouredBy(voters)
	return slices.ContainsFunc(voters, func(w witness) bool {
		return slices.ContainsFunc(w.past.honoured, func(f fact) bool { return !f.knownFrom(known) })
	})
}

// novelty says what a member has done to come by a charter, besides learning.
func novelty(charter lease.Charter, present []witness) (shows sighting) {
	known := honouredBy(present)
	for _, f := range factsOf(charter) {
		switch {
		case !f.current:
			shows |= sawAdded.when(!f.knownFrom(known))
		case f.generation == 1:
			shows |= sawFounded.when(!f.knownFrom(known))
		default:
			shows |= sawRetired.when(!slices.ContainsFunc(known, func(g fact) bool {
				return g.current && g.founding == f.founding && g.generation == f.generation
			}))
		}
	}
	return shows
}

// knowledge is all the terms that any voter has honoured, less the retired ones.
type knowledge struct {
	past
	// wildClocks says that no wall clock stands in for what a line has inherited.
	wildClocks bool
}

// misleads reports whether some of a tenure's voters make a quorum only because
// of what they have lost or were never told.
func (k knowledge) misleads(c *contender, backers lease.Set) bool {
	for some := backers; some != 0; some = (some - 1) & backers {
		var voters []witness
		for place := range some.All() {
			voters = append(voters, c.heard[place])
		}
		known := append(honouredBy(voters), factsOf(c.honours)...)
		var lists [][]string
		for _, f := range known {
			lists = append(lists, f.Voters)
		}
		for _, w := range voters {
			lists = append(lists, w.Own.Voters)
		}
		if majorityOfEach(voters, lists) && k.escapes(voters, known, lists, c.tenure.TTL) {
			return true
		}
	}
	return false
}

func majorityOfEach(voters []witness, lists [][]string) bool {
	for _, list := range lists {
		present := 0
		for _, w := range voters {
			if slices.Contains(list, w.Name) {
				present++
			}
		}
		if 2*present <= len(list) {
			return false
		}
	}
	return true
}

// escapes reports whether a quorum escapes some terms that it should obey. If a
// voter's own settings still give those terms, it has no excuse.
func (k knowledge) escapes(voters []witness, known []fact, lists [][]string, ttl lease.Duration) bool {
	var longest lease.Duration
	for _, f := range known {
		longest = max(longest, f.TTL)
	}
	escaped := func(f fact) bool {
		if f.knownFrom(known) {
			return false
		}
		return f.TTL < ttl || !slices.ContainsFunc(lists, func(list []string) bool { return slices.Equal(list, f.Voters) }) ||
			slices.ContainsFunc(voters, func(w witness) bool { return min(f.TTL, w.past.longest) > max(longest, w.Own.TTL) })
	}
	for _, f := range k.honoured {
		foreign := !slices.ContainsFunc(known, func(g fact) bool { return g.founding == f.founding })
		if foreign && (escaped(f) || k.wildClocks && f.generation > 1) {
			return true
		}
	}
	return slices.ContainsFunc(voters, func(w witness) bool { return slices.ContainsFunc(w.past.honoured, escaped) })
}
