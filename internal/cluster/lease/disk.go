package lease

// State is what a voter stores. It has no grants, as every start waits them out.
type State struct {
	Bounds  Bounds // on every token and tick that it has consented to
	Honours Charter
	// Wait is a longer wait than its own TTL that the voter has yet to serve, for
	// grants in a directory of version 1.
	Wait Duration
}

// disk follows the one write that may be under way.
type disk struct {
	stored  State
	asked   Bounds // the most that a request has needed
	writing *State
}

// covers reports whether the voter may consent to a token or a tick, and if not,
// has the next write cover it (rule 15).
func (v *Voter) covers(bounds Bounds) bool {
	d := &v.disk
	if !v.config.Durable || d.stored.Bounds.max(bounds) == d.stored.Bounds {
		return true
	}
	d.asked = d.asked.max(bounds)
	return false
}

// BeginWrite returns the state if it has to be stored. The caller stores it, and
// then calls [Voter.EndWrite]. Tokens are covered well before they are needed,
// so that no failover waits for a disk.
func (v *Voter) BeginWrite() (State, bool) {
	d := &v.disk
	if !v.config.Durable || d.writing != nil {
		return State{}, false
	}
	state := d.stored
	state.Honours = v.clerk.charter
	if !v.stance.Waiting() {
		if token := max(v.highest.Token, d.asked.Token); token+(v.config.Reserve+1)/2 > state.Bounds.Token {
			state.Bounds.Token = token + v.config.Reserve
		}
		state.Bounds.Tick, state.Wait = max(state.Bounds.Tick, d.asked.Tick), 0
	}
	if state.Bounds == d.stored.Bounds && state.Wait == d.stored.Wait && state.Honours.Equal(d.stored.Honours) {
		return State{}, false
	}
	d.writing = &state
	return state, true
}

// EndWrite takes the outcome of a write. [Voter.Advance] then acts on it.
func (v *Voter) EndWrite(stored bool) {
	if stored {
		v.disk.stored = *v.disk.writing
	}
	v.disk.writing = nil
}
