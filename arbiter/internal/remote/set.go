package remote

import (
	"context"
	"maps"
	"sync"

	"github.com/hustings/hustings/driver"
)

// SetStore is one shard set on one kind of arbiter. A member has one [Session] in
// it, and a key is owned for as long as its session lasts. So a member renews once,
// however many keys it holds.
type SetStore interface {
	// Follow is [Seat.Follow] for a set. It passes what it sees to [Set.SeeRoster] and
	// [Set.SeeOwners], and calls [Member.Show] once they have had the whole.
	Follow(ctx context.Context) error
	// Open begins a session, which lasts a TTL from the call. Its tokens include the
	// era's offset.
	Open(ctx context.Context, era Era) (Session, error)
	// Batches splits keys into the groups that one request can carry.
	Batches(keys []string) [][]string
}

// Session is a member's one lease in a set. Once over, it never resumes, and its
// methods may return [ErrGone]. Renew overlaps the other calls, which come one at a
// time. A write that has failed may still land, at any time, so each is conditional.
type Session interface {
	ID() string
	// Renew returns nil only if the session now lasts a TTL from when it was called.
	Renew(ctx context.Context) error
	Announce(ctx context.Context, note string) error
	// Take takes the free keys of a batch, and returns all of the batch that the
	// session then has. The era must by then include the revision of their records.
	Take(ctx context.Context, keys []string) (map[string]Holding, error)
	// Release frees each key that the session has under that token.
	Release(ctx context.Context, tokens map[string]uint64) error
	// Ticket lets another process free one key, and withdraw the session's note.
	Ticket(key string, token uint64) []byte
	// Close ends the session, which frees its keys.
	Close(ctx context.Context) error
}

// Holding is the record of a key's owner. The zero value is a free key.
type Holding struct {
	Session, Name string
	Token         uint64
}

// Presence is a live session on the roster.
type Presence struct {
	Name, Note string
	Since      uint64 // of two sessions with one name, the later speaks for it
}

// Set is one member's part in a shard set. It is a [driver.Set].
type Set struct {
	*Member
	store SetStore
	host  driver.SetHost
	wake  chan struct{}

	telling sync.Mutex        // around calls of the host; taken before books
	notes   map[string]string // by name, as the host was told; guarded by telling

	books    sync.Mutex
	owners   map[string]Holding
	revision uint64 // of owners
	note     string
	asks     []string        // not yet sent
	asking   map[string]bool // not yet answered
	tenancy  *tenancy        // the latest, which may be over
}

func (s *Set) nudge() {
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Announce replaces the member's note.
func (s *Set) Announce(note string) {
	s.books.Lock()
	defer s.books.Unlock()
	s.note = note
	s.nudge()
}

// Take queues a request for a key.
func (s *Set) Take(key string) {
	s.books.Lock()
	defer s.books.Unlock()
	s.asks, s.asking[key] = append(s.asks, key), true
	s.nudge()
}

// Release queues a key to be freed. One from an earlier session runs out with it.
func (s *Set) Release(key string, lease *driver.Lease) {
	s.books.Lock()
	defer s.books.Unlock()
	if t := s.tenancy; t.held[key].Lease == lease {
		delete(t.held, key)
		t.owe(key, lease.Grant().Token)
		s.nudge()
	}
}

// Leave ends the session in the background. [Group.Close] waits for that.
func (s *Set) Leave() error {
	s.stop()
	return nil
}

// SeeRoster takes all the live sessions, by id.
func (s *Set) SeeRoster(roster map[string]Presence) {
	s.telling.Lock()
	defer s.telling.Unlock()
	s.books.Lock()
	if t := s.tenancy; t != nil {
		if own, listed := roster[t.ID()]; listed && own.Note != t.note {
			t.overwritten = true // by an old write that landed late, unless this is old news
		}
	}
	s.books.Unlock()
	s.nudge()

	latest, notes := map[string]uint64{}, map[string]string{}
	for _, p := range roster {
		if p.Note != "" && (p.Since > latest[p.Name] || p.Since == latest[p.Name] && p.Note > notes[p.Name]) {
			latest[p.Name], notes[p.Name] = p.Since, p.Note
		}
	}
	TellRoster(s.host, s.notes, notes)
	s.notes = notes
}

// TellRoster gives a host the notes that differ from those it was told. Both are by name.
func TellRoster(host driver.SetHost, told, notes map[string]string) {
	for name := range told {
		if notes[name] == "" {
			host.SeeMember(name, "")
		}
	}
	for name, note := range notes {
		if note != told[name] {
			host.SeeMember(name, note)
		}
	}
}

// SeeOwners takes the keys that have changed up to a revision, or if whole, all that
// have an owner then. It may change the map.
func (s *Set) SeeOwners(revision uint64, changes map[string]Holding, whole bool) {
	s.telling.Lock()
	defer s.telling.Unlock()
	s.books.Lock()
	if whole {
		for key := range s.owners {
			if _, owned := changes[key]; !owned {
				changes[key] = Holding{}
			}
		}
	}
	maps.DeleteFunc(changes, func(key string, now Holding) bool { return now == s.owners[key] })
	s.revision = revision
	for key, now := range changes {
		if s.owners[key] = now; now == (Holding{}) {
			delete(s.owners, key)
		}
		s.reconcile(key)
	}
	if whole && s.tenancy != nil { // a key may have come and gone between two reads
		for key := range s.tenancy.held {
			s.reconcile(key)
		}
	}
	s.books.Unlock()
	s.nudge()
	for key, now := range changes {
		s.host.SeeOwner(key, driver.View{Leader: now.Name, Token: now.Token})
	}
}

// reconcile acts on a key whose record is not as the member thinks. It needs books.
func (s *Set) reconcile(key string) {
	t := s.tenancy
	if t == nil {
		return
	}
	record := s.owners[key]
	switch held, holds := t.held[key]; {
	case holds && s.revision >= held.since && (record.Session != t.ID() || record.Token != held.Grant().Token):
		held.End() // no grace: a successor may be at work already
	case !holds && !s.asking[key] && record.Session == t.ID():
		t.owe(key, record.Token) // won by a request whose answer was lost
	}
}

// vouchForView tells the host whether what it has been told is fresh.
func (s *Set) vouchForView(ctx context.Context) {
	for ctx.Err() == nil {
		sight, changed := s.Sight()
		s.telling.Lock()
		s.host.Synced(sight.Problem == nil)
		s.telling.Unlock()
		s.nudge()
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}
