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
	*keeper
	ttl     time.Duration // as granted
	key     string
	created int64
}

// join takes a place at the back of the queue.
func (q *queue) join(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, q.Patience())
	defer cancel()
	// If the answer is lost, so is only a lease with no key.
	granted, err := hedge(ctx, q.hedging(), func(ctx context.Context) (*clientv3.LeaseGrantResponse, error) {
		return q.client.Grant(ctx, int64((q.Settings.TTL+time.Second-1)/time.Second))
	})
	if err := q.outcome("get a lease for", err); err != nil {
		return err
	}
	place := &place{
		keeper: newKeeper(q.client, granted.ID), ttl: time.Duration(granted.TTL) * time.Second, key: fmt.Sprintf("%s%x", q.prefix, granted.ID),
	}
	q.place = place
	if place.ttl < q.Settings.TTL {
		return remote.Fatal(fmt.Errorf("etcd granted a lease of %v, less than the TTL of %v", place.ttl, q.Settings.TTL))
	}
	if place.ttl > q.Settings.TTL {
		q.Warn(fmt.Sprintf("etcd rounds the TTL of %v up to %v, so a failover takes that long", q.Settings.TTL, place.ttl))
	}

	// The key is this lease's alone, so the write can be repeated.
	return remote.Persist(ctx, func(ctx context.Context) error {
		put, err := hedge(ctx, q.hedging(), func(ctx context.Context) (*clientv3.TxnResponse, error) {
			return q.client.Txn(ctx).
				If(clientv3.Compare(clientv3.CreateRevision(place.key), "=", 0)).
				Then(clientv3.OpPut(place.key, value{Name: q.Name, Address: q.Settings.Advertise}.String(), clientv3.WithLease(place.lease))).
				Else(clientv3.OpGet(place.key)).
				Commit()
		})
		switch {
		case errors.Is(err, rpctypes.ErrLeaseNotFound):
			return remote.ErrGone
		case err != nil:
		case put.Succeeded:
			place.created = put.Header.GetRevision()
		default:
			place.created = put.Responses[0].GetResponseRange().Kvs[0].CreateRevision
		}
		return q.outcome("write", err)
	})
}

// leave revokes the member's place, if it has one.
func (q *queue) leave(ctx context.Context) error {
	if q.place == nil {
		return nil
	}
	q.place.close()
	ctx, cancel := context.WithTimeout(ctx, q.Patience())
	defer cancel()
	err := remote.Persist(ctx, func(ctx context.Context) error {
		return q.outcome("revoke a lease on", revoke(ctx, q.client, q.hedging(), q.place.lease))
	})
	if err == nil {
		q.place = nil
	}
	return err
}

func revoke(ctx context.Context, client *clientv3.Client, how hedging, lease clientv3.LeaseID) error {
	_, err := hedge(ctx, how, func(ctx context.Context) (*clientv3.LeaseRevokeResponse, error) { return client.Revoke(ctx, lease) })
	if errors.Is(err, rpctypes.ErrLeaseNotFound) {
		return nil
	}
	return err
}
