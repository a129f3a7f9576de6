package status

import (
	"slices"
	"strings"
)

// Listing is what a cluster has in use: the result of Node.List, and the JSON of
// /v1/elections and of "hustings status --all".
type Listing struct {
	Elections []Election `json:"elections"`
	ShardSets []Spread   `json:"shard_sets"`
	// Partial is set if there may be more: the arbiter cannot list, or the voter that
	// did hears no majority.
	Partial bool `json:"partial,omitempty"`
}

// Election is one line of a [Listing].
type Election struct {
	Election      string  `json:"election"`
	Leader        *string `json:"leader"`
	Token         *uint64 `json:"token"`
	LeaderAddress string  `json:"leader_address"`
}

// Spread says how the keys of a shard set lie over its members.
type Spread struct {
	Set    string         `json:"set"`
	Owners map[string]int `json:"owners"` // how many keys each member holds
}

// Sorted returns a copy in order of name, with no nil list. Of elections that share a
// name, the first is kept.
func (l Listing) Sorted() Listing {
	l.Elections, l.ShardSets = append([]Election{}, l.Elections...), append([]Spread{}, l.ShardSets...)
	slices.SortStableFunc(l.Elections, func(a, b Election) int { return strings.Compare(a.Election, b.Election) })
	slices.SortFunc(l.ShardSets, func(a, b Spread) int { return strings.Compare(a.Set, b.Set) })
	l.Elections = slices.CompactFunc(l.Elections, func(a, b Election) bool { return a.Election == b.Election })
	for i, set := range l.ShardSets {
		if set.Owners == nil {
			l.ShardSets[i].Owners = map[string]int{}
		}
	}
	return l
}
