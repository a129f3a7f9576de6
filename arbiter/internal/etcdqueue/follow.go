package etcdqueue

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// Follow reads the queue and applies each change to it. A watch can die in silence
// or lose an event, so it also checks now and then that the queue's head and length
// are as it thinks. That keeps a login alive too, and shows a store that went back.
func (q *queue) Follow(ctx context.Context) error {
	whole, by, err := q.look(ctx, clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))
	if err != nil {
		return err
	}
	era, line := q.Era().Number, line{revision: whole.Header.GetRevision(), keys: whole.Kvs}
	if err := q.patiently(ctx, q.learnOffset); err != nil {
		return err
	}
	for _, kv := range line.keys {
		q.note(era, kv)
	}
	q.Show(line.sight(q.Era().Offset))
	return q.track(ctx, era, by, line.revision, clientv3.WithFirstCreate(), line.matches, func(events []*mvccpb.Event) {
		if line.apply(events) {
			q.Show(line.sight(q.Era().Offset))
		}
	})
}

// lateEvent is how long a watch may lag behind a read before it is replaced.
const lateEvent = 250 * time.Millisecond

// track passes on the events after a read, until the watch ends or what it has told
// does not match a sample of the keys.
func (s *session) track(ctx context.Context, era int, by *route, read int64,
	sample []clientv3.OpOption, matches func(*clientv3.GetResponse) bool, apply func([]*mvccpb.Event),
) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	changes, check := by.watch(ctx, s.prefix, read), time.Tick(s.Patience()/2)
	var ahead *clientv3.GetResponse // a sample that the watch has yet to catch up with
	var late <-chan time.Time
	lag := s.Patience() // until the watch has logged in and answered
	for {
		select {
		case events, open := <-changes:
			if !open {
				return nil // a compaction, for one; the next read shows any lasting fault
			}
			for _, event := range events {
				s.note(era, event.Kv)
			}
			lag = lateEvent
			if apply(events); late != nil && matches(ahead) {
				late = nil
			}
		case <-check:
			got, now, err := s.look(ctx, sample...)
			if err != nil || now != by || s.Era().Number != era {
				return err
			}
			if late == nil && !matches(got) {
				ahead, late = got, time.After(lag)
			}
		case <-late:
			return nil
		}
	}
}

// note learns what a key, even one that is soon deleted, says of the store's history.
func (s *session) note(era int, kv *mvccpb.KeyValue) {
	said, _ := parseValue(kv.Value)
	s.Learn(remote.Era{Number: era, Revision: uint64(kv.ModRevision), Offset: said.Offset})
}

func (s *session) look(ctx context.Context, options ...clientv3.OpOption) (answer *clientv3.GetResponse, by *route, err error) {
	err = s.patiently(ctx, func(ctx context.Context) (err error) {
		answer, by, err = s.get(ctx, options...)
		return err
	})
	return answer, by, err
}

// patiently bounds a read, and gives a new connection its chance after a dead one.
func (s *session) patiently(ctx context.Context, read func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, s.Patience())
	defer cancel()
	if err := read(ctx); !errors.Is(err, remote.ErrSilent) {
		return err
	}
	return read(ctx)
}

// watch gives the events under a prefix until its first fault. The client's own
// watch would resume in silence, perhaps on another store. A server that is cut off
// from its own leader ends it.
//
// It begins at the revision that was read, and not the next: etcd 3.4 drops a
// deletion that is compacted at a watch's first revision, and does not say so.
func (r *route) watch(ctx context.Context, prefix string, read int64) <-chan []*mvccpb.Event {
	changes := make(chan []*mvccpb.Event)
	go func() {
		defer close(changes)
		stream, err := r.watches.Watch(clientv3.WithRequireLeader(ctx), grpc.MaxCallRecvMsgSize(math.MaxInt32))
		if err == nil {
			err = stream.Send(&etcdserverpb.WatchRequest{RequestUnion: &etcdserverpb.WatchRequest_CreateRequest{
				CreateRequest: &etcdserverpb.WatchCreateRequest{Key: []byte(prefix), RangeEnd: []byte(clientv3.GetPrefixRangeEnd(prefix)), StartRevision: read},
			}})
		}
		for err == nil {
			var batch *etcdserverpb.WatchResponse
			if batch, err = stream.Recv(); err != nil || batch.Canceled || batch.CompactRevision != 0 {
				return
			}
			select {
			case changes <- batch.Events:
			case <-ctx.Done():
			}
		}
	}()
	return changes
}

// line is the queue at one revision, the oldest key first.
type line struct {
	revision int64
	keys     []*mvccpb.KeyValue
}

// matches compares the line with a read of its first key.
func (l *line) matches(head *clientv3.GetResponse) bool {
	return head.Count == int64(len(l.keys)) && (len(head.Kvs) == 0 || head.Kvs[0].ModRevision == l.keys[0].ModRevision)
}

// apply reports whether any event was new. A revision never spans two batches.
func (l *line) apply(events []*mvccpb.Event) bool {
	before := l.revision
	for _, event := range events {
		if event.Kv.ModRevision <= before {
			continue
		}
		l.revision = event.Kv.ModRevision
		at := slices.IndexFunc(l.keys, func(kv *mvccpb.KeyValue) bool { return string(kv.Key) == string(event.Kv.Key) })
		switch {
		case event.Type == clientv3.EventTypePut && at < 0:
			l.keys = append(l.keys, event.Kv)
		case event.Type == clientv3.EventTypePut:
			l.keys[at] = event.Kv
		case at >= 0:
			l.keys = slices.Delete(l.keys, at, at+1)
		}
	}
	return l.revision != before
}

// sight describes the line to a member that knows of an offset. A holder that did
// not know of it has too low a token, and must resign.
func (l *line) sight(offset uint64) remote.Sight {
	sight := remote.Sight{Revision: uint64(l.revision)}
	for i, kv := range l.keys {
		said, ours := parseValue(kv.Value)
		candidate := remote.Candidate{ID: string(kv.Key), Name: said.Name, Address: said.Address}
		if !ours {
			candidate.Name = strings.ToValidUTF8(candidate.ID, "?")
		}
		if kv.Lease == 0 {
			sight.Warning = fmt.Sprintf("the key %q has no lease, and holds up the queue until it is deleted", kv.Key)
		}
		if i > 0 {
			sight.Line = append(sight.Line, candidate)
			continue
		}
		sight.Holder, sight.Token, sight.Resign = candidate, uint64(kv.CreateRevision)+said.Offset, kv.Version > 2 || said.Offset < offset
		if kv.Version == 1 && strings.HasSuffix(candidate.ID, keySuffix) {
			sight.Doubt = candidate.Name + " is first in line, but has not been seen to take over"
		}
	}
	return sight
}
