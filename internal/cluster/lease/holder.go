package lease

import (
	"math/bits"
	"slices"
)

// Phase is how far a holder's tenure has come. A tenure only moves forward.
type Phase uint8

// The phases, in order.
const (
	Idle      Phase = iota // no tenure
	Acquiring              // asking for a majority
	Leading                // the only phase in which work may run
	Over                   // lapsed or given up, and not yet released
)

// Holder asks for one election's lease, and knows for how long it has it.
type Holder struct {
	voters int // at most 64
	ttl    Duration
	seen   Token // the highest token seen, its own included

	phase    Phase
	tenure   Tenure // the current one, or the last when Idle
	deadline Time   // when Leading ends, unless a later request is granted
	sequence uint64
	rounds   []round // this tenure's requests that could still extend the lease
}

// round is one request, and the voters that have granted it.
type round struct {
	sequence uint64
	until    Time
	granted  uint64 // a bit for each voter
}

// NewHolder returns an idle holder that counts a list of so many voters.
func NewHolder(member string, incarnation uint64, voters int, ttl Duration) *Holder {
	return &Holder{voters: voters, ttl: ttl, tenure: Tenure{Member: member, Incarnation: incarnation}}
}

// Observe notes a token or a promise, for the next tenure to exceed.
func (h *Holder) Observe(token Token) { h.seen = max(h.seen, token) }

// Begin starts a tenure, if the last one has been released.
func (h *Holder) Begin(wall Token) {
	if h.phase != Idle {
		return
	}
	h.seen = max(wall, h.seen+1) // rule 10
	h.phase, h.tenure.Token, h.sequence = Acquiring, h.seen, 0
}

// Phase returns the phase at this moment. Every decision goes through it, so a
// lapse is noticed before anything can mask it (rules 7 and 8).
func (h *Holder) Phase(now Time) Phase {
	if h.phase == Leading && now >= h.deadline {
		h.GiveUp()
	}
	return h.phase
}

// Request returns a request to send to every voter: an Acquire, or a Renew
// while it leads (rule 8). Now must be read before it is sent.
func (h *Holder) Request(now Time) (Request, bool) {
	phase := h.Phase(now)
	if phase != Acquiring && phase != Leading {
		return Request{}, false
	}
	h.sequence++
	h.forgetRounds(now)
	h.rounds = append(h.rounds, round{sequence: h.sequence, until: now.Add(Validity(h.ttl))})
	return Request{Renew: phase == Leading, Tenure: h.tenure, Sequence: h.sequence, TTL: h.ttl}, true
}

// Count takes the answer of the voter at an index in the list, and reports
// whether it won or extended the lease (rule 7).
func (h *Holder) Count(now Time, voter int, answer Answer) bool {
	h.Observe(answer.Promise)
	phase := h.Phase(now)
	if (phase != Acquiring && phase != Leading) || answer.Tenure != h.tenure || answer.Verdict != Granted {
		return false
	}
	h.forgetRounds(now)
	index := slices.IndexFunc(h.rounds, func(r round) bool { return r.sequence == answer.Sequence })
	if index < 0 {
		return false
	}
	round := &h.rounds[index]
	round.granted |= 1 << voter
	if bits.OnesCount64(round.granted) < Majority(h.voters) {
		return false
	}
	h.phase, h.deadline = Leading, round.until
	h.forgetRounds(h.deadline)
	return true
}

// forgetRounds drops the requests that could not make it lead past a time.
func (h *Holder) forgetRounds(past Time) {
	h.rounds = slices.DeleteFunc(h.rounds, func(r round) bool { return r.until <= past })
}

// GiveUp ends the tenure for ever (rule 8).
func (h *Holder) GiveUp() {
	if h.phase != Idle {
		h.phase, h.deadline, h.rounds = Over, 0, nil
	}
}

// Release ends the tenure and returns it, to be sent to every voter. Call it
// only once the tenure's work has ended (rule 9).
func (h *Holder) Release() (Tenure, bool) {
	if h.phase == Idle {
		return Tenure{}, false
	}
	h.GiveUp()
	h.phase = Idle
	return h.tenure, true
}

// HasReleased reports whether a tenure that some voter still holds is one that
// this holder has released, and so must release again (rule 9). It never speaks
// for an earlier incarnation, whose work may be running.
func (h *Holder) HasReleased(tenure Tenure) bool {
	return tenure.sameHolder(h.tenure) &&
		(tenure.Token < h.tenure.Token || tenure == h.tenure && h.phase == Idle)
}

// Tenure returns the current tenure, or the last one when Idle.
func (h *Holder) Tenure() Tenure { return h.tenure }

// Deadline returns when the lease ends. It has meaning only while Leading.
func (h *Holder) Deadline() Time { return h.deadline }
