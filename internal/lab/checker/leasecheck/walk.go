package leasecheck

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// The course of a walk, in ticks: faults, and then time to recover from them.
const (
	faultyTicks   = 240
	recoveryTicks = 160
	shortestTTL   = 3
)

var walkTTLs = [...]lease.Duration{shortestTTL, 5, 12}

// walk is one seeded run of a cluster that is too large to search. Unlike a
// search it has drifting clocks, stale news of terms, and the lease's own counters.
type walk struct {
	random *rand.Rand
	habits
	now     lease.Time // true time
	hosts   []*host
	runners []*runner
	side    [maxMembers + walkContenders]int // of a partition: hosts, then runners
	goal    lease.Terms                      // what the operator is rolling out
	mail    []letter

	world   knowledge
	ledger  ledger
	tenures int
	seen    sighting
	broken  Property
	misled  lease.Time // when a quorum was last passed over, as one that the lease assumes away
	assumed bool       // the run has left what the lease assumes

	steps []Step // kept only if not nil
}

const walkContenders = 3

// clock runs up to 1% fast or slow.
type clock struct{ percent, offset lease.Time }

func (c clock) read(now lease.Time) lease.Time { return c.offset + now*c.percent/100 }

// host is a member, and what outlasts its process.
type host struct {
	member
	clock
	place   int
	config  lease.Config
	skew    lease.Token // of its wall clock
	backups []lease.State
	news    [maxMembers]news
	up      bool
	gone    bool // for good
}

// news is what a member last heard from another, which it believes for a while.
type news struct {
	witness
	until lease.Time
}

// runner is a contender that always wants to lead.
type runner struct {
	contender
	clock
	index    int
	learner  *lease.Voter // nil if it keeps no terms of its own
	ttl      lease.Duration
	number   int // of its tenure
	began    lease.Time
	tick     lease.Token
	promises [maxMembers]lease.Token
	latest   map[lease.Duration]*[maxMembers]sequenced
}

type sequenced struct {
	sequence uint64
	witness
}

type letter struct {
	due     lease.Time
	deliver func()
}

// run takes the walk, until it breaks a promise or leaves what the lease assumes.
func (w *walk) run() {
	for w.ticks() < faultyTicks && w.going() {
		w.meddle()
		w.round()
	}
	if w.going() {
		w.mend()
	}
	for end := w.ticks() + recoveryTicks; w.going() && !w.recovered(); w.round() {
		if w.ticks() >= end {
			w.broken = Recovery
		}
	}
}

func (w *walk) going() bool         { return w.broken == "" && !w.assumed }
func (w *walk) ticks() int          { return int(w.now / lease.Time(tick)) }
func (w *walk) chance(in int) bool  { return in > 0 && w.random.IntN(in) == 0 }
func pick[T any](w *walk, of []T) T { return of[w.random.IntN(len(of))] }

func (w *walk) note(format string, values ...any) {
	if w.steps != nil && w.going() {
		w.steps = append(w.steps, Step{w.ticks(), fmt.Sprintf(format, values...)})
	}
}

func (w *walk) wall(h *host) lease.Token { return lease.Token(w.now) + h.skew }

// send carries a message between two parties, if the network does.
func (w *walk) send(from, to int, deliver func()) {
	if w.side[from] != w.side[to] || w.chance(w.loss) {
		return
	}
	if w.chance(w.delay) {
		w.mail = append(w.mail, letter{w.now.Add(lease.Duration(w.random.Int64N(int64(tick) << w.random.IntN(6)))), deliver})
		if !w.chance(3) { // or it arrives twice
			return
		}
	}
	deliver()
}

func (w *walk) round() {
	w.now = w.now.Add(tick/2 + lease.Duration(w.random.Int64N(int64(tick))))
	mail := w.mail
	w.mail = nil
	for _, l := range mail {
		if l.due <= w.now {
			l.deliver()
		} else {
			w.mail = append(w.mail, l)
		}
	}
	for _, i := range w.random.Perm(len(w.hosts) + len(w.runners)) {
		switch {
		case w.chance(w.pauses):
		case i >= len(w.hosts):
			w.contend(w.runners[i-len(w.hosts)])
		case w.hosts[i].up:
			w.serve(w.hosts[i])
		}
	}
}

