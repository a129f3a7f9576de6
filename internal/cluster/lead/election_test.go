package lead_test

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/cluster/lead"
)

var settings = lead.Settings{TTL: time.Second, Grace: time.Second / 4}

// miser grants at once, and never renews.
type miser struct {
	lead.Arbiter
	now clock.Clock
}

func (m miser) Acquire(context.Context) (*lead.Term, error) {
	return lead.NewTerm(m.now, settings, lead.Win{Token: 1, Sent: m.now()}), nil
}

func (miser) Release(*lead.Term) {}

// fullPipe takes longer than a lease to accept each line.
type fullPipe struct{}

func (fullPipe) Write(line []byte) (int, error) {
	time.Sleep(2 * settings.TTL)
	return len(line), nil
}

func TestWorkDoesNotStartIfTheLeaseEndedWhileTheLogBlocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		election := lead.New("job", settings, miser{now: clock.Go()}, slog.New(slog.NewTextHandler(fullPipe{}, nil)))
		ctx, cancel := context.WithTimeout(t.Context(), 5*settings.TTL)
		defer cancel()
		_ = election.Lead(ctx, func(_ context.Context, term *lead.Term) error {
			t.Errorf("work began with %v of its lease left", term.Remaining())
			return nil
		})
	})
}

func TestDrainingWorkIsToldOfALoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		election := lead.New("job", settings, miser{now: clock.Go()}, slog.New(slog.DiscardHandler))
		ctx, cancel := context.WithCancel(t.Context())
		_ = election.Lead(ctx, func(ctx context.Context, term *lead.Term) error {
			cancel()
			<-ctx.Done()
			if <-term.Lost(); term.Remaining() != settings.Grace {
				t.Errorf("told with %v left, want the grace of %v", term.Remaining(), settings.Grace)
			}
			return nil
		})
	})
}
