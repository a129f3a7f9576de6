package hustings

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/shard"
	"github.com/hustings/hustings/status"
)

// The pause before work that returned unasked is called again.
const (
	firstPause   = 100 * time.Millisecond
	longestPause = 30 * time.Second
)

var errMoved = fmt.Errorf("%w: the key is moving to another member, or is no longer listed", ErrResigned)

// steward is the goroutine that runs a shard set. It feeds the nominator, carries
// out its orders, and starts the work. Others reach it only by posting an event.
type steward struct {
	shards *Shards
	set    driver.Set
	log    *slog.Logger
	list   atomic.Pointer[[]string] // the latest, until the nominator has it
	report atomic.Pointer[status.Shards]
	wake   chan struct{}
	done   chan struct{}

	mutex   sync.Mutex
	inbox   []func()
	retired bool

	// The rest belongs to the goroutine, and to the events that it runs.
	nominator *shard.Nominator
	now       shard.Time
	shift     *shift // nil outside Lead
	problem   error  // nil while healthy
	note      string
	leases    map[string]*driver.Lease
	spent     []spent                  // to release at the end of this round
	pauses    map[string]time.Duration // for keys whose work last returned unasked
	logged    int                      // the count of leases last logged
}

// shift is one call of Lead.
type shift struct {
	ctx  context.Context
	work func(context.Context, string, Tenure) error
	over chan struct{}
}

type spent struct {
	key   string
	lease *driver.Lease
}

// setHost is a shard set as its arbiter sees it.
type setHost struct{ *Shards }

func (h setHost) Synced(synced bool) {
	h.directory.setSynced(synced)
	h.steward.post(func() { h.steward.nominator.Synced(h.steward.now, synced) })
}

func (h setHost) SeeMember(name, note string) {
	address := shard.Address(note)
	if driver.CheckAdvertise(address) != nil {
		address, note = "", "?" // present, and unreadable
	}
	h.directory.seeMember(name, address, note != "")
	h.steward.post(func() { h.steward.nominator.SeeMember(h.steward.now, name, note) })
}

func (h setHost) SeeOwner(key string, view driver.View) {
	h.directory.seeOwner(key, view)
	owner := view.Leader
	h.steward.post(func() { h.steward.nominator.SeeOwner(h.steward.now, key, owner) })
}

func (h setHost) Taken(key string, lease *driver.Lease) {
	if !h.steward.post(func() { h.steward.taken(key, lease) }) && lease != nil {
		lease.End() // leaving the set hands it back
	}
}

func newSteward(s *Shards, chosen choices) *steward {
	w := &steward{
		shards: s, log: chosen.Logger.With("shards", s.name), wake: make(chan struct{}, 1), done: make(chan struct{}),
		nominator: shard.New(chosen.Name, chosen.Advertise, shard.Time(chosen.TTL)), problem: chosen.problem,
		leases: map[string]*driver.Lease{}, pauses: map[string]time.Duration{},
	}
	w.publish()
	return w
}

// post has the steward run an event, and reports false if it has retired.
func (w *steward) post(event func()) bool {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if !w.retired {
		w.inbox = append(w.inbox, event)
		w.nudge()
	}
	return !w.retired
}

func (w *steward) nudge() {
	select {
	case w.wake <- struct{}{}:
	default:
	}
}

func (w *steward) run() {
	defer close(w.done)
	alarm := time.NewTimer(time.Hour)
	defer alarm.Stop()
	for {
		w.mutex.Lock()
		events := w.inbox
		w.inbox, w.retired = nil, w.shards.open.Err() != nil && len(w.leases) == 0
		last := w.retired
		w.mutex.Unlock()

		wake := w.round(events)
		if last {
			w.nominator.Synced(w.now, false)
			w.publish()
			return
		}
		if alarm.Stop(); wake != shard.Never {
			alarm.Reset(time.Duration(wake) - w.shards.node.member.Clock())
		}
		if w.shards.open.Err() == nil || len(w.leases) > 0 {
			select {
			case <-w.wake:
			case <-alarm.C:
			}
		}
	}
}

