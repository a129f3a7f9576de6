package kubelease

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// shards is one member's view of one shard set. One list and its watch feed it, and no
// answer to a write does. So it is the whole set at one revision, and an identity
// that it has in a table and in no slot is gone for good.
type shards struct {
	*remote.Set
	store store // of no one Lease

	mutex    sync.Mutex
	era      int
	revision uint64
	slots    map[string]slot  // by the Lease's name
	tables   map[string]table // likewise
	changed  chan struct{}    // closed and replaced at each change
	rewatch  context.CancelFunc
}

type slot struct {
	view
	suspected bool // it was overdue, and the set has been listed again
	lapsed    bool // it has run out, as the host has been told
}

func newShards(set *remote.Set, s store) (*shards, error) {
	if faults := append(validation.IsDNS1123Subdomain(set.Election), validation.IsValidLabelValue(set.Election)...); len(faults) > 0 {
		return nil, fmt.Errorf("%w: %q cannot name a shard set on Kubernetes: %s", driver.ErrConfig, set.Election, strings.Join(faults, "; "))
	}
	return &shards{Set: set, store: s, changed: make(chan struct{})}, nil
}

func (s *shards) Batches(keys []string) [][]string {
	byTable := map[string][]string{}
	for _, key := range keys {
		name := tableName(s.Election, key)
		byTable[name] = append(byTable[name], key)
	}
	batches := slices.Collect(maps.Values(byTable))
	rand.Shuffle(len(batches), func(i, j int) { batches[i], batches[j] = batches[j], batches[i] }) // so that members seldom collide
	return batches
}

// Follow lists the set's Leases, watches them, and counts each slot's time.
func (s *shards) Follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	listed, revision, events, err := s.store.listAndWatch(ctx, cancel, metav1.ListOptions{LabelSelector: setLabel + "=" + s.Election})
	if err != nil {
		return err
	}
	defer events.Stop()
	if err := s.replace(listed, revision, cancel); err != nil {
		return err
	}
	s.Show(remote.Sight{})
	for {
		rest, suspect := s.count()
		if suspect {
			return nil
		}
		quiet := remote.RehearsalInterval(s.Settings.TTL)
		select {
		case event, open := <-events.ResultChan():
			if !open || event.Type == watch.Error {
				return watchError(event)
			}
			if err := s.apply(event); err != nil {
				return err
			}
		case <-time.After(min(rest, quiet)):
			if rest > quiet {
				return nil
			}
		case <-ctx.Done():
			return nil
		}
	}
}

func (s *shards) replace(listed []record, revision uint64, rewatch context.CancelFunc) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	era, slots, tables := s.Era().Number, map[string]slot{}, map[string]table{}
	for _, r := range listed {
		t, err := parseTable(r)
		if err != nil {
			return err
		}
		if s.Learn(remote.Era{Offset: r.ledger.Offset}); r.isTable() {
			tables[r.lease.Name] = t
		} else {
			slots[r.lease.Name] = s.slots[r.lease.Name].next(r, s.Now())
		}
	}
	s.era, s.revision, s.slots, s.tables, s.rewatch = era, revision, slots, tables, rewatch
	s.tell(true)
	return nil
}

func (l slot) next(r record, now time.Duration) slot {
	if v := l.view.next(r, now); v.free != l.free {
		return slot{view: v}
	}
	l.record = r
	return l
}

func (l slot) live() bool { return l.lease != nil && l.holder() != "" && !l.lapsed }

func (s *shards) apply(event watch.Event) error {
	lease, ok := event.Object.(*coordinationv1.Lease)
	if !ok || event.Type == watch.Bookmark {
		return nil
	}
	r, err := parse(lease)
	if err != nil {
		return err
	}
	t, err := parseTable(r)
	if err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.revision = r.revision
	s.Learn(remote.Era{Number: s.era, Revision: r.revision, Offset: r.ledger.Offset})
	before := s.slots[lease.Name]
	delete(s.slots, lease.Name)
	delete(s.tables, lease.Name)
	switch {
	case event.Type == watch.Deleted:
	case r.isTable():
		s.tables[lease.Name] = t
	default:
		s.slots[lease.Name] = before.next(r, s.Now())
		if before.live() && before.holder() == r.holder() {
			if before.lease.Annotations[memberAnnotation] != lease.Annotations[memberAnnotation] {
				s.tell(false)
			}
			s.notify()
			return nil
		}
	}
	s.tell(true)
	return nil
}

