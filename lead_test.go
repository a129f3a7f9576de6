package hustings_test

import (
	"context"
	"log/slog"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/clock"
)

const miserTTL = time.Second

// miser is an arbiter, and its only seat. It grants at once, and never renews.
type miser struct {
	driver.Seat
	log      slog.Handler
	granted  time.Duration
	settings driver.Settings
	host     driver.Host
}

func (*miser) Kind() string          { return "miser" }
func (*miser) Close() error          { return nil }
func (*miser) Release(*driver.Lease) {}

func (m *miser) Member() driver.Member {
	return driver.Member{Name: "a", TTL: miserTTL, Logger: slog.New(m.log), Clock: clock.Go()}
}

func (m *miser) Join(_ string, settings driver.Settings, host driver.Host) (driver.Seat, error) {
	m.settings, m.host = settings, host
	return m, nil
}

func (m *miser) Acquire(context.Context) (*driver.Lease, error) {
	return driver.NewLease(m.settings, driver.Grant{Token: 1, Sent: m.settings.Clock(), TTL: m.granted}), nil
}

func (m *miser) election(t *testing.T) *hustings.Election {
	node, err := hustings.Open(m)
	if err != nil {
		t.Fatal(err)
	}
	election, err := node.Election("job")
	if err != nil {
		t.Fatal(err)
	}
	return election
}

// fullPipe takes longer than a lease to accept each line.
type fullPipe struct{}

func (fullPipe) Write(line []byte) (int, error) {
	time.Sleep(2 * miserTTL)
	return len(line), nil
}

func TestWorkDoesNotStartIfTheLeaseEndedWhileTheLogBlocked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		election := (&miser{log: slog.NewTextHandler(fullPipe{}, nil)}).election(t)
		ctx, cancel := context.WithTimeout(t.Context(), 5*miserTTL)
		defer cancel()
		_ = election.Lead(ctx, func(_ context.Context, tenure hustings.Tenure) error {
			t.Errorf("work began with %v of its lease left", tenure.Remaining())
			return nil
		})
	})
}

func TestDrainingWorkIsToldOfALoss(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		election := (&miser{log: slog.DiscardHandler}).election(t)
		ctx, cancel := context.WithCancel(t.Context())
		_ = election.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
			cancel()
			<-ctx.Done()
			if <-tenure.Lost(); tenure.Remaining() != miserTTL/4 {
				t.Errorf("told with %v left, want the grace of %v", tenure.Remaining(), miserTTL/4)
			}
			return nil
		})
	})
}

func TestAShortGrantHasAGraceInProportion(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		election := (&miser{log: slog.DiscardHandler, granted: miserTTL / 2}).election(t)
		ctx, cancel := context.WithCancel(t.Context())
		_ = election.Lead(ctx, func(_ context.Context, tenure hustings.Tenure) error {
			defer cancel()
			whole := tenure.Remaining()
			if <-tenure.Lost(); whole != 490*time.Millisecond || tenure.Remaining() != miserTTL/8 {
				t.Errorf("it began with %v, and was told to stop with %v left", whole, tenure.Remaining())
			}
			return nil
		})
	})
}

func TestLeaderAllocatesNothingWhileThereIsOne(t *testing.T) {
	arbiter := &miser{log: slog.DiscardHandler}
	election := arbiter.election(t)
	arbiter.host.See(driver.View{Leader: "b", Token: 7})
	if allocations := testing.AllocsPerRun(100, func() {
		if leader, err := election.Leader(); err != nil || leader != (hustings.Leader{Name: "b", Token: 7}) {
			t.Fatal(leader, err)
		}
	}); allocations > 0 {
		t.Errorf("%v allocations", allocations)
	}
}
