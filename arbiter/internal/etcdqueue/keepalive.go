package etcdqueue

import (
	"context"
	"errors"
	"io"

	"go.etcd.io/etcd/api/v3/etcdserverpb"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// keepAliveStream carries one request at a time. The client's KeepAlive hides when
// it sent, and its KeepAliveOnce opens a stream, and so logs in, every time.
type keepAliveStream struct {
	etcdserverpb.Lease_LeaseKeepAliveClient
	life   context.Context
	hangUp context.CancelFunc
}

var errProxy = remote.Fatal(errors.New("this address is etcd's grpc-proxy, which answers keep-alives on its own schedule, " +
	"so a lease through it has no known deadline: give the servers' own addresses, or a TCP balancer such as \"etcd gateway\""))

// keepAlive renews a lease once, and returns the Raft term of the server that answered.
func (r *route) keepAlive(ctx context.Context, lease clientv3.LeaseID) (term uint64, err error) {
	s := new(keepAliveStream)
	select {
	case s = <-r.idle:
	default:
		s.life, s.hangUp = context.WithCancel(clientv3.WithRequireLeader(r.life))
	}
	spare := context.AfterFunc(ctx, s.hangUp)
	if s.Lease_LeaseKeepAliveClient == nil {
		err = s.open(r.leases)
	}
	var answer *etcdserverpb.LeaseKeepAliveResponse
	if err == nil {
		answer, err = s.exchange(lease)
	}
	if !spare() {
		err = ctx.Err()
	}
	if err != nil {
		s.hangUp() // a late answer must not pass for the next request's
		return 0, err
	}
	select {
	case r.idle <- s:
	default:
		s.hangUp()
	}
	if answer.TTL <= 0 {
		return 0, remote.ErrGone
	}
	return answer.Header.GetRaftTerm(), nil
}

// open makes sure that a server itself answers. Asked to renew a lease that does not
// exist, a server gives a TTL of 0, and the proxy one of -1.
func (s *keepAliveStream) open(leases etcdserverpb.LeaseClient) (err error) {
	if s.Lease_LeaseKeepAliveClient, err = leases.LeaseKeepAlive(s.life); err != nil {
		return err
	}
	answer, err := s.exchange(clientv3.NoLease)
	if answer.GetTTL() < 0 {
		return errProxy
	}
	return err
}

func (s *keepAliveStream) exchange(lease clientv3.LeaseID) (*etcdserverpb.LeaseKeepAliveResponse, error) {
	// After io.EOF it is Recv that gives the cause.
	if err := s.Send(&etcdserverpb.LeaseKeepAliveRequest{ID: int64(lease)}); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return s.Recv()
}