// serve lets a member act, write and speak.
func (w *walk) serve(h *host) {
	var heard []witness
	for _, n := range h.news {
		if w.now < n.until {
			heard = append(heard, n.witness)
		}
	}
	if h.writing != nil && !w.chance(w.slowDisks) {
		fails := w.chance(w.slowDisks)
		h.endWrite(!fails || w.chance(2), !fails)
	}
	before := h.voter.Stance().Honours
	shows, assumed := h.advance(h.read(w.now), w.wall(h), heard)
	w.seen |= shows | sawLost.when(shows&sawRetired != 0 && slices.ContainsFunc(h.config.Lost, before.Lists))
	w.assumed = w.assumed || !assumed
	if after := h.voter.Stance().Honours; !after.Equal(before) {
		w.world.past = w.world.with(h.past)
		w.note("%s honours %s", h.id.Name, describeCharter(after))
	}
	if w.chance(w.tidying) {
		h.voter.Tidy(w.wall(h))
	}
	if h.beginWrite() && w.chance(2) {
		h.backups = append(h.backups, h.disk)
	}
	said := h.witness()
	for _, other := range w.hosts {
		if other != h {
			w.send(h.place, other.place, func() { other.news[h.place] = news{said, w.now.Add(2 * tick)} })
		}
	}
}

// contend lets a contender begin, end or claim, and send its heartbeats.
func (w *walk) contend(r *runner) {
	now := r.read(w.now)
	if t := r.tenure; t != nil {
		switch phase := t.Phase(now); {
		case phase == lease.Leading && w.chance(w.resigning):
			t.GiveUp()
		case phase == lease.Leading && w.chance(2):
			if tick := lease.Token(w.now)/200*200 + 200*lease.Token(w.random.IntN(4)); t.Claim(tick) {
				r.tick = tick
			}
		case phase == lease.Over && w.chance(2), phase == lease.Acquiring && now.Sub(r.began) > tick/2 && w.chance(2):
			if t.Deadline() != 0 {
				w.seen |= sawLapsed.when(!r.works(now))
				w.note("%s ends its tenure", contenderName(r.index))
			}
			r.release()
		}
	} else if w.chance(3) && (!w.calm || r.index == 0) {
		if w.calm {
			r.ttl = w.goal.TTL
		} else if w.chance(2) {
			r.ttl = pick(w, w.ttls) * tick
		}
		w.tenures++
		token := slices.Max(r.promises[:]) + 1
		if w.chance(3) {
			token = pick(w, r.promises[:len(w.hosts)]) + 1
		}
		r.tenure, r.number, r.began = r.holder.Begin(electionName, token, r.ttl), w.tenures, now
	}
	for _, h := range w.hosts {
		if w.exchange(r, h); r.tenure != nil && !r.tenure.Granted().Has(h.place) {
			w.exchange(r, h)
		}
	}
}

func (w *walk) exchange(r *runner, h *host) {
	id, request := r.id, r.request(r.read(w.now), h.place, r.ttl)
	w.send(maxMembers+r.index, h.place, func() {
		if !h.up {
			return
		}
		a, shows := h.vote(h.read(w.now), w.wall(h), id, request)
		w.seen |= shows
		promise := h.voter.Promise(electionName)
		w.send(h.place, maxMembers+r.index, func() {
			if r.id == id && a.Epoch != 0 {
				r.promises[h.place] = promise
				w.count(r, h.place, a)
			}
		})
	})
}

func (w *walk) count(r *runner, place int, a answer) {
	now := r.read(w.now)
	if r.learner != nil {
		if r.learner.Learn(a.from.Name, a.from.Honours); !r.honours.Equal(r.learner.Charter()) {
			r.honours = r.learner.Charter()
			r.holder.Honour(r.honours)
		}
	}
	if r.latest[a.TTL] == nil {
		r.latest[a.TTL] = new([maxMembers]sequenced)
	}
	if latest := &r.latest[a.TTL][place]; a.Sequence > latest.sequence {
		*latest = sequenced{a.Sequence, a.from}
	}
	t := r.tenure
	had := t != nil && t.Granted().Has(place)
	opened := r.holder.Count(now, place, a.from.Peer, a.uptime, a.Answer)
	if t == nil || t.TTL != a.TTL {
		return
	}
	for place, latest := range r.latest[t.TTL] {
		r.heard[place] = latest.witness
	}
	p := r.act(now, w.world)
	if p.shows&sawAssumed != 0 {
		w.misled = w.now
	}
	if p.shows&sawWon != 0 {
		w.note("%s leads, with token %d and a TTL of %d", contenderName(r.index), t.Token, t.TTL/tick)
	}
	if p.claimed {
		w.note("%s claims tick %d", contenderName(r.index), r.tick)
	}
	shows, broken := w.ledger.enter(r.number, p, r.tick)
	w.seen |= shows | p.shows | sawNewEpoch.when(opened && had)
	if !w.ordered {
		broken = ""
	}
	if p.token != 0 && slices.ContainsFunc(w.runners, func(other *runner) bool { return other != r && other.works(other.read(w.now)) }) {
		broken = P1
	}
	if w.going() {
		w.broken = broken
	}
}
