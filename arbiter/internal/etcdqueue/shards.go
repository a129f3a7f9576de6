package etcdqueue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"go.etcd.io/etcd/api/v3/mvccpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// A member of a shard set has one lease. On it hang its key on the roster, and a key
// for each of the set's that it owns, whose create revision is the token.
const (
	setSuffix    = ",shards" // no election's name has a comma
	rosterFolder = "members/"
	keysFolder   = "keys/"
	// stampKey is written with every note and every take, and sorts first. So one
	// small read, of it and of the count, shows whether a watch has missed anything.
	stampKey = "changed"

	mostKeys = 20_000
)

// shards is one member's link to one shard set.
type shards struct {
	*session
	set *remote.Set
}

func (*shards) Batches(keys []string) [][]string {
	return slices.Collect(slices.Chunk(keys, mostOperations))
}

// Follow reads the set, and applies each change to it.
func (s *shards) Follow(ctx context.Context) error {
	whole, by, err := s.look(ctx, clientv3.WithPrefix())
	if err != nil {
		return err
	}
	era := s.Era().Number
	if err := s.patiently(ctx, s.learnOffset); err != nil {
		return err
	}
	read := make([]*mvccpb.Event, len(whole.Kvs))
	for i, kv := range whole.Kvs {
		s.note(era, kv)
		read[i] = &mvccpb.Event{Type: clientv3.EventTypePut, Kv: kv}
	}
	view := &setView{shards: s, revisions: map[string]int64{}, roster: map[string]remote.Presence{}}
	view.show(read, whole.Header.GetRevision(), true)
	s.Show(remote.Sight{})
	return s.track(ctx, era, by, view.revision, []clientv3.OpOption{clientv3.WithPrefix(), clientv3.WithLimit(1)}, view.matches, func(events []*mvccpb.Event) {
		if events = slices.DeleteFunc(events, func(e *mvccpb.Event) bool { return e.Kv.ModRevision <= view.revision }); len(events) > 0 {
			view.show(events, events[len(events)-1].Kv.ModRevision, false)
		}
	})
}

// setView is a set at one revision.
type setView struct {
	*shards
	revision  int64
	revisions map[string]int64 // of each key's last write
	roster    map[string]remote.Presence
}

// matches compares the view with a read of its first key. A watch that has passed
// the read is at work, and the next check will judge it.
func (v *setView) matches(first *clientv3.GetResponse) bool {
	return v.revision > first.Header.GetRevision() ||
		first.Count == int64(len(v.revisions)) && (len(first.Kvs) == 0 || first.Kvs[0].ModRevision == v.revisions[string(first.Kvs[0].Key)])
}

func (v *setView) show(events []*mvccpb.Event, revision int64, whole bool) {
	owners, rosterChanged := map[string]remote.Holding{}, whole
	for _, event := range events {
		path, deleted := string(event.Kv.Key[len(v.prefix):]), event.Type == clientv3.EventTypeDelete
		if v.revisions[string(event.Kv.Key)] = event.Kv.ModRevision; deleted {
			delete(v.revisions, string(event.Kv.Key))
		}
		if id, ok := strings.CutPrefix(path, rosterFolder); ok {
			rosterChanged = true
			delete(v.roster, id)
			if said, ours := parseValue(event.Kv.Value); ours {
				v.roster[id] = remote.Presence{Name: said.Name, Note: said.Note, Since: uint64(event.Kv.CreateRevision)}
			}
		}
		if key, ok := strings.CutPrefix(path, keysFolder); ok && driver.CheckKey(key) == nil {
			if owners[key] = (remote.Holding{}); !deleted {
				owners[key] = holding(event.Kv)
			}
		}
	}
	if v.revision = revision; rosterChanged {
		v.set.SeeRoster(v.roster)
	}
	v.set.SeeOwners(uint64(revision), owners, whole)
}

func sessionID(lease int64) string { return strconv.FormatInt(lease, 16) }

