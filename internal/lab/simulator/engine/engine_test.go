package engine

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hustings/hustings/election"
)

// bench is a complete network of processes that only note what reaches them.
type bench struct {
	*Engine
	log []string
}

type witness struct {
	bench *bench
	node  int
}

func (w witness) note(what string) {
	w.bench.log = append(w.bench.log, fmt.Sprintf("%d:%d:%s", w.bench.Now(), w.node, what))
}
func (w witness) Start(election.Env) { w.note("start") }
func (w witness) Receive(_ election.Env, _ election.Port, m election.Message) {
	w.note(fmt.Sprint(m))
}
func (w witness) Timeout(_ election.Env, t election.Timer) { w.note(fmt.Sprint("timer", t)) }

func newBench(nodes int, config Config) *bench {
	b := &bench{}
	config.Network = Complete(nodes)
	config.New = func(node int) election.Process { return witness{b, node} }
	b.Engine = New(config)
	b.RunUntil(0)
	b.log = nil
	return b
}

func (b *bench) send(from int, after election.Duration, message election.Message) {
	b.Call(from, after, func(env election.Env) { env.Send(0, message) })
}

func (b *bench) setTimer(node int, name election.Timer, d election.Duration) {
	b.Call(node, 0, func(env election.Env) { env.SetTimer(name, d) })
}

func (b *bench) expect(t *testing.T, want string) {
	t.Helper()
	if !b.Run(1000) {
		t.Fatal("the run did not go quiet")
	}
	if got := strings.Join(b.log, " "); got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestCallbacksThenDeliveriesThenTimers(t *testing.T) {
	b := newBench(2, Config{})
	b.setTimer(1, 0, 1)
	b.send(0, 0, "a")
	b.At(1, func() { b.log = append(b.log, "callback") })
	b.expect(t, "callback 1:1:a 1:1:timer0")
}

func TestTimersAreReplacedAndStopped(t *testing.T) {
	b := newBench(1, Config{})
	b.setTimer(0, 0, 5)
	b.setTimer(0, 0, 1<<60)
	b.setTimer(0, 1, 1<<61)
	b.Call(0, 9, func(env election.Env) { env.StopTimer(1) })
	b.expect(t, "1152921504606846976:0:timer0")
	if b.Now() != 1<<60 || b.Stranded() {
		t.Errorf("a stopped timer left a mark: now %d, stranded %t", b.Now(), b.Stranded())
	}
}

func TestATimerPastTheEndOfTimeIsStranded(t *testing.T) {
	b := newBench(1, Config{})
	b.RunUntil(7)
	b.setTimer(0, 0, math.MaxInt64)
	b.expect(t, "")
	if !b.Stranded() {
		t.Error("the timer is not reported")
	}
}

func TestACrashDropsTimersCallsAndArrivals(t *testing.T) {
	b := newBench(2, Config{Conditions: Conditions{MinDelay: 3}})
	b.setTimer(1, 0, 9)
	b.Call(1, 9, func(election.Env) { t.Error("a call outlived its process") })
	b.send(0, 0, "lost")
	b.send(0, 2, "kept")
	b.At(1, func() { b.Crash(1) })
	b.At(5, func() { b.Restart(1) })
	b.expect(t, "5:1:start 5:1:kept")
}

func TestAPauseHoldsEverythingInOrder(t *testing.T) {
	b := newBench(2, Config{})
	b.setTimer(1, 0, 3)
	b.send(0, 1, "a")
	b.send(0, 4, "b")
	b.send(0, 9, "c")
	b.Call(1, 6, func(election.Env) { b.log = append(b.log, "call") })
	b.At(1, func() { b.Pause(1) })
	b.At(10, func() { b.Resume(1) })
	b.expect(t, "10:1:a 10:1:timer0 10:1:b call 10:1:c")
}

func TestACutIsOneWayAndCatchesMessagesInFlight(t *testing.T) {
	b := newBench(2, Config{})
	b.send(0, 0, "flying")
	b.send(0, 2, "cut")
	b.send(1, 2, "back")
	b.send(0, 5, "healed")
	b.At(1, func() { b.Cut(0, 1) })
	b.At(5, b.HealAll)
	b.expect(t, "3:0:back 6:1:healed")
}

func TestAHaltedProcessHearsNothing(t *testing.T) {
	b := newBench(2, Config{})
	b.setTimer(1, 0, 3)
	b.Call(1, 0, func(env election.Env) { env.Halt() })
	b.send(0, 0, "a")
	b.expect(t, "")
}

func TestTimersFollowADriftingClock(t *testing.T) {
	b := newBench(1, Config{})
	b.setTimer(0, 0, 100)
	b.At(50, func() { b.SetRate(0, TrueRate/2) })
	b.expect(t, "150:0:timer0")
	b.SetWallSkew(0, -20)
	b.ShiftClock(0, 1000)
	if b.Clock(0) != 1100 || b.Wall(0) != 130 {
		t.Errorf("clock %d, wall %d", b.Clock(0), b.Wall(0))
	}
}

func TestADeadlineIsReachedOnTheFirstPossibleTick(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		c := clock{
			since: 10, reading: election.Time(rapid.Int64Range(-99, 1<<40).Draw(t, "reading")),
			fraction: rapid.Uint64Range(0, uint64(TrueRate)-1).Draw(t, "fraction"),
			rate:     Rate(rapid.Int64Range(1000, 3_000_000).Draw(t, "rate")),
		}
		deadline := c.reading + election.Time(rapid.Int64Range(1, 1<<50).Draw(t, "wait"))
		due := c.reaches(deadline)
		before, _ := c.read(due - 1)
		at, _ := c.read(due)
		if before >= deadline || at < deadline {
			t.Fatalf("deadline %d: the clock shows %d, then %d", deadline, before, at)
		}
	})
}

