package lease

import (
	"cmp"
	"iter"
	"slices"
)

// Terms are a list of voters and the longest TTL. No value in this file is
// changed in place, so all may be shared.
type Terms struct {
	_      struct{} `cbor:",toarray"`
	Voters []string // sorted
	TTL    Duration
}

// Compare orders terms, and is zero if they are the same.
func (t Terms) Compare(other Terms) int {
	return cmp.Or(slices.Compare(t.Voters, other.Voters), cmp.Compare(t.TTL, other.TTL))
}

func sameTerms(a, b Terms) bool { return a.Compare(b) == 0 }

// Line is the generations that descend from one founding, less the retired ones.
// Members need no consensus on a generation: if they add different terms at
// once, it has them all.
type Line struct {
	_          struct{} `cbor:",toarray"`
	Founding   uint64
	Generation uint64   // the number of Current; all before it are retired
	Current    []Terms  // sorted
	Next       []Terms  // sorted, and empty unless a change is in progress
	Inherited  Bounds   // on all that was won under the retired generations alone
	Dropped    []string // the voters that changes have left out, the latest first; only for the status
}

// mostDropped is enough for every voter to be replaced, and keeps a line small.
const mostDropped = 15

func (l Line) equal(other Line) bool {
	return l.Founding == other.Founding && l.Generation == other.Generation && l.Inherited == other.Inherited &&
		slices.EqualFunc(l.Current, other.Current, sameTerms) && slices.EqualFunc(l.Next, other.Next, sameTerms)
}

// unite joins two accounts of one line. A retirement stands, whoever made it.
func (l Line) unite(other Line) Line {
	inherited := l.Inherited.max(other.Inherited)
	switch {
	case other.Generation > l.Generation:
		l = other
	case other.Generation == l.Generation:
		l.Current, l.Next = union(l.Current, other.Current), union(l.Next, other.Next)
	}
	l.Inherited = inherited
	return l
}

func union(a, b []Terms) []Terms {
	both := slices.Concat(a, b)
	slices.SortFunc(both, Terms.Compare)
	return slices.CompactFunc(both, sameTerms)
}

// Charter is the terms that a member honours: a line for each founding that it
// knows of, in order. There is usually one, with one set of terms.
type Charter []Line

// Equal reports whether two charters say the same.
func (c Charter) Equal(other Charter) bool { return slices.EqualFunc(c, other, Line.equal) }

// Terms yields all the terms, some perhaps twice.
func (c Charter) Terms() iter.Seq[Terms] {
	return func(yield func(Terms) bool) {
		for _, line := range c {
			for _, generation := range [...][]Terms{line.Current, line.Next} {
				for _, terms := range generation {
					if !yield(terms) {
						return
					}
				}
			}
		}
	}
}

// Lists reports whether any of the terms name a voter.
func (c Charter) Lists(name string) bool {
	for terms := range c.Terms() {
		if slices.Contains(terms.Voters, name) {
			return true
		}
	}
	return false
}

// Longest returns the longest TTL, or zero.
func (c Charter) Longest() (longest Duration) {
	for terms := range c.Terms() {
		longest = max(longest, terms.TTL)
	}
	return longest
}

// Inherited returns the bounds that all the lines have inherited.
func (c Charter) Inherited() (bounds Bounds) {
	for _, line := range c {
		bounds = bounds.max(line.Inherited)
	}
	return bounds
}

func (c Charter) find(founding uint64) (index int, found bool) {
	return slices.BinarySearchFunc(c, founding, func(l Line, id uint64) int { return cmp.Compare(l.Founding, id) })
}

// holds reports whether the charter has exactly this account of a line.
func (c Charter) holds(line Line) bool {
	index, found := c.find(line.Founding)
	return found && c[index].equal(line)
}

func (c Charter) with(line Line) Charter {
	if c.holds(line) {
		return c
	}
	index, found := c.find(line.Founding)
	if c = slices.Clone(c); !found {
		return slices.Insert(c, index, line)
	}
	c[index] = c[index].unite(line)
	return c
}

// Stance is what a member says of its terms, in every message that it sends.
type Stance struct {
	Own      Terms      `cbor:"1,keyasint,omitzero"`  // from its settings; zero if it does not vote
	Honours  Charter    `cbor:"2,keyasint,omitempty"` // as stored
	Outdated [][]string `cbor:"3,keyasint,omitempty"` // the lists of members of version 1 that it hears

	Floor   Token    `cbor:"4,keyasint,omitempty"` // under all its promises; zero during its wait
	Wait    Duration `cbor:"5,keyasint,omitempty"` // the whole length of that wait
	Bequest Bounds   `cbor:"6,keyasint,omitzero"`  // set once it is ready to retire a generation
}

// Equal reports whether two stances say the same.
func (s *Stance) Equal(other *Stance) bool {
	return s == other || sameTerms(s.Own, other.Own) && s.Honours.Equal(other.Honours) &&
		slices.EqualFunc(s.Outdated, other.Outdated, slices.Equal) &&
		s.Floor == other.Floor && s.Wait == other.Wait && s.Bequest == other.Bequest
}

// Waiting reports whether the voter's wait has yet to end.
func (s *Stance) Waiting() bool { return s.Floor == 0 }

// Limit returns the longest TTL that the voter's terms allow (rule 4).
func (s *Stance) Limit() Duration {
	limit := s.Own.TTL
	for terms := range s.Honours.Terms() {
		limit = min(limit, terms.TTL)
	}
	return limit
}

// Peer is a voter, and its stance.
type Peer struct {
	Identity
	*Stance
}
