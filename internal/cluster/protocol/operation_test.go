package protocol_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
)

// These are things that an operator does, and what each may cost.

// watch runs for a time, and returns the longest that nobody led.
func (s scene) watch(d protocol.Duration) (gap protocol.Duration) {
	s.t.Helper()
	for vacant, end := protocol.Duration(0), s.Now().Add(d); s.Now() < end; {
		s.run(1)
		if vacant++; len(s.leaders()) > 0 {
			vacant = 0
		}
		gap = max(gap, vacant)
	}
	return gap
}

// roll stops each host in order, edits it, starts it and pauses. It returns the longest gap.
func (s scene) roll(pause protocol.Duration, edit func(*host), hosts ...int) (gap protocol.Duration) {
	s.t.Helper()
	for _, index := range hosts {
		h := s.hosts[index]
		if !s.Crashed(index) {
			h.leave(100 * ttl)
			gap = max(gap, s.watch(5))
		}
		edit(h)
		h.restart()
		gap = max(gap, s.watch(pause))
	}
	return gap
}

func lists(letters string) func(*host) { return func(h *host) { h.config.Voters = voters(letters) } }

func (s scene) expectTerms(letters string, longest protocol.Duration) {
	s.t.Helper()
	if want := (lease.Terms{Voters: slices.Sorted(maps.Keys(voters(letters))), TTL: longest}); !s.settledOn(want) {
		s.t.Errorf("the members do not all honour just %v: the last has %+v", want, s.hosts[len(s.hosts)-1].member.Charter())
	}
}

// eachCluster plays a scenario with and without disks, on five hosts of which some run at first.
func eachCluster(t *testing.T, letters string, play func(s scene)) {
	for seed := range uint64(6) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			s := scene{newCluster(seed, 5, 0), t}
			for _, h := range s.hosts {
				h.config.Durable, h.config.Voters = seed%2 == 1, voters(letters)
				if h.config.Voters[h.config.Name] == "" {
					s.Crash(h.index)
				}
			}
			s.settle()
			play(s)
		})
	}
}

func TestARolledChangeOfVotersCostsOnlyHandovers(t *testing.T) {
	const handover = ttl / 50
	for name, change := range map[string]struct {
		from, to string
		order    []int
	}{
		"none":                   {"abc", "abc", []int{c, b, a}},
		"three to five":          {"abc", "abcde", []int{d, e, c, b, a}},
		"three to five, a first": {"abc", "abcde", []int{d, e, a, b, c}},
		"five to three":          {"abcde", "abc", []int{a, b, c}},
		"one replaced":           {"abc", "abd", []int{d, a, b}},
		"the leader replaced":    {"abc", "bcd", []int{d, b, c}},
		"one added":              {"abc", "abcd", []int{d, a, b, c}},
	} {
		t.Run(name, func(t *testing.T) {
			eachCluster(t, change.from, func(s scene) {
				gap := max(s.roll(ttl*3/2, lists(change.to), change.order...), s.watch(2*ttl))
				s.expectTerms(change.to, ttl)
				for _, h := range s.hosts {
					if !s.Crashed(h.index) && voters(change.to)[h.config.Name] == "" {
						h.leave(100 * ttl)
						s.watch(5)
						h.crash()
					}
				}
				if gap = max(gap, s.watch(2*ttl)); gap > handover {
					s.t.Errorf("nobody led for %d ticks", gap)
				}
			})
		})
	}
}

func TestARolledChangeOfTTLLeavesOneGapAtMost(t *testing.T) {
	for _, to := range []protocol.Duration{ttl / 5, 3 * ttl} {
		longer := max(ttl, to)
		for _, order := range [][]int{{a, b, c}, {c, b, a}} {
			eachCluster(t, "abc", func(s scene) {
				gaps := 0
				for _, index := range order {
					gap := s.roll(longer*3/2, func(h *host) { h.setTTL(to) }, index)
					if gap > longer/50 {
						gaps++
					}
					if gap > longer+longer/50 || gaps > 1 {
						s.t.Fatalf("on the way to a TTL of %d, gap %d lasted %d ticks", to, gaps, gap)
					}
				}
				if gap := s.watch(3 * longer); gap > longer/50 {
					s.t.Errorf("after the roll, nobody led for %d ticks", gap)
				}
				s.expectTerms("abc", to)
				if last := s.history[len(s.history)-1]; last.TTL != to {
					s.t.Errorf("after the roll to a TTL of %d, %v leads with %d", to, last, last.TTL)
				}
			})
		}
	}
}

