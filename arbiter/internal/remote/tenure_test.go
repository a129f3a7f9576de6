package remote

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings/driver"
)

const (
	ttl      = 10 * time.Second
	validity = 9800 * time.Millisecond
)

func hold(t *testing.T, renew func(context.Context) error) (*Member, *driver.Lease) {
	origin := time.Now().Add(-time.Hour)
	now := func() driver.Instant { return time.Since(origin) }
	m := &Member{
		Name: "a", Settings: driver.Settings{Member: driver.Member{TTL: ttl, Clock: now}, Grace: ttl / 4}, Now: now,
		log: slog.New(slog.DiscardHandler), changed: make(chan struct{}),
	}
	t.Cleanup(m.Drop)
	return m, m.Hold(Bid{ID: "bid", Token: 5, Revision: 5, Sent: m.Now(), Renew: renew})
}

func TestARenewalCountsFromItsSending(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m, term := hold(t, func(ctx context.Context) error {
			Sleep(ctx, time.Second)
			return ctx.Err()
		})
		<-term.Extended()
		if left := term.Deadline() - m.Now(); left != validity-time.Second {
			t.Errorf("%v is left after an answer that took a second", left)
		}
	})
}

func TestAStallOfNearlyHalfATTLIsSurvivedWheneverItBegins(t *testing.T) {
	for from := time.Duration(0); from < ttl/2; from += ttl / 100 {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now().Add(from)
			ends := began.Add(ttl * 49 / 100)
			_, term := hold(t, func(ctx context.Context) error {
				if !time.Now().Before(began) {
					Sleep(ctx, time.Until(ends))
				}
				return ctx.Err()
			})
			time.Sleep(3 * ttl)
			if term.Remaining() == 0 {
				t.Errorf("lost to a stall from %v", from)
			}
		})
	}
}

func TestNoRenewalIsSentOnceTheTermIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		m, term := hold(t, func(context.Context) error {
			if after := time.Since(began); after >= validity-ttl/4 {
				t.Errorf("a renewal was sent after %v", after)
			}
			return errors.New("no answer")
		})
		m.Show(Sight{Revision: 5, Holder: Candidate{ID: "bid", Name: "a"}, Token: 5})
		time.Sleep(2 * ttl)
		if report := m.Report(); term.Remaining() != 0 || report.Leader != nil {
			t.Errorf("%v is left, and the report is %+v", term.Remaining(), report)
		}
	})
}

func TestATenureHeedsOnlyNewsFromAfterItBegan(t *testing.T) {
	other := Candidate{ID: "other", Name: "a"}
	for name, test := range map[string]struct {
		sight Sight
		cause error
	}{
		"a predecessor": {Sight{Revision: 4, Holder: other, Resign: true}, nil},
		"a successor":   {Sight{Revision: 6, Holder: other}, driver.ErrLost},
		"a request":     {Sight{Revision: 6, Holder: Candidate{ID: "bid"}, Resign: true}, driver.ErrResigned},
	} {
		synctest.Test(t, func(t *testing.T) {
			m, term := hold(t, func(context.Context) error { return nil })
			m.Show(test.sight)
			if over := term.Remaining() == 0; !errors.Is(term.Cause(), test.cause) || over != errors.Is(test.cause, driver.ErrLost) {
				t.Errorf("after %s the cause is %v, with %v left", name, term.Cause(), term.Remaining())
			}
		})
	}
}

func TestARefusalIsFatalOnlyForAVerbThatNeverWorked(t *testing.T) {
	var m Member
	forbidden := errors.New("forbidden")
	if err := m.Outcome("list", "leases", nil, false); err != nil {
		t.Fatal(err)
	}
	if err := m.Outcome("list", "leases", forbidden, true); IsFatal(err) || !errors.Is(err, forbidden) {
		t.Errorf("a verb that has worked gives %#v", err)
	}
	if err := m.Outcome("update", "leases", forbidden, true); !IsFatal(err) || err.Error() != "update leases: forbidden" {
		t.Errorf("a new verb gives %#v", err)
	}
}
