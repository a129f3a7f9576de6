package protocol_test

import (
	"fmt"
	"maps"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/lab/simulator/engine"
)

// host is a machine: what survives a restart, and the process that is running.
type host struct {
	cluster  *cluster
	index    int
	config   protocol.Config
	settings protocol.Settings
	routes   map[string]int // the host that it dials for a name, if not the first so named
	keys     []string       // of the shard set, if it serves that

	idle, unhealthy bool
	drain           protocol.Duration // how long its work takes to stop
	diskDelay       protocol.Duration
	diskFull        bool
	disk, backup    protocol.Write
	writing         *protocol.Write
	writes          int

	member *protocol.Member
	book   map[string]string
	seat   *protocol.Seat
	post   *worker
	left   bool // the seat is no more to be used
	leader protocol.Leader
	shards *shards
}

func (h *host) now() protocol.Time { return h.cluster.Clock(h.index) + 1 }

func (h *host) wall() lease.Token { return lease.Token(1<<50 + 1000*h.cluster.Wall(h.index)) }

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
	h.config.Incarnation = h.cluster.random.Uint64() | 1
	config, started := h.config, h.now()
	if config.Stored = h.disk; h.cluster.sabotage.forgetTerms {
		config.Stored.Honours = nil
	}
	if h.cluster.sabotage.skipWait {
		started = started.Add(-config.MaxTTL)
	}
	h.member, h.book = protocol.New(started, config), nil
	h.join()
	if h.keys != nil {
		h.shards = newShards(h)
	}
	h.seek()
	h.advance(env)
}

func (h *host) join() {
	h.post, h.leader, h.left = &worker{host: h, election: post}, protocol.Leader{}, false
	h.seat = h.member.Join(post, h.settings, h.post)
	h.post.release = func(resigned bool) { h.seat.Release(h.now(), resigned) }
	h.tell()
}

// leave ends the member's work and its part in the election, which it joins again after a time.
func (h *host) leave(away protocol.Duration) {
	h.do(0, func() {
		if t := h.post.tenure; h.left || t != nil && t.stopping {
			return
		} else if t != nil {
			t.ended = true
		}
		h.seat.Leave(h.now())
		h.left = true
		h.do(away, h.join)
	})
}

// seek dials the first voters, as a member that joins does until it knows of any.
func (h *host) seek() {
	if len(h.book)+len(h.config.Voters) > 0 {
		return
	}
	for _, other := range h.cluster.hosts {
		if other.config.Voters == nil {
			break
		}
		h.member.Link(h.now(), other.config.Name, true)
	}
	h.do(ttl/4, h.seek)
}

// tell passes the host's wishes on to its member.
func (h *host) tell() {
	if h.left {
		return
	}
	h.seat.Campaign(!h.idle)
	h.seat.SetHealthy(!h.unhealthy)
	h.seat.SetPriority(h.settings.Priority)
}

func (h *host) Receive(env election.Env, port election.Port, message election.Message) {
	from, _ := engine.Complete(len(h.cluster.hosts)).Link(h.index, port)
	packet := message.(packet)
	h.member.Receive(h.now(), h.wall(), h.cluster.hosts[from].config.Name, packet.incarnation, packet.status)
	h.advance(env)
}

func (h *host) Timeout(env election.Env, _ election.Timer) { h.advance(env) }

func (h *host) advance(env election.Env) {
	c := h.cluster
	output := h.member.Advance(h.now(), h.wall())
	for _, send := range output.Sends {
		port, routed := h.routes[send.To]
		if !routed {
			if port, routed = c.byName[send.To]; !routed {
				continue
			}
		}
		if port > h.index {
			port--
		}
		status := send.Status
		c.statuses, c.nominations = c.statuses+1, c.nominations+len(status.Nominations)
		c.items += len(status.Stands) + len(status.Dockets) + len(status.Colleagues) + len(status.Owners)
		for _, request := range status.Requests {
			c.items += len(request.Asks)
		}
		env.Send(election.Port(port), packet{h.config.Incarnation, status})
	}
	if output.Write != nil {
		h.write(output.Write)
	}
	if output.Wake <= h.now() {
		c.violation = fmt.Sprintf("%s would spin at tick %d", h.config.Name, c.Now())
	}
	env.SetTimer(0, output.Wake.Sub(h.now()))
	if output.Book != nil {
		for _, name := range slices.Sorted(maps.Keys(output.Book)) {
			if _, known := h.book[name]; !known {
				h.member.Link(h.now(), name, true)
			}
		}
		h.book = output.Book
		h.advance(env)
	}
}

