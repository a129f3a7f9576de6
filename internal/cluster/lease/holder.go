package lease

import (
	"cmp"
	"slices"
)

// Phase is how far a tenure has come. A tenure only moves forward.
type Phase uint8

// The phases, in order.
const (
	Acquiring Phase = iota + 1 // asking for a quorum
	Leading                    // the only phase in which work may run
	Over                       // lapsed or given up
)

// Holder asks for leases, and knows for how long it has them.
type Holder struct {
	honours  Charter
	counter  uint64 // numbers its requests and its attempts
	backings map[Duration]*backing
	tenures  map[string]*Tenure // begun and not yet released, by election
	attempts map[uint64]*Tenure // the same
}

// backing is the voters' supports for one TTL, as the holder knows them.
type backing struct {
	voters   []Peer // by place, as each spoke in its latest answer
	supports []heardSupport
	roll     Roll
	summed   sum // the last, as thousands of tenures may have the same voters
}

// sum says until when some voters made a quorum, as of one moment.
type sum struct {
	at, until Time
	voters    Set
}

type heardSupport struct {
	epoch, sequence uint64
	uptime          Duration
	heard           Time
	until           Time // the voter keeps its grants at least so long (rule 7)
}

// Tenure is one attempt to lead an election.
type Tenure struct {
	Election string
	Token    Token
	TTL      Duration

	attempt  uint64
	backing  *backing
	phase    Phase
	granted  Set  // in the epochs that backing has now
	deadline Time // zero until it leads

	claimed           Token // the last tick that it won
	tick              Token // the one that it asks for, or zero
	recorded, refused Set
}

// NewHolder returns a holder with no tenures.
func NewHolder() *Holder {
	return &Holder{backings: map[Duration]*backing{}, tenures: map[string]*Tenure{}, attempts: map[uint64]*Tenure{}}
}

// Honour takes the terms that the holder's own member knows of.
func (h *Holder) Honour(charter Charter) {
	h.honours = charter
	for _, b := range h.backings {
		b.roll, b.summed = NewRoll(charter, b.voters), sum{}
	}
}

func (h *Holder) backing(ttl Duration, place int) *backing {
	b := h.backings[ttl]
	if b == nil {
		b = &backing{}
		h.backings[ttl] = b
	}
	for len(b.voters) <= place {
		b.voters, b.supports = append(b.voters, Peer{}), append(b.supports, heardSupport{})
	}
	return b
}

// Drop forgets the supports for a TTL. Any tenure that has it will lapse.
func (h *Holder) Drop(ttl Duration) { delete(h.backings, ttl) }

// Begin starts a tenure. It returns nil if the election's last is not released.
func (h *Holder) Begin(election string, token Token, ttl Duration) *Tenure {
	if h.tenures[election] != nil {
		return nil
	}
	h.counter++
	t := &Tenure{Election: election, Token: token, TTL: ttl, attempt: h.counter, backing: h.backing(ttl, 0), phase: Acquiring}
	h.tenures[election], h.attempts[t.attempt] = t, t
	return t
}

// Release ends a tenure, so that later requests let its grants go. Call it only
// once the work has ended or the deadline has passed (rule 10).
func (h *Holder) Release(t *Tenure) {
	if t.GiveUp(); h.tenures[t.Election] == t {
		delete(h.tenures, t.Election)
		delete(h.attempts, t.attempt)
	}
}

// Request returns a heartbeat for the voter at a place, which also asks whatever
// the holder needs of it in some elections. Now must be read before it is sent.
func (h *Holder) Request(now Time, place int, ttl Duration, elections []string) Request {
	h.counter++
	request := Request{TTL: ttl, Sequence: h.counter, Sent: now}
	if s := h.backing(ttl, place).supports[place]; now < s.heard.Add(ttl) {
		request.Epoch = s.epoch
	}
	ask := func(verb Verb, t *Tenure, value Token) {
		request.Asks = append(request.Asks, Ask{Verb: verb, Election: t.Election, Attempt: t.attempt, Value: value})
	}
	for _, election := range elections {
		switch t := h.tenures[election]; {
		case t == nil || t.TTL != ttl:
			request.Asks = append(request.Asks, Ask{Verb: Release, Election: election})
		case t.Phase(now) == Acquiring && !t.granted.Has(place):
			ask(Acquire, t, t.Token)
		case t.Phase(now) == Leading: // rule 9
			if !t.granted.Has(place) {
				ask(Renew, t, t.Token)
			}
			if t.tick != 0 && !t.recorded.Has(place) {
				ask(Claim, t, t.tick)
			}
		}
	}
	return request
}

