package protocol_test

import (
	"flag"
	"fmt"
	"strings"
	"testing"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/lab/simulator/engine"
)

var (
	seeds    = flag.Uint64("seeds", 2000, "how many seeds the fault campaign runs; each other nominator gets a twentieth")
	onlySeed = flag.Uint64("seed", 0, "run only this seed of the fault campaign")
)

// recovery is the longest that a healed quorum may go without a leader: one TTL
// for old grants and waits, and the rest for members that can reach a majority
// but not win it, each of which may try for half a TTL.
const recovery = 4 * ttl

// campaign is one seed's run. The seed also picks the cluster and the weather.
type campaign struct {
	*cluster
	keepDisks bool // P2's first assumption
	goodWalls bool // and its second
	growing   bool // the last member is being added, or removed
	preempt   bool
}

func newCampaign(seed uint64, nominator *election.Algorithm) *campaign {
	c := &campaign{cluster: newCluster(seed, 1+int(seed%7))}
	c.keepDisks, c.goodWalls = c.chance(0.4), c.chance(0.7)
	c.judgeTokens = c.keepDisks || c.goodWalls
	c.growing, c.preempt = len(c.hosts) > 2 && c.chance(0.2), c.chance(0.2)
	mixedTTLs := c.chance(0.2)
	for _, h := range c.hosts {
		h.config.Durable = c.keepDisks || c.chance(0.5)
		if mixedTTLs && c.chance(0.5) {
			h.config.TTL = ttl / 2
		}
		h.settings = protocol.Settings{
			TTL: h.config.TTL, Priority: c.random.IntN(3), Nominator: nominator, Preempt: c.preempt, PreemptIn: c.upTo(ttl),
		}
		c.ShiftClock(h.index, c.upTo(1e6))
		c.SetWallSkew(h.index, c.upTo(ttl*9/10))
		c.drift(h)
		c.pickList(h)
	}
	c.changeWeather()
	return c
}

func (c *campaign) chance(p float64) bool { return c.random.Float64() < p }

func (c *campaign) upTo(most protocol.Duration) protocol.Duration {
	return protocol.Duration(c.random.Int64N(int64(most) + 1))
}

func (c *campaign) drift(h *host) {
	c.SetRate(h.index, engine.TrueRate*engine.Rate(99+c.random.IntN(3))/100)
}

// pickList gives a member the list with or without the last name, as in a roll.
func (c *campaign) pickList(h *host) {
	last := c.hosts[len(c.hosts)-1]
	h.config.Voters = last.config.Voters
	if c.growing && h != last && c.chance(0.5) {
		h.config.Voters = h.config.Voters[:last.index]
	}
}

func (c *campaign) changeWeather() {
	delays := []protocol.Duration{1, 3, ttl / 20, ttl / 5, 2 * ttl}
	c.SetConditions(engine.Conditions{
		MinDelay: 1, MaxDelay: delays[min(c.random.IntN(5), c.random.IntN(5))], Reorder: c.chance(0.7),
		Loss: []float64{0, 0, 0.05, 0.3}[c.random.IntN(4)], Duplication: []float64{0, 0.2}[c.random.IntN(2)],
	})
}

// victim favours the leader, as faults elsewhere test less.
func (c *campaign) victim() *host {
	if leaders := c.leaders(); len(leaders) > 0 && c.chance(0.4) {
		return leaders[0].host
	}
	return c.hosts[c.random.IntN(len(c.hosts))]
}

func (c *campaign) injectFault() {
	h, other := c.victim(), c.random.IntN(len(c.hosts))
	faults := []func(){
		h.crash,
		h.resign,
		c.HealAll,
		c.changeWeather,
		c.reviveAll,
		c.reviveAll,
		func() { h.crashGuarded(func() bool { return c.chance(0.8) }) },
		func() { c.restart(h) },
		func() { c.restart(h); c.restart(c.hosts[other]) },
		func() { c.Cut(h.index, other) },
		func() { c.Cut(other, h.index) },
		func() { c.isolate(h.index) },
		func() { c.Pause(h.index) },
		func() { c.drift(h) },
		func() { c.stepWall(h) },
		func() { h.diskFull, h.diskDelay = c.chance(0.3), c.upTo(ttl) },
		func() { h.diskFull, h.diskDelay, h.drain = false, c.upTo(5), c.upTo(ttl) },
		func() {
			h.idle, h.unhealthy, h.settings.Priority = c.chance(0.2), c.chance(0.2), c.random.IntN(3)
			h.do(0, h.tell)
		},
	}
	faults[c.random.IntN(len(faults))]()
}

func (c *campaign) restart(h *host) {
	if !c.keepDisks && c.chance(0.5) {
		h.wipe()
	}
	c.pickList(h)
	h.restart()
}

func (c *campaign) revive(h *host) {
	if c.Crashed(h.index) {
		c.restart(h)
	}
	c.Resume(h.index)
}

