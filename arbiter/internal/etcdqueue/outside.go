package etcdqueue

import (
	"context"
	"errors"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

const (
	ticketFormat    = "etcd 1 %x"
	keyTicketFormat = "etcd-key 1 %x %d %q %q" // the lease, the create revision, the key, and its owner's on the roster
)

func ticketFor(lease clientv3.LeaseID) []byte { return fmt.Appendf(nil, ticketFormat, lease) }

// evict ends the tenure that a ticket names, on behalf of a process that has
// died. Its work must have ended.
func (s *session) evict(ctx context.Context, ticket []byte) error {
	var lease clientv3.LeaseID
	var key, member string
	var created int64
	if _, err := fmt.Sscanf(string(ticket), keyTicketFormat, &lease, &created, &key, &member); err == nil {
		return remote.Persist(ctx, func(ctx context.Context) error {
			_, err := s.commit(ctx, all(clientv3.OpDelete(member), free(key, lease, created)))
			return s.outcomeOn("delete", fmt.Sprintf("the key %q", key), err)
		})
	}
	if _, err := fmt.Sscanf(string(ticket), ticketFormat, &lease); err != nil {
		return fmt.Errorf("%q is not a ticket for etcd: %w", ticket, err)
	}
	return s.revoke(ctx, lease)
}

// askToResign asks the holder of a token to hand over, by touching its key. It
// does nothing if that tenure is over.
func (s *session) askToResign(ctx context.Context, token uint64) error {
	first, _, err := s.get(ctx, clientv3.WithFirstCreate()...)
	if err != nil || len(first.Kvs) == 0 {
		return err
	}
	head, key := first.Kvs[0], string(first.Kvs[0].Key)
	if said, _ := parseValue(head.Value); uint64(head.CreateRevision)+said.Offset != token {
		return nil
	}
	if len(head.Value) == 0 {
		return fmt.Errorf("%w: %q is another client's lock, which cannot be asked to resign", errors.ErrUnsupported, key)
	}
	_, err = s.commit(ctx, when(clientv3.Compare(clientv3.CreateRevision(key), "=", head.CreateRevision), touch(key)))
	return s.outcomeOn("write", fmt.Sprintf("the key %q", key), err)
}
