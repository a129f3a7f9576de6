package shard

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

const (
	ttl      Time = 2000
	mostWire Time = 15 // the longest delay of one message
)

// world is a set of nominators around a model arbiter. Each member has an ordered
// link to the arbiter, with a random delay, so all hear the news at different times.
type world struct {
	testing.TB
	random *rand.Rand
	now    Time
	agenda map[Time][]func()

	actors []*actor // the live ones
	notes  map[string]string
	owners map[string]string
	opens  Time // the arbiter grants nothing before this

	drain   map[string]Time // how long a key's work takes to stop, if not a moment
	grants  map[string]int  // by key
	refused int
}

type actor struct {
	*Nominator
	world    *world
	name     string
	lists    map[string]bool
	note     string
	up, down Time // when the last message each way arrives
	wake     Time
	dead     bool
	deaf     bool // its requests for keys fail
}

// seeds runs a scenario on many seeds.
func seeds(t *testing.T, count uint64, scenario func(w *world)) {
	for seed := range count {
		if !t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) { scenario(newWorld(t, seed)) }) {
			return
		}
	}
}

func newWorld(tb testing.TB, seed uint64) *world {
	return &world{
		TB: tb, random: rand.New(rand.NewPCG(seed, 1)), now: 1, agenda: map[Time][]func(){},
		notes: map[string]string{}, owners: map[string]string{}, drain: map[string]Time{}, grants: map[string]int{},
	}
}

func names(from, to int) (keys []string) {
	for i := from; i < to; i++ {
		keys = append(keys, fmt.Sprint("tenant-", i))
	}
	return keys
}

func (w *world) at(when Time, event func()) { w.agenda[when] = append(w.agenda[when], event) }

func (w *world) upTo(most Time) Time { return 1 + Time(w.random.Int64N(int64(most))) }

func (w *world) run(span Time) {
	for end := w.now + span; w.now < end; {
		w.now++
		for _, event := range w.agenda[w.now] {
			event()
		}
		delete(w.agenda, w.now)
		for _, a := range w.actors {
			if a.wake <= w.now {
				a.step()
			}
		}
	}
}

// rest runs until nothing more is to happen, and fails if that never comes.
func (w *world) rest() {
	w.Helper()
	for limit := w.now + 30*ttl; len(w.agenda) > 0 || slices.ContainsFunc(w.actors, func(a *actor) bool { return a.wake != Never }); w.run(50) {
		if w.now > limit {
			w.Fatalf("the set never comes to rest: %v", w.counts())
		}
	}
}

// start starts a member with a random name, so that its place in the order varies.
func (w *world) start(keys []string) *actor {
	name := fmt.Sprintf("m%08x", w.random.Uint32())
	a := &actor{Nominator: New(name, "http://"+name, ttl), world: w, name: name}
	w.actors = append(w.actors, a)
	a.list(keys)
	a.serve(true)
	notes, owners := maps.Clone(w.notes), maps.Clone(w.owners)
	a.hear(func() {
		for name, note := range notes {
			a.SeeMember(w.now, name, note)
		}
		for _, key := range slices.Sorted(maps.Keys(owners)) {
			a.SeeOwner(w.now, key, owners[key])
		}
		a.Synced(w.now, true)
	})
	return a
}

func (a *actor) list(keys []string) {
	a.lists, a.wake = map[string]bool{}, 0
	for _, key := range keys {
		a.lists[key] = true
	}
	a.List(a.world.now, keys)
}

func (a *actor) serve(willing bool) {
	a.Serve(a.world.now, willing)
	a.wake = 0
}

// crash ends a member. Its note and its keys lapse about a TTL later, not together.
func (a *actor) crash() {
	w := a.world
	a.dead, w.actors = true, slices.DeleteFunc(w.actors, func(other *actor) bool { return other == a })
	w.at(w.now+ttl-w.upTo(ttl/5), func() { w.announce(a.name, "") })
	for _, key := range w.keysOf(a) {
		w.at(w.now+ttl-w.upTo(ttl/10), func() { w.free(a, key) })
	}
}

