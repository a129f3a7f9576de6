package quorum

import (
	"errors"
	"fmt"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/cluster/shard"
	"github.com/hustings/hustings/status"
)

// set is the node's [driver.Set] for one shard set, and the member's [protocol.SetWatcher].
type set struct {
	node     *Node
	name     string
	settings driver.Settings
	host     driver.SetHost

	// Under the node's mutex:
	core *protocol.Set
	held map[string]*key
}

// key is the member's [protocol.Worker] for one Take.
type key struct {
	tenant
	set  *set
	name string
	bid  *protocol.Bid
}

// MostKeys leaves a cluster room for a second set of that size, and for elections.
func (n *Node) MostKeys() int { return protocol.MaxElections * 2 / 5 }

// JoinSet begins to follow a shard set.
func (n *Node) JoinSet(name string, settings driver.Settings, host driver.SetHost) (driver.Set, error) {
	if n.config.Mode == ModeAvailable {
		return nil, fmt.Errorf("%w: the available mode gives no exclusion, so it cannot give a key one owner", errors.ErrUnsupported)
	}
	s := &set{node: n, name: name, settings: settings, host: host, held: map[string]*key{}}
	n.update(func(protocol.Time) { s.core = n.member.JoinSet(name, protocol.Duration(settings.TTL), s) })
	if s.core == nil {
		return nil, errFull
	}
	return s, nil
}

// surveySet describes a shard set by this voter's own grants, or returns nil if it is not in use.
func (n *Node) surveySet(name string) *status.Shards {
	n.mutex.Lock()
	notes, owned := n.member.Notes(name), n.member.Owners(name)
	n.mutex.Unlock()
	if len(notes)+len(owned) == 0 {
		return nil
	}
	set := shard.Survey(notes, owned)
	set.Name = name
	return &set
}

func (s *set) Barred() error {
	if s.node.config.Witness {
		return fmt.Errorf("%w: a witness cannot own keys", driver.ErrConfig)
	}
	return nil
}

func (s *set) Announce(note string) {
	s.node.update(func(protocol.Time) { s.core.Announce(note) })
}

func (s *set) Take(name string) {
	k := &key{set: s, name: name}
	s.node.update(func(now protocol.Time) {
		if k.bid = s.core.Take(now, name, k); k.bid == nil {
			k.Lapsed()
		}
	})
}

func (s *set) Release(name string, _ *driver.Lease) {
	s.node.update(func(now protocol.Time) {
		s.held[name].bid.Release(now)
		delete(s.held, name)
	})
}

func (s *set) Leave() error {
	s.node.update(s.core.Leave)
	return nil
}

func (s *set) Synced(synced bool)          { s.node.call(func() { s.host.Synced(synced) }) }
func (s *set) SeeMember(name, note string) { s.node.call(func() { s.host.SeeMember(name, note) }) }

func (s *set) SeeOwner(key, name string, token lease.Token) {
	s.node.call(func() { s.host.SeeOwner(key, driver.View{Leader: name, Token: uint64(token)}) })
}

func (k *key) Elected(win protocol.Win) bool {
	s := k.set
	k.begin(s.node, s.name+protocol.KeyMark+k.name, s.settings, win)
	s.held[k.name] = k
	s.node.call(func() { s.host.Taken(k.name, k.held) })
	return true
}

func (k *key) Lapsed() {
	if k.held != nil {
		k.held.Lose()
	} else {
		k.set.node.call(func() { k.set.host.Taken(k.name, nil) })
	}
}

// Claimed is never called, as a key claims no ticks.
func (*key) Claimed(bool) {}