// worker is the work of one election on one process.
type worker struct {
	host     *host
	election string
	tenure   *tenure // until its work has ended
	tick     lease.Token
	release  func(resigned bool)
	failed   func()
}

func (w *worker) Elected(win protocol.Win) bool {
	c := w.host.cluster
	w.tenure = &tenure{Win: win, host: w.host, holder: w.host.config.Identity, election: w.election, began: c.Now()}
	if c.tenures = append(c.tenures, w.tenure); w.election == post {
		c.history = append(c.history, w.tenure)
	} else {
		c.keysWon++
	}
	return w.Renewed(0, win.Sent)
}

func (w *worker) Renewed(_, sent protocol.Time) bool {
	t := w.tenure
	w.host.cluster.admit(t)
	t.until, t.renewed = sent.Add(lease.Validity(t.TTL)), w.host.cluster.Now()
	return true
}

func (w *worker) Lapsed() {
	if w.tenure == nil && w.failed != nil {
		w.failed()
	}
	w.stop(false)
}

func (w *worker) Yield(string)               { w.stop(true) }
func (w *worker) See(leader protocol.Leader) { w.host.leader = leader }
func (w *worker) Resign(heir string)         { w.host.resignTo(heir) }

func (w *worker) Claimed(won bool) {
	c := w.host.cluster
	if !won || w.host.config.Available {
		return
	}
	if c.judgeTokens && w.tick <= c.claimed {
		c.violation = fmt.Sprintf("P3: %v claims tick %d at tick %d, after %d", w.tenure, w.tick, c.Now(), c.claimed)
	}
	c.claimed, c.claims = w.tick, c.claims+1
}

// stop lets the work drain, and then releases its tenure.
func (w *worker) stop(resigned bool) {
	t := w.tenure
	if t == nil || t.stopping {
		return
	}
	t.stopping = true
	w.host.do(w.host.drain, func() {
		t.ended, w.tenure = !w.host.cluster.sabotage.earlyRelease, nil
		w.release(resigned)
	})
}

func (h *host) resign() { h.resignTo("") }

func (h *host) resignTo(heir string) {
	h.do(0, func() {
		if !h.left && (heir == "" || h.seat.Appoint(heir)) {
			h.post.stop(true)
		}
	})
}

// claim has a leader ask for the latest tick of a schedule with some period.
func (h *host) claim(period protocol.Duration) {
	h.do(0, func() {
		tick := h.wall() / lease.Token(1000*period) * lease.Token(1000*period)
		if !h.left && h.seat.Claim(h.now(), tick) {
			h.post.tick = tick
		}
	})
}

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
		h.disk = *h.writing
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

// restore stops the member and replaces what is in its data directory.
func (h *host) restore(backup protocol.Write) {
	h.crash()
	h.disk = backup
}

// setTTL gives the member another TTL for its next start.
func (h *host) setTTL(ttl protocol.Duration) {
	h.config.TTL, h.config.MaxTTL, h.settings.TTL = ttl, ttl, ttl
}

// crashGuarded crashes the member, whose guards end the work and tell the voters
// that they can reach.
func (h *host) crashGuarded(reaches func() bool) {
	h.crash()
	for _, t := range h.cluster.tenures {
		if t.host != h || !t.holds() {
			continue
		}
		t.ended = true
		for _, other := range h.cluster.hosts {
			if other != h && other.config.Voters != nil && reaches() {
				other.do(2, func() { other.member.Bury(other.now(), t.election, t.holder, t.Token) })
			}
		}
	}
}
