package hustings_test

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
	"weak"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/status"
)

const miserTTL = time.Second

// miser is an arbiter, and its only seat. It grants at once, and never renews.
type miser struct {
	driver.Seat
	log       slog.Handler
	granted   time.Duration
	settings  driver.Settings
	host      driver.Host
	suspended atomic.Int64
}

func (*miser) Kind() string          { return "miser" }
func (*miser) Close() error          { return nil }
func (*miser) Leave() error          { return nil }
func (*miser) Release(*driver.Lease) {}

func (m *miser) Member() driver.Member {
	awake := clock.Go()
	return driver.Member{Name: "a", TTL: miserTTL, Logger: slog.New(m.log), Clock: func() driver.Instant {
		return awake() + time.Duration(m.suspended.Load())
	}}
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

func TestABlockedLogLosesLinesAndCountsThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		unread, log := io.Pipe()
		defer unread.Close()
		election, began := (&miser{log: slog.NewTextHandler(log, nil)}).election(t), time.Now()
		const tenures = 3000 // two lines each
		for range tenures {
			_ = election.Lead(t.Context(), func(context.Context, hustings.Tenure) error { return nil })
			synctest.Wait()
		}
		const kept = 4096 + 1 // in the queue, and in the handler
		if lost := election.Counters().LostLogLines; lost != 2*tenures-kept || time.Since(began) > 0 {
			t.Errorf("%d lines were lost, and the work waited %v", lost, time.Since(began))
		}
	})
}

func TestWorkIsStoppedOnWakingFromASuspend(t *testing.T) {
	const ttl = 15 * time.Second
	for slept, stopsIn := range map[time.Duration]time.Duration{time.Hour: 0, 10 * time.Second: 950 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			arbiter := &miser{log: slog.DiscardHandler}
			node, _ := hustings.Open(arbiter)
			election, _ := node.Election("job", hustings.WithTTL(ttl))
			ctx, cancel := context.WithCancel(t.Context())
			_ = election.Lead(ctx, func(ctx context.Context, _ hustings.Tenure) error {
				defer cancel()
				arbiter.suspended.Store(int64(slept)) // which timers do not count
				woke := time.Now()
				if <-ctx.Done(); time.Since(woke) < stopsIn || time.Since(woke) > max(stopsIn, 100*time.Millisecond) || !errors.Is(context.Cause(ctx), hustings.ErrLost) {
					t.Errorf("after a suspend of %v the work ran for %v, and ended with %v", slept, time.Since(woke), context.Cause(ctx))
				}
				return nil
			})
		})
	}
}

func TestTheZeroTenureIsOver(t *testing.T) {
	var tenure hustings.Tenure
	<-tenure.Lost()
	if !errors.Is(tenure.Check(), hustings.ErrLost) || !errors.Is(tenure.Claim(t.Context(), time.Now()), hustings.ErrLost) ||
		tenure.Token() != 0 || tenure.Remaining() != 0 || tenure.Exclusive() || tenure.Lease().Deadline() != 0 {
		t.Error("it passes for a tenure")
	}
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

func (*miser) Report() status.Report { return status.Report{Reason: "nobody has asked"} }

func TestLeaderAllocatesNothingInAVacancy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		election := (&miser{log: slog.DiscardHandler}).election(t)
		if allocations := testing.AllocsPerRun(100, func() {
			if _, err := election.Leader(); !errors.Is(err, hustings.ErrNoLeader) {
				t.Fatal(err)
			}
		}); allocations > 0 {
			t.Errorf("%v allocations", allocations)
		}
	})
}

func TestANodeForgetsAClosedElection(t *testing.T) {
	arbiter := &miser{log: slog.DiscardHandler}
	node, err := hustings.Open(arbiter)
	if err != nil {
		t.Fatal(err)
	}
	defer node.Close()
	election, err := node.Election("job")
	if err != nil || election.Close() != nil {
		t.Fatal(err)
	}
	closed := weak.Make(election)
	arbiter.host = nil
	if runtime.GC(); closed.Value() != nil {
		t.Error("the election is still in memory")
	}
}

func TestABadAddressIsRefused(t *testing.T) {
	node, err := hustings.Open(&miser{log: slog.DiscardHandler})
	if err != nil {
		t.Fatal(err)
	}
	for address, want := range map[string]string{
		strings.Repeat("x", 513): "longer than 512 bytes", "caf\xe9": "not valid UTF-8", "a\r\nb": "control character", "a\u009b": "control character",
	} {
		if _, err := node.Election("job", hustings.WithAdvertise(address)); !errors.Is(err, hustings.ErrConfig) || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gave %v", address, err)
		}
	}
}

// clerk is a miser that grants every claim that reaches it.
type clerk struct{ *miser }

func (c clerk) Join(name string, settings driver.Settings, host driver.Host) (driver.Seat, error) {
	_, err := c.miser.Join(name, settings, host)
	return c, err
}

func (clerk) Claim(context.Context, *driver.Lease, time.Time) error { return nil }

func TestOnlyATickThatHasComeIsClaimed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		node, _ := hustings.Open(clerk{&miser{log: slog.DiscardHandler}})
		election, _ := node.Election("job")
		ctx, cancel := context.WithCancel(t.Context())
		_ = election.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
			defer cancel()
			for _, tick := range []time.Time{{}, time.Now().Add(time.Hour)} {
				if err := tenure.Claim(ctx, tick); !errors.Is(err, hustings.ErrConfig) {
					t.Errorf("claiming %v gave %v", tick, err)
				}
			}
			if tick := time.Now().Add(miserTTL / 10); tenure.Claim(ctx, tick) != nil || time.Now().Before(tick) {
				t.Error("a tick that was about to come was not waited for")
			}
			if err := tenure.Claim(t.Context(), time.Now().Add(miserTTL)); !errors.Is(err, hustings.ErrLost) {
				t.Errorf("a tick after the tenure gave %v", err)
			}
			return nil
		})
	})
}
