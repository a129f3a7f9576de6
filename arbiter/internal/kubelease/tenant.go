package kubelease

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// tenant is a member's session in a shard set: its time in one slot.
type tenant struct {
	set      *shards
	slot     store
	identity string
	offset   uint64
	opened   uint64 // the revision at which it took the slot

	latest chan record // of the slot; whoever has taken it may write
}

// Open takes a vacant slot, or else makes one.
func (s *shards) Open(ctx context.Context, era remote.Era) (remote.Session, error) {
	var vacant []record
	s.mutex.Lock()
	for _, l := range s.slots { // in a random order
		if l.holder() == "" && len(vacant) < 3 {
			vacant = append(vacant, l.record)
		}
	}
	s.mutex.Unlock()

	identity := newIdentity(s.Name)
	for _, r := range append(vacant, labelled(s.Election, s.Election+".member-"+strings.ToLower(rand.Text()[:10]))) {
		r.ledger.Offset = max(r.ledger.Offset, era.Offset)
		lease := annotate(r.withLedger(), memberAnnotation, presence{Version: setVersion, Since: era.Revision})
		lease.Spec = coordinationv1.LeaseSpec{HolderIdentity: &identity, LeaseDurationSeconds: new(wholeSeconds(s.Settings.TTL)), RenewTime: &metav1.MicroTime{Time: time.Now()}}
		t := &tenant{set: s, slot: s.store.at(lease.Name), identity: identity, offset: era.Offset, latest: make(chan record, 1)}
		if written, err := t.slot.write(ctx, lease); !errors.Is(err, errStale) {
			t.opened = written.revision
			t.latest <- written
			return t, err
		}
	}
	return nil, errStale
}

func (t *tenant) ID() string { return t.identity }

// amend edits the slot, so long as this session has it.
func (t *tenant) amend(ctx context.Context, edit func(record) *coordinationv1.Lease) error {
	var from record
	select {
	case from = <-t.latest:
		defer func() { t.latest <- from }()
	case <-ctx.Done():
		return ctx.Err()
	}
	latest, err := t.slot.amend(ctx, from, func(r record) *coordinationv1.Lease {
		if r.holder() != t.identity {
			return nil
		}
		return edit(r)
	})
	if err != nil {
		return err
	}
	if from = latest; latest.holder() != t.identity {
		return remote.ErrGone
	}
	return nil
}

func (t *tenant) Renew(ctx context.Context) error {
	return t.amend(ctx, func(r record) *coordinationv1.Lease { return stamp(r.withLedger(), time.Now()) })
}

// Announce gives up as soon as a renewal would, since renewals wait for it. It writes even
// if the slot seems to have the note, so that no earlier write can land afterwards.
func (t *tenant) Announce(ctx context.Context, note string) error {
	return t.set.Attempt(ctx, func(ctx context.Context) error {
		return t.amend(ctx, func(r record) *coordinationv1.Lease { return stamp(cmp.Or(r.noted(note), r.withLedger()), time.Now()) })
	})
}

func (t *tenant) Close(ctx context.Context) error {
	if err := remote.Persist(ctx, func(ctx context.Context) error { return t.amend(ctx, record.vacated) }); !errors.Is(err, remote.ErrGone) {
		return err
	}
	return nil
}

// Take first vacates the slots that have run out. That write fails if the holder has
// renewed after all, and once it has landed the holder never can.
func (t *tenant) Take(ctx context.Context, keys []string) (won map[string]remote.Holding, _ error) {
	s := t.set
	if err := s.await(ctx, func() bool { return s.revision >= t.opened }); err != nil {
		return nil, err
	}
	var gone error
	err := s.settle(ctx, func() *coordinationv1.Lease {
		holders := map[string]bool{}
		for _, l := range s.slots {
			if holders[l.holder()] = true; l.lapsed {
				return l.vacated()
			}
		}
		if !holders[t.identity] {
			gone = remote.ErrGone
			return nil
		}
		// The token is above every revision seen, and at most that of the write.
		table, taker := s.table(keys[0]), entry{t.identity, s.Era().Revision + 1 + t.offset}
		if lease := table.taken(keys, taker, func(identity string) bool { return holders[identity] }); lease != nil {
			return lease
		}
		won = map[string]remote.Holding{}
		for _, key := range keys {
			if e := table.owners[key]; e.identity == t.identity {
				won[key] = remote.Holding{Session: t.identity, Name: s.Name, Token: e.token}
			}
		}
		return nil
	})
	return won, cmp.Or(err, gone)
}

func (t *tenant) Release(ctx context.Context, tokens map[string]uint64) error {
	for key := range tokens { // any, as they share a table
		return t.set.settle(ctx, func() *coordinationv1.Lease { return t.set.table(key).freed(t.identity, tokens) })
	}
	return nil
}

const keyTicketFormat = "kubernetes-key 1 %q %q %q %q %d" // the slot, its holder, the table, the key and its token

func (t *tenant) Ticket(key string, token uint64) []byte {
	return fmt.Appendf(nil, keyTicketFormat, t.slot.name, t.identity, tableName(t.set.Election, key), key, token)
}

// evictKey reports false if the ticket is not for a key.
func (s store) evictKey(ctx context.Context, ticket []byte) (bool, error) {
	var slot, identity, table, key string
	var token uint64
	if n, _ := fmt.Sscanf(string(ticket), keyTicketFormat, &slot, &identity, &table, &key, &token); n < 5 {
		return false, nil
	}
	_, withdrawing := s.at(slot).amendLatest(ctx, func(r record) *coordinationv1.Lease {
		if r.holder() != identity {
			return nil
		}
		return r.noted("")
	})
	_, freeing := s.at(table).amendLatest(ctx, func(r record) *coordinationv1.Lease {
		t, _ := parseTable(r) // one that cannot be read has nothing to free
		return t.freed(identity, map[string]uint64{key: token})
	})
	return true, cmp.Or(withdrawing, freeing)
}
