package protocol_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/lab/simulator/engine"
)

const a, b, c, d, e = 0, 1, 2, 3, 4

// scene is a cluster with a test's assertions.
type scene struct {
	*cluster
	t *testing.T
}

// eachSeed plays a scenario at many moments in the cycle of renewals.
func eachSeed(t *testing.T, size int, play func(s scene)) { eachSeedJoined(t, size, 0, play) }

func eachSeedJoined(t *testing.T, size, joined int, play func(s scene)) {
	for seed := range uint64(20) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { play(scene{newCluster(seed, size, joined), t}) })
	}
}

func (s scene) run(d protocol.Duration) {
	s.t.Helper()
	if s.runFor(d); s.violation != "" {
		s.t.Fatal(s.violation)
	}
}

// settle runs past the first election.
func (s scene) settle() {
	s.t.Helper()
	s.run(2*ttl + protocol.Duration(s.random.Int64N(int64(ttl))))
}

// expect checks who has led so far, in order, and that the last still does.
func (s scene) expect(want string) {
	s.t.Helper()
	var names []string
	for _, tenure := range s.history {
		names = append(names, tenure.holder.Name)
	}
	if got := strings.Join(names, " "); got != want || !s.last().holds() {
		s.t.Fatalf("the leaders were %q, and %d lead now; want %q", got, len(s.leaders()), want)
	}
}

func (s scene) last() *tenure { return s.history[len(s.history)-1] }

func (s scene) describe(index int) protocol.Description {
	return s.hosts[index].member.Describe(s.hosts[index].now(), post)
}

func TestMembersStartedTogetherElectTheBestAfterOneTTL(t *testing.T) {
	eachSeed(t, 5, func(s scene) {
		s.hosts[d].settings.Priority = 1
		s.run(ttl + ttl/50)
		s.expect("d")
	})
}

func TestPrioritiesCompareAsNumbersAndTiesByName(t *testing.T) {
	for want, priorities := range map[string][]int{"node9": {10, 9, -1}, "node10": {7, 7, 7}} {
		s := scene{newCluster(1, 3, 0), t}
		names := []string{"node9", "node10", "node11"}
		for i, h := range s.hosts {
			h.config.Name, h.settings.Priority, s.byName[names[i]] = names[i], priorities[i], i
			h.config.Voters = map[string]string{names[0]: "", names[1]: "", names[2]: ""}
		}
		s.settle()
		s.expect(want)
	}
}

func TestLeaderThatIsLostIsReplacedWithinATTL(t *testing.T) {
	for name, fault := range map[string]func(scene){
		"crashed": func(s scene) { s.hosts[a].crash() },
		"frozen":  func(s scene) { s.Pause(a) },
		"cut off": func(s scene) { s.isolate(a) },
	} {
		t.Run(name, func(t *testing.T) {
			eachSeed(t, 3, func(s scene) {
				s.settle()
				fault(s)
				s.run(ttl + ttl/50)
				s.expect("a b")
			})
		})
	}
}

func TestOneCutLinkCausesNoFlapping(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.settle()
		s.hosts[c].settings.Priority = 9
		s.hosts[c].do(0, s.hosts[c].tell)
		s.sever(a, c)
		s.run(10 * ttl)
		s.expect("a")
		if got := s.describe(c).Leader.Name; got != "a" {
			s.t.Errorf("c takes %q to lead, though b can tell it", got)
		}
	})
}

func TestLowestRankLeadsIfOnlyItReachesAMajority(t *testing.T) {
	eachSeed(t, 5, func(s scene) {
		s.settle()
		for from := range e {
			for to := range e {
				s.Cut(from, to)
			}
		}
		s.run(ttl + ttl/10)
		s.expect("a e")
	})
}

func TestDeafLeaderStepsDown(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.settle()
		s.Cut(b, a)
		s.Cut(c, a)
		s.run(ttl + ttl/10)
		s.expect("a b")
	})
}

func TestReturningMemberCausesNoElection(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.settle()
		s.isolate(a)
		s.run(3 * ttl)
		s.HealAll()
		s.run(3 * ttl)
		s.hosts[a].restart()
		s.run(3 * ttl)
		s.expect("a b")
	})
}

func TestResignationWithOneOfThreeDownIsImmediate(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.settle()
		s.hosts[b].crash()
		s.run(ttl / 2)
		s.hosts[a].resign()
		s.run(ttl / 100)
		s.expect("a c")
	})
}

func TestResignationGoesToTheHeir(t *testing.T) {
	eachSeed(t, 5, func(s scene) {
		s.settle()
		s.hosts[a].resignTo("d")
		s.run(ttl / 50)
		s.expect("a d")
	})
}

func TestAnAppointmentEndsOnceTheHeirLeads(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.settle()
		for _, step := range []struct {
			from int
			to   string
		}{{a, "b"}, {b, "a"}, {a, "c"}, {c, "b"}} {
			s.hosts[step.from].resignTo(step.to)
			s.run(ttl / 50)
		}
		s.expect("a b a c b")
	})
}