func holding(kv *mvccpb.KeyValue) remote.Holding {
	said, ours := parseValue(kv.Value)
	if !ours {
		said.Name = "?" // still, the key cannot be taken
	}
	return remote.Holding{Session: sessionID(kv.Lease), Name: said.Name, Token: uint64(kv.CreateRevision) + said.Offset}
}

// tenant is a [remote.Session].
type tenant struct {
	*session
	place *place // on the roster
	said  value
}

// Open gets a lease, and puts the member on the roster with no note.
func (s *shards) Open(ctx context.Context, era remote.Era) (remote.Session, error) {
	lease, _, err := s.grant(ctx)
	if err != nil {
		return nil, err
	}
	if err := s.keepOffset(ctx, era.Offset); err != nil {
		return nil, err
	}
	t := &tenant{s.session, &place{lease: lease, key: s.prefix + rosterFolder + sessionID(int64(lease))}, value{Name: s.Name, Offset: era.Offset}}
	return t, s.create(ctx, t.place, t.said)
}

func (t *tenant) ID() string                      { return sessionID(int64(t.place.lease)) }
func (t *tenant) Renew(ctx context.Context) error { return t.renew(ctx, t.place, t.place.key) }
func (t *tenant) Close(ctx context.Context) error { return t.revoke(ctx, t.place.lease) }

// write runs operations and writes the stamp, so long as the member is on the roster.
func (t *tenant) write(ctx context.Context, operations ...clientv3.Op) (*clientv3.TxnResponse, error) {
	answer, err := t.commit(ctx, clientv3.OpTxn([]clientv3.Cmp{t.place.stands()}, append(operations, clientv3.OpPut(t.prefix+stampKey, "")), nil))
	if errors.Is(err, rpctypes.ErrLeaseNotFound) || err == nil && !answer.Succeeded {
		return nil, remote.ErrGone
	}
	return answer, t.outcome("write", err)
}

func (t *tenant) Announce(ctx context.Context, note string) error {
	said := t.said
	said.Note = note
	_, err := t.write(ctx, clientv3.OpPut(t.place.key, said.String(), clientv3.WithLease(t.place.lease)))
	return err
}

func (t *tenant) Take(ctx context.Context, keys []string) (map[string]remote.Holding, error) {
	var operations []clientv3.Op
	for _, key := range keys {
		operations = append(operations, putNew(t.prefix+keysFolder+key, t.said, t.place.lease))
	}
	answer, err := t.write(ctx, operations...)
	if err != nil {
		return nil, err
	}
	won := map[string]remote.Holding{}
	for i, key := range keys {
		record := remote.Holding{Session: t.ID(), Name: t.Name, Token: uint64(answer.Header.GetRevision()) + t.said.Offset}
		if put := answer.Responses[i].GetResponseTxn(); !put.Succeeded {
			record = holding(put.Responses[0].GetResponseRange().Kvs[0])
		}
		if record.Session == t.ID() {
			won[key] = record
		}
	}
	return won, nil
}

// free deletes a key if it is still that of one tenure.
func free(key string, lease clientv3.LeaseID, created int64) clientv3.Op {
	return clientv3.OpTxn([]clientv3.Cmp{
		clientv3.Compare(clientv3.CreateRevision(key), "=", created), clientv3.Compare(clientv3.LeaseValue(key), "=", lease),
	}, []clientv3.Op{clientv3.OpDelete(key)}, nil)
}

func (t *tenant) Release(ctx context.Context, tokens map[string]uint64) error {
	var operations []clientv3.Op
	for key, token := range tokens {
		operations = append(operations, free(t.prefix+keysFolder+key, t.place.lease, int64(token-t.said.Offset)))
	}
	_, err := t.commit(ctx, all(operations...))
	return t.outcome("delete", err)
}

func (t *tenant) Ticket(key string, token uint64) []byte {
	return fmt.Appendf(nil, keyTicketFormat, t.place.lease, token-t.said.Offset, t.prefix+keysFolder+key, t.place.key)
}
