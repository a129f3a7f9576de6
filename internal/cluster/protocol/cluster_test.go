package protocol_test

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/lab/simulator/engine"
)

const (
	ttl  = protocol.Duration(1000) // a tick stands for a millisecond
	post = "post"                  // the election's name
)

// cluster runs real members in the simulator, and judges each lease and claim as it is won.
type cluster struct {
	*engine.Engine
	random *rand.Rand
	hosts  []*host
	byName map[string]int

	judgeTokens bool // whether the run keeps to the assumptions of P2 and of claims
	sabotage    sabotage
	tenures     []*tenure
	history     []*tenure // of the post
	keysWon     int
	latest      map[string]*tenure // by election
	claimed     lease.Token
	claims      int
	violation   string
	nominations int
	statuses    int
	items       int // in statuses, beside heartbeats
}

// sabotage breaks a rule from outside, to show that the judge notices.
type sabotage struct{ skipWait, forgetTerms, earlyRelease bool }

// tenure is a lease as its work would see it. It outlives a crash of its member,
// as a guarded command does.
type tenure struct {
	protocol.Win
	host     *host
	holder   lease.Identity
	election string
	began    election.Time // true time
	renewed  election.Time
	until    protocol.Time // on its host's clock
	stopping bool
	ended    bool
}

func (t *tenure) String() string {
	return fmt.Sprintf("%s of %s (%d)", t.holder.Name, t.election, t.Token)
}

func (t *tenure) holds() bool { return !t.ended && t.host.now() < t.until }

// voters returns a list of voters with names of one letter.
func voters(letters string) map[string]string {
	list := map[string]string{}
	for _, letter := range letters {
		list[string(letter)] = "at " + string(letter)
	}
	return list
}

// newCluster returns voters a, b, c..., of which a ranks best, and then members that
// join. They start when it is first run.
func newCluster(seed uint64, size, joined int) *cluster {
	c := &cluster{random: rand.New(rand.NewPCG(seed, 1)), judgeTokens: true, latest: map[string]*tenure{}, byName: map[string]int{}}
	const letters = "abcdefghijklmno"
	for i := range size + joined {
		h := &host{
			cluster: c, index: i, diskDelay: 3, settings: protocol.Settings{TTL: ttl},
			config: protocol.Config{TTL: ttl, MaxTTL: ttl, Reserve: 2500},
		}
		if h.config.Name = fmt.Sprint("w", i-size); i < size {
			h.config.Name, h.config.Voters = letters[i:i+1], voters(letters[:size])
		}
		c.hosts, c.byName[h.config.Name] = append(c.hosts, h), i
	}
	c.Engine = engine.New(engine.Config{
		Network: engine.Complete(len(c.hosts)), Seed: seed, Conditions: engine.Conditions{MinDelay: 1, MaxDelay: 2},
		New:       func(node int) election.Process { return c.hosts[node] },
		AfterStep: func(int) { c.judge() },
	})
	return c
}

func (c *cluster) judge() {
	if c.violation != "" {
		c.Stop()
	}
}

// admit judges a tenure as it begins, and again if its deadline moves.
func (c *cluster) admit(t *tenure) {
	if t.host.config.Available {
		return
	}
	switch last := c.latest[t.election]; {
	case last == nil || last == t:
	case last.holds():
		c.violation = fmt.Sprintf("P1: %v and %v both lead at tick %d", last, t, c.Now())
	case t.until != 0:
		c.violation = fmt.Sprintf("P1: %v resumes at tick %d, after %v", t, c.Now(), last)
	case c.judgeTokens && t.Token <= last.Token:
		c.violation = fmt.Sprintf("P2: %v leads at tick %d, after %v", t, c.Now(), last)
	}
	c.latest[t.election] = t
}

func (c *cluster) leaders() []*tenure {
	return slices.DeleteFunc(slices.Clone(c.history), func(t *tenure) bool { return !t.holds() })
}

func (c *cluster) runFor(d protocol.Duration) {
	if c.violation == "" {
		c.RunUntil(c.Now().Add(d))
	}
}

func (c *cluster) sever(a, b int) {
	c.Cut(a, b)
	c.Cut(b, a)
}

func (c *cluster) isolate(node int) {
	for other := range c.hosts {
		if other != node {
			c.sever(node, other)
		}
	}
}
