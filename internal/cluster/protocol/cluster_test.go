package protocol_test

import (
	"fmt"
	"maps"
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

// cluster runs real members in the simulator, and judges P1 and P2 after every step.
type cluster struct {
	*engine.Engine
	random *rand.Rand
	hosts  []*host

	judgeTokens bool // whether the run keeps to P2's assumptions
	sabotage    sabotage
	claims      []*claim // that may still hold
	history     []*claim
	highest     lease.Token
	violation   string
	nominations int
	releases    int
}

// sabotage breaks a rule from outside, to show that the judge notices.
type sabotage struct{ skipWait, lyingDisk, earlyRelease bool }

// claim is a tenure as its work would see it. It outlives a crash of its member,
// as a guarded command does.
type claim struct {
	host     *host
	tenure   lease.Tenure
	chosenBy string
	began    election.Time // true time
	renewed  election.Time
	until    protocol.Time // on its host's clock
	stopping bool
	ended    bool
}

// host is a machine: what survives a restart, and the process that is running.
type host struct {
	cluster  *cluster
	index    int
	config   protocol.Config
	settings protocol.Settings
	book     map[string]int // the host that it dials for a name, if not the first so named

	idle, unhealthy bool
	drain           protocol.Duration // how long its work takes to stop
	diskDelay       protocol.Duration
	diskFull        bool
	floor           lease.Token
	records         map[string]protocol.Record
	writing         *protocol.Write
	writes          int

	member *protocol.Member
	work   *claim
}

// newCluster returns members a, b, c..., of which a ranks best. They start when
// it is first run.
func newCluster(seed uint64, size int) *cluster {
	c := &cluster{random: rand.New(rand.NewPCG(seed, 1)), judgeTokens: true}
	var names []string
	for i := range size {
		names = append(names, string(rune('a'+i)))
	}
	for i, name := range names {
		c.hosts = append(c.hosts, &host{
			cluster: c, index: i, records: map[string]protocol.Record{}, diskDelay: 3,
			config:   protocol.Config{Name: name, Voters: names, TTL: ttl, MaxTTL: ttl},
			settings: protocol.Settings{TTL: ttl},
		})
	}
	c.Engine = engine.New(engine.Config{
		Network: engine.Complete(size), Seed: seed, Conditions: engine.Conditions{MinDelay: 1, MaxDelay: 2},
		New:       func(node int) election.Process { return c.hosts[node] },
		AfterStep: func(int) { c.judge() },
	})
	return c
}

func (c *cluster) judge() {
	c.claims = slices.DeleteFunc(c.claims, func(claim *claim) bool { return claim.ended })
	var holder *claim
	for _, claim := range c.claims {
		switch {
		case !claim.holds() || claim.host.config.Available:
			continue
		case holder != nil:
			c.violation = fmt.Sprintf("P1: %v and %v both lead at tick %d", holder.tenure, claim.tenure, c.Now())
		case c.judgeTokens && claim.tenure.Token < c.highest:
			c.violation = fmt.Sprintf("P2: %v leads at tick %d, after token %d", claim.tenure, c.Now(), c.highest)
		}
		holder, c.highest = claim, max(c.highest, claim.tenure.Token)
	}
	if c.violation != "" {
		c.Stop()
	}
}

func (claim *claim) holds() bool { return !claim.ended && claim.host.now() < claim.until }

func (c *cluster) leaders() []*claim {
	return slices.DeleteFunc(slices.Clone(c.claims), func(claim *claim) bool { return !claim.holds() })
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

func (h *host) now() protocol.Time { return h.cluster.Clock(h.index) + 1 }

// do runs a command as a step of the host's process, if it has one by then.
func (h *host) do(after protocol.Duration, command func()) {
	h.cluster.Call(h.index, after, func(env election.Env) {
		command()
		h.advance(env)
	})
}

type packet struct {
	incarnation uint64
	status      *protocol.Status
}

func (h *host) Start(env election.Env) {
	config := h.config
	config.Incarnation = h.cluster.random.Uint64() | 1
	h.config.Incarnation = config.Incarnation
	config.Floor, config.Records = h.floor, slices.Collect(maps.Values(h.records))
	if h.cluster.sabotage.skipWait {
		config.Floor = max(1, config.Floor)
	}
	h.member, h.work = protocol.New(h.now(), config), nil
	h.member.Join(post, h.settings)
	h.tell()
	h.advance(env)
}

// tell passes the host's wishes on to its member.
func (h *host) tell() {
	h.member.Campaign(post, !h.idle)
	h.member.SetHealthy(post, !h.unhealthy)
	h.member.SetPriority(post, h.settings.Priority)
}

func (h *host) Receive(env election.Env, port election.Port, message election.Message) {
	from, _ := engine.Complete(len(h.cluster.hosts)).Link(h.index, port)
	packet := message.(packet)
	h.member.Receive(h.now(), h.cluster.hosts[from].config.Name, packet.incarnation, packet.status)
	h.advance(env)
}

func (h *host) Timeout(env election.Env, _ election.Timer) { h.advance(env) }

func (h *host) advance(env election.Env) {
	const epoch = 1 << 50
	output := h.member.Advance(h.now(), lease.Token(epoch+1000*h.cluster.Wall(h.index)))
	for _, event := range output.Events {
		h.handle(event)
	}
	for _, send := range output.Sends {
		port, listed := h.book[send.To]
		if !listed {
			port = slices.IndexFunc(h.cluster.hosts, func(to *host) bool { return to.config.Name == send.To })
		}
		if port > h.index {
			port--
		}
		for _, entry := range send.Status.Entries {
			h.cluster.nominations += len(entry.Nominations)
			h.cluster.releases += len(entry.Releases)
		}
		env.Send(election.Port(port), packet{h.config.Incarnation, send.Status})
	}
	if output.Write != nil {
		h.write(output.Write)
	}
	if output.Wake <= h.now() {
		h.cluster.violation = fmt.Sprintf("%s would spin at tick %d", h.config.Name, h.cluster.Now())
	}
	env.SetTimer(0, output.Wake.Sub(h.now()))
}

func (h *host) handle(event protocol.Event) {
	c := h.cluster
	switch event.Kind {
	case protocol.Elected:
		if c.judgeTokens && !h.config.Available && event.Tenure.Token <= c.highest {
			c.violation = fmt.Sprintf("P2: %v is elected at tick %d, after token %d", event.Tenure, c.Now(), c.highest)
		}
		h.work = &claim{host: h, tenure: event.Tenure, chosenBy: event.Name, began: c.Now()}
		c.claims, c.history = append(c.claims, h.work), append(c.history, h.work)
		fallthrough
	case protocol.Renewed:
		h.work.until, h.work.renewed = event.Sent.Add(lease.Validity(h.settings.TTL)), c.Now()
	case protocol.Lapsed:
		h.stop(false)
	case protocol.Outranked:
		h.member.Appoint(h.now(), post, event.Name)
		h.stop(true)
	}
}

// stop lets the work drain, and then releases its tenure.
func (h *host) stop(resigned bool) {
	work := h.work
	if work == nil || work.stopping {
		return
	}
	work.stopping = true
	h.do(h.drain, func() {
		work.ended, h.work = !h.cluster.sabotage.earlyRelease, nil
		h.member.Release(h.now(), post, resigned)
	})
}

func (h *host) resign() { h.do(0, func() { h.stop(true) }) }

func (h *host) write(write *protocol.Write) {
	h.writing = write
	h.writes++
	h.do(h.diskDelay, func() {
		// A write that fails may have landed all the same.
		h.settleWrite(!h.diskFull || h.cluster.random.IntN(2) == 0)
		h.member.Written(h.now(), !h.diskFull)
	})
}

func (h *host) settleWrite(lands bool) {
	if h.writing != nil && lands {
		h.floor = h.writing.Floor
		for _, record := range h.writing.Records {
			if !h.cluster.sabotage.lyingDisk {
				h.records[record.Election] = record
			}
		}
	}
	h.writing = nil
}

func (h *host) crash() {
	h.settleWrite(h.cluster.random.IntN(2) == 0)
	h.cluster.Crash(h.index)
}

func (h *host) restart() {
	h.crash()
	h.cluster.Restart(h.index)
}

func (h *host) wipe() {
	h.crash()
	h.floor = 0
	clear(h.records)
}

// crashGuarded crashes the member, whose guard ends the work and tells the
// members that it can reach.
func (h *host) crashGuarded(reaches func() bool) {
	work := h.work
	h.crash()
	if work == nil {
		return
	}
	work.ended = true
	for _, other := range h.cluster.hosts {
		if other != h && reaches() {
			other.do(2, func() { other.member.Bury(post, work.tenure) })
		}
	}
}
