package etcdqueue

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// place is a key in the queue, and the lease that keeps it there.
type place struct {
	lease   clientv3.LeaseID
	ttl     time.Duration // as granted
	era     remote.Era    // in which it was taken
	key     string
	created int64
}

func (p *place) stands() clientv3.Cmp {
	return clientv3.Compare(clientv3.CreateRevision(p.key), "=", p.created)
}

// touch writes a key again as it is, which raises its version.
func touch(key string) clientv3.Op {
	return clientv3.OpPut(key, "", clientv3.WithIgnoreValue(), clientv3.WithIgnoreLease())
}

// join takes a place at the back of the queue.
func (q *queue) join(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, q.Patience())
	defer cancel()
	lease, ttl, err := q.grant(ctx)
	if err != nil {
		return err
	}
	place := &place{lease: lease, ttl: ttl, era: q.Era(), key: fmt.Sprintf("%s%x%s", q.prefix, lease, keySuffix)}
	q.place = place
	if err := q.keepOffset(ctx, place.era.Offset); err != nil {
		return err
	}
	if err := q.keepClaims(ctx, place.era.Claimed); err != nil {
		return err
	}
	return q.create(ctx, place, value{Name: q.Name, Address: q.Settings.Advertise, Offset: place.era.Offset})
}

// putNew makes a key on a lease, or else reads the key that is there.
func putNew(key string, said value, lease clientv3.LeaseID) clientv3.Op {
	return when(clientv3.Compare(clientv3.CreateRevision(key), "=", 0), clientv3.OpPut(key, said.String(), clientv3.WithLease(lease)), clientv3.OpGet(key))
}

// create writes a place's key. The key is its lease's alone, so the write can be repeated.
func (s *session) create(ctx context.Context, place *place, said value) error {
	return remote.Persist(ctx, func(ctx context.Context) error {
		put, err := s.commit(ctx, putNew(place.key, said, place.lease))
		switch {
		case errors.Is(err, rpctypes.ErrLeaseNotFound):
			return remote.ErrGone
		case err != nil:
		case put.Succeeded:
			place.created = put.Header.GetRevision()
		default:
			place.created = put.Responses[0].GetResponseRange().Kvs[0].CreateRevision
		}
		return s.outcome("write", err)
	})
}

// leave revokes the member's place, if it has one.
func (q *queue) leave(ctx context.Context) error {
	if q.place == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, q.Patience())
	defer cancel()
	err := q.revoke(ctx, q.place.lease)
	if err == nil {
		q.place = nil
	}
	return err
}
