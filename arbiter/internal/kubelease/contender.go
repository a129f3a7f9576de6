// Package kubelease elects on a Kubernetes Lease, in a way that client-go's own
// leader election can share.
//
// The API server expires nothing. A candidate takes over once it has seen the
// record stand still for the record's own duration, by a write that fails if the
// record has changed after all.
package kubelease

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// Kind names the arbiter in messages and in the status.
const Kind = "kubernetes"

// Server returns the elections among the Leases of one namespace.
func Server(leases Leases) remote.Server {
	watchdog := new(remote.Watchdog)
	return remote.Server{
		Kind: Kind,
		Seat: func(member *remote.Member) (remote.Seat, error) {
			if faults := validation.IsDNS1123Subdomain(member.Election); len(faults) > 0 {
				return nil, fmt.Errorf("%w: %q cannot name a Lease: %s", driver.ErrConfig, member.Election, strings.Join(faults, "; "))
			}
			return &contender{Member: member, store: store{leases, member.Election, member, watchdog}, writing: make(chan struct{}, 1)}, nil
		},
		AskToResign: func(ctx context.Context, election string, token uint64) error {
			return store{leases, election, remote.Outsider(), watchdog}.askToResign(ctx, token)
		},
		Set: func(set *remote.Set) (remote.SetStore, error) {
			return newShards(set, store{leases, "", set.Member, watchdog})
		},
		MostKeys: mostKeys,
		List: func(ctx context.Context, member *remote.Member) (status.Listing, error) {
			return store{leases, "", member, watchdog}.listing(ctx)
		},
		Evict: func(ctx context.Context, ticket []byte) error {
			return store{leases, "", remote.Outsider(), watchdog}.evict(ctx, ticket)
		},
	}
}

// contender is one member's part in one election.
type contender struct {
	*remote.Member
	store   store
	writing chan struct{} // a holder's renewals and claims take turns, or each would undo the other

	// Used by Acquire and Release alone.
	identity string        // of the latest campaign
	yield    time.Duration // see bidder

	mutex   sync.Mutex
	view    view
	era     int                // of the view
	stale   bool               // the holder has been seen only in a list, with an old stamp
	rewatch context.CancelFunc // makes Follow begin afresh
}

// Acquire waits for its turn at a free Lease.
func (c *contender) Acquire(ctx context.Context) (*driver.Lease, error) {
	defer c.Campaign()()
	bidder := &bidder{identity: newIdentity(c.Name), former: c.identity, yield: c.yield, draw: drawLot}
	c.identity = bidder.identity

	var retry remote.Backoff
	unsure := false // whether a write may have landed unseen
	rehearsal := c.Now() + remote.RehearsalInterval(c.Settings.TTL)
	for {
		next, from, err := c.await(ctx, bidder, rehearsal)
		if err != nil {
			c.leave(unsure)
			return nil, err
		}
		term, err := c.play(next, from, bidder.former)
		rehearsal = c.Now() + remote.RehearsalInterval(c.Settings.TTL)
		switch {
		case term != nil:
			return term, nil
		case err == nil, next == rehearse && errors.Is(err, errStale):
			c.Trouble(nil)
			retry = remote.Backoff{}
		case errors.Is(err, errStale):
			c.Trouble(nil)
			bidder.beaten(c.Now())
			c.catchUp(ctx, from)
		case remote.IsFatal(err):
			return nil, err
		default:
			unsure, rehearsal = unsure || next != rehearse, 0 // only a write that works can clear the trouble
			c.Trouble(err)
			retry.Wait(ctx, err)
		}
	}
}

// await returns a move once it is due, with the record to make it from.
func (c *contender) await(ctx context.Context, bidder *bidder, rehearsal time.Duration) (move, record, error) {
	for {
		if err := c.AwaitSight(ctx); err != nil {
			return 0, record{}, err
		}
		_, changed := c.Sight()
		// The clock is read first, so that a pause here cannot age the view.
		now, latest := c.Now(), c.latest()
		next, due := bidder.plan(latest, now)
		if next == acquire || next == adopt {
			due = max(due, c.Era().Quiet)
		}
		if due > max(now, rehearsal) {
			next, due = rehearse, rehearsal
		}
		if due <= now {
			return next, latest.record, nil
		}
		select {
		case <-changed:
		case <-time.After(due - now):
		case <-ctx.Done():
		}
	}
}

