package shard

import (
	"cmp"
	"maps"
	"slices"
)

// plan gives each key a target. A key stays with its owner unless the owner has
// stopped serving or has more than its share. The rest are dealt out in runs, in
// the order of their hashes, to the members that are short, in the order of their
// names.
//
// When a key reaches its target, that run and that shortage both shrink by one,
// and every other key keeps its target. So members agree on the plan even though
// each hears of the progress at a different time.
func (n *Nominator) plan(now Time) {
	n.tidy()
	n.open, n.ready, n.reviewAt = nil, nil, 0
	if !n.serving() || !n.self.serving {
		n.wants = nil
		return
	}
	servers := slices.DeleteFunc(n.roster(), func(m *member) bool { return !m.serving })
	n.share(servers)
	n.grantWants(servers)
	for _, k := range n.order {
		if !k.wanted {
			last := k.target
			if k.target, servers = n.deal(k, servers); k.target != last && k.target != nil && n.agrees(k.target) {
				k.since = now
			}
		}
		if k.listed && k.owner != k.target {
			n.open = append(n.open, k)
		}
	}
	if n.settled {
		n.want()
	}
}

// tidy forgets the keys that are of no more concern, and sorts the rest.
func (n *Nominator) tidy() {
	n.order = slices.DeleteFunc(n.order, func(k *key) bool {
		gone := !k.listed && k.owner == nil && k.grip == idle
		if gone {
			delete(n.keys, k.name)
		}
		return gone
	})
	if n.jumbled {
		slices.SortFunc(n.order, func(a, b *key) int { return cmp.Compare(a.hash, b.hash) })
		n.jumbled = false
	}
}

func (n *Nominator) roster() []*member {
	return slices.SortedFunc(maps.Values(n.members), func(a, b *member) int { return cmp.Compare(a.name, b.name) })
}

// placed reports whether a key is with a member that serves.
func (k *key) placed() bool { return k.owner != nil && k.owner.serving }

// counts reports whether a key is part of the load. Another's key is, unless its
// owner is known not to list it, and so is about to give it up.
func (n *Nominator) counts(k *key) bool { return k.listed || k.placed() && !n.agrees(k.owner) }

// share works out each server's room. The keys that do not divide evenly go first
// to those who have them already.
func (n *Nominator) share(servers []*member) {
	for _, m := range servers {
		m.room = 0
	}
	total := 0
	for _, k := range n.order {
		if k.wanted = false; n.counts(k) {
			if total++; k.placed() {
				k.owner.room--
			}
		}
	}
	spare := total % len(servers)
	var others []*member
	for _, m := range servers {
		if m.room += total / len(servers); m.room < 0 && spare > 0 {
			m.room++
			spare--
		} else {
			others = append(others, m)
		}
	}
	for _, m := range others[:spare] {
		m.room++
	}
}

// deal returns a key's target, and the servers that may still have room.
func (n *Nominator) deal(k *key, servers []*member) (*member, []*member) {
	switch {
	case !n.counts(k):
		return nil, servers
	case k.placed() && k.owner.room >= 0:
		return k.owner, servers
	}
	for servers[0].room <= 0 {
		servers = servers[1:] // the rooms add up to the keys yet to be dealt, so one is left
	}
	k.move(servers[0])
	return servers[0], servers
}

func (k *key) move(to *member) {
	if k.placed() {
		k.owner.room++
	}
	to.room--
}

// grantWants gives members the keys that they want, as far as that mends an
// imbalance. This member stops wanting the rest.
func (n *Nominator) grantWants(servers []*member) {
	grant := func(m *member, hash uint64) bool {
		at, found := slices.BinarySearchFunc(n.order, hash, func(k *key, hash uint64) int { return cmp.Compare(k.hash, hash) })
		if !found {
			return false
		}
		k := n.order[at]
		if k.wanted || !n.counts(k) || m.room <= 0 || k.placed() && k.owner.room >= 0 || m == n.self && !k.listed {
			return false
		}
		k.move(m)
		k.target, k.wanted = m, true
		return true
	}
	for _, m := range servers {
		if m == n.self {
			n.wants = slices.DeleteFunc(n.wants, func(hash uint64) bool { return !grant(m, hash) })
			continue
		}
		for _, hash := range m.wants {
			grant(m, hash)
		}
	}
}

// want adds to this member's wants the keys that it is due from owners who cannot
// tell that it lists them. For a key that it does not list, it wants another of
// the same owner.
func (n *Nominator) want() {
	add := func(k *key) {
		if len(n.wants) < mostWants {
			n.wants, n.stale = append(n.wants, k.hash), true
		}
	}
	owed := map[*member]int{}
	for _, k := range n.order {
		switch {
		case k.target != n.self || k.wanted || !k.placed() || n.agrees(k.owner):
		case k.listed:
			add(k)
		default:
			owed[k.owner]++
		}
	}
	if len(owed) == 0 {
		return
	}
	for _, k := range n.order {
		if k.listed && k.target == k.owner && owed[k.owner] > 0 {
			owed[k.owner]--
			add(k)
		}
	}
}
