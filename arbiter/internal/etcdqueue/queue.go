// Package etcdqueue elects on etcd.
//
// Each candidate puts one key under the election's prefix, attached to a lease
// of its own, and the oldest key leads. That is the layout of etcd's own locks
// and elections, so their clients can share the queue. A handover waits for one
// write, the revocation, however many are waiting.
package etcdqueue

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// Kind names the arbiter in messages and in the status.
const Kind = "etcd"

// Server returns the elections under a prefix.
func Server(client *clientv3.Client, prefix string) remote.Server {
	link := newLink(client)
	open := func(member *remote.Member, election string) *session {
		return &session{Member: member, link: link, subject: prefix + election, prefix: prefix + election + "/"}
	}
	return remote.Server{
		Kind: Kind,
		Seat: func(member *remote.Member) (remote.Seat, error) {
			if strings.Contains(member.Election, "/") {
				return nil, fmt.Errorf("%w: an election's name cannot hold a slash, or its keys would be in another's queue", driver.ErrConfig)
			}
			return &queue{session: open(member, member.Election)}, nil
		},
		AskToResign: func(ctx context.Context, election string, token uint64) error {
			return open(remote.Outsider(), election).askToResign(ctx, token)
		},
		Set: func(set *remote.Set) (remote.SetStore, error) {
			if strings.Contains(set.Election, "/") {
				return nil, fmt.Errorf("%w: a shard set's name cannot hold a slash, or its keys would be in an election's queue", driver.ErrConfig)
			}
			return &shards{open(set.Member, set.Election+setSuffix), set}, nil
		},
		MostKeys: mostKeys,
		List: func(ctx context.Context, member *remote.Member) (status.Listing, error) {
			return (&session{Member: member, link: link, prefix: prefix}).list(ctx)
		},
		Evict:      func(ctx context.Context, ticket []byte) error { return open(remote.Outsider(), "").evict(ctx, ticket) },
		Disconnect: link.close,
	}
}

// queue is one member's part in one election.
type queue struct {
	*session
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

var errOutdated = errors.New("this member's place is from before etcd's store went back")

// wait keeps the member's place until it is first.
func (q *queue) wait(ctx context.Context) error {
	place := q.place
	due := time.NewTimer(remote.StandbyInterval(place.ttl))
	defer due.Stop()
	for {
		sight, changed := q.Sight()
		var quiet <-chan time.Time
		switch era := q.Era(); {
		case remote.IsFatal(sight.Problem):
			return sight.Problem
		case era.Number != place.era.Number || era.Offset != place.era.Offset:
			return errOutdated
		case sight.Holder.ID == place.key && q.Now() >= era.Quiet:
			return nil
		case sight.Holder.ID == place.key:
			quiet = time.After(era.Quiet - q.Now())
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
		case <-quiet:
		case <-ctx.Done():
			return ctx.Err()
		case <-keep:
			due.Reset(remote.StandbyInterval(place.ttl))
			attempt, cancel := context.WithTimeout(ctx, remote.RenewalTimeout(place.ttl))
			_, err := q.keepAlive(attempt, place.lease)
			cancel()
			if errors.Is(err, remote.ErrGone) || remote.IsFatal(err) || ctx.Err() != nil {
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
		ID: place.key, Token: uint64(place.created) + place.era.Offset, Revision: uint64(place.created), Ticket: ticketFor(place.lease),
		Renew: func(ctx context.Context) error { return q.renew(ctx, place, q.prefix, clientv3.WithFirstCreate()...) },
		Announce: func(ctx context.Context) error {
			_, err := q.commit(ctx, when(clientv3.Compare(clientv3.Version(place.key), "=", 1), touch(place.key)))
			return q.outcome("write again", err)
		},
		Claim: func(ctx context.Context, claim remote.Claim) error {
			return q.claim(ctx, q.subject+claimSuffix, place.stands(), claim)
		},
	}
	ctx, cancel := context.WithTimeout(ctx, place.ttl)
	defer cancel()
	err := remote.Persist(ctx, func(ctx context.Context) error {
		bid.Sent = q.Now()
		return q.Attempt(ctx, bid.Renew)
	})
	if err == nil && q.Era().Number != place.era.Number {
		err = errOutdated
	}
	return bid, err
}