func (c *campaign) reviveAll() {
	for _, h := range c.hosts {
		c.revive(h)
	}
}

func (c *campaign) stepWall(h *host) {
	if !c.goodWalls {
		c.SetWallSkew(h.index, c.upTo(200*ttl)-100*ttl)
	}
}

// healQuorum mends one majority and leaves every other fault in place: healing
// everything would hide a half-connected troublemaker.
func (c *campaign) healQuorum() {
	pool := len(c.hosts)
	if c.growing {
		pool-- // so that it is a majority of both lists
	}
	quorum := c.random.Perm(pool)[:lease.Majority(len(c.hosts))]
	for _, index := range quorum {
		h := c.hosts[index]
		h.idle, h.unhealthy, h.diskFull, h.diskDelay, h.drain = false, false, false, c.upTo(5), 0
		c.revive(h)
		h.do(1, h.tell)
		for _, other := range quorum {
			c.Heal(index, other)
		}
	}
	// What is already on its way may take this long, and holds up a FIFO link.
	inFlight := c.Conditions().MaxDelay
	c.SetConditions(engine.Conditions{MinDelay: 1, MaxDelay: 1 + c.upTo(ttl/50), Reorder: true})
	c.runFor(inFlight)
}

// run returns what went wrong, if anything, and how long recovery took.
func (c *campaign) run() (failure string, took protocol.Duration) {
	c.runFor(ttl)
	pause := ttl/8 + c.upTo(ttl)
	for c.Now() < election.Time(10*ttl) && c.violation == "" {
		c.injectFault()
		c.runFor(1 + c.upTo(pause))
	}
	c.healQuorum()
	healed := c.Now()
	for c.violation == "" {
		c.runFor(ttl / 20)
		took = c.Now().Sub(healed)
		// A leader counts once it has renewed on the healed network.
		if leaders := c.leaders(); len(leaders) == 1 && leaders[0].renewed > healed.Add(ttl/10) {
			break
		}
		if took > recovery {
			return fmt.Sprintf("no leader %d ticks after a quorum was healed at tick %d", took, healed), took
		}
	}
	return c.violation, took
}

func runCampaign(t *testing.T, count uint64, nominator *election.Algorithm) {
	first, last := uint64(1), count
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	var tenures int
	var slowest protocol.Duration
	for seed := first; seed <= last; seed++ {
		c := newCampaign(seed, nominator)
		failure, took := c.run()
		if failure != "" {
			t.Fatalf("%s\nreplay: go test ./internal/cluster/protocol -run '^%s$' -seed %d", failure, t.Name(), seed)
		}
		tenures, slowest = tenures+len(c.history), max(slowest, took)
	}
	t.Logf("%d seeds, %d tenures, slowest recovery %.2f TTL", last-first+1, tenures, float64(slowest)/float64(ttl))
	if *onlySeed == 0 && uint64(tenures) < 2*count {
		t.Errorf("only %d tenures in %d seeds: leadership changed too seldom to test anything", tenures, count)
	}
}

func TestCampaign(t *testing.T) {
	t.Parallel()
	runCampaign(t, *seeds, nil)
}

func TestCampaignUnderEveryNominator(t *testing.T) {
	t.Parallel()
	for _, nominator := range append(classicNominators(), hostileNominators()...) {
		t.Run(nominator.Name, func(t *testing.T) { runCampaign(t, *seeds/20, &nominator) })
	}
}

func TestCampaignCatchesBrokenRules(t *testing.T) {
	t.Parallel()
	for name, broken := range map[string]sabotage{
		"no wait after an empty start": {skipWait: true},
		"a disk that forgets grants":   {lyingDisk: true},
		"release before the work ends": {earlyRelease: true},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := uint64(1); seed <= 2000; seed++ {
				c := newCampaign(seed, nil)
				c.sabotage = broken
				if failure, _ := c.run(); strings.HasPrefix(failure, "P1") {
					t.Logf("seed %d: %s", seed, failure)
					return
				}
			}
			t.Error("the campaign saw no overlap")
		})
	}
}

// The worst that the assumptions allow: a slow leader, fast voters, a quick network.
func TestCampaignAtTheLimitOfDrift(t *testing.T) {
	for seed := uint64(1); seed <= 50; seed++ {
		c := newCluster(seed, 3)
		c.SetConditions(engine.Conditions{})
		for index, percent := range []engine.Rate{99, 101, 101} {
			c.SetRate(index, engine.TrueRate*percent/100)
		}
		c.runFor(2*ttl + protocol.Duration(c.random.Int64N(int64(ttl))))
		c.isolate(0)
		c.runFor(2 * ttl)
		if c.violation != "" || len(c.history) != 2 || c.history[0].host.index != 0 {
			t.Fatalf("seed %d: want a's tenure and one more, got %d tenures. %s", seed, len(c.history), c.violation)
		}
	}
}
