// Package shard is the nominator of a shard set: it decides which keys a member
// asks for, and which it gives up. Each key has a lease, so a mistake here costs
// only time.
//
// No member is in charge. Each sees the same roster and the same owners, and works
// out the same plan from them, which gives every key a target. A member takes the
// free keys whose target it is, and gives up those whose target is another.
//
// The plan assumes that all members list the same keys. Two rules cover the times
// when they do not. A key is given up only for a member that is known to list it:
// one with the same digest of its list, or one whose note wants that key. And a
// free key that its target leaves alone is soon open to all who list it.
package shard

import (
	"math"
	"slices"

	"github.com/hustings/hustings/internal/cluster/timing"
)

// Time is a reading of the member's clock, or the span between two.
type Time int64

// Never is later than any reading.
const Never Time = math.MaxInt64

// Nominator is one member's part in one set. Tell it what has happened, and then
// call [Nominator.Step].
type Nominator struct {
	ttl     Time
	address string
	self    *member
	salt    uint64 // makes this member's waits differ from the others'

	members map[string]*member // those that have a note or own a key, and self
	keys    map[string]*key    // those that are listed, owned or engaged
	order   []*key             // the same keys, by hash unless jumbled
	jumbled bool

	digest  uint64 // of the keys that this member lists
	listed  int
	covered int // listed keys that have an owner
	owned   int // keys that have an owner
	engaged int // keys whose grip is not idle
	asking  int // and those of them that await an answer

	willing bool
	synced  bool
	founded bool // some key has had an owner

	settledAt Time // when keys may move
	settleBy  Time // the latest that settledAt can become, until it has passed
	settled   bool // whether the plan was made after that
	began     Time // since when the others could be expected to take keys, or Never

	stale    bool // the plan no longer follows from the roster and the owners
	replanAt Time
	open     []*key // the listed keys that are not with their targets
	ready    []*key // those that this member may ask for, as of the last review
	reviewAt Time
	wants    []uint64 // for the note
	dropped  []string // for the next orders
}

type member struct {
	name, raw string // raw is its note as it came
	note
	owned int

	gainedAt     Time // when it last won a key
	doubt        Time // see [timing.Doubt]
	doubtedUntil Time

	room int // while planning: how many keys it is short of its share
}

type key struct {
	name   string
	hash   uint64
	owner  *member // nil if free
	target *member // nil if the plan leaves it out

	since   Time // when it began to wait for its target
	retryAt Time
	rebuff  Time // see [timing.Rebuff]

	grip   grip
	listed bool
	wanted bool // by its target's note
}

// grip is what this member is doing about a key's lease.
type grip uint8

const (
	idle grip = iota
	asking
	holding
	shedding
)

// Orders are what the member must do next.
type Orders struct {
	Note string   // to announce, if it differs from the last
	Take []string // answer each with [Nominator.Taken]
	Shed []string // stop the work, release, and then call [Nominator.Released]
	Wake Time     // when to step again if nothing happens, or [Never]
	// AtRest says that this member is neither waiting for a key nor giving one up.
	AtRest bool
}

// New returns the nominator of a member that lists nothing and does not serve.
func New(name, address string, ttl Time) *Nominator {
	self := &member{name: name}
	return &Nominator{
		ttl: ttl, address: address, self: self, salt: hash(name), began: Never,
		members: map[string]*member{name: self}, keys: map[string]*key{},
	}
}

// List replaces the keys that this member can work on. Repeats count once.
func (n *Nominator) List(now Time, names []string) {
	was := make([]bool, len(n.order))
	for i, k := range n.order {
		was[i], k.listed = k.listed, false
	}
	before := n.digest
	n.digest, n.listed, n.covered = 0, 0, 0
	for _, name := range names {
		if k := n.key(now, name); !k.listed {
			k.listed = true
			n.digest += k.hash
			n.listed++
			if k.owner != nil {
				n.covered++
			}
		}
	}
	for i, listed := range was {
		if k := n.order[i]; listed && !k.listed {
			n.drop(k)
		}
	}
	if n.digest != before {
		n.unsettle(now)
	}
}

// Serve says whether this member is willing to own keys.
func (n *Nominator) Serve(now Time, willing bool) {
	if willing == n.willing {
		return
	}
	n.willing = willing
	n.unsettle(now)
	if !willing {
		for _, k := range n.order {
			n.drop(k)
		}
	}
}

// Synced says whether the roster and the owners are whole and fresh.
func (n *Nominator) Synced(now Time, synced bool) {
	if synced != n.synced {
		n.synced = synced
		n.unsettle(now)
	}
}

// SeeMember takes a member's note, which is empty if it has gone.
func (n *Nominator) SeeMember(now Time, name, raw string) {
	m := n.member(name)
	defer n.forget(m)
	if raw == m.raw {
		return
	}
	before := m.note
	m.raw, m.note, n.stale = raw, parseNote(raw), true
	if m.serving != before.serving || m.digest != before.digest {
		n.unsettle(now)
	}
	if !m.serving {
		m.doubt, m.doubtedUntil = 0, 0
	}
}