// count returns how long until a slot next needs a look. When one is overdue, the fault
// may be the watch's, so it asks for a new list before it lets that slot run out.
func (s *shards) count() (rest time.Duration, suspect bool) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	now, lapses := s.Now(), false
	rest = driver.MostTTL * 4
	for name, l := range s.slots {
		switch overdue := l.free - l.duration()/2; {
		case !l.live():
		case !l.suspected && now < overdue:
			rest = min(rest, overdue-now+rand.N(turn))
		case !l.suspected:
			l.suspected, suspect = true, true
		case now < l.free:
			rest = min(rest, l.free-now)
		default:
			l.lapsed, lapses = true, true
		}
		s.slots[name] = l
	}
	if lapses {
		s.tell(true)
	}
	return rest, suspect || s.era != s.Era().Number
}

// tell passes on the roster, and perhaps the owners. It needs the mutex.
func (s *shards) tell(owners bool) {
	roster := map[string]remote.Presence{}
	for _, l := range s.slots {
		if l.live() {
			p := l.presence()
			roster[l.holder()] = remote.Presence{Name: candidate(l.holder()).Name, Note: p.Note, Since: p.Since}
		}
	}
	if s.SeeRoster(roster); owners {
		holdings := map[string]remote.Holding{}
		for _, t := range s.tables {
			for key, e := range t.owners {
				if p, live := roster[e.identity]; live {
					holdings[key] = remote.Holding{Session: e.identity, Name: p.Name, Token: e.token}
				}
			}
		}
		s.SeeOwners(s.revision, holdings, true)
	}
	s.notify()
}

func (s *shards) notify() {
	close(s.changed)
	s.changed = make(chan struct{})
}

// table needs the mutex.
func (s *shards) table(key string) table {
	name := tableName(s.Election, key)
	if t, exists := s.tables[name]; exists {
		return t
	}
	return table{labelled(s.Election, name), map[string]entry{}}
}

// version returns a Lease's resource version, or none if it does not exist. It needs the mutex.
func (s *shards) version(name string) string {
	for _, r := range []record{s.tables[name].record, s.slots[name].record} {
		if r.lease != nil {
			return r.lease.ResourceVersion
		}
	}
	return ""
}

// await waits until the view is as wanted, and replaces a watch that is slow to bring that.
func (s *shards) await(ctx context.Context, wanted func() bool) error {
	late := time.Tick(s.Patience() / 3)
	for {
		s.mutex.Lock()
		done, changed, rewatch := wanted(), s.changed, s.rewatch
		s.mutex.Unlock()
		if done {
			return nil
		}
		select {
		case <-changed:
		case <-late:
			rewatch()
		case <-ctx.Done():
			return fmt.Errorf("the watch on the set's Leases is behind: %w", ctx.Err())
		}
	}
}

// settle makes the writes that next draws from the view, until it returns nil. It
// calls next under the mutex, each time once the view shows how the last write went.
func (s *shards) settle(ctx context.Context, next func() *coordinationv1.Lease) error {
	for crowd := turn / 32; ; {
		s.mutex.Lock()
		lease := next()
		s.mutex.Unlock()
		if lease == nil {
			return nil
		}
		if _, err := s.store.at(lease.Name).write(ctx, lease); errors.Is(err, errStale) {
			crowd = min(2*crowd, turn)
			remote.Sleep(ctx, rand.N(crowd))
		} else if err != nil {
			return err
		}
		if err := s.await(ctx, func() bool { return s.version(lease.Name) != lease.ResourceVersion }); err != nil {
			return err
		}
	}
}
