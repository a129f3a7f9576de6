package lease_test

import (
	"testing"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// Each schedule here breaks some simpler set of rules.

func TestAVoterThatKeptTheShortTTLGrantsNoLongOne(t *testing.T) {
	b := founded(t, "abc", ttl)
	b.start("ac", "abc", long)
	b.hear("a", "c")
	b.cut("ab", "c")
	b.run(long + second)
	b.wantTerms("ab", "abc/10")
	b.wantTerms("c", "abc/2")
	greedy := b.seat("ab", long)
	modest := b.seat("ab", ttl)

	// b forgets its grants, and nobody that it hears knows of the long TTL.
	greedy.reach, modest.reach = "", ""
	b.empty("b")
	b.start("b", "abc", ttl)
	b.cut("a", "bc")
	rival := b.seat("bc", ttl)
	b.run(ttl + second)
	rival.want(true)
	if greedy.won != 0 || modest.won != 1 {
		t.Errorf("%d long tenures and %d short ones", greedy.won, modest.won)
	}
}

func TestTwoSurvivorsThatEachListOnlyThemselves(t *testing.T) {
	b := founded(t, "abc", ttl)
	b.stop("c")
	b.cut("a", "b")
	b.start("a", "a", ttl, "c")
	b.start("b", "b", ttl, "c")
	left, right := b.seat("a", ttl), b.seat("b", ttl)
	b.run(10 * ttl)
	left.want(false)
	right.want(false)

	// Together they honour both lists, and one holder leads on the two.
	b.heal()
	left.reach, right.reach = "ab", ""
	b.run(3 * ttl)
	b.wantTerms("ab", "a/2+b/2")
	left.want(true)
}

func TestAnUpgradeThatShortensTheTTLWaitsOutTheOldGrants(t *testing.T) {
	b := newBed(t)
	b.members["a"].disk.Wait = long
	b.start("a", "a", ttl)
	s := b.seat("a", ttl)
	b.run(long - second)
	b.start("a", "a", ttl) // which must not cut the wait short
	b.run(long - step)
	s.want(false)
	b.run(2 * step)
	s.want(true)

	b.start("a", "a", ttl)
	b.run(ttl + step)
	s.want(true)
}

func TestAnUpgradeThatAddsVotersWaitsForAMajorityOfTheOldList(t *testing.T) {
	b := newBed(t)
	old := [][]string{each("abc")}
	b.start("cde", "abcde", ttl)
	b.members["c"].HearOutdated(old) // a and b, who may be leading
	s := b.seat("abcde", ttl)
	b.run(5 * ttl)
	b.wantTerms("cde", "")

	b.start("b", "abcde", ttl)
	b.run(ttl + second)
	s.want(true)

	// b is rolled back, and makes a majority of the old list with a.
	b.stop("b")
	b.run(ttl)
	s.want(false)
}

func TestNewVotersInheritTheLastTokenAndClaim(t *testing.T) {
	const hour = 3600 * lease.Token(second)
	b := founded(t, "abc", ttl)
	b.members["a"].ahead, b.members["b"].ahead = hour, hour
	b.start("ab", "abc", ttl)
	first := b.seat("ab", ttl)
	b.run(ttl + second)
	tick := b.wall(b.members["a"])
	if first.claim(tick) != lease.Recorded {
		t.Fatal("the first claim failed")
	}

	first.reach = ""
	b.start("abcde", "abcde", ttl)
	b.run(3 * ttl)
	b.wantTerms("abcde", "abcde/2")
	b.stop("ab")
	next := b.seat("cde", ttl)
	next.want(true) // and the bed has compared the tokens
	for _, name := range each("cde") {
		b.members[name].ahead = hour
	}
	if again, later := next.claim(tick), next.claim(tick+lease.Token(3*ttl)); again != lease.Claimed || later != lease.Recorded {
		t.Errorf("P3: the same tick got %d, and a later one %d", again, later)
	}
}

func TestAListOfVotersThatNeverRanIsRolledBack(t *testing.T) {
	b := founded(t, "abc", ttl)
	s := b.seat("abc", ttl)
	b.start("a", "ade", ttl)
	b.run(5 * ttl)
	b.start("a", "abc", ttl)
	b.run(2 * ttl)
	b.wantTerms("abc", "abc/2")
	s.wantUnbroken()
}

func TestAStrayFoundingIsNotTakenUp(t *testing.T) {
	b := founded(t, "abc", ttl)
	s := b.seat("abc", ttl)
	b.cut("abc", "d")
	b.start("d", "d", ttl)
	b.run(2 * ttl)
	b.wantTerms("d", "d/2")
	b.heal()
	b.start("d", "abcd", ttl)

	// Not even by a member that knows of no terms, and hears the stray first.
	b.empty("a")
	b.start("a", "abc", ttl)
	b.hear("a", "d")
	b.run(2 * ttl)
	b.stop("d")
	b.run(2 * ttl)
	b.wantTerms("abc", "abc/2")
	s.wantUnbroken()
}

func TestARemovedVoterBootsWithItsOldDirectory(t *testing.T) {
	b := founded(t, "abcd", ttl)
	b.stop("d")
	b.start("abc", "abc", ttl)
	b.run(3 * ttl)
	b.stop("c")
	s := b.seat("ab", ttl)
	b.start("d", "abcd", ttl)
	b.hear("a", "d")
	b.run(2 * ttl)
	b.wantTerms("abd", "abc/2")
	b.stop("d")
	b.run(2 * ttl)
	s.wantUnbroken()
}

func TestATypoAtTheFirstStartIsNotFounded(t *testing.T) {
	for typist, other := range map[string]string{"a": "b", "b": "a"} {
		b := newBed(t)
		b.start(typist, "abx", ttl)
		b.run(5 * ttl)
		b.start(other, "abc", ttl)
		b.run(ttl / 2)
		b.start("c", "abc", ttl)
		b.run(3 * ttl)
		b.stop(typist)
		b.wantTerms(other+"c", "abc/2")
		b.seat(other+"c", ttl).want(true)
	}
}

func TestHungWorkIsReleasedAtItsDeadline(t *testing.T) {
	b := founded(t, "abc", ttl)
	hung := b.seat("abc", ttl)
	hung.reach = ""
	b.run(ttl * 3 / 4)
	hung.tenure.GiveUp() // as the grace has begun

	// The network returns in time for the support, which must not prolong the tenure.
	hung.reach = "abc"
	deadline, heir := hung.tenure.Deadline(), b.seat("abc", ttl)
	b.run(deadline.Sub(b.now) - step)
	heir.want(false)
	b.seats = []*seat{heir}
	b.run(step)
	hung.want(false)
	hung.release()
	b.run(step)
	heir.want(true)
}

func TestALateRenewAfterItsReleaseIsIgnored(t *testing.T) {
	for name, pause := range map[string]lease.Duration{"in the same epoch": 0, "in a later epoch": ttl} {
		t.Run(name, func(t *testing.T) {
			b := founded(t, "abc", ttl)
			s, c := b.seat("ab", ttl), b.members["c"]
			b.seats = nil
			s.count("c", s.deliver("c", s.request("c")))
			late := s.request("c")
			if len(late.Asks) != 1 || late.Asks[0].Verb != lease.Renew {
				t.Fatalf("got %+v", late)
			}
			s.exchange("c")
			s.Release(s.tenure)
			s.exchange("abc")
			c.Tidy(b.wall(c))
			b.run(pause)
			if s.deliver("c", late); c.Grant(election) != (lease.Grant{}) {
				t.Errorf("c has granted %+v", c.Grant(election))
			}
		})
	}
}

func (s *seat) wantUnbroken() {
	if s.bed.Helper(); s.won != 1 || !s.leads() {
		s.bed.Fatalf("at %d, the holder has had %d tenures, and leads: %t", s.bed.now, s.won, s.leads())
	}
}
