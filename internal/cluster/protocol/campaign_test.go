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
	seeds    = flag.Uint64("seeds", 200, "how many seeds the fault campaign runs; each other nominator gets a twentieth")
	skip     = flag.Uint64("skip", 0, "how many seeds the fault campaign passes over first, so that runs can share the work")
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
	size      int  // how many hosts may vote
	operator  *operator
}

func newCampaign(seed uint64, nominator *election.Algorithm) *campaign {
	size := 1 + int(seed%7)
	c := &campaign{cluster: newCluster(seed, size, max(0, int(seed%5)-2)), size: size}
	c.keepDisks, c.goodWalls = c.chance(0.4), c.chance(0.7)
	c.judgeTokens = c.keepDisks || c.goodWalls
	preempt, mixedTTLs, sharded := c.chance(0.2), c.chance(0.2), c.chance(0.3)
	for _, h := range c.hosts {
		h.config.Durable = h.index < size && (c.keepDisks || c.chance(0.5))
		if mixedTTLs && c.chance(0.5) {
			h.config.TTL = ttl / 2
		}
		h.settings = protocol.Settings{
			TTL: h.config.TTL, Priority: c.random.IntN(3), Nominator: nominator, Preempt: preempt, PreemptIn: c.upTo(ttl),
		}
		if h.index >= size {
			h.settings.Nominator = nil
		}
		if sharded {
			h.keys = keys(3)
		}
		c.ShiftClock(h.index, c.upTo(1e6))
		c.SetWallSkew(h.index, c.upTo(ttl*9/10))
		c.drift(h)
	}
	if size > 1 && size <= 5 && c.chance(0.6) {
		c.operator = newOperator(c)
	}
	return c
}

func (c *campaign) chance(p float64) bool { return c.random.Float64() < p }

func (c *campaign) upTo(most protocol.Duration) protocol.Duration {
	return protocol.Duration(c.random.Int64N(int64(most) + 1))
}

func (c *campaign) drift(h *host) {
	c.SetRate(h.index, engine.TrueRate*engine.Rate(99+c.random.IntN(3))/100)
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
		func() { c.stop(h, h.crash) },
		func() { c.blip(h, c.hosts[other]) },
		func() { c.shed(h) },
		h.resign,
		func() { h.leave(c.upTo(ttl)) },
		c.HealAll,
		c.changeWeather,
		c.reviveAll,
		c.reviveAll,
		func() { c.stop(h, func() { h.crashGuarded(func() bool { return c.chance(0.8) }) }) },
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
	if c.operator != nil && c.chance(0.6) {
		c.operator.meddle()
	}
	for _, leader := range c.leaders() {
		leader.host.claim(ttl / 4)
	}
}

// stop crashes a member, and may empty its directory or put an old copy there.
func (c *campaign) stop(h *host, crash func()) {
	disk := h.disk
	forgets := !h.config.Durable || !c.keepDisks && c.chance(0.5)
	if forgets && c.chance(0.5) {
		disk = protocol.Write{}
	} else if forgets {
		disk = h.backup
	}
	if c.operator != nil && forgets && !c.operator.mayForget(h, disk) {
		return
	}
	if crash(); forgets {
		h.restore(disk)
	} else if c.chance(0.5) {
		h.backup = h.disk
	}
}

func (c *campaign) restart(h *host) {
	if c.stop(h, h.crash); c.Crashed(h.index) {
		h.restart()
	}
}

// blip has a connection close and open again.
func (c *campaign) blip(h, other *host) {
	h.do(0, func() { h.member.Link(h.now(), other.config.Name, false) })
	h.do(c.upTo(ttl/10), func() { h.member.Link(h.now(), other.config.Name, true) })
}

func (c *campaign) shed(h *host) {
	if h.keys != nil {
		h.do(0, func() { h.shards.shed() })
	}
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
	quorum := c.random.Perm(c.size)
	if c.operator == nil {
		quorum = quorum[:lease.Majority(c.size)]
	} else {
		quorum = c.operator.quorum(quorum)
	}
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
	if c.operator != nil {
		c.runFor(2 * ttl) // voters that never met cannot be kept from founding apart
	}
	c.changeWeather()
	c.runFor(ttl)
	pause := ttl/8 + c.upTo(ttl)
	for c.Now() < election.Time(12*ttl) && c.violation == "" {
		c.injectFault()
		c.runFor(1 + c.upTo(pause))
	}
	c.healQuorum()
	if failure, took = c.recover(); failure == "" && c.operator != nil {
		if failure = c.operator.finish(); failure == "" && c.chance(0.3) {
			failure = c.operator.lose()
		}
	}
	return failure, took
}

// recover waits for a leader. It gives the time in TTLs of the usual length.
func (c *campaign) recover() (failure string, took protocol.Duration) {
	healed, scale := c.Now(), protocol.Duration(1)
	if c.operator != nil {
		scale = c.operator.longest / ttl
	}
	for c.violation == "" {
		c.runFor(ttl / 20)
		took = c.Now().Sub(healed) / scale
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
	first, last := *skip+1, *skip+count
	if *onlySeed != 0 {
		first, last = *onlySeed, *onlySeed
	}
	var tenures, keys, claims, changes int
	var slowest protocol.Duration
	for seed := first; seed <= last; seed++ {
		c := newCampaign(seed, nominator)
		failure, took := c.run()
		if failure != "" {
			t.Errorf("%s\nreplay: go test ./internal/cluster/protocol -run '^%s$' -seed %d", failure, t.Name(), seed)
		}
		tenures, slowest = tenures+len(c.history), max(slowest, took)
		keys, claims, changes = keys+c.keysWon, claims+c.claims, changes+c.generations()
	}
	t.Logf("%d seeds, %d tenures, %d of keys, %d claims, %d changes of terms, slowest recovery %.2f TTL",
		last-first+1, tenures, keys, claims, changes, float64(slowest)/float64(ttl))
	if *onlySeed == 0 && (uint64(tenures) < 2*count || uint64(min(keys, claims, 4*changes)) < count) {
		t.Error("too little happened to test anything")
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
		"no wait after a start":        {skipWait: true},
		"a disk that forgets terms":    {forgetTerms: true},
		"release before the work ends": {earlyRelease: true},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := uint64(1); seed <= 2000; seed++ {
				c := newCampaign(seed, nil)
				if c.sabotage = broken; broken.forgetTerms && (c.operator == nil || !c.keepDisks) {
					continue // it could not matter
				}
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
		c := newCluster(seed, 3, 0)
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