// Count takes the answer of the voter at a place, with the stance and the uptime
// that the voter had when it sent it. It reports whether that opens a new epoch,
// in which the holder must ask again for all that it wants.
func (h *Holder) Count(now Time, place int, voter Peer, uptime Duration, answer Answer) (opened bool) {
	if h.backings[answer.TTL] == nil {
		return false
	}
	b := h.backing(answer.TTL, place)
	if answer.Sequence <= b.supports[place].sequence {
		return false
	}
	if opened = answer.Epoch != b.supports[place].epoch; opened {
		for _, t := range h.tenures {
			if t.backing == b {
				t.granted, t.recorded, t.refused = t.granted&^One(place), t.recorded&^One(place), t.refused&^One(place)
			}
		}
	}
	b.supports[place] = heardSupport{answer.Epoch, answer.Sequence, uptime, now, answer.Sent.Add(Validity(answer.TTL))}
	if b.summed = (sum{}); b.voters[place] != voter {
		if old := slices.IndexFunc(b.voters, func(p Peer) bool { return p.Name == voter.Name }); old >= 0 && old != place {
			b.voters[old], b.supports[old] = Peer{}, heardSupport{sequence: b.supports[old].sequence} // it has moved
		}
		b.voters[place] = voter
		b.roll = NewRoll(h.honours, b.voters)
	}
	for _, reply := range answer.Replies {
		switch t := h.attempts[reply.Attempt]; {
		case t == nil || t.backing != b:
		case reply.Verdict == Granted:
			t.granted |= One(place)
		case reply.Verdict == Recorded && reply.Value == t.tick:
			t.recorded |= One(place)
		case reply.Verdict == Claimed && reply.Value == t.tick:
			t.refused |= One(place)
		}
	}
	return opened
}

// Attempt returns the tenure that a reply is for, or nil if that is released.
func (h *Holder) Attempt(reply Reply) *Tenure { return h.attempts[reply.Attempt] }

// Backers returns the voters that count now towards a lease of some TTL.
func (h *Holder) Backers(now Time, ttl Duration) Set {
	backers, _ := h.backers(now, h.backing(ttl, 0))
	return backers
}

// backers leaves out a voter that has been up for less than the longest TTL, as
// it may have forgotten a grant of that length (rule 8). It also returns what the
// terms have inherited.
func (h *Holder) backers(now Time, b *backing) (backers Set, inherited Bounds) {
	longest, inherited := h.honours.Longest(), h.honours.Inherited()
	for place, s := range b.supports {
		if now < s.until {
			honours := b.voters[place].Honours
			backers, longest, inherited = backers|One(place), max(longest, honours.Longest()), inherited.max(honours.Inherited())
		}
	}
	for place := range backers.All() {
		if b.supports[place].uptime < longest {
			backers &^= One(place)
		}
	}
	return backers, inherited
}

// until returns for how long some voters make a quorum, or zero.
func (h *Holder) until(now Time, b *backing, voters Set) (until Time) {
	if b.summed.at == now && b.summed.voters == voters {
		return b.summed.until
	}
	backers, _ := h.backers(now, b)
	latestFirst := slices.SortedFunc((backers & voters).All(), func(p, q int) int { return cmp.Compare(b.supports[q].until, b.supports[p].until) })
	var lasting Set
	for _, place := range latestFirst {
		if lasting |= One(place); b.roll.Quorum(lasting) {
			until = b.supports[place].until
			break
		}
	}
	b.summed = sum{now, until, voters}
	return until
}

// Extend wins or extends a tenure's lease if the answers so far allow, and
// reports whether it did (rule 7).
func (h *Holder) Extend(now Time, t *Tenure) bool {
	if t.Phase(now) == Over {
		return false
	}
	until := h.until(now, t.backing, t.granted)
	if until <= t.deadline {
		return false
	}
	if t.phase == Acquiring {
		// A voter may have granted the token before it learnt of a retirement.
		if _, inherited := h.backers(now, t.backing); t.Token <= inherited.Token {
			return false
		}
	}
	t.phase, t.deadline = Leading, until
	return true
}

// Phase returns the phase at this moment. Every decision goes through it, so a
// lapse is noticed before anything can mask it (rule 9).
func (t *Tenure) Phase(now Time) Phase {
	if t.phase == Leading && now >= t.deadline {
		t.GiveUp()
	}
	return t.phase
}

// GiveUp ends the tenure for ever. Its grants stay until it is released.
func (t *Tenure) GiveUp() { t.phase = Over }

// Deadline returns when the lease ends, or zero if it was never won.
func (t *Tenure) Deadline() Time { return t.deadline }

// Granted returns the voters whose grants the tenure has.
func (t *Tenure) Granted() Set { return t.granted }

// Claim has later requests ask for a tick, in place of any other. It reports
// false if the tenure has won that tick already, or a later one.
func (t *Tenure) Claim(tick Token) bool {
	if tick <= t.claimed {
		return false
	}
	t.tick, t.recorded, t.refused = tick, 0, 0
	return true
}

// Settle returns the outcome of a tenure's claim, once: Recorded if it is won,
// Claimed if it cannot be, and otherwise zero.
func (h *Holder) Settle(now Time, t *Tenure) (outcome Verdict) {
	if t.tick == 0 || t.Phase(now) != Leading {
		return 0
	}
	switch backers, inherited := h.backers(now, t.backing); {
	case t.tick <= inherited.Tick, t.refused != 0 && !t.backing.roll.Quorum(backers&^t.refused):
		outcome = Claimed
	case t.backing.roll.Quorum(backers & t.recorded):
		outcome, t.claimed = Recorded, t.tick
	default:
		return 0
	}
	t.tick = 0
	return outcome
}
