package shard

import "github.com/hustings/hustings/status"

// Summary describes the set, but for its name and the leases that this member holds.
// It takes time in proportion to the members, and not the keys.
func (n *Nominator) Summary() status.Shards {
	summary := status.Shards{Keys: n.listed, Free: n.listed - n.covered, Synced: n.synced, Members: []status.ShardMember{}}
	digests := map[uint64]bool{}
	for _, m := range n.roster() {
		if m.raw != "" || m.owned > 0 {
			summary.Members = append(summary.Members, status.ShardMember{Name: m.name, Address: m.address, Owned: m.owned, Serving: m.serving})
		}
		if m.serving {
			digests[m.digest] = true
		}
	}
	summary.ListsAgree = len(digests) <= 1
	return summary
}

// Survey is [Nominator.Summary] for an onlooker, who knows each member's note and how
// many keys it owns. It counts the longest list, and a key as free if its owner has no note.
func Survey(notes map[string]string, owned map[string]int) status.Shards {
	n := New("", "", 0)
	for name, raw := range notes {
		m := n.member(name)
		m.raw, m.note = raw, parseNote(raw)
		n.listed = max(n.listed, m.listed)
	}
	for name, count := range owned {
		if n.member(name).owned = count; notes[name] != "" {
			n.covered = min(n.listed, n.covered+count)
		}
	}
	return n.Summary()
}