func TestSuccessorThatDiesInAHandoverIsPassedOver(t *testing.T) {
	for moment := range protocol.Duration(8) {
		s := scene{newCluster(1, 5, 0), t}
		s.settle()
		s.hosts[a].resign()
		s.run(moment)
		s.hosts[b].crash()
		s.run(ttl + ttl/20)
		if last := s.last(); last.holder.Name != "c" || !last.holds() {
			t.Errorf("b died %d ticks into the handover, and the last leader is %v", moment, last)
		}
	}
}

func TestFrozenLeaderWakesDeposed(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.settle()
		s.Pause(a)
		s.run(3 * ttl)
		if got := s.describe(a).Leader.Name; got == "a" {
			s.t.Error("asked before it has handled anything, a says that it leads")
		}
		s.Resume(a)
		s.run(3 * ttl)
		s.expect("a b")
	})
}

func TestGuardsReleaseEndsALeaseAtOnce(t *testing.T) {
	eachSeed(t, 5, func(s scene) {
		s.settle()
		s.hosts[a].crashGuarded(func() bool { return true })
		s.run(ttl / 50)
		s.expect("a b")
	})
}

func TestTokensRiseWhenEveryMemberRestarts(t *testing.T) {
	for _, durable := range []bool{false, true} {
		eachSeed(t, 3, func(s scene) {
			for _, h := range s.hosts {
				h.config.Durable = durable
			}
			s.settle()
			for _, h := range s.hosts {
				if h.restart(); durable {
					s.SetWallSkew(h.index, -100*ttl)
				}
			}
			s.settle() // the judge compares the tokens
			s.expect("a a")
		})
	}
}

func TestSteadyLeaderWritesNothing(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		for _, h := range s.hosts {
			h.config.Durable = true
		}
		s.settle()
		for _, h := range s.hosts {
			h.writes, h.diskFull = 0, true
		}
		s.run(5 * ttl)
		s.expect("a")
		if slices.ContainsFunc(s.hosts, func(h *host) bool { return h.writes > 0 }) {
			s.t.Error("a renewal caused a write")
		}
	})
}

func TestTenureSurvivesAStallOfHalfATTL(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.settle()
		s.SetConditions(engine.Conditions{Loss: 1})
		s.run(ttl / 2)
		s.SetConditions(engine.Conditions{})
		s.run(ttl / 25)
		if left := s.last().until.Sub(s.hosts[a].now()); left < ttl*3/4 {
			s.t.Errorf("just after the stall, the lease has only %d ticks left", left)
		}
		s.run(2 * ttl)
		s.expect("a")
	})
}

func TestRoundTripsLongerThanTheRenewalInterval(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.SetConditions(engine.Conditions{MinDelay: ttl / 14, MaxDelay: ttl / 12})
		s.run(10 * ttl)
		s.expect("a")
	})
}

func TestWitnessVotesAndNeverLeads(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.hosts[a].idle = true
		s.settle()
		s.hosts[b].crash()
		s.settle()
		s.expect("b c")
	})
}

func TestPreemptionWaitsForItsDelay(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		s.hosts[a].settings.Preempt, s.hosts[a].settings.PreemptIn = true, 3*ttl
		s.settle()
		s.hosts[c].settings.Priority = 1
		s.hosts[c].do(0, s.hosts[c].tell)
		s.run(3*ttl - ttl/50)
		s.expect("a")
		s.run(ttl / 20)
		s.expect("a c")
	})
}

func TestMemberWhoseTTLIsTooLongLeadsWithTheLongestAllowed(t *testing.T) {
	s := scene{newCluster(1, 3, 0), t}
	for _, h := range s.hosts {
		h.settings.Preempt, h.settings.PreemptIn = true, ttl
	}
	s.settle()
	h := s.hosts[c]
	h.settings.Priority = 9
	h.setTTL(2 * ttl)
	h.restart()
	s.run(10 * ttl)
	if s.expect("a c"); s.last().TTL != ttl {
		t.Errorf("c leads with a TTL of %d", s.last().TTL)
	}
}

func TestBestMemberThatCannotAskIsPassedOver(t *testing.T) {
	eachSeed(t, 5, func(s scene) {
		// The only majority that a reaches has e in it, which must wait.
		s.sever(a, c)
		s.sever(a, d)
		s.hosts[e].config.MaxTTL = 60 * ttl
		s.run(3 * ttl)
		s.expect("b")
	})
}

func TestAvailableModeLeadsInEachGroupAndMerges(t *testing.T) {
	eachSeed(t, 3, func(s scene) {
		for _, h := range s.hosts {
			h.config.Available = true
		}
		s.settle()
		s.isolate(a)
		s.settle()
		s.expect("a b")
		if got := len(s.leaders()); got != 2 {
			s.t.Fatalf("%d lead in two groups", got)
		}
		s.HealAll()
		s.run(ttl / 5)
		if leaders := s.leaders(); len(leaders) != 1 || leaders[0] != s.history[0] {
			s.t.Fatalf("after the groups met, %d lead", len(leaders))
		}
		s.hosts[a].crash()
		s.hosts[b].crash()
		s.run(ttl + ttl/50)
		s.expect("a b c")
	})
}
