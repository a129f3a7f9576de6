package pglease

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// mirror is a member's copy of the tables. It reads no clock: it is told the time.
type mirror struct {
	topics   map[topicID]*topic
	sessions map[int64]session

	era   string
	born  driver.Instant // the era began no later than this
	floor uint64         // the revision at which the era was first seen
	seen  uint64         // the highest revision of any era

	cursor uint64 // entries up to this revision have been read
	base   uint64 // the revision at which the latest reading from the start began
	// stale is what that reading has yet to confirm. It is nil once the copy is whole.
	stale map[*entry]bool
	more  bool // the server has further entries to read
}

// A topic is an election or a shard set.
type topicID struct {
	name string
	set  bool
}

type topic struct {
	leases map[text]*entry // an election has one, with the empty key
	places map[text]*entry // of candidates or of a set's members, by session
}

func (t topic) entries(yield func(*entry) bool) {
	for _, table := range []map[text]*entry{t.leases, t.places} {
		for _, e := range table {
			if !yield(e) {
				return
			}
		}
	}
}

// session is what has been seen of a member's renewals.
type session struct {
	beat int64
	ttl  time.Duration
	over driver.Instant // a TTL after this beat was first seen: its leases have ended by then
	// made is when the beat was probably made. That rests on the server's wall clock,
	// so it serves the status and the line, and never a grant.
	made driver.Instant
}

// shown is when the session's leases probably end.
func (s session) shown() driver.Instant { return s.made + s.ttl }

// read takes a reply that has arrived by now, and tells changed of each entry that
// it replaces. Either may be nil, for an entry that is free.
func (m *mirror) read(got *reply, now driver.Instant, changed func(was, is *entry)) {
	page, fromStart := got.Entries, m.cursor == 0
	m.more = len(page) == pageSize
	// The server may have purged a freed entry that the copy still has as held.
	if got.Era != m.era || got.Horizon > max(m.cursor, m.base) {
		if m.restart(got, now); !fromStart {
			page, m.more = nil, true
		}
	}
	m.seen, m.born = max(m.seen, got.Revision), min(m.born, now-milliseconds(got.AgeMs))

	sessions := make(map[int64]session, len(got.Sessions))
	for _, row := range got.Sessions {
		id, s := row[0], session{beat: row[1], ttl: milliseconds(row[2]), made: now - milliseconds(max(row[3], 0))}
		if s.over = now + s.ttl; m.sessions[id].beat == s.beat {
			s = m.sessions[id]
		}
		sessions[id] = s
	}
	m.sessions = sessions

	for _, e := range page {
		m.cursor = e.Revision
		m.store(e, e.Session != 0, changed)
	}
	if !m.more {
		for e := range m.stale {
			m.store(e, false, changed)
		}
		m.cursor, m.stale = got.Revision, nil
	}
}

func (m *mirror) restart(got *reply, now driver.Instant) {
	if got.Era != m.era {
		m.era, m.born, m.floor, m.sessions = got.Era, now, got.Revision, nil
	}
	m.cursor, m.base, m.stale = 0, got.Revision, map[*entry]bool{}
	for _, t := range m.topics {
		for e := range t.entries {
			m.stale[e] = true
		}
	}
}

func (m *mirror) store(e *entry, held bool, changed func(was, is *entry)) {
	id := e.topic()
	if m.topics[id] == nil {
		m.topics[id] = &topic{map[text]*entry{}, map[text]*entry{}}
	}
	t := m.topics[id]
	table := t.places
	if e.isLease() {
		table = t.leases
	}
	was := table[e.Key]
	delete(m.stale, was)
	if table[e.Key] = e; !held {
		delete(table, e.Key)
	}
	if len(t.leases)+len(t.places) == 0 {
		delete(m.topics, id)
	}
	if is := table[e.Key]; was != nil || is != nil {
		changed(was, is)
	}
}

// topic is empty if nobody has a part in it.
func (m *mirror) topic(id topicID) topic {
	if t := m.topics[id]; t != nil {
		return *t
	}
	return topic{}
}

func (m *mirror) live(e *entry, now driver.Instant) bool { return m.sessions[e.Session].shown() > now }

// line returns the places that seem to be live, the oldest first.
func (m *mirror) line(t topic, now driver.Instant) []*entry {
	holder := t.leases[""]
	line := slices.DeleteFunc(slices.Collect(maps.Values(t.places)), func(e *entry) bool {
		return !m.live(e, now) || holder != nil && e.Session == holder.Session
	})
	slices.SortFunc(line, func(a, b *entry) int { return cmp.Compare(a.Token, b.Token) })
	return line
}

// sight describes an election.
func (m *mirror) sight(t topic, now driver.Instant) (sight remote.Sight) {
	if holder := t.leases[""]; holder != nil {
		sight.Holder, sight.Token, sight.Resign = holder.candidate(), holder.Token, holder.Resign
		if !m.live(holder, now) {
			sight.Doubt = "the lease of " + sight.Holder.Name + " has run out"
		}
	}
	for _, e := range m.line(t, now) {
		sight.Line = append(sight.Line, e.candidate())
	}
	return sight
}

// spread returns how many keys of a set each live member has.
func (m *mirror) spread(t topic, now driver.Instant) map[string]int {
	owners := map[string]int{}
	for _, e := range m.line(t, now) {
		owners[string(e.Member)] = 0
	}
	for _, e := range t.leases {
		if m.live(e, now) {
			owners[string(e.Member)]++
		}
	}
	return owners
}