// round runs events and the orders that follow, and returns when to run again.
func (w *steward) round(events []func()) shard.Time {
	w.now = shard.Time(w.shards.node.member.Clock())
	if keys := w.list.Swap(nil); keys != nil {
		w.nominator.List(w.now, *keys)
	}
	for _, event := range events {
		event()
	}
	refusal := w.refusal()
	w.nominator.Serve(w.now, refusal == nil)
	orders := w.nominator.Step(w.now)

	// The note goes first, so that the others know why the keys come free.
	if orders.Note != w.note {
		w.note = orders.Note
		w.set.Announce(w.note)
	}
	for _, s := range w.spent {
		w.set.Release(s.key, s.lease)
	}
	w.spent = nil
	for _, key := range orders.Shed {
		w.leases[key].Stop(cmp.Or(refusal, errMoved))
	}
	for _, key := range orders.Take {
		w.set.Take(key)
	}
	w.publish()
	if orders.AtRest {
		w.rest()
	}
	if w.shift != nil && w.ended() != nil && len(w.leases) == 0 {
		close(w.shift.over)
		w.shift = nil
	}
	return orders.Wake
}

// ended returns why Lead must return, if it must.
func (w *steward) ended() error {
	if w.shift == nil {
		return ErrResigned
	}
	return cmp.Or(context.Cause(w.shift.ctx), context.Cause(w.shards.open))
}

// refusal returns why this member should own no key, if it should not.
func (w *steward) refusal() error {
	if err := w.ended(); err != nil || w.problem == nil {
		return err
	}
	return fmt.Errorf("%w: unhealthy: %w", ErrResigned, w.problem)
}

func (w *steward) taken(key string, lease *driver.Lease) {
	keep := w.nominator.Taken(w.now, key, lease != nil)
	if lease == nil {
		return
	}
	if !keep || w.refusal() != nil {
		lease.Stop(ErrResigned)
		lease.End()
		w.release(key, lease)
		return
	}
	w.leases[key] = lease
	w.shards.directory.hold(key, lease)
	go w.serve(w.shift, key, lease, w.pauses[key])
	delete(w.pauses, key)
}

func (w *steward) release(key string, lease *driver.Lease) {
	delete(w.leases, key)
	w.shards.directory.hold(key, nil)
	w.nominator.Released(key)
	w.spent = append(w.spent, spent{key, lease})
}

// serve runs a key's work for one lease, on a goroutine of its own. It holds the
// lease through the pause: a key left free would go to another member, which would
// then give up a sound key to even the counts.
func (w *steward) serve(call *shift, key string, lease *driver.Lease, pause time.Duration) {
	var next time.Duration
	defer func() {
		lease.End()
		w.post(func() {
			if w.release(key, lease); next > 0 {
				w.pauses[key] = next
			}
		})
	}()
	ctx, cancel := context.WithCancelCause(call.ctx)
	defer cancel(nil)
	defer context.AfterFunc(lease.Stopping(), func() { cancel(lease.Cause()) })()
	defer w.shards.node.sentry.watch(lease)()
	if pause > 0 {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
		}
	}
	if ctx.Err() != nil || lease.Cause() != nil || untilLost(lease) <= 0 {
		return
	}
	began := time.Now()
	err := call.work(ctx, key, Tenure{lease: lease})

	if untilLost(lease) <= 0 {
		lease.Lose() // the work may have seen the lapse before the sentry
	}
	if lease.Stop(cmp.Or(context.Cause(ctx), errReturned)); errors.Is(lease.Cause(), errReturned) {
		if next = min(max(2*pause, firstPause), longestPause); time.Since(began) >= longestPause {
			next = firstPause
		}
		w.log.Warn("the work on a key returned unasked", "key", key, "error", err, "again_in", next.String())
	}
}

func (w *steward) publish() {
	report := w.nominator.Summary()
	report.Name, report.Owned = w.shards.name, len(w.leases)
	w.report.Store(&report)
}

// rest tidies up after a spell of change. A line for each key would flood the log,
// so it logs the count.
func (w *steward) rest() {
	report := w.report.Load()
	for key := range w.pauses {
		if !w.nominator.Seeks(key) {
			delete(w.pauses, key)
		}
	}
	if report.Owned != w.logged {
		w.logged = report.Owned
		w.log.Info("share changed", "owned", report.Owned, "keys", report.Keys, "members", len(report.Members))
	}
}
