package etcdqueue

import (
	"context"
	"errors"
	"fmt"
	"io"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"
	"google.golang.org/grpc"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// keeper renews one lease. The client's KeepAlive hides when it sent, and its
// KeepAliveOnce opens a stream, and so logs in with the password, every time. So
// the keeper has a stream of its own, which carries one request at a time.
type keeper struct {
	lease  clientv3.LeaseID
	leases etcdserverpb.LeaseClient
	idle   chan *stream // holds at most one
	life   context.Context
	close  context.CancelFunc
}

type stream struct {
	etcdserverpb.Lease_LeaseKeepAliveClient
	life   context.Context
	hangUp context.CancelFunc
}

func newKeeper(client *clientv3.Client, lease clientv3.LeaseID) *keeper {
	k := &keeper{lease: lease, leases: etcdserverpb.NewLeaseClient(client.ActiveConnection()), idle: make(chan *stream, 1)}
	k.life, k.close = context.WithCancel(clientv3.WithRequireLeader(context.Background()))
	return k
}

// keepAlive renews the lease once, and returns the Raft term of the server that answered.
func (k *keeper) keepAlive(ctx context.Context) (term uint64, err error) {
	s := new(stream)
	select {
	case s = <-k.idle:
	default:
		s.life, s.hangUp = context.WithCancel(k.life)
	}
	spare := context.AfterFunc(ctx, s.hangUp)
	answer, err := k.exchange(s)
	if !spare() {
		err = ctx.Err()
	}
	if err != nil {
		s.hangUp() // a late answer must not pass for the next request's
		return 0, fmt.Errorf("keep the lease alive: %w", err)
	}
	select {
	case k.idle <- s:
	default:
		s.hangUp()
	}
	if answer.TTL <= 0 {
		return 0, remote.ErrGone
	}
	return answer.Header.GetRaftTerm(), nil
}

func (k *keeper) exchange(s *stream) (_ *etcdserverpb.LeaseKeepAliveResponse, err error) {
	if s.Lease_LeaseKeepAliveClient == nil {
		if s.Lease_LeaseKeepAliveClient, err = k.leases.LeaseKeepAlive(s.life, grpc.WaitForReady(true)); err != nil {
			return nil, err
		}
	}
	// After io.EOF it is Recv that gives the cause.
	if err := s.Send(&etcdserverpb.LeaseKeepAliveRequest{ID: int64(k.lease)}); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return s.Recv()
}
