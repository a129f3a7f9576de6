package protocol

import (
	"maps"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
)

// SetWatcher is the user of a [Set]. Like a [Worker], it must not call the member back.
type SetWatcher interface {
	// Synced says whether the member hears a quorum's whole account. No other news
	// comes while it does not.
	Synced(bool)
	// SeeMember takes a change in a member's note. It is empty if the member has gone.
	SeeMember(name, note string)
	// SeeOwner takes a change in a key's owner. The name is empty if the key is free.
	SeeOwner(key, name string, token lease.Token)
}

// Set is a member's part in a shard set. It knows who serves the set and who owns
// each key. Which keys to take is for its user to say.
type Set struct {
	part    part
	watcher SetWatcher
	note    string

	keys    table[*key]
	bids    map[string]*Bid // by key, until released
	highest lease.Token     // that any key is known to have had

	advisers lease.Set // as of the last look at every key
	synced   bool
	sighted  queue[string]
	changed  []*key
	notes    table[string] // as last reported
}

// key is what the voters say of one key.
type key struct {
	name    string
	grants  []grant
	owner   string // as last reported
	token   lease.Token
	changed bool
}

type grant struct {
	name   string
	token  lease.Token
	voters lease.Set
	won    bool // a quorum has been seen to give it
}

// JoinSet follows a shard set, and returns nil if there is no room for another.
// The member must not be in it already.
func (m *Member) JoinSet(name string, ttl Duration, watcher SetWatcher) *Set {
	s := &Set{watcher: watcher, bids: map[string]*Bid{}}
	s.part.set, s.part.run = s, s.advance
	if !m.addPart(&s.part, name+KeyMark, ttl) {
		return nil
	}
	return s
}

// Leave ends the member's part in the set, and lets go of its keys. Their work must have ended.
func (s *Set) Leave(now Time) {
	for _, key := range slices.Sorted(maps.Keys(s.bids)) {
		s.bids[key].Release(now)
	}
	s.part.leave(now)
}

// Announce tells the set's members something. While the note is empty, this one is not among them.
func (s *Set) Announce(note string) {
	s.note = note
	s.part.member.stir(&s.part.task)
}

// Take asks once for a key. The worker gets Elected or Lapsed. It returns nil, and
// asks nothing, if no quorum is in touch or the key's last bid is not released.
func (s *Set) Take(now Time, key string, worker Worker) *Bid {
	m := s.part.member
	g := m.groupFor(s.part.ttl)
	if last := s.bids[key]; g == nil || last != nil && (last.working || last.attempt != nil) {
		return nil
	}
	b := &Bid{member: m, task: new(task), election: s.part.name + key, wanted: s.part.ttl, worker: worker, attempt: newAttempt(now, g, election.NextInLine, s.highest)}
	token := m.token(b.attempt, m.backers(now, g))
	if token == 0 {
		return nil
	}
	b.task.run = func(now Time) Time { return s.tend(now, b) }
	s.bids[b.election[len(s.part.name):]] = b
	b.begin(now, g, token)
	m.schedule(b.task, b.attempt.until)
	return b
}

// tend moves one key's bid on.
func (s *Set) tend(now Time, b *Bid) Time {
	if a := b.attempt; a != nil {
		hopeful := b.pursue(now)
		if b.attempt != nil && hopeful && now < a.until {
			return a.until
		}
		if b.attempt != nil {
			b.giveUp(now)
			b.worker.Lapsed()
		}
	}
	if b.Leads(now) {
		b.hold(now)
	} else if key := b.election[len(s.part.name):]; !b.working && s.bids[key] == b {
		delete(s.bids, key)
	}
	return never
}

func (s *Set) takeOwner(now Time, place int, name string, owner Owner) {
	k := s.keys.get(name)
	if k == nil {
		k = &key{name: name}
		s.keys.set(name, k)
	}
	k.withdraw(place)
	switch i := slices.IndexFunc(k.grants, func(g grant) bool { return g.name == owner.Name && g.token == owner.Token }); {
	case i >= 0:
		k.grants[i].voters |= lease.One(place)
	case owner.Name != "":
		k.grants = append(k.grants, grant{name: owner.Name, token: owner.Token, voters: lease.One(place)})
	case s.bids[name] != nil:
		s.bids[name].seeFree(now, place)
	}
	if !k.changed {
		k.changed, s.changed = true, append(s.changed, k)
	}
}

func (k *key) withdraw(place int) {
	for i := range k.grants {
		k.grants[i].voters &^= lease.One(place)
	}
}

func (s *Set) forget(place int) {
	s.advisers = 0
	for _, k := range s.keys.values {
		k.withdraw(place)
	}
}

func (s *Set) advance(now Time) Time {
	p := &s.part
	stand := Candidacy{Standing: Idle}
	if s.note != "" {
		stand = Candidacy{Standing: Eligible, Note: s.note}
	}
	p.say(now, stand)

	advisers := p.known & p.member.council.heard
	synced := p.member.council.roll.Quorum(advisers)
	if synced {
		if advisers != s.advisers {
			s.changed = append(s.changed[:0], s.keys.values...)
			for _, name := range slices.Concat(s.notes.names, p.colleagues.names) {
				s.sighted.add(name)
			}
		}
		s.advisers = advisers
		s.reportMembers()
		for _, k := range s.changed {
			s.reportOwner(k)
		}
		s.changed = nil
	}
	if synced != s.synced {
		s.synced = synced
		s.watcher.Synced(synced)
	}
	return never
}

func (s *Set) reportMembers() {
	for !s.sighted.empty() {
		name := s.sighted.pop()
		note := s.part.bearingOf(name).Note
		if note == s.notes.get(name) {
			continue
		}
		if s.notes.set(name, note); note == "" {
			s.notes.remove(name)
		}
		s.watcher.SeeMember(name, note)
	}
}

// reportOwner takes a key to be owned from when a quorum gives one grant until a quorum does not.
func (s *Set) reportOwner(k *key) {
	roll := s.part.member.council.roll
	k.changed, k.grants = false, slices.DeleteFunc(k.grants, func(g grant) bool { return g.voters == 0 })
	var owner grant
	for i := range k.grants {
		g := &k.grants[i]
		if g.won = g.won || roll.Quorum(g.voters&s.advisers); g.won && g.token > owner.token && !roll.Quorum(s.advisers&^g.voters) {
			owner = *g
		}
	}
	if owner.name != k.owner || owner.token != k.token {
		k.owner, k.token, s.highest = owner.name, owner.token, max(s.highest, owner.token)
		s.watcher.SeeOwner(k.name, owner.name, owner.token)
	}
	if len(k.grants) == 0 {
		s.keys.remove(k.name)
	}
}