// arrivals sends 0 to 999 down one link, one a tick, and returns what arrives.
func arrivals(nodes int, seed uint64, conditions Conditions) []int {
	var got []int
	b := newBench(nodes, Config{Seed: seed, Conditions: conditions, Observe: func(event Event) {
		if event.Kind == Delivered {
			got = append(got, event.Message.(int))
		}
	}})
	for i := range 1000 {
		b.send(0, election.Duration(i), i)
	}
	b.RunUntil(5000)
	return got
}

func TestLinksAreFIFOUnlessReordering(t *testing.T) {
	for _, nodes := range []int{2, 2 * DenseDegree} {
		for _, delay := range []election.Duration{5, 3 * wheelSize} {
			if got := arrivals(nodes, 1, Conditions{MaxDelay: delay}); len(got) != 1000 || !slices.IsSorted(got) {
				t.Errorf("%d nodes, delay %d: not FIFO", nodes, delay)
			}
			if got := arrivals(nodes, 1, Conditions{MaxDelay: delay, Reorder: true}); len(got) != 1000 || slices.IsSorted(got) {
				t.Errorf("%d nodes, delay %d: not reordered", nodes, delay)
			}
		}
	}
}

func TestLossAndDuplicationFollowTheirRates(t *testing.T) {
	if got := len(arrivals(2, 1, Conditions{Loss: 0.3})); got < 650 || got > 750 {
		t.Errorf("%d of 1000 arrived at 30%% loss", got)
	}
	if got := len(arrivals(2, 1, Conditions{Duplication: 0.3})); got < 1250 || got > 1350 {
		t.Errorf("%d of 1000 arrived at 30%% duplication", got)
	}
}

func TestTheSeedDecidesTheRun(t *testing.T) {
	rough := Conditions{MaxDelay: 100, Loss: 0.1, Duplication: 0.1, Reorder: true}
	first := arrivals(2, 7, rough)
	if !slices.Equal(first, arrivals(2, 7, rough)) || slices.Equal(first, arrivals(2, 8, rough)) {
		t.Error("runs are not a function of the seed")
	}
}

func TestStopAndTheStepLimitLeaveTheRestForLater(t *testing.T) {
	b := newBench(2, Config{})
	b.send(0, 0, "a")
	b.send(0, 0, "b")
	b.At(5, b.Stop)
	if b.Run(3) || len(b.log) != 1 {
		t.Fatalf("after three steps: %v", b.log)
	}
	if b.RunUntil(9) || b.Now() != 5 {
		t.Fatalf("stopped at %d", b.Now())
	}
	b.expect(t, "1:1:a 1:1:b")
}
