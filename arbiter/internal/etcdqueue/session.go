package etcdqueue

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// session makes the requests of one member of one election. It names their
// failures, and notices from their answers if the store has gone back.
type session struct {
	*remote.Member
	link    *link
	subject string // the configured prefix and the election's name
	prefix  string // of the keys that it follows

	cluster atomic.Uint64 // the id in the latest answer
}

// get makes a linearizable read under the prefix.
func (s *session) get(ctx context.Context, options ...clientv3.OpOption) (*clientv3.GetResponse, *route, error) {
	return s.getAt(ctx, s.prefix, options...)
}

func (s *session) getAt(ctx context.Context, key string, options ...clientv3.OpOption) (*clientv3.GetResponse, *route, error) {
	type read struct {
		*clientv3.GetResponse
		by *route
	}
	era := s.Era()
	got, err := ask(ctx, s.link, s.Settings.TTL, func(ctx context.Context, r *route) (read, error) {
		answer, err := r.Get(ctx, key, options...)
		return read{answer, r}, err
	})
	if err == nil {
		s.observe(era, got.Header)
	}
	return got.GetResponse, got.by, s.outcome("read", err)
}

// commit runs a transaction that is safe to repeat.
func (s *session) commit(ctx context.Context, transaction clientv3.Op) (*clientv3.TxnResponse, error) {
	era := s.Era()
	answer, err := ask(ctx, s.link, s.Settings.TTL, func(ctx context.Context, r *route) (clientv3.OpResponse, error) {
		return r.Do(ctx, transaction)
	})
	if err == nil {
		s.observe(era, answer.Txn().Header)
	}
	return answer.Txn(), err
}

// when returns a transaction with one condition. Its other branch may be empty.
func when(condition clientv3.Cmp, then clientv3.Op, otherwise ...clientv3.Op) clientv3.Op {
	return clientv3.OpTxn([]clientv3.Cmp{condition}, []clientv3.Op{then}, otherwise)
}

// all returns a transaction with no condition.
func all(operations ...clientv3.Op) clientv3.Op { return clientv3.OpTxn(nil, operations, nil) }

// mostOperations keeps a transaction within etcd's default --max-txn-ops of 128.
const mostOperations = 100

// grant gets a lease, and returns how long etcd made it. If an answer is lost, so
// is only a lease with no key.
func (s *session) grant(ctx context.Context) (clientv3.LeaseID, time.Duration, error) {
	era, wanted := s.Era(), s.Settings.TTL
	granted, err := ask(ctx, s.link, wanted, func(ctx context.Context, r *route) (*etcdserverpb.LeaseGrantResponse, error) {
		return r.leases.LeaseGrant(ctx, &etcdserverpb.LeaseGrantRequest{TTL: int64((wanted + time.Second - 1) / time.Second)})
	})
	if err := s.outcome("get a lease for", err); err != nil {
		return 0, 0, err
	}
	s.observe(era, granted.Header)
	lease, ttl := clientv3.LeaseID(granted.ID), time.Duration(granted.TTL)*time.Second
	if ttl < wanted {
		return 0, 0, remote.Fatal(fmt.Errorf("etcd granted a lease of %v, less than the TTL of %v", ttl, wanted))
	}
	if ttl > wanted {
		s.Warn(fmt.Sprintf("etcd rounds the TTL of %v up to %v, so a failover takes that long", wanted, ttl))
	}
	_, err = s.keepAlive(ctx, lease) // so that what cannot renew never queues
	return lease, ttl, err
}

func (s *session) keepAlive(ctx context.Context, lease clientv3.LeaseID) (term uint64, err error) {
	term, err = ask(ctx, s.link, s.Settings.TTL, func(ctx context.Context, r *route) (uint64, error) { return r.keepAlive(ctx, lease) })
	if err != nil && !errors.Is(err, remote.ErrGone) {
		err = fmt.Errorf("keep the lease alive: %w", err)
	}
	return term, err
}

var errNewTerm = errors.New("etcd changed its own leader during the renewal")

// renew extends a lease, and then confirms that it still means something: a read must
// find the key that was created on it. A lease outlives its key, and a keep-alive does
// not pass through Raft.
func (s *session) renew(ctx context.Context, place *place, key string, options ...clientv3.OpOption) error {
	term, err := s.keepAlive(ctx, place.lease)
	if err != nil {
		return err
	}
	found, _, err := s.getAt(ctx, key, options...)
	switch {
	case err != nil:
		return err
	case len(found.Kvs) == 0 || found.Kvs[0].CreateRevision != place.created || found.Kvs[0].Lease != int64(place.lease):
		return remote.ErrGone
	case found.Header.GetRaftTerm() != term:
		// A deposed server may have answered, and its successor never heard.
		return errNewTerm
	}
	return nil
}

// revoke tries until the lease is known to be gone, or ctx ends.
func (s *session) revoke(ctx context.Context, lease clientv3.LeaseID) error {
	return remote.Persist(ctx, func(ctx context.Context) error {
		_, err := ask(ctx, s.link, s.Settings.TTL, func(ctx context.Context, r *route) (*etcdserverpb.LeaseRevokeResponse, error) {
			return r.leases.LeaseRevoke(ctx, &etcdserverpb.LeaseRevokeRequest{ID: int64(lease)})
		})
		if errors.Is(err, rpctypes.ErrLeaseNotFound) {
			err = nil
		}
		return s.outcome("revoke a lease on", err)
	})
}

func (s *session) observe(sent remote.Era, header *etcdserverpb.ResponseHeader) {
	before := s.cluster.Swap(header.GetClusterId())
	s.Observe(sent, uint64(header.GetRevision()), before != 0 && before != header.GetClusterId())
}

func (s *session) outcome(verb string, err error) error {
	return s.outcomeOn(verb, fmt.Sprintf("the keys under %q", s.prefix), err)
}

func (s *session) outcomeOn(verb, resource string, err error) error {
	if err != nil && s.link.client.Ctx().Err() != nil {
		return remote.Fatal(fmt.Errorf("%s %s: the etcd client has been closed", verb, resource))
	}
	return s.Outcome(verb, resource, err, refused(err))
}

func refused(err error) bool {
	return errors.Is(err, rpctypes.ErrPermissionDenied) || errors.Is(err, rpctypes.ErrUserEmpty) || errors.Is(err, rpctypes.ErrAuthFailed)
}
