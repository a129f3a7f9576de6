package lease

import (
	"math/bits"
	"testing"
)

const ttl = 100

var (
	open  = Floor{MaxTTL: ttl, Promise: 1}
	alice = Tenure{Member: "alice", Incarnation: 1, Token: 10}
	bob   = Tenure{Member: "bob", Incarnation: 1, Token: 20}
)

func acquire(tenure Tenure) Request { return Request{Tenure: tenure, TTL: ttl} }
func renew(tenure Tenure) Request   { return Request{Renew: true, Tenure: tenure, TTL: ttl} }

// held stands for an answer that waits for the disk.
const held Verdict = 0

func expect(t *testing.T, v *Voter, now Time, floor Floor, request Request, want Verdict) Answer {
	t.Helper()
	answer, _ := v.Vote(now, floor, request)
	if answer.Verdict != want {
		t.Fatalf("at %d, %+v got verdict %d, want %d", now, request, answer.Verdict, want)
	}
	return answer
}

func TestRule1EmptyStartWaitsThenPromisesTheWallClock(t *testing.T) {
	v, floor := NewVoter(false), NewFloor(5, ttl, 0)
	floor.Advance(104, 15)
	expect(t, v, 104, floor, acquire(bob), Waiting)
	expect(t, v, 104, floor, renew(bob), Waiting)
	floor.Advance(105, 15)
	expect(t, v, 105, floor, acquire(alice), Stale)
	expect(t, v, 105, floor, acquire(bob), Granted)
}

func TestRule1StoredGrantIsHonouredForItsOwnTTL(t *testing.T) {
	v, floor := RestoreVoter(5, Record{Grantee: alice, TTL: 3 * ttl, Promise: 10}), NewFloor(5, ttl, 1)
	expect(t, v, 304, floor, acquire(bob), Taken)
	expect(t, v, 305, floor, acquire(bob), held)
}

func TestRule2AcquireNeedsAFreeVoterAndAHigherToken(t *testing.T) {
	v := NewVoter(false)
	expect(t, v, 1, open, acquire(bob), Granted)
	expect(t, v, 2, open, acquire(bob), Granted)
	if refusal := expect(t, v, 101, open, acquire(alice), Taken); *refusal.Grantee != bob || refusal.Promise != bob.Token {
		t.Errorf("the refusal %+v does not name bob and his token", refusal)
	}
	expect(t, v, 102, open, acquire(Tenure{Member: "carol", Token: bob.Token}), Stale)
}

func TestRule3RenewComparesNoTokenButRaisesThePromise(t *testing.T) {
	v := NewVoter(false)
	expect(t, v, 1, open, renew(bob), Granted)
	expect(t, v, 2, open, renew(alice), Taken)
	expect(t, v, 101, open, renew(alice), Granted)
	if got := v.Promise(open); got != bob.Token {
		t.Errorf("the promise is %d, want bob's token", got)
	}
}

func TestRule4TTLAboveTheMaximumIsRefused(t *testing.T) {
	expect(t, NewVoter(false), 1, open, Request{Tenure: alice, TTL: ttl + 1}, TooLong)
}

func TestRule5ReleaseDropsExactlyThatTenureForGood(t *testing.T) {
	v := NewVoter(false)
	expect(t, v, 1, open, acquire(alice), Granted)
	v.Release(Tenure{Member: "alice", Incarnation: 2, Token: 10})
	v.Release(Tenure{Member: "alice", Incarnation: 1, Token: 9})
	expect(t, v, 2, open, acquire(bob), Taken)
	v.Release(alice)
	expect(t, v, 3, open, renew(alice), Released)
	expect(t, v, 4, open, acquire(bob), Granted)
}

func TestRule6NoGrantIsAnsweredBeforeItIsStored(t *testing.T) {
	v := NewVoter(true)
	expect(t, v, 1, open, acquire(alice), held)
	v.BeginWrite()
	expect(t, v, 2, open, acquire(alice), held)
	if _, ready := v.EndWrite(false); ready {
		t.Fatal("answered after a write that failed")
	}
	if record, _ := v.BeginWrite(); record != (Record{alice, ttl, alice.Token}) {
		t.Fatalf("writes %+v", record)
	}
	if answer, ready := v.EndWrite(true); !ready || answer.Verdict != Granted {
		t.Fatalf("after the write, got %+v", answer)
	}
	expect(t, v, 3, open, renew(alice), Granted)
	v.Release(alice)
	if _, due := v.BeginWrite(); due {
		t.Error("a renewal or a release caused a write")
	}
}