// SeeOwner takes the name of a key's owner, which is empty if the key is free.
func (n *Nominator) SeeOwner(now Time, name, owner string) {
	k := n.key(now, name)
	var next *member
	if owner != "" {
		next = n.member(owner)
	}
	last := k.owner
	// A step that the plan foresaw leaves the rest of the plan as it is.
	foreseen := k.listed && last != k.target && (next == nil || next == k.target && !k.wanted)
	n.stale = n.stale || !foreseen && (next != last || !k.listed)
	if next == last {
		return
	}
	n.excuse(now)
	n.tally(k, -1)
	k.owner, k.since, k.retryAt, k.rebuff = next, now, 0, 0
	n.tally(k, +1)
	if last != nil {
		n.forget(last)
	}
	if next != nil {
		n.founded = true
		next.gainedAt, next.doubt, next.doubtedUntil = now, 0, 0
	}
}

// excuse restarts the others' time to take their keys, if no key has an owner.
// Perhaps nobody has been able to win one, and then nobody is late.
func (n *Nominator) excuse(now Time) {
	if n.owned == 0 && n.began != Never {
		n.began = now
	}
}

func (n *Nominator) tally(k *key, change int) {
	if k.owner == nil {
		return
	}
	k.owner.owned += change
	n.owned += change
	if k.listed {
		n.covered += change
	}
}

// Taken takes the answer to an order to take a key. If a lease was won and is no
// longer of use, it reports false: release it at once.
func (n *Nominator) Taken(now Time, name string, won bool) (keep bool) {
	k := n.keys[name]
	n.asking--
	switch {
	case !won:
		n.Released(name)
		k.rebuff = timing.Rebuff(n.ttl, k.rebuff)
		k.retryAt = now + k.rebuff + n.stagger(k, now)/4
		n.excuse(now)
	case k.listed && n.willing:
		k.grip = holding
	default:
		k.grip = shedding
	}
	return k.grip == holding
}

// Released says that a key's lease has been handed back, for whatever reason.
func (n *Nominator) Released(name string) {
	k := n.keys[name]
	k.grip = idle
	n.engaged--
	n.stale = n.stale || !k.listed // so that it is forgotten
}

// Seeks reports whether this member lists a key that no other owns.
func (n *Nominator) Seeks(name string) bool {
	k := n.keys[name]
	return k != nil && k.listed && (k.owner == nil || k.owner == n.self)
}

// Step returns what to do now. At rest it costs nothing, and asks for no wake.
func (n *Nominator) Step(now Time) Orders {
	orders := Orders{Wake: Never}
	due := func(at Time) bool {
		if at > now {
			orders.Wake = min(orders.Wake, at)
		}
		return at <= now
	}
	settled, fresh := due(n.settledAt), !n.stale
	if (n.stale || settled != n.settled) && due(n.replanAt) {
		n.stale, n.settled, n.replanAt = false, settled, now+timing.Retry(n.ttl)
		if n.plan(now); n.stale { // it has new wants
			due(n.replanAt)
		}
		fresh = true
	}
	if !n.serving() || !n.self.serving || !n.synced || !n.founded && !settled {
		n.began = Never
	} else if n.began = min(n.began, now); fresh {
		orders.Take = n.act(now, due)
	}
	// A key may have been released since it was dropped.
	orders.Shed = slices.DeleteFunc(n.dropped, func(name string) bool { return n.keys[name] == nil || n.keys[name].grip != shedding })
	orders.Note, n.dropped = n.announcement(), nil
	orders.AtRest = n.engaged == 0 && !n.serving() || orders.Wake == Never && len(n.open) == 0 && n.serving()
	return orders
}

func (n *Nominator) drop(k *key) {
	if k.grip == holding {
		k.grip = shedding
		n.dropped = append(n.dropped, k.name)
	}
}

func (n *Nominator) unsettle(now Time) {
	if now >= n.settledAt {
		n.settleBy = now + timing.MostSettle(n.ttl)
	}
	n.stale, n.settledAt = true, min(now+timing.Settle(n.ttl), n.settleBy)
}

func (n *Nominator) serving() bool { return n.willing && n.listed > 0 }

// agrees reports whether a member lists the same keys as this one.
func (n *Nominator) agrees(m *member) bool { return m == n.self || m.digest == n.digest }

func (n *Nominator) key(now Time, name string) *key {
	k := n.keys[name]
	if k == nil {
		k = &key{name: name, hash: hash(name), since: now}
		n.keys[name], n.order, n.jumbled = k, append(n.order, k), true
	}
	return k
}

func (n *Nominator) member(name string) *member {
	if n.members[name] == nil {
		n.members[name] = &member{name: name}
	}
	return n.members[name]
}

func (n *Nominator) forget(m *member) {
	if m != n.self && m.raw == "" && m.owned == 0 {
		delete(n.members, m.name)
	}
}
