package simulator

import (
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
)

// maxTerms is how many terms may pass after the last fault. A process that can
// reach no majority would raise its term for ever.
const maxTerms = 100

// terms watches the processes that are [election.Termed].
type terms struct {
	leaders map[int]election.ID // by term
	base    int                 // the highest term before the last fault
	endless bool
}

// claimTerm is told that a node claims to lead.
func (r *run) claimTerm(node int) {
	termed, ok := r.engine.Process(node).(election.Termed)
	if !ok {
		return
	}
	term, id := termed.ElectionTerm(), r.IDs[node]
	if other, taken := r.terms.leaders[term]; taken && other != id {
		r.violate(instance.OneLeader, "two leaders in term %d: %d and %d", term, other, id)
	}
	if r.terms.leaders == nil {
		r.terms.leaders = map[int]election.ID{}
	}
	r.terms.leaders[term] = id
}

// watchTerms is shown a process after its step.
func (r *run) watchTerms(process election.Process) {
	termed, ok := process.(election.Termed)
	if !ok {
		return
	}
	if faults := r.options.Faults; len(faults) > 0 && r.engine.Now() <= faults[len(faults)-1].at {
		r.terms.base = max(r.terms.base, termed.ElectionTerm())
	} else if termed.ElectionTerm() > r.terms.base+maxTerms {
		r.terms.endless = true
		r.engine.Stop()
	}
}
