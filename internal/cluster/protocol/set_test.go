package protocol_test

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
)

// shards serves a set greedily: it takes every key that it sees free. That makes
// the most contention, which is what a test of the lease wants.
type shards struct {
	host    *host
	set     *protocol.Set
	synced  bool
	members map[string]string
	owners  map[string]string
	workers map[string]*worker // by key, from Take until the release
	looking bool
}

func newShards(h *host) *shards {
	s := &shards{host: h, members: map[string]string{}, owners: map[string]string{}, workers: map[string]*worker{}}
	s.set = h.member.JoinSet("set", h.settings.TTL, s)
	s.set.Announce("here is " + h.config.Name)
	return s
}

func (s *shards) Synced(synced bool) {
	s.synced = synced
	s.look(1)
}

func (s *shards) SeeMember(name, note string) {
	if s.members[name] = note; note == "" {
		delete(s.members, name)
	}
}

func (s *shards) SeeOwner(key, name string, _ lease.Token) {
	if s.owners[key] = name; name == "" {
		delete(s.owners, key)
		s.look(1)
	}
}

// look takes the free keys after a pause. A longer one parts members that collided.
func (s *shards) look(within protocol.Duration) {
	if s.looking {
		return
	}
	h := s.host
	s.looking = true
	h.do(1+protocol.Duration(h.cluster.random.Int64N(int64(within))), func() {
		s.looking = false
		for _, key := range h.keys {
			if s.synced && s.owners[key] == "" && s.workers[key] == nil {
				s.take(key)
			}
		}
	})
}

func (s *shards) take(key string) {
	h := s.host
	w := &worker{host: h, election: "set" + protocol.KeyMark + key}
	w.failed = func() {
		delete(s.workers, key)
		s.look(ttl / 5)
	}
	bid := s.set.Take(h.now(), key, w)
	if bid == nil {
		w.failed()
		return
	}
	s.workers[key], w.release = w, func(bool) {
		bid.Release(h.now())
		w.failed()
	}
}

// shed gives up one key, if the member has any.
func (s *shards) shed() {
	if keys := slices.Sorted(maps.Keys(s.workers)); len(keys) > 0 {
		s.workers[keys[s.host.cluster.random.IntN(len(keys))]].stop(true)
	}
}

func keys(count int) (all []string) {
	for i := range count {
		all = append(all, fmt.Sprint("key-", i))
	}
	return all
}

// owners returns who holds each key.
func (c *cluster) owners() map[string]string {
	owners := map[string]string{}
	for _, t := range c.tenures {
		if t.election != post && t.holds() {
			owners[t.election[len("set="):]] = t.holder.Name
		}
	}
	return owners
}

func (s scene) expectOwners(count int, watchers ...int) {
	s.t.Helper()
	owners := s.owners()
	if len(owners) != count {
		s.t.Fatalf("%d keys have an owner, want %d", len(owners), count)
	}
	for _, index := range watchers {
		if h := s.hosts[index]; !maps.Equal(h.shards.owners, owners) {
			s.t.Fatalf("%s is wrong about the owners: it knows of %d", h.config.Name, len(h.shards.owners))
		}
	}
}

func TestKeysOfADeadMemberAreFreeWithinATTL(t *testing.T) {
	eachSeedJoined(t, 3, 2, func(s scene) {
		s.hosts[3].keys, s.hosts[4].keys, s.hosts[a].keys = keys(50), keys(50), []string{}
		s.Crash(4)
		s.settle()
		s.hosts[4].restart()
		s.settle()
		s.expectOwners(50, a, 3, 4)
		if got := slices.Sorted(maps.Keys(s.hosts[4].shards.members)); !slices.Equal(got, []string{"a", "w0", "w1"}) {
			s.t.Errorf("the set's members are %v", got)
		}
		s.hosts[3].crash()
		s.run(ttl + ttl/50)
		s.expectOwners(50, a, 4)
		if _, found := s.hosts[4].shards.members["w0"]; found {
			s.t.Error("the dead member is still in the set")
		}
	})
}

func TestALongAccountArrivesInPiecesAndThenCostsNothing(t *testing.T) {
	const count = 15_000 // several statuses' worth
	s := scene{newCluster(1, 3, 2), t}
	s.hosts[3].keys, s.hosts[4].keys = keys(count), []string{}
	s.Crash(4)
	s.settle()
	s.hosts[4].restart()
	s.hosts[b].restart()
	s.settle()
	s.hosts[c].crash() // so the keys now rest on what b was asked again
	s.settle()
	s.expectOwners(count, 3, 4)
	s.items = 0
	if s.run(3 * ttl); s.items > 0 || s.keysWon != count {
		t.Errorf("idle members sent %d items, and %d tenures began", s.items, s.keysWon)
	}
}