// play makes one write, and returns a term if that won the Lease. It does not
// heed the campaign's context, since a write that is abandoned may still land.
func (c *contender) play(next move, from record, former string) (*driver.Lease, error) {
	ctx, cancel := context.WithTimeout(context.Background(), c.Patience())
	defer cancel()
	sent, era := c.Now(), c.Era()
	from = from.in(era)
	var lease *coordinationv1.Lease
	switch next {
	case acquire:
		lease = from.acquired(c.identity, c.Settings.Advertise, c.Settings.TTL, time.Now())
	case adopt:
		token := from.note.Token
		if token <= from.ledger.Offset {
			token = from.revision + from.ledger.Offset
		}
		lease = from.renewed(token, c.Settings.Advertise, time.Now())
	case enrol:
		lease = from.enrolled(c.identity)
	case release:
		lease = from.without(former)
	case rehearse:
		_, err := c.store.write(ctx, from.with(from.note), metav1.DryRunAll)
		return nil, err
	}
	written, err := c.store.write(ctx, lease)
	if err != nil {
		return nil, err
	}
	c.Observe(era, written.revision, false)
	c.see(written)
	if written.holder() != c.identity || c.Era().Number != era.Number {
		return nil, nil
	}
	identity, token := c.identity, written.note.Token
	return c.Hold(remote.Bid{
		ID: identity, Token: token, Revision: written.revision, Sent: sent, Ticket: fmt.Appendf(nil, ticketFormat, c.store.name, identity),
		Renew: func(ctx context.Context) error { return c.renew(ctx, identity, token) },
		Claim: func(ctx context.Context, claim remote.Claim) error { return c.claim(ctx, identity, claim) },
	}), nil
}

// catchUp waits to see the record that beat a write, and replaces a watch that
// does not bring it.
func (c *contender) catchUp(ctx context.Context, beaten record) {
	late := time.After(turn)
	for {
		sight, changed := c.Sight()
		if sight.Revision != beaten.revision {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		case <-late:
			c.mutex.Lock()
			defer c.mutex.Unlock()
			c.rewatch()
			return
		}
	}
}

// renew counts only a write that was answered. One whose answer was lost shows
// as a conflict the next time, and the record is then read and written again.
func (c *contender) renew(ctx context.Context, identity string, token uint64) error {
	_, err := c.amendHeld(ctx, identity, func(r record) *coordinationv1.Lease { return r.renewed(token, c.Settings.Advertise, time.Now()) })
	return err
}

func (c *contender) claim(ctx context.Context, identity string, claim remote.Claim) error {
	latest, err := c.amendHeld(ctx, identity, func(r record) *coordinationv1.Lease {
		if !claim.Tick.After(r.ledger.Claimed) {
			return nil
		}
		r.ledger.Claimed, r.ledger.ClaimID = claim.Tick.UTC(), claim.ID
		return r.with(r.note)
	})
	if err == nil && latest.ledger.ClaimID != claim.ID {
		return driver.ErrClaimed
	}
	return err
}

// amendHeld edits the Lease, so long as identity holds it.
func (c *contender) amendHeld(ctx context.Context, identity string, edit func(record) *coordinationv1.Lease) (_ record, err error) {
	select {
	case c.writing <- struct{}{}:
		defer func() { <-c.writing }()
	case <-ctx.Done():
		return record{}, ctx.Err()
	}
	from := c.latest().record
	if from.holder() != identity { // a list that began before the win may have replaced the view
		if from, err = c.store.read(ctx); err != nil {
			return record{}, err
		}
	}
	latest, err := c.store.amend(ctx, from, func(r record) *coordinationv1.Lease {
		if r.holder() != identity {
			return nil
		}
		return edit(r.in(c.Era()))
	})
	if err != nil {
		return record{}, err
	}
	if c.see(latest); latest.holder() != identity {
		return record{}, remote.ErrGone
	}
	return latest, nil
}

// Release frees the Lease, unless it has passed to another.
func (c *contender) Release(term *driver.Lease) {
	c.Drop()
	c.leave(true)
	if errors.Is(term.Cause(), driver.ErrResigned) {
		// client-go's candidates are not in the line, and need time to poll.
		c.yield = c.Now() + max(c.Settings.TTL, 2*turn)
	}
}

// leave takes the latest identity off the Lease. If it cannot, the next campaign
// does, or the Lease runs out, or the line moves past it.
func (c *contender) leave(unsure bool) {
	ctx, cancel := context.WithTimeout(context.Background(), c.Patience())
	defer cancel()
	edit := func(r record) *coordinationv1.Lease { return r.without(c.identity) }
	if from := c.latest().record; from.lease != nil && edit(from) != nil {
		if latest, err := c.store.amend(ctx, from, edit); err == nil {
			c.see(latest)
			return
		}
	} else if !unsure {
		return
	}
	if latest, err := c.store.amendLatest(ctx, edit); err == nil {
		c.see(latest)
	}
}
