package lease

import (
	"math"
	"slices"
)

// Never is later than any reading of a clock.
const Never = Time(math.MaxInt64)

// Config describes a voter.
type Config struct {
	Identity
	Own  Terms    // zero for a member that does not vote, and only learns the terms
	Lost []string // voters that are gone for good

	Durable bool  // whether it has a disk
	Stored  State // what that held
	Reserve Token // how many tokens a write covers in advance
}

// Voter grants each election's lease to one tenure at a time.
type Voter struct {
	config  Config
	started Time
	stance  *Stance // replaced, never changed
	clerk   clerk
	disk    disk

	floor   Bounds // stands for all that it has forgotten; zero during the wait
	highest Bounds // of the floor and every record

	supports map[supportKey]*support
	epochs   uint64 // how many it has opened
	expiry   Time   // no support runs out before this
	records  map[string]*record
	granted  int      // how many records have a grant
	freed    []string // elections whose grants have run out, until the caller is told
}

type supportKey struct {
	holder Identity
	ttl    Duration
}

// support is a voter's promise to keep one holder's grants until a time. Once
// that has passed it is never extended: the holder gets a new one, with no grants.
type support struct {
	supportKey
	epoch    uint64
	sequence uint64 // of the latest request
	sent     Time   // of the last one that extended it, on the holder's clock
	expires  Time
	grants   int
}

// record is what a voter knows of one election.
type record struct {
	Bounds // the highest token that it has granted, and the highest tick claimed

	support *support // of the grant, or nil
	attempt uint64
	token   Token
	claimed bool // Tick was claimed under this grant
}

// NewVoter returns a voter that starts now. Whatever its disk holds may be out
// of date, so it must wait (rule 1).
func NewVoter(now Time, config Config) *Voter {
	return &Voter{
		config: config, started: now, expiry: Never,
		stance:   &Stance{Own: config.Own, Honours: config.Stored.Honours, Wait: max(config.Own.TTL, config.Stored.Wait)},
		clerk:    clerk{charter: config.Stored.Honours, since: now},
		disk:     disk{stored: config.Stored},
		supports: map[supportKey]*support{}, records: map[string]*record{},
	}
}

// Stance returns what the voter says of its terms. The pointer changes when that does.
func (v *Voter) Stance() *Stance { return v.stance }

func (v *Voter) restate(change func(*Stance)) {
	stance := *v.stance
	if change(&stance); !stance.Equal(v.stance) {
		v.stance = &stance
	}
}

// Advance ends the wait if it is due, and applies the rules on terms to the
// other voters that the member hears now. It returns when time alone would next
// give it something to do.
func (v *Voter) Advance(now Time, wall Token, heard []Peer) (wake Time) {
	if v.config.Own.TTL == 0 {
		v.follow(heard)
		return Never
	}
	wake = v.started.Add(v.stance.Wait)
	if now >= wake {
		wake = Never
		if v.stance.Waiting() {
			v.raise(v.config.Stored.Bounds.max(Bounds{Token: max(wall, 1), Tick: wall}))
		}
		// Voters with like floors can all grant the same token, with no write in the
		// way. A floor beyond this wall clock may come from a wild one, and is left.
		for _, peer := range heard {
			if peer.Floor <= wall {
				v.raise(Bounds{Token: peer.Floor})
			}
		}
	}
	return min(wake, v.amend(now, wall, heard))
}

func (v *Voter) raise(bounds Bounds) {
	v.floor, v.highest = v.floor.max(bounds), v.highest.max(bounds)
	v.restate(func(s *Stance) { s.Floor = v.floor.Token })
}

// Vote decides a request, which has just arrived. The verdict is on its
// heartbeat. An answer with no epoch is not worth sending.
func (v *Voter) Vote(now Time, wall Token, holder Identity, request Request) (Answer, Verdict) {
	verdict := Granted
	if v.stance.Waiting() || len(v.stance.Honours) == 0 {
		verdict = Waiting
	} else if request.TTL > v.stance.Limit() {
		verdict = TooLong
	}
	v.expire(now)
	key := supportKey{holder, request.TTL}
	s := v.supports[key]
	opened := s == nil
	switch {
	case opened && verdict != Granted:
		return Answer{}, verdict
	case opened:
		v.epochs++
		s = &support{supportKey: key, epoch: v.config.Incarnation + v.epochs}
		v.supports[key] = s
	case request.Sequence <= s.sequence:
		return Answer{}, Late // rule 5
	}
	s.sequence = request.Sequence
	// A holder that cannot hear the answers stops naming the epoch, and so lets go.
	if verdict == Granted && (opened || request.Epoch == s.epoch) {
		s.sent, s.expires = request.Sent, now.Add(request.TTL) // rule 2
		v.expiry = min(v.expiry, s.expires)
	}
	answer := Answer{TTL: s.ttl, Epoch: s.epoch, Sequence: s.sequence, Sent: s.sent}
	if request.Epoch != s.epoch {
		return answer, verdict
	}
	for _, ask := range request.Asks {
		reply := Reply{Attempt: ask.Attempt, Verdict: verdict}
		switch r := v.records[ask.Election]; {
		case ask.Verb == Release:
			if r != nil && r.support == s {
				v.free(r)
			}
			continue
		case verdict != Granted:
		case ask.Verb == Claim:
			reply.Verdict, reply.Value = v.claim(wall, s, r, ask), ask.Value
		default:
			if reply.Verdict = v.grant(s, r, ask); reply.Verdict == Stale {
				reply.Value = v.Promise(ask.Election)
			}
		}
		answer.Replies = append(answer.Replies, reply)
	}
	return answer, verdict
}