func (a *actor) send(event func()) {
	a.up = max(a.up, a.world.now+a.world.upTo(mostWire))
	a.world.at(a.up, event)
}

func (a *actor) hear(event func()) {
	a.down = max(a.down, a.world.now+a.world.upTo(mostWire))
	a.local(a.down, event)
}

func (a *actor) local(when Time, event func()) {
	a.world.at(when, func() {
		if !a.dead {
			event()
			a.wake = 0
		}
	})
}

func (a *actor) step() {
	w := a.world
	orders := a.Step(w.now)
	if a.wake = orders.Wake; a.wake <= w.now || len(orders.Note) > 16<<10 {
		w.Fatalf("at %d, a wake at %d and a note of %d bytes", w.now, a.wake, len(orders.Note))
	}
	if orders.Note != a.note {
		a.note = orders.Note
		a.send(func() { w.announce(a.name, orders.Note) })
	}
	for _, key := range orders.Shed {
		a.local(w.now+w.drain[key]+w.upTo(20), func() { a.release(key) })
	}
	for _, key := range orders.Take {
		if !a.lists[key] {
			w.Fatalf("%s asks for %s, which it does not list", a.name, key)
		}
		a.send(func() { w.take(a, key) })
	}
}

func (a *actor) release(key string) {
	a.Released(key)
	a.wake = 0
	a.send(func() { a.world.free(a, key) })
}

func (w *world) take(a *actor, key string) {
	won := w.owners[key] == "" && w.now >= w.opens && !a.deaf
	if won {
		w.grants[key]++
	} else {
		w.refused++
	}
	answer := func() {
		a.hear(func() {
			if !a.Taken(w.now, key, won) && won {
				a.release(key)
			}
		})
	}
	// The seam lets the answer come before or after the news.
	if early := w.random.IntN(2) == 0; early {
		answer()
	} else {
		defer answer()
	}
	if won {
		w.assign(key, a.name)
	}
}

func (w *world) free(a *actor, key string) {
	if w.owners[key] == a.name {
		w.assign(key, "")
	}
}

func (w *world) assign(key, owner string) {
	if w.owners[key] = owner; owner == "" {
		delete(w.owners, key)
	}
	for _, a := range w.actors {
		a.hear(func() { a.SeeOwner(w.now, key, owner) })
	}
}

func (w *world) announce(name, note string) {
	w.notes[name] = note
	for _, a := range w.actors {
		a.hear(func() { a.SeeMember(w.now, name, note) })
	}
}

func (w *world) keysOf(a *actor) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(w.owners)), func(key string) bool { return w.owners[key] != a.name })
}

func (w *world) counts() map[string]int {
	counts := map[string]int{}
	for _, a := range w.actors {
		if a.willing {
			counts[a.name] = 0
		}
	}
	for _, owner := range w.owners {
		counts[owner]++
	}
	return counts
}

// even checks that so many keys are owned, in counts that differ by at most one.
func (w *world) even(keys int) {
	w.Helper()
	counts := slices.Sorted(maps.Values(w.counts()))
	if len(w.owners) != keys || counts[len(counts)-1]-counts[0] > 1 {
		w.Fatalf("%d keys of %d are owned, in counts of %v", len(w.owners), keys, counts)
	}
}

// moves returns how many leases have been granted since it was last called.
func (w *world) moves() (total int) {
	for _, count := range w.grants {
		total += count
	}
	clear(w.grants)
	return total
}

// fleet starts some members on some keys, as the seed picks, and lets them settle.
func (w *world) fleet() (keys []string) {
	keys = names(0, 1+w.random.IntN([]int{8, 300}[w.random.IntN(2)]))
	for range 2 + w.random.IntN(6) {
		w.start(keys)
	}
	w.rest()
	w.even(len(keys))
	w.moves()
	return keys
}

func (w *world) anyone() *actor { return w.actors[w.random.IntN(len(w.actors))] }
