package lease_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// naiveQuorum is rule 8 as it is written: try every choice of whom to count.
func naiveQuorum(honours lease.Charter, voters []lease.Peer, present lease.Set) bool {
choices:
	for counted := present; counted != 0; counted = (counted - 1) & present {
		var names []string
		var lists [][]string
		charters := []lease.Charter{honours}
		for place := range counted.All() {
			if place >= len(voters) || voters[place].Stance == nil {
				continue choices
			}
			v := voters[place]
			names, charters = append(names, v.Name), append(charters, v.Honours)
			lists = append(append(lists, v.Own.Voters), v.Outdated...)
		}
		for _, line := range slices.Concat(charters...) {
			for _, terms := range slices.Concat(line.Current, line.Next) {
				lists = append(lists, terms.Voters)
			}
		}
		for _, list := range lists {
			if absent := slices.DeleteFunc(slices.Clone(list), func(name string) bool { return slices.Contains(names, name) }); 2*len(absent) >= len(list) {
				continue choices
			}
		}
		return true
	}
	return false
}

func TestQuorumsAgreeWithANaiveTwin(t *testing.T) {
	outcomes := map[bool]int{}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 0))
		terms := func(most int) (all []lease.Terms) {
			for range random.IntN(most + 1) {
				names := each("abcdex")
				random.Shuffle(len(names), func(i, j int) { names[i], names[j] = names[j], names[i] })
				all = append(all, lease.Terms{Voters: slices.Sorted(slices.Values(names[:1+random.IntN(len(names))]))})
			}
			return all
		}
		charter := func() (c lease.Charter) {
			for range random.IntN(3) {
				c = append(c, lease.Line{Current: terms(2), Next: terms(1)})
			}
			return c
		}
		honours, voters := charter(), make([]lease.Peer, 6)
		for place, i := range random.Perm(len(voters)) {
			if lists := terms(4); len(lists) > 0 {
				voters[place] = lease.Peer{Identity: lease.Identity{Name: each("abcdex")[i]}, Stance: &lease.Stance{Own: lists[0], Honours: charter()}}
				if len(lists) == 4 {
					voters[place].Outdated = [][]string{lists[1].Voters}
				}
			}
		}
		roll := lease.NewRoll(honours, voters)
		for present := range lease.Set(1 << 7) {
			want := naiveQuorum(honours, voters, present)
			if outcomes[want]++; roll.Quorum(present) != want {
				t.Fatalf("seed %d: voters %07b make a quorum: want %t", seed, present, want)
			}
		}
	}
	if outcomes[true] < 500 || outcomes[false] < 500 {
		t.Errorf("too few of one outcome: %v", outcomes)
	}
}

func TestValidityCoversOnePerCentOfDriftEachWay(t *testing.T) {
	for ttl := lease.Duration(1); ttl < 100_000; ttl++ {
		if lease.Validity(ttl)*101 > ttl*99 {
			t.Fatalf("P1: a slow holder's %d outlasts a fast voter's %d", lease.Validity(ttl), ttl)
		}
	}
}
