package etcdqueue

import (
	"context"
	"errors"
	"fmt"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

const ticketFormat = "etcd 1 %x"

func ticketFor(lease clientv3.LeaseID) []byte { return fmt.Appendf(nil, ticketFormat, lease) }

// evict ends the tenure that a ticket names, on behalf of a process that has
// died. Its work must have ended.
func evict(ctx context.Context, client *clientv3.Client, ticket []byte) error {
	var lease clientv3.LeaseID
	if _, err := fmt.Sscanf(string(ticket), ticketFormat, &lease); err != nil {
		return fmt.Errorf("%q is not a ticket for etcd: %w", ticket, err)
	}
	return remote.Persist(ctx, func(ctx context.Context) error {
		return revoke(ctx, client, hedgingFor(client, driver.DefaultTTL), lease)
	})
}

// askToResign asks the holder of a token to hand over, by touching its key. It
// does nothing if that tenure is over.
func askToResign(ctx context.Context, client *clientv3.Client, subject string, token uint64) error {
	first, err := client.Get(ctx, subject+"/", clientv3.WithFirstCreate()...)
	if err != nil {
		return fmt.Errorf("read the keys under %q: %w", subject+"/", err)
	}
	if len(first.Kvs) == 0 || uint64(first.Kvs[0].CreateRevision) != token {
		return nil
	}
	key := string(first.Kvs[0].Key)
	if len(first.Kvs[0].Value) == 0 {
		return fmt.Errorf("%w: %q is another client's lock, which cannot be asked to resign", errors.ErrUnsupported, key)
	}
	_, err = client.Txn(ctx).
		If(clientv3.Compare(clientv3.CreateRevision(key), "=", int64(token))).
		Then(clientv3.OpPut(key, "", clientv3.WithIgnoreValue(), clientv3.WithIgnoreLease())).
		Commit()
	if err != nil {
		return fmt.Errorf("write the key %q: %w", key, err)
	}
	return nil
}
