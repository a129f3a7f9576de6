package cron

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingstest"
	"github.com/hustings/hustings/status"
)

// bed is three members on virtual time, which starts at midnight. Their TTL is 2s.
type bed struct {
	*hustingstest.Cluster
	t         *testing.T
	origin    time.Time
	runners   map[string]*Runner
	elections map[string]*hustings.Election

	mutex sync.Mutex
	runs  []run
}

// run is one start of the job, with times since midnight.
type run struct {
	member      string
	tick, began time.Duration
}

// inBed runs a test with a job that takes some time.
func inBed(t *testing.T, schedule string, config Config, takes time.Duration, test func(*bed)) {
	synctest.Test(t, func(t *testing.T) {
		b := &bed{
			Cluster: hustingstest.New(hustingstest.Config{TTL: 2 * time.Second}), t: t, origin: time.Now(),
			runners: map[string]*Runner{}, elections: map[string]*hustings.Election{},
		}
		var members sync.WaitGroup
		defer members.Wait()
		defer b.Close()
		for _, name := range []string{"a", "b", "c"} {
			e, err := b.Node(name).Election("job")
			if err != nil {
				t.Fatal(err)
			}
			config.Schedule, config.Log = parse(t, schedule), slog.New(slog.NewTextHandler(t.Output(), nil)).With("member", name)
			config.Resign, config.Changed, config.Job = e.Resign, func() {}, b.job(name, takes)
			runner := New(config)
			b.runners[name], b.elections[name] = runner, e
			members.Go(func() {
				if err := e.Lead(t.Context(), runner.Work); err != nil && !errors.Is(err, hustings.ErrClosed) {
					t.Error(err)
				}
			})
		}
		test(b)
	})
}

func (b *bed) job(member string, takes time.Duration) Job {
	return func(ctx context.Context, _ hustings.Tenure, tick time.Time) (*int, error) {
		b.mutex.Lock()
		b.runs = append(b.runs, run{member, tick.Sub(b.origin), time.Since(b.origin)})
		b.mutex.Unlock()
		select {
		case <-time.After(takes):
			return new(0), nil
		case <-ctx.Done():
			return nil, nil
		}
	}
}

func (b *bed) until(at time.Duration) {
	time.Sleep(time.Until(b.origin.Add(at)))
	synctest.Wait()
}

// ran requires the runs so far to be of these ticks, in seconds, and returns them.
func (b *bed) ran(seconds ...int) []run {
	b.t.Helper()
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !slices.EqualFunc(b.runs, seconds, func(r run, s int) bool { return r.tick == time.Duration(s)*time.Second }) {
		b.t.Fatalf("the runs are %v, not of the ticks %v", b.runs, seconds)
	}
	return slices.Clone(b.runs)
}

func (b *bed) counted(want map[status.Outcome]uint64) {
	b.t.Helper()
	got := map[status.Outcome]uint64{}
	for _, runner := range b.runners {
		for outcome, count := range runner.Status().Outcomes {
			got[outcome] += count
		}
	}
	if !maps.Equal(got, want) {
		b.t.Errorf("the outcomes are %v, not %v", got, want)
	}
}

var usual = Config{MaxLate: time.Minute, StopTimeout: 30 * time.Second}

func TestEachTickRunsOnceAndOnTime(t *testing.T) {
	inBed(t, "@every 10s", usual, time.Second, func(b *bed) {
		b.until(25 * time.Second)
		first := b.ran(10, 20)[0].member
		b.elections[first].Resign()
		b.until(35 * time.Second)
		runs := b.ran(10, 20, 30)
		if runs[2].member == first || slices.ContainsFunc(runs, func(r run) bool { return r.began != r.tick }) {
			b.t.Errorf("%s resigned, and the runs are %v", first, runs)
		}
		b.counted(map[status.Outcome]uint64{status.Succeeded: 3})
		report, tick := b.runners[runs[2].member].Status(), b.origin.Add(30*time.Second)
		if !report.LastTick.Time.Equal(tick) || report.LastTick.Outcome != status.Succeeded || *report.LastRun.ExitCode != 0 ||
			!report.LastSuccess.Equal(tick) || !report.NextTick.Equal(tick.Add(10*time.Second)) {
			b.t.Errorf("the status is %+v", report)
		}
	})
}

func TestASuccessorRunsTheLatestMissedTick(t *testing.T) {
	inBed(t, "@every 10s", usual, time.Second, func(b *bed) {
		b.until(15 * time.Second)
		b.Partition("a")
		b.Partition("b")
		b.until(33 * time.Second)
		b.Heal()
		b.until(45 * time.Second)
		if late := b.ran(10, 30, 40)[1]; late.began < 33*time.Second {
			b.t.Errorf("%v ran with no majority", late)
		}
	})
}

func TestATickPastTheLimitIsReportedAndNotRun(t *testing.T) {
	inBed(t, "@every 10s", Config{}, time.Second, func(b *bed) {
		b.until(19800 * time.Millisecond)
		b.Crash(b.ran(10)[0].member)
		b.until(35 * time.Second)
		b.ran(10, 30)
		b.counted(map[status.Outcome]uint64{status.Succeeded: 2, status.Missed: 1})
	})
}

func TestASkippedTickStaysSkippedAfterAHandover(t *testing.T) {
	inBed(t, "@every 10s", usual, 15*time.Second, func(b *bed) {
		b.until(22 * time.Second)
		first := b.ran(10)[0].member
		if report := b.runners[first].Status(); report.LastTick.Outcome != status.Skipped || report.LastRun.Outcome != status.Running {
			b.t.Errorf("the status is %+v", report)
		}
		b.elections[first].Resign()
		b.until(31 * time.Second)
		if b.ran(10, 30)[1].member == first {
			b.t.Error("the lead did not move")
		}
		b.counted(map[status.Outcome]uint64{status.Succeeded: 1, status.Skipped: 1})
	})
}

func TestAHandoverWaitsNoLongerThanTheStopTimeout(t *testing.T) {
	inBed(t, "@every 1m", usual, time.Hour, func(b *bed) {
		b.until(65 * time.Second)
		b.elections[b.ran(60)[0].member].Resign()
		b.until(94 * time.Second)
		b.counted(map[status.Outcome]uint64{})
		b.until(95 * time.Second)
		b.counted(map[status.Outcome]uint64{status.Stopped: 1})
	})
}

func TestALossStopsTheJobAndItDoesNotRunAgain(t *testing.T) {
	inBed(t, "@every 1m", usual, time.Hour, func(b *bed) {
		b.until(65 * time.Second)
		b.Partition(b.ran(60)[0].member)
		b.until(67 * time.Second)
		b.counted(map[status.Outcome]uint64{status.Stopped: 1})
		b.until(121 * time.Second)
		b.ran(60, 120)
	})
}

// A resignation at the very moment of a tick races with its claim.
func TestNoTickIsLostToAHandover(t *testing.T) {
	inBed(t, "@every 10s", usual, time.Second, func(b *bed) {
		var want []int
		for second := 10; second <= 500; second += 10 {
			want = append(want, second)
			time.Sleep(time.Until(b.origin.Add(time.Duration(second) * time.Second)))
			for _, e := range b.elections {
				e.Resign()
			}
		}
		b.until(505 * time.Second)
		b.ran(want...)
		b.counted(map[status.Outcome]uint64{status.Succeeded: uint64(len(want))})
	})
}
