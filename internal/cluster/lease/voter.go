package lease

import "slices"

// maxReleased bounds the holders whose releases a voter remembers. Forgetting
// one can only let a late request hold up a successor for one TTL.
const maxReleased = 32

// Record is what a voter must not forget. It holds no time, so a steady leader
// never changes it.
type Record struct {
	Grantee Tenure
	TTL     Duration
	Promise Token // the highest token ever granted
}

// Voter grants one election's lease to one tenure at a time.
type Voter struct {
	record   Record
	expires  Time     // the grant to record.Grantee is live before this
	released []Tenure // the latest release by each holder

	durable bool    // whether there is a disk
	dirty   bool    // record has changed since the last write began
	writing bool    // a write has begun and not ended
	held    *Answer // a grant to record.Grantee that waits for the disk
}

// NewVoter returns a voter that has granted nothing.
func NewVoter(durable bool) *Voter { return &Voter{durable: durable} }

// RestoreVoter returns a voter that starts now with a stored record. It cannot
// know when the grant was last renewed, so it honours all of it (rule 1).
func RestoreVoter(now Time, stored Record) *Voter {
	return &Voter{durable: true, record: stored, expires: now.Add(stored.TTL)}
}

// Vote decides a request. It reports false if the answer must wait for the
// disk, in which case [Voter.EndWrite] returns it.
func (v *Voter) Vote(now Time, floor Floor, request Request) (Answer, bool) {
	answer := Answer{Tenure: request.Tenure, Sequence: request.Sequence, Verdict: v.judge(now, floor, request)}
	if answer.Verdict != Granted {
		answer.Promise = v.Promise(floor)
		if answer.Verdict == Taken {
			answer.Grantee = new(v.record.Grantee)
		}
		return answer, true
	}

	record := Record{Grantee: request.Tenure, TTL: request.TTL, Promise: max(v.record.Promise, request.Tenure.Token)}
	if record != v.record {
		v.record, v.dirty = record, v.durable
	}
	v.expires = now.Add(request.TTL) // rule 4
	if v.dirty || v.writing {        // rule 6
		v.held = new(answer)
		return Answer{}, false
	}
	return answer, true
}

func (v *Voter) judge(now Time, floor Floor, request Request) Verdict {
	same := request.Tenure == v.record.Grantee
	switch {
	case request.TTL > floor.MaxTTL:
		return TooLong
	case floor.Waiting():
		return Waiting
	case v.HasReleased(request.Tenure):
		return Released
	case now < v.expires && !same:
		return Taken
	case request.Renew:
		// No token is compared, so a failed challenger cannot unseat a leader (rule 3).
		return Granted
	case same || request.Tenure.Token > v.Promise(floor):
		return Granted
	default:
		return Stale
	}
}

// Release drops a grant to exactly this tenure, and refuses it from now on, as
// a late request may follow (rule 5).
func (v *Voter) Release(tenure Tenure) {
	if tenure == v.record.Grantee {
		v.expires, v.held = 0, nil
	}
	if v.HasReleased(tenure) {
		return
	}
	v.released = append(slices.DeleteFunc(v.released, tenure.sameHolder), tenure)
	if len(v.released) > maxReleased {
		v.released = v.released[1:]
	}
}

// HasReleased reports whether tenure is known to be over. A holder's tenures
// follow one another, so releasing one speaks for the earlier ones too.
func (v *Voter) HasReleased(tenure Tenure) bool {
	return slices.ContainsFunc(v.released, func(released Tenure) bool {
		return released.sameHolder(tenure) && tenure.Token <= released.Token
	})
}

// BeginWrite returns the record if it has to be stored. The caller stores it
// together with the floor, and then calls [Voter.EndWrite].
func (v *Voter) BeginWrite() (Record, bool) {
	if !v.dirty || v.writing {
		return Record{}, false
	}
	v.dirty, v.writing = false, true
	return v.record, true
}

// EndWrite takes the outcome of a write, and returns the answer that it frees.
func (v *Voter) EndWrite(stored bool) (Answer, bool) {
	v.writing = false
	v.dirty = v.dirty || !stored
	if v.dirty || v.held == nil {
		return Answer{}, false
	}
	answer := *v.held
	v.held = nil
	return answer, true
}

// Grant returns the live grant, if there is one, and when it runs out.
func (v *Voter) Grant(now Time) (Tenure, Time) {
	if now >= v.expires {
		return Tenure{}, 0
	}
	return v.record.Grantee, v.expires
}

// Promise returns the token that a new tenure must exceed.
func (v *Voter) Promise(floor Floor) Token { return max(v.record.Promise, floor.Promise) }
