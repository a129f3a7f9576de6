package lease_test

import (
	"slices"
	"testing"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// These are the rules whose loss a search of small clusters would not show.

func TestAHolderThatHearsNothingLetsGo(t *testing.T) {
	b := founded(t, "a", ttl)
	deaf := b.seat("a", ttl)
	b.seats = nil
	heir := b.seat("a", ttl)
	for range 2 * ttl / step {
		deaf.deliver("a", deaf.request("a"))
		b.run(step)
	}
	heir.want(true)
}

func TestAFailedChallengerCannotUnseatALeader(t *testing.T) {
	b := founded(t, "abc", ttl)
	leader, challenger := b.seat("ab", ttl), b.holder("c", ttl)
	bid := challenger.Begin(election, leader.tenure.Token+5, ttl)
	challenger.exchange("c")
	if bid.Granted() == 0 {
		t.Fatal("c promised nothing")
	}
	challenger.Release(bid)
	challenger.exchange("c")
	leader.reach = "ac"
	b.run(2 * ttl)
	leader.wantUnbroken()
}

func TestAGrantDoesNotCountUnderDroppedSupports(t *testing.T) {
	b := founded(t, "a", ttl)
	s := b.holder("a", ttl)
	tenure := s.Begin(election, b.members["a"].Promise(election)+1, ttl)
	s.count("a", s.deliver("a", s.request("a")))
	acquire := s.request("a")
	delayed := s.deliver("a", acquire)
	b.run(ttl)
	b.seat("a", ttl).want(true)

	s.exchange("a") // a new epoch, without the grant
	s.Drop(ttl)
	s.request("a")
	s.count("a", delayed)
	if s.Extend(b.now, tenure) {
		t.Error("P1: the tenure leads on a grant that has run out")
	}
}

// joint returns a bed in which a alone is the list, and b and c are about to join it.
func joint(t *testing.T) *bed {
	b := founded(t, "a", ttl)
	b.start("bc", "abc", ttl)
	b.run(step)
	b.start("a", "abc", ttl)
	b.cut("a", "b", "c")
	b.run(ttl)
	b.wantTerms("abc", "a/2")
	return b
}

func TestAnOldAnswerCannotHideAChange(t *testing.T) {
	b := joint(t)
	b.start("a", "a", ttl)
	b.run(ttl)
	s, a := b.holder("a", ttl), b.members["a"]
	s.exchange("a")
	delayed := s.deliver("a", s.request("a"))

	line := a.Charter()[0]
	line.Next = []lease.Terms{{Voters: each("abc"), TTL: ttl}}
	a.Learn("b", lease.Charter{line})
	b.hear("a", "")

	// This token is not in a's bequest, so it must not win without the new list.
	tenure := s.Begin(election, a.Promise(election)+1, ttl)
	s.exchange("a")
	s.count("a", delayed)
	if tenure.Granted() == 0 || s.Extend(b.now, tenure) {
		t.Errorf("P2: voters %b have granted, and the tenure leads until %d", tenure.Granted(), tenure.Deadline())
	}
}

func TestWhatWasGrantedBeforeARetirementMustExceedItsBequest(t *testing.T) {
	const hour = 3600 * lease.Token(second)
	b := joint(t)
	a := b.members["a"]
	a.ahead = hour
	b.start("a", "abc", ttl)
	b.run(ttl)
	slow := b.holder("bc", ttl)
	slow.tenure = slow.Begin(election, b.members["b"].Promise(election)+1, ttl)
	b.heal()
	for range 2 * ttl / step {
		slow.exchange("bc")
		b.run(step)
	}
	b.wantTerms("abc", "abc/2")
	if slow.tenure.Granted() != 0b110 || slow.Extend(b.now, slow.tenure) {
		t.Errorf("P2: voters %b have granted, and the tenure leads until %d", slow.tenure.Granted(), slow.tenure.Deadline())
	}
}

func TestATickRecordedBeforeARetirementMustExceedItsBequest(t *testing.T) {
	b := founded(t, "a", ttl)
	s := b.seat("a", ttl)
	tick := b.wall(b.members["a"])
	s.tenure.Claim(tick)
	s.exchange("a")
	line := b.members["a"].Charter()[0]
	line.Generation, line.Inherited.Tick = 2, tick
	s.Honour(lease.Charter{line})
	if got := s.Settle(b.now, s.tenure); got != lease.Claimed {
		t.Errorf("P3: got %d", got)
	}
}

func TestAVoterSpeaksOnlyOfWhatItHasStored(t *testing.T) {
	b := founded(t, "ab", ttl)
	b.members["b"].full = true
	b.start("a", "a", ttl)
	b.run(5 * ttl)
	b.wantTerms("a", "ab/2>a/2")
	b.wantTerms("b", "ab/2")
	b.members["b"].full = false
	b.run(2 * ttl)
	b.wantTerms("ab", "a/2")
}

func TestAFailoverWaitsForNoDisk(t *testing.T) {
	b := founded(t, "abc", ttl)
	b.start("c", "abc", ttl) // its floor is now far above the others'
	b.run(2 * ttl)
	for _, m := range b.members {
		m.full = true
	}
	b.seat("bc", ttl).want(true)
}

func TestOneWildClockSetsNoToken(t *testing.T) {
	const hour = 3600 * lease.Token(second)
	b := newBed(t)
	b.members["a"].ahead = hour
	b.start("abc", "abc", ttl)
	b.run(2 * ttl)
	if s := b.seat("bc", ttl); !s.leads() || b.token > hour {
		t.Errorf("got token %d", b.token)
	}
}

func TestAGuardEvictsOnlyItsOwnTenure(t *testing.T) {
	b := founded(t, "a", ttl)
	s, a := b.seat("a", ttl), b.members["a"]
	a.Evict(election, s.id, s.tenure.Token-1)
	a.Evict(election, lease.Identity{Name: s.id.Name}, s.tenure.Token)
	if a.Grant(election).Holder != s.id {
		t.Fatal("P1: another tenure's guard freed the grant")
	}
	if a.Evict(election, s.id, s.tenure.Token); a.Grant(election) != (lease.Grant{}) {
		t.Error("the grant stays")
	}
}

func TestAMemberThatDoesNotVoteFollowsTheVoters(t *testing.T) {
	b := founded(t, "abc", ttl)
	follower := lease.NewVoter(b.now, lease.Config{})
	follower.Learn("d", lease.Charter{{Founding: 1, Generation: 1, Current: []lease.Terms{{Voters: each("d"), TTL: ttl}}}})
	follower.Advance(b.now, 1, []lease.Peer{b.members["a"].peer()})
	if len(follower.Charter()) != 2 {
		t.Fatalf("on one voter's word, it honours %v", follower.Charter())
	}
	follower.Advance(b.now, 1, []lease.Peer{b.members["a"].peer(), b.members["b"].peer()})
	if !follower.Charter().Equal(b.members["a"].Charter()) {
		t.Errorf("on a quorum's word, it honours %v", follower.Charter())
	}
}

func TestWhatTheLostClaimedLastIsNotClaimedAgain(t *testing.T) {
	b := founded(t, "abc", ttl)
	first := b.seat("bc", ttl)
	b.cut("a", "bc")
	b.start("a", "a", ttl, "b", "c")
	b.run(ttl + second) // a's floor is set, and b and c have a moment left
	tick := b.wall(b.members["b"])
	if first.claim(tick) != lease.Recorded {
		t.Fatal("the first claim failed")
	}
	b.stop("bc")
	b.run(ttl)
	next := b.seat("a", ttl)
	if next.want(true); next.claim(tick) != lease.Claimed {
		t.Error("P3: the tick is claimed again")
	}
}

func TestReadinessForAnEarlierChangeRetiresNothing(t *testing.T) {
	b := founded(t, "abc", 2*ttl)
	b.cut("a", "b", "c", "d", "e")
	b.start("abc", "abc", ttl)
	b.hear("a", "b")
	b.hear("c", "a")
	b.cut("a", "b", "d", "e")
	b.run(2 * ttl)
	b.hear("c", "")
	b.hear("a", "c")
	b.wantTerms("a", "abc/2")
	b.wantTerms("c", "abc/4>abc/2")

	// b proposes the longer list, never hears that it was added, and is rolled back.
	b.start("abde", "abcde", ttl)
	b.hear("a", "bd")
	b.start("b", "abc", ttl)
	b.cut("ade", "b")
	b.run(2 * ttl)
	b.hear("a", "c")
	b.run(step)
	b.wantTerms("b", "abc/4")
	b.seat("bc", ttl).want(true)
	b.seat("ade", ttl).want(false)
}

func TestThoseWhoAgreeFoundFirst(t *testing.T) {
	b := newBed(t)
	b.start("a", "abc", ttl)
	b.start("b", "abx", ttl)
	b.run(ttl / 2)
	b.start("c", "abc", ttl)
	b.run(ttl + 2*step)
	b.stop("b")
	b.wantTerms("ac", "abc/2")
	b.seat("ac", ttl).want(true)
}

func TestNothingIsGrantedBeforeItsTTLIsOnRecord(t *testing.T) {
	b := newBed(t)
	b.cut("a", "b", "c")
	b.start("ab", "abc", long)
	b.run(long + second)
	b.seat("ab", long).reach = "a"
	b.start("bc", "abc", ttl)
	b.cut("a", "bc")
	b.run(ttl + second)
	b.seat("bc", ttl).want(true)
}

func TestAHolderThatKnowsTheTermsIsNotMisledByAStray(t *testing.T) {
	b := founded(t, "abc", ttl)
	b.seat("abc", ttl).want(true)
	b.cut("abc", "d")
	b.start("d", "d", ttl)
	b.run(ttl + second)
	s := b.holder("d", ttl)
	s.Honour(b.members["a"].Charter())
	s.contend()
	s.want(false)
}

// Either may still be running, with a list that must not count as a proposal.
func TestVotersDroppedInTurnAreAllRemembered(t *testing.T) {
	b := founded(t, "abcde", ttl)
	for _, list := range []string{"abcd", "abc"} {
		b.start(list, list, ttl)
		b.run(3 * ttl)
		b.wantTerms(list, list+"/2")
	}
	if dropped := b.members["a"].Charter()[0].Dropped; !slices.Equal(dropped, each("de")) {
		t.Errorf("the dropped voters are %q", dropped)
	}
}
