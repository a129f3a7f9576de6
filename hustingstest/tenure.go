package hustingstest

import (
	"context"
	"log/slog"
	"sync"
	"testing"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// Tenure is a tenure with no cluster behind it, for a unit test of one function of
// work. It never runs out by itself: the test says when it ends.
type Tenure struct {
	hustings.Tenure
	ctx   context.Context
	lease *driver.Lease
}

// NewTenure returns a tenure with a token of the test's choice. It ends with the test.
func NewTenure(tb testing.TB, token uint64) *Tenure {
	tb.Helper()
	arbiter := &patron{token: token}
	node, err := hustings.Open(arbiter)
	if err != nil {
		tb.Fatal(err)
	}
	election, err := node.Election("test")
	if err != nil {
		tb.Fatal(err)
	}
	begun, over := make(chan *Tenure), make(chan struct{})
	go func() {
		_ = election.Lead(context.Background(), func(ctx context.Context, tenure hustings.Tenure) error {
			begun <- &Tenure{tenure, ctx, arbiter.lease}
			<-over
			return nil
		}) // it returns only when the node closes
	}()
	tb.Cleanup(func() {
		close(over)
		_ = node.Close() // a patron has nothing to fail
	})
	return <-begun
}

// Context returns the context that the work would be given.
func (t *Tenure) Context() context.Context { return t.ctx }

// Resign cancels the context with [hustings.ErrResigned]. The lease holds, so the work may drain.
func (t *Tenure) Resign() {
	t.lease.Stop(hustings.ErrResigned)
	<-t.ctx.Done()
}

// Lose begins the grace period: it cancels the context with [hustings.ErrLost] and
// closes Lost, but Check still passes.
func (t *Tenure) Lose() {
	t.lease.Lose()
	<-t.ctx.Done()
}

// End is Lose with no grace, as work finds after a long pause: Check fails.
func (t *Tenure) End() {
	t.lease.End()
	<-t.ctx.Done()
}

// patron is an arbiter, and its only seat, that grants one lease on a clock that stands still.
type patron struct {
	token    uint64
	settings driver.Settings
	lease    *driver.Lease

	mutex   sync.Mutex
	claimed time.Time
}

func (*patron) Kind() string          { return "hustingstest" }
func (*patron) Close() error          { return nil }
func (*patron) Release(*driver.Lease) {}
func (*patron) Report() status.Report { return status.Report{} }
func (*patron) Leave() error          { return nil }

func (*patron) Member() driver.Member {
	return driver.Member{Name: "test", Logger: slog.New(slog.DiscardHandler), Clock: func() driver.Instant { return 1 }}
}

func (p *patron) Join(_ string, settings driver.Settings, _ driver.Host) (driver.Seat, error) {
	p.settings = settings
	return p, nil
}

func (p *patron) Acquire(ctx context.Context) (*driver.Lease, error) {
	if p.lease != nil {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	p.lease = driver.NewLease(p.settings, driver.Grant{Token: p.token, Sent: p.settings.Clock()})
	return p.lease, nil
}

func (p *patron) Claim(_ context.Context, lease *driver.Lease, tick time.Time) error {
	select {
	case <-lease.Lost():
		return driver.ErrLost
	default:
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !tick.After(p.claimed) {
		return driver.ErrClaimed
	}
	p.claimed = tick
	return nil
}