func TestAChangeThatIsStoppedHalfWayLeavesOneLeader(t *testing.T) {
	for name, change := range map[string]struct {
		from, to string
		edited   []int
	}{
		"abc to abd":     {"abc", "abd", []int{d, b}},
		"abc to ade":     {"abc", "ade", []int{d, e, a}},
		"three to five":  {"abc", "abcde", []int{d, e, c}},
		"five to three":  {"abcde", "abc", []int{b, c}},
		"one to three":   {"a", "abc", []int{b, c}},
		"c lists itself": {"abc", "c", []int{c}},
	} {
		t.Run(name, func(t *testing.T) {
			eachCluster(t, change.from, func(s scene) {
				s.roll(ttl/2, lists(change.to), change.edited...)
				s.run(3 * ttl)
				if gap := s.watch(3 * ttl); gap > 0 {
					s.t.Errorf("nobody led for %d ticks", gap)
				}
			})
		})
	}
}

func TestEachResignationMovesTheLead(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.settle()
		s.hosts[c].crash()
		s.run(ttl / 2)
		for _, index := range []int{a, b, a, b} {
			s.hosts[index].resign()
			s.run(ttl / 10)
		}
		s.expect("a b a b a")
	})
}

func TestThePaceFollowsTheTTLsInUse(t *testing.T) {
	s := scene{newCluster(1, 3, 0), t}
	traffic := func() int {
		s.run(2 * ttl)
		s.statuses = 0
		s.run(ttl)
		return s.statuses
	}
	usual, h := traffic(), s.hosts[c]
	var seat *protocol.Seat
	h.do(0, func() { seat = h.member.Join("quick", protocol.Settings{TTL: ttl / 10}, &worker{host: h}) })
	quick := traffic()
	h.do(0, func() { seat.Leave(h.now()) })
	if after := traffic(); quick < 5*usual || after > usual {
		t.Errorf("a TTL took %d statuses, then %d with a short one in use, then %d", usual, quick, after)
	}
}

func TestAMemberThatJoinsLeadsAndFollowsTheVoters(t *testing.T) {
	const w0, w1 = 5, 6
	eachSeedJoined(t, 5, 2, func(s scene) {
		for _, h := range s.hosts[:5] {
			h.idle, h.config.Voters = true, voters("abc")
		}
		s.Crash(d)
		s.Crash(e)
		s.hosts[w1].settings.Priority = 1
		s.settle()
		s.expect("w1")
		gap := s.roll(ttl*3/2, lists("cde"), d, e)
		gap = max(gap, s.roll(ttl*3/2, lists("abcde"), d, e, a, b, c), s.watch(2*ttl))
		gap = max(gap, s.roll(ttl*3/2, lists("cde"), c, d, e), s.watch(2*ttl))
		s.hosts[a].crash()
		s.hosts[b].crash()
		if gap = max(gap, s.watch(2*ttl)); gap > 0 {
			s.t.Errorf("nobody led for %d ticks", gap)
		}
		s.expectTerms("cde", ttl)
		s.hosts[w1].crash()
		s.run(ttl + ttl/50)
		s.expect("w1 w0")
		s.hosts[w1].restart()
		s.settle()
		s.hosts[w0].crashGuarded(func() bool { return true })
		s.run(ttl / 50)
		s.expect("w1 w0 w1")
	})
}

func TestMembersThatHaveGoneAreForgotten(t *testing.T) {
	s := scene{newCluster(1, 3, 100), t}
	s.settle()
	if known := len(s.describe(b).Peers); known != 103 {
		t.Fatalf("b knows of %d members", known)
	}
	for _, h := range s.hosts[3:] {
		h.crash()
	}
	s.run(3 * ttl)
	s.statuses = 0
	s.run(ttl)
	if known := len(s.describe(b).Peers); known != 3 || s.statuses > 70 {
		t.Errorf("b still knows of %d members, and the voters sent %d statuses in a TTL", known, s.statuses)
	}
	s.expect("a")
}

func TestAWildWallClockThatNoMajorityNeededSetsNoToken(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		wild := s.random.IntN(3)
		s.SetWallSkew(wild, 3600*ttl)
		s.settle()
		s.hosts[a].resign()
		s.settle()
		s.SetWallSkew(wild, 0)
		for _, h := range s.hosts {
			h.restart()
		}
		s.settle() // the judge compares the tokens
		s.expect("a b a")
	})
}

func TestAWildWallClockSetsTheTokenIfAFullDiskMakesItNeeded(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		for _, h := range s.hosts {
			h.config.Durable = true
			h.restart()
		}
		s.settle()
		s.SetWallSkew(c, 3600*ttl)
		s.hosts[b].diskFull = true
		for _, h := range s.hosts {
			h.restart()
		}
		s.run(2 * ttl)
		if len(s.leaders()) != 1 {
			s.t.Error("a and c can store a token, and nobody leads")
		}
	})
}
