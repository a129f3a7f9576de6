package lease

import (
	"iter"
	"math/bits"
	"slices"
)

// MaxRoll is the most voters that a member can count at once, of all its lists.
const MaxRoll = 64

// Set is some voters, by their places on a [Roll].
type Set uint64

// One returns the set of one voter.
func One(place int) Set { return 1 << place }

// Has reports whether a voter is in the set.
func (s Set) Has(place int) bool { return s&One(place) != 0 }

// All yields the places, in order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for s != 0 && yield(bits.TrailingZeros64(uint64(s))) {
			s &= s - 1
		}
	}
}

// Roll says which sets of voters are quorums (rule 8).
type Roll struct {
	own    []need   // of the member that counts
	theirs [][]need // by place: what it takes for that voter to count
}

// need is a majority of one list.
type need struct {
	listed Set
	count  int
}

// NewRoll returns the roll of a member that honours a charter. A voter's place
// is its index, and a place with no stance is empty.
func NewRoll(honours Charter, voters []Peer) Roll {
	of := func(list []string) need {
		n := need{count: Majority(len(list))}
		for _, name := range list {
			if place := slices.IndexFunc(voters, func(p Peer) bool { return p.Name == name }); place >= 0 {
				n.listed |= One(place)
			}
		}
		return n
	}
	all := func(honours Charter) (needs []need) {
		for terms := range honours.Terms() {
			needs = append(needs, of(terms.Voters))
		}
		return needs
	}
	roll := Roll{own: all(honours), theirs: make([][]need, len(voters))}
	for place, voter := range voters {
		if voter.Stance == nil {
			roll.theirs[place] = []need{{count: 1}}
			continue
		}
		// Its own list may be all that a voter with a lost or old memory knows of a change.
		needs := append(all(voter.Honours), of(voter.Own.Voters))
		for _, list := range voter.Outdated {
			needs = append(needs, of(list))
		}
		roll.theirs[place] = needs
	}
	return roll
}

// Quorum reports whether some of these voters are a majority of every list that
// the member, or any of those voters, depends on.
func (r Roll) Quorum(voters Set) bool {
	for before := Set(0); voters != before; {
		before = voters
		for place := range voters.All() {
			if place >= len(r.theirs) || !meets(voters, r.theirs[place]) {
				voters &^= One(place)
			}
		}
	}
	return voters != 0 && meets(voters, r.own)
}

func meets(voters Set, needs []need) bool {
	for _, n := range needs {
		if bits.OnesCount64(uint64(voters&n.listed)) < n.count {
			return false
		}
	}
	return true
}
