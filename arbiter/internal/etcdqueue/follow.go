package etcdqueue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/mvccpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/metadata"
	"google.golang.org/grpc/status"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// Follow reads the queue and applies each change to it.
func (q *queue) Follow(ctx context.Context) error {
	line, err := q.read(ctx)
	if err != nil {
		return err
	}
	q.Show(line.sight())

	// Watches share a stream unless their metadata differ. This one must be able
	// to leave a dead stream behind, and to ask for progress without disturbing
	// the client's other users. A server cut off from its own leader ends it.
	ctx, cancel := context.WithCancel(metadata.AppendToOutgoingContext(clientv3.WithRequireLeader(ctx), "hustings-watch", rand.Text()))
	defer cancel()
	// The client resumes a broken watch in silence and for ever, so a quiet one
	// is asked for a sign of life.
	quiet := q.Patience() / 2
	dead := time.AfterFunc(2*quiet, cancel)
	defer dead.Stop()
	// Not from the next revision: etcd reports no progress to a watch on the future.
	changes := q.client.Watch(ctx, q.prefix, clientv3.WithPrefix(), clientv3.WithRev(line.revision))
	for {
		select {
		case batch, open := <-changes:
			if !open || batch.Err() != nil {
				return nil // a compaction, for one; the next read shows any lasting fault
			}
			dead.Reset(2 * quiet)
			if line.apply(batch.Events) {
				q.Show(line.sight())
			}
		case <-time.After(quiet):
			_ = q.client.RequestProgress(ctx) // the answer, or its absence, is what counts
		}
	}
}

func (q *queue) read(ctx context.Context) (line, error) {
	attempt, cancel := context.WithTimeout(ctx, q.Patience())
	defer cancel()
	all, err := q.get(attempt, clientv3.WithPrefix(), clientv3.WithSort(clientv3.SortByCreateRevision, clientv3.SortAscend))
	if errors.Is(err, context.DeadlineExceeded) {
		glance, cancel := context.WithTimeout(ctx, 100*time.Millisecond)
		defer cancel()
		err = cmp.Or(ConnectionError(glance, q.client), err)
	}
	if err := q.outcome("read", err); err != nil {
		return line{}, err
	}
	return line{revision: all.Header.GetRevision(), keys: all.Kvs}, nil
}

// ConnectionError returns why the client cannot connect, or nil if it can or
// ctx ends first. Its own calls wait, and then report only that time ran out.
func ConnectionError(ctx context.Context, client *clientv3.Client) error {
	_, err := etcdserverpb.NewLeaseClient(client.ActiveConnection()).LeaseTimeToLive(ctx, &etcdserverpb.LeaseTimeToLiveRequest{})
	if failure := status.Convert(err); failure.Code() == codes.Unavailable {
		return errors.New(failure.Message())
	}
	return nil
}

// line is the queue at one revision, the oldest key first.
type line struct {
	revision int64
	keys     []*mvccpb.KeyValue
}

// apply reports whether any event was new. A revision never spans two batches.
func (l *line) apply(events []*clientv3.Event) bool {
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

func (l *line) sight() remote.Sight {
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
		// A member writes its key once. A second write is the request to resign.
		sight.Holder, sight.Token, sight.Resign = candidate, uint64(kv.CreateRevision), kv.Version > 1
	}
	return sight
}
