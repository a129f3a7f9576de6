package status

// Shards is one member's view of one shard set.
type Shards struct {
	Name  string `json:"name"`
	Keys  int    `json:"keys"`  // how many this member lists
	Free  int    `json:"free"`  // how many of those have no owner
	Owned int    `json:"owned"` // how many leases this member holds

	// Synced is false while the member cannot reach its arbiter. Free and Members
	// are then only what it last heard.
	Synced     bool `json:"synced"`
	ListsAgree bool `json:"lists_agree"` // all members that serve list the same keys

	Members []ShardMember `json:"members"` // by name
}

// ShardMember is a member that serves a shard set, or still owns keys of it.
type ShardMember struct {
	Name    string `json:"name"`
	Address string `json:"address"` // what it advertises, if anything
	Owned   int    `json:"owned"`
	Serving bool   `json:"serving"` // false if it is unhealthy, stopping or gone
}

// ShardSet returns the shard set that stands in for the report's election, as under
// "hustings run --shards": it has that name, and the election has no leader. If
// there is none, it returns nil.
func (r Report) ShardSet() *Shards {
	for i, set := range r.Shards {
		if set.Name == r.Election && r.Leader == nil {
			return &r.Shards[i]
		}
	}
	return nil
}
