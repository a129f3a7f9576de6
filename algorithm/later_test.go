package algorithm_test

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/sim"
)

// replacers are the algorithms that replace a dead leader with the largest live id.
var replacers = []string{"bully", "bully-direct", "candidate-ordinary", "next-in-line", "invitation", "ring-list"}

func TestADeadLeaderIsReplaced(t *testing.T) {
	for _, name := range replacers {
		for _, test := range []struct {
			faults []sim.Fault
			want   election.ID
		}{
			{[]sim.Fault{sim.Crash(5, 20)}, 4},
			{[]sim.Fault{sim.Crash(5, 3), sim.Crash(1, 4), sim.Recover(1, 5)}, 4},
			{[]sim.Fault{sim.Crash(5, 20), sim.Crash(4, 24)}, 3},
			{[]sim.Fault{sim.Crash(5, 20), sim.Recover(5, 60)}, 5},
			{[]sim.Fault{sim.Notice(2, 20)}, 5},
		} {
			c := on(t, name, generate(t, "complete:5"))
			c.Faults = test.faults
			if got := elect(t, c); got.Leader != test.want || got.Messages.Total > 250 {
				t.Errorf("%s: %d leads after %d messages, want %d", describe(c), got.Leader, got.Messages.Total, test.want)
			}
		}
	}
}

// Here 8 is elected while it is down, and comes back after the result has passed it.
func TestAnElectionThatFinishesAnotherIsNotHeldToTheBounds(t *testing.T) {
	c := on(t, "ring-list", generate(t, "complete:4"))
	c.IDs, c.Initiators = ids{8, 4, 7, 5}, ids{5, 7, 4}
	c.Faults = []sim.Fault{
		sim.Crash(7, 3), sim.Recover(7, 4), sim.Crash(8, 5), sim.Recover(8, 8), sim.Crash(7, 10),
		sim.Crash(8, 13), sim.Recover(7, 14), sim.Crash(7, 17), sim.Recover(8, 18),
	}
	elect(t, c)
}

// The simulator judges each election's bounds, and the winner among the living.
func TestTheLivingAgreeOnceFaultsStop(t *testing.T) {
	for _, name := range append(slices.Clone(replacers), "raft") {
		t.Run(name, func(t *testing.T) {
			a, err := algorithm.Lookup(name)
			if err != nil {
				t.Fatal(err)
			}
			for seed := range 3 * *runs {
				c, dead := randomElection(t, a, seed)
				c.Faults = append(c.Faults, randomFaults(rand.New(rand.NewPCG(seed, 3)), c.IDs, dead)...)
				elect(t, c)
			}
		})
	}
}

// randomFaults crashes and recovers processes, in quick succession or far apart.
// It ends with a majority alive, which includes a default candidate.
func randomFaults(random *rand.Rand, all, dead ids) (faults []sim.Fault) {
	var at election.Time
	pace := []int{3, 12, 100}[random.IntN(3)]
	toggle := func(id election.ID) {
		at += election.Time(1 + random.IntN(pace))
		if i := slices.Index(dead, id); i >= 0 {
			faults, dead = append(faults, sim.Recover(id, at)), slices.Delete(dead, i, i+1)
		} else {
			faults, dead = append(faults, sim.Crash(id, at)), append(dead, id)
		}
	}
	best := slices.Sorted(slices.Values(all))
	slices.Reverse(best)
	for range 1 + random.IntN(8) {
		toggle(best[random.IntN(1+random.IntN(len(best)))])
	}
	for 2*len(dead) >= len(all) {
		toggle(dead[random.IntN(len(dead))])
	}
	return faults
}

func TestFalseAlarmsChangeNoLeader(t *testing.T) {
	for _, name := range replacers {
		for seed := range *runs {
			c, dead := randomElection(t, on(t, name, generate(t, "complete:3")).Algorithm, seed)
			want, random := elect(t, c).Leader, rand.New(rand.NewPCG(seed, 4))
			for _, id := range subset(random, c.IDs) {
				if !slices.Contains(dead, id) {
					c.Faults = append(c.Faults, sim.Notice(id, election.Time(1+random.IntN(60))))
				}
			}
			if got := elect(t, c).Leader; got != want {
				t.Fatalf("%s: %d leads, want %d", describe(c), got, want)
			}
		}
	}
}

func TestItaiRodehIsFairAndCheap(t *testing.T) {
	const n, elections = 8, 800
	c := on(t, "itai-rodeh", generate(t, "ring:%d", n))
	wins, messages := make([]int, n), int64(0)
	for c.Seed = range uint64(elections) {
		result := elect(t, c)
		wins[result.Leader-1]++
		messages += result.Messages.Election
	}
	if slices.Min(wins) < elections/n*2/3 || messages > elections*2*n*3 {
		t.Errorf("the wins by position are %v, with %d messages on average", wins, messages/elections)
	}
}
