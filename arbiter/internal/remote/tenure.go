package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/hustings/hustings/driver"
)

// Bid is a bid that has won.
type Bid struct {
	ID       string
	Token    uint64
	Revision uint64        // of the write that it began with
	Sent     time.Duration // when the request that the lease counts from was sent
	Ticket   []byte
	// Renew returns nil only if the lease now lasts a TTL from when it was called. It
	// is nil if the arbiter extends the lease itself, together with others.
	Renew func(context.Context) error
	// Announce, unless it is nil, tells the others that the tenure has begun. The
	// work does not wait for it.
	Announce func(context.Context) error
	// Claim makes one conditional write. It returns [driver.ErrClaimed] or [ErrGone] if it cannot.
	Claim func(context.Context, Claim) error
}

type tenure struct {
	Bid
	term    *driver.Lease
	stop    context.CancelFunc
	stopped chan struct{}
	over    bool // guarded by the member's mutex
}

// heed acts on what the arbiter says of the tenure between renewals.
func (t *tenure) heed(sight Sight) {
	switch {
	case sight.Revision < t.Revision: // from before it began
	case sight.Holder.ID != t.ID:
		t.term.End() // no grace: a successor may be at work already
	case sight.Resign:
		t.term.Stop(driver.ErrResigned)
	}
}

// Hold starts a term, and renews it until it is lost or [Member.Drop] is called.
func (m *Member) Hold(bid Bid) *driver.Lease {
	term := driver.NewLease(m.Settings, driver.Grant{Token: bid.Token, Sent: bid.Sent, Ticket: bid.Ticket})
	ctx, stop := context.WithCancel(context.Background())
	held := &tenure{Bid: bid, term: term, stop: stop, stopped: make(chan struct{})}
	m.mutex.Lock()
	m.tenure = held
	m.notify()
	m.mutex.Unlock()

	go func() {
		defer close(held.stopped)
		var announcing sync.WaitGroup
		defer announcing.Wait()
		defer stop()
		if bid.Announce != nil {
			announcing.Go(func() { m.proclaim(ctx, bid) })
		}
		if err := m.renew(ctx, term, bid); err != nil {
			m.log.Warn("the lease was not renewed", "token", bid.Token, "error", err)
		}
		m.mutex.Lock()
		defer m.mutex.Unlock()
		held.over = true
		m.notify()
	}()
	return term
}

func (m *Member) proclaim(ctx context.Context, bid Bid) {
	if err := Persist(ctx, func(ctx context.Context) error { return m.Attempt(ctx, bid.Announce) }); IsFatal(err) {
		m.Warn(fmt.Sprint("the others cannot be told that this member leads: ", err))
	}
}

// Drop stops renewing, and returns once no renewal is under way.
func (m *Member) Drop() {
	m.mutex.Lock()
	held := m.tenure
	m.mutex.Unlock()
	held.stop()
	<-held.stopped
}

// renew returns the failure, if any, that came last before the term ended.
func (m *Member) renew(ctx context.Context, term *driver.Lease, bid Bid) (failure error) {
	if bid.Renew == nil {
		select {
		case <-term.Lost():
		case <-ctx.Done():
		}
		return nil
	}
	interval := RenewalInterval(m.Settings.TTL)
	pause := bid.Sent + interval - m.Now()
	for Sleep(ctx, pause) && term.Remaining() > term.Grace() {
		sent := m.Now()
		err := m.Attempt(ctx, bid.Renew)
		switch {
		case errors.Is(err, ErrGone):
			term.End()
			return err
		case ctx.Err() != nil:
			if errors.Is(term.Cause(), driver.ErrLost) {
				return failure
			}
			return nil
		case err != nil:
			failure, pause = err, max(sent+renewalRetry(m.Settings.TTL)-m.Now(), askedPause(err))
		case term.Extend(sent):
			failure, pause = nil, sent+interval-m.Now()
		default:
			return errLate
		}
	}
	return failure
}

var errLate = errors.New("the answer came too late")

// Attempt runs one renewal.
func (m *Member) Attempt(ctx context.Context, renew func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, RenewalTimeout(m.Settings.TTL))
	defer cancel()
	return renew(ctx)
}
