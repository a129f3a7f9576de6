package kubelease

import (
	"context"
	"fmt"
	"math/rand/v2"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

// view is the latest record, and when it leaves the Lease free.
type view struct {
	record
	free time.Duration // on the local clock: another host's timestamps mean nothing
}

// next returns the view after seeing a record at a moment.
func (v view) next(r record, now time.Duration) view {
	switch {
	case v.lease != nil && v.lease.UID == r.lease.UID && equality.Semantic.DeepEqual(v.lease.Spec, r.lease.Spec):
		return view{r, v.free} // only a renewal restarts the count
	case v.lease != nil && !r.exists():
		return view{r, now + v.duration()} // deleted under a holder that may not know yet
	default:
		return view{r, now + r.duration()}
	}
}

func (c *contender) latest() view {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.view
}

// see takes a record from the watch, or from an answer that may have outrun it.
func (c *contender) see(r record) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	switch {
	case c.era != c.Era().Number:
		c.rewatch() // revisions from two eras cannot be compared
	case r.revision > c.view.revision:
		c.replace(r, false)
	}
}

// replace needs the mutex. A holder that did not know of the store's going back has
// too low a token, and must resign.
func (c *contender) replace(r record, listed bool) {
	before := c.view.free
	if c.view = c.view.next(r, c.Now()); c.view.free != before {
		c.stale = listed && r.stale(time.Now())
	}
	c.Learn(remote.Era{Number: c.era, Revision: r.revision, Offset: r.ledger.Offset, Claimed: r.ledger.Claimed})
	sight := r.sight(c.view.free)
	sight.Resign = sight.Resign || sight.Token <= c.Era().Offset && sight.Token != 0
	if c.stale {
		sight.Doubt = fmt.Sprintf("%s last renewed its lease at %s by its own clock, and has not been seen to since",
			sight.Holder.Name, r.lease.Spec.RenewTime.UTC().Format(time.RFC3339))
	}
	c.Show(sight)
}

// suspicion returns how long the watch may stay silent before it is replaced: until
// the holder is overdue, and again until somebody should have followed it.
func (c *contender) suspicion() time.Duration {
	latest := c.latest()
	left := latest.free - c.Now()
	switch overdue := left - latest.duration()/2; {
	case overdue > 0:
		return overdue + rand.N(turn)
	case left > 0:
		return left + turn + rand.N(turn)
	default:
		return remote.RehearsalInterval(c.Settings.TTL)
	}
}

// Follow lists the Lease and watches it from there.
func (c *contender) Follow(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	listed, revision, events, err := c.store.listAndWatch(ctx, cancel, c.store.selector())
	if err != nil {
		return err
	}
	defer events.Stop()
	c.mutex.Lock()
	c.rewatch, c.era = cancel, c.Era().Number
	c.replace(c.store.only(listed, revision), true) // even if it is older: the store may have been restored
	c.mutex.Unlock()

	for {
		select {
		case <-time.After(c.suspicion()):
			return nil
		case event, open := <-events.ResultChan():
			if !open || event.Type == watch.Error {
				return watchError(event)
			}
			if err := c.apply(event); err != nil {
				return err
			}
		case <-ctx.Done():
			return nil
		}
	}
}

// watchError returns nil if the cure is to list again, as it is for 410 Gone
// and for a broken stream, and an error if the server asks for a pause first.
func watchError(event watch.Event) error {
	if event.Type != watch.Error {
		return nil
	}
	return throttled(apierrors.FromObject(event.Object))
}

func (c *contender) apply(event watch.Event) error {
	lease, ok := event.Object.(*coordinationv1.Lease)
	if !ok || event.Type == watch.Bookmark {
		return nil
	}
	seen, err := parse(lease)
	if err != nil {
		return err
	}
	if event.Type == watch.Deleted {
		seen = absent(lease.Name, seen.revision)
	}
	c.see(seen)
	return nil
}