func TestRule6AnEarlierWriteDoesNotCoverALaterGrant(t *testing.T) {
	v := NewVoter(true)
	expect(t, v, 1, open, acquire(alice), held)
	v.BeginWrite()
	expect(t, v, 200, open, acquire(bob), held)
	if answer, ready := v.EndWrite(true); ready {
		t.Errorf("alice's record freed the answer %+v", answer)
	}
}

func grant(request Request) Answer {
	return Answer{Tenure: request.Tenure, Sequence: request.Sequence, Verdict: Granted}
}

func begun(sent Time) (*Holder, Request) {
	h := NewHolder("alice", 1, 3, ttl)
	h.Begin(10)
	request, _ := h.Request(sent)
	return h, request
}

func leading(sent Time) *Holder {
	h, request := begun(sent)
	h.Count(sent, 0, grant(request))
	h.Count(sent, 1, grant(request))
	return h
}

func TestRule7LeadsOnAMajorityForOneRequestFromItsSendTime(t *testing.T) {
	h, first := begun(1)
	second, _ := h.Request(2)
	h.Count(3, 0, grant(first))
	if h.Count(3, 0, grant(first)) || h.Count(3, 1, grant(second)) {
		t.Fatal("won on a repeated answer, or on answers to different requests")
	}
	if !h.Count(50, 2, grant(first)) || h.Phase(98) != Leading || h.Phase(99) != Over {
		t.Error("want a lease that ends 98 ticks after its request was sent")
	}
}

func TestRule8LateAnswersDoNotCount(t *testing.T) {
	for name, late := range map[string]func() (*Holder, Request, Time){
		"after the request's own lease": func() (*Holder, Request, Time) {
			h, request := begun(1)
			return h, request, 99
		},
		"after giving up": func() (*Holder, Request, Time) {
			h, request := begun(1)
			h.GiveUp()
			return h, request, 2
		},
		"in the next tenure": func() (*Holder, Request, Time) {
			h, request := begun(1)
			h.Release()
			h.Begin(10)
			h.Request(1)
			return h, request, 2
		},
		"after a lapse": func() (*Holder, Request, Time) {
			h := leading(1)
			request, _ := h.Request(90)
			return h, request, 99
		},
	} {
		h, request, now := late()
		if h.Count(now, 0, grant(request)) || h.Count(now, 1, grant(request)) || h.Phase(now) == Leading {
			t.Errorf("answers counted %s", name)
		}
	}
	if _, sent := leading(1).Request(99); sent {
		t.Error("renews after a lapse")
	}
}

func TestRule9ReleasesOnlyItsOwnFinishedTenures(t *testing.T) {
	h := leading(1)
	if h.Phase(200); h.HasReleased(alice) {
		t.Fatal("a lapsed tenure counts as released while its work may run")
	}
	if tenure, ok := h.Release(); !ok || tenure != alice || !h.HasReleased(alice) {
		t.Fatal("the lapsed tenure is not released")
	}
	if h.HasReleased(Tenure{Member: "alice", Incarnation: 7, Token: 5}) {
		t.Error("speaks for an earlier incarnation")
	}
}

func TestRule10TokenExceedsTheWallClockAndAllThatWereSeen(t *testing.T) {
	h := NewHolder("alice", 1, 3, ttl)
	for _, step := range []struct{ seen, wall, want Token }{{0, 50, 50}, {0, 40, 51}, {70, 60, 71}, {0, 90, 90}} {
		h.Observe(step.seen)
		if h.Begin(step.wall); h.Tenure().Token != step.want {
			t.Errorf("%+v gave token %d", step, h.Tenure().Token)
		}
		h.Release()
	}
}

// The naive twin: try every pair of sets, also across lists that differ by one name.
func TestMajorityIsTheLeastThatAlwaysOverlaps(t *testing.T) {
	disjoint := func(voters, size, otherVoters, otherSize int) bool {
		for a := range uint(1) << voters {
			for b := range uint(1) << otherVoters {
				if a&b == 0 && bits.OnesCount(a) >= size && bits.OnesCount(b) >= otherSize {
					return true
				}
			}
		}
		return false
	}
	for n := 1; n <= 8; n++ {
		if m := Majority(n); disjoint(n, m, n, m) || disjoint(n, m, n+1, Majority(n+1)) || !disjoint(n, m-1, n, m-1) {
			t.Errorf("%d is not the majority of %d", m, n)
		}
	}
}