// grant decides an Acquire or a Renew (rule 3). It may replace an earlier grant
// under the same support, as a holder's tenures follow one another.
func (v *Voter) grant(s *support, r *record, ask Ask) Verdict {
	if r == nil {
		r = &record{}
	}
	switch {
	case r.support == s && r.attempt == ask.Attempt:
		return Granted
	case r.support != nil && r.support != s:
		return Taken
	case ask.Verb == Renew:
		// No token is compared, so a failed challenger cannot unseat a leader.
	case ask.Value <= max(r.Token, v.floor.Token):
		return Stale
	case !v.covers(Bounds{Token: ask.Value}):
		return Unstored
	}
	v.free(r)
	r.support, r.attempt, r.token, r.Token = s, ask.Attempt, ask.Value, max(r.Token, ask.Value)
	s.grants++
	v.granted++
	v.records[ask.Election], v.highest = r, v.highest.max(r.Bounds)
	return Granted
}

// claim decides a Claim (rule 6).
func (v *Voter) claim(wall Token, s *support, r *record, ask Ask) Verdict {
	switch {
	case r == nil || r.support != s || r.attempt != ask.Attempt:
		return Taken
	case r.claimed && ask.Value == r.Tick:
		return Recorded
	case ask.Value <= max(r.Tick, v.floor.Tick):
		return Claimed
	case ask.Value > wall:
		return Early // or a restart, which forgets it, would not cover it
	case !v.covers(Bounds{Tick: ask.Value}):
		return Unstored
	}
	r.Tick, r.claimed = ask.Value, true
	v.highest = v.highest.max(r.Bounds)
	return Recorded
}

func (v *Voter) free(r *record) {
	if r.support != nil {
		r.support.grants--
		v.granted--
	}
	*r = record{Bounds: r.Bounds}
}

// Evict drops a grant on the word of a guard, which has seen both the holder and
// the work of that tenure end.
func (v *Voter) Evict(election string, holder Identity, token Token) {
	if r := v.records[election]; r != nil && r.support != nil && r.support.holder == holder && r.token == token {
		v.free(r)
	}
}

// expire ends the supports that have run out, and their grants with them.
func (v *Voter) expire(now Time) {
	if now < v.expiry {
		return
	}
	v.expiry = Never
	lapsed := 0
	for key, s := range v.supports {
		if now < s.expires {
			v.expiry = min(v.expiry, s.expires)
		} else {
			lapsed += s.grants
			delete(v.supports, key)
		}
	}
	if lapsed == 0 {
		return
	}
	for election, r := range v.records {
		if r.support != nil && now >= r.support.expires {
			v.free(r)
			v.freed = append(v.freed, election)
		}
	}
	slices.Sort(v.freed) // so that runs repeat
}

// Expire returns the elections whose grants have run out since the last call,
// and a time before which no more will.
func (v *Voter) Expire(now Time) (freed []string, wake Time) {
	v.expire(now)
	freed, v.freed = v.freed, nil
	return freed, v.expiry
}

// Tidy forgets the elections that have no grant and no tick above a given one.
// The floor then stands for them.
func (v *Voter) Tidy(tick Token) {
	if v.granted == len(v.records) {
		return
	}
	var dropped Bounds
	for election, r := range v.records {
		if r.support == nil && r.Tick <= tick {
			dropped = dropped.max(r.Bounds)
			delete(v.records, election)
		}
	}
	v.raise(dropped)
}

// Grant is a voter's live grant in one election. The zero value is none.
type Grant struct {
	Holder  Identity
	TTL     Duration
	Token   Token
	Expires Time // unless its support is extended
}

// Grant returns an election's grant, as of the last call that was given the time.
func (v *Voter) Grant(election string) Grant {
	if r := v.records[election]; r != nil && r.support != nil {
		return Grant{r.support.holder, r.support.ttl, r.token, r.support.expires}
	}
	return Grant{}
}

// Promise returns the token that a new tenure must exceed.
func (v *Voter) Promise(election string) Token {
	if r := v.records[election]; r != nil {
		return max(r.Token, v.floor.Token)
	}
	return v.floor.Token
}
