package lease

// Floor stands in for whatever a node's voters may have forgotten (rule 1).
// One serves all the node's elections, even those it has yet to hear of.
type Floor struct {
	MaxTTL Duration
	// Until is when every grant made before this start has run out.
	Until Time
	// Promise is zero during the wait, and then at least any token granted
	// before this start. It goes to disk with every Record, and never before.
	Promise Token
}

// NewFloor returns the floor of a node that starts now. With no stored promise
// (zero), the node must wait.
func NewFloor(now Time, maxTTL Duration, stored Token) Floor {
	if stored != 0 {
		return Floor{MaxTTL: maxTTL, Promise: stored}
	}
	return Floor{MaxTTL: maxTTL, Until: now.Add(maxTTL)}
}

// Waiting reports whether the node must still grant nothing.
func (f *Floor) Waiting() bool { return f.Promise == 0 }

// Advance ends the wait if it is due, and reports whether it just did.
func (f *Floor) Advance(now Time, wall Token) bool {
	if !f.Waiting() || now < f.Until {
		return false
	}
	f.Promise = max(wall, 1)
	return true
}
