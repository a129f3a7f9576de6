// Package etcdqueue elects on etcd.
//
// Each candidate puts one key under the election's prefix, attached to a lease
// of its own, and the oldest key leads. That is the layout of etcd's own locks
// and elections, so their clients can share the queue. A handover is one write,
// the revocation, however many are waiting.
package etcdqueue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"go.etcd.io/etcd/api/v3/v3rpc/rpctypes"
	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// Kind names the arbiter in messages and in the status.
const Kind = "etcd"

// Server returns the elections under a prefix.
func Server(client *clientv3.Client, prefix string) remote.Server {
	return remote.Server{
		Kind: Kind,
		Seat: func(member *remote.Member) (remote.Seat, error) {
			if strings.Contains(member.Election, "/") {
				return nil, fmt.Errorf("%w: an election's name cannot hold a slash, or its keys would be in another's queue", driver.ErrConfig)
			}
			return &queue{Member: member, client: client, prefix: prefix + member.Election + "/"}, nil
		},
		AskToResign: func(ctx context.Context, election string, token uint64) error {
			return askToResign(ctx, client, prefix+election, token)
		},
		Evict: func(ctx context.Context, ticket []byte) error { return evict(ctx, client, ticket) },
	}
}

// queue is one member's part in one election.
type queue struct {
	*remote.Member
	client *clientv3.Client
	prefix string

	place *place // until it is known to be revoked; used by Acquire and Release alone
}

// Acquire queues, and queues again whenever its place is lost.
func (q *queue) Acquire(ctx context.Context) (*driver.Lease, error) {
	defer q.Campaign()()
	var retry remote.Backoff
	for {
		bid, err := q.campaign(ctx)
		if err == nil {
			return q.Hold(bid), nil
		}
		if ctx.Err() == nil && !remote.IsFatal(err) {
			q.Trouble(err)
			if retry.Wait(ctx, err) {
				continue
			}
		}
		_ = q.leave(context.WithoutCancel(ctx)) // or else the lease runs out
		return nil, err
	}
}

// Release gives up the head of the queue. The next Acquire joins at the back.
func (q *queue) Release(*driver.Lease) {
	q.Drop()
	_ = q.leave(context.Background()) // the next Acquire tries again, or the lease runs out
}

func (q *queue) campaign(ctx context.Context) (remote.Bid, error) {
	if err := q.AwaitSight(ctx); err != nil {
		return remote.Bid{}, err
	}
	// A restarted etcd starts every lease afresh, so an old place may still be ahead.
	if err := q.leave(ctx); err != nil {
		return remote.Bid{}, err
	}
	if err := q.join(ctx); err != nil {
		return remote.Bid{}, err
	}
	q.Trouble(nil)
	if err := q.wait(ctx); err != nil {
		return remote.Bid{}, err
	}
	return q.win(ctx)
}

// wait keeps the member's place until it is first.
func (q *queue) wait(ctx context.Context) error {
	place := q.place
	due := time.NewTimer(remote.StandbyInterval(place.ttl))
	defer due.Stop()
	for {
		sight, changed := q.Sight()
		switch {
		case remote.IsFatal(sight.Problem):
			return sight.Problem
		case sight.Holder.ID == place.key:
			return nil
		case sight.Revision >= uint64(place.created) && !sight.Queued(place.key):
			return remote.ErrGone
		}
		// One that cannot see its turn come must not hold up the rest.
		keep := due.C
		if sight.Problem != nil {
			keep = nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return ctx.Err()
		case <-keep:
			due.Reset(remote.StandbyInterval(place.ttl))
			attempt, cancel := context.WithTimeout(ctx, remote.RenewalTimeout(place.ttl))
			_, err := hedge(attempt, q.hedging(), place.keepAlive)
			cancel()
			if errors.Is(err, remote.ErrGone) || ctx.Err() != nil {
				return errors.Join(err, ctx.Err())
			}
			q.Trouble(err)
		}
	}
}

// win renews the lease, so that the tenure has a whole TTL and a send time to
// count it from. It gives up soon, as the whole queue is waiting.
func (q *queue) win(ctx context.Context) (remote.Bid, error) {
	place := q.place
	bid := remote.Bid{
		ID: place.key, Token: uint64(place.created), Ticket: ticketFor(place.lease),
		Renew: func(ctx context.Context) error { return q.renew(ctx, place) },
	}
	ctx, cancel := context.WithTimeout(ctx, place.ttl)
	defer cancel()
	err := remote.Persist(ctx, func(ctx context.Context) error {
		bid.Sent = q.Now()
		return q.Attempt(ctx, bid.Renew)
	})
	return bid, err
}

var errNewTerm = errors.New("etcd changed its own leader during the renewal")

// renew extends the lease and then confirms that it still means something.
func (q *queue) renew(ctx context.Context, place *place) error {
	term, err := hedge(ctx, q.hedging(), place.keepAlive)
	if err != nil {
		return err
	}
	// A lease outlives its key, and a keep-alive does not pass through Raft.
	first, err := q.get(ctx, clientv3.WithFirstCreate()...)
	switch {
	case err != nil:
		return q.outcome("read", err)
	case len(first.Kvs) == 0 || first.Kvs[0].CreateRevision != place.created || first.Kvs[0].Lease != int64(place.lease):
		return remote.ErrGone
	case first.Header.GetRaftTerm() != term:
		// A deposed server may have answered, and its successor never heard.
		return errNewTerm
	}
	return nil
}

func (q *queue) hedging() hedging { return hedgingFor(q.client, q.Settings.TTL) }

// get makes a linearizable read of the queue.
func (q *queue) get(ctx context.Context, options ...clientv3.OpOption) (*clientv3.GetResponse, error) {
	return hedge(ctx, q.hedging(), func(ctx context.Context) (*clientv3.GetResponse, error) {
		return q.client.Get(ctx, q.prefix, options...)
	})
}

func (q *queue) outcome(verb string, err error) error {
	refused := false
	for _, refusal := range []error{rpctypes.ErrPermissionDenied, rpctypes.ErrUserEmpty, rpctypes.ErrAuthFailed} {
		refused = refused || errors.Is(rpctypes.Error(err), refusal)
	}
	resource := fmt.Sprintf("the keys under %q", q.prefix)
	if err != nil && q.client.Ctx().Err() != nil {
		return remote.Fatal(fmt.Errorf("%s %s: the etcd client has been closed", verb, resource))
	}
	return q.Outcome(verb, resource, err, refused)
}
