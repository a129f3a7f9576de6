package hustings_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/goleak"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/algorithm/clique"
	"github.com/hustings/hustings/hustingstest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const ttl = 2 * time.Second

// service is three members that each run work under one election. In a synctest
// bubble, sleeping only moves the virtual clock.
type service struct {
	*hustingstest.Cluster
	t         *testing.T
	elections map[string]*hustings.Election
	started   chan *spell
	drain     time.Duration
}

// spell is one call of the work.
type spell struct {
	name   string
	ctx    context.Context
	tenure hustings.Tenure
	began  time.Time
	ended  chan time.Time
}

func inBubble(t *testing.T, config hustingstest.Config, test func(*testing.T, *service)) {
	synctest.Test(t, func(t *testing.T) {
		cluster := hustingstest.New(config)
		defer cluster.Close()
		test(t, &service{
			Cluster: cluster, t: t,
			elections: map[string]*hustings.Election{}, started: make(chan *spell, 100),
		})
	})
}

func (s *service) join(name string, options ...hustings.Option) *hustings.Election {
	election, err := s.Node(name).Election("job", options...)
	if err != nil {
		s.t.Fatal(err)
	}
	s.elections[name] = election
	return election
}

func (s *service) lead(name string, options ...hustings.Option) <-chan error {
	election, result := s.join(name, options...), make(chan error, 1)
	go func() {
		result <- election.Lead(context.Background(), func(ctx context.Context, tenure hustings.Tenure) error {
			spell := &spell{name, ctx, tenure, time.Now(), make(chan time.Time, 1)}
			s.started <- spell
			<-ctx.Done()
			time.Sleep(s.drain)
			spell.ended <- time.Now()
			return ctx.Err()
		})
	}()
	return result
}

func (s *service) leadAll(options ...hustings.Option) *spell {
	for _, name := range []string{"a", "b", "c"} {
		s.lead(name, options...)
	}
	return s.next("a", ttl+ttl/10)
}

func (s *service) next(want string, within time.Duration) *spell {
	s.t.Helper()
	select {
	case spell := <-s.started:
		if spell.name != want {
			s.t.Fatalf("%s leads, want %s", spell.name, want)
		}
		synctest.Wait()
		return spell
	case <-time.After(within):
		s.t.Fatalf("%s does not lead within %v", want, within)
		return nil
	}
}

func (s *service) noChange(d time.Duration) {
	s.t.Helper()
	select {
	case spell := <-s.started:
		s.t.Fatalf("%s was elected", spell.name)
	case <-time.After(d):
	}
}

func expectError(t *testing.T, got, want error, words string) {
	t.Helper()
	if !errors.Is(got, want) || !strings.Contains(got.Error(), words) {
		t.Errorf("got error %q, want %q with the words %q", got, want, words)
	}
}

func TestCutOffLeaderStopsAGraceBeforeItsSuccessorStarts(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		first := s.leadAll()
		s.Partition("a")
		second := s.next("b", ttl+ttl/10)
		expectError(t, context.Cause(first.ctx), hustings.ErrLost, "")
		if gap := second.began.Sub(<-first.ended); gap < ttl/4 {
			t.Errorf("told to stop only %v before the successor started", gap)
		}
		if second.tenure.Token() <= first.tenure.Token() || !second.tenure.Exclusive() {
			t.Error("the second tenure is not exclusive, or its token did not rise")
		}
		s.Heal()
		s.noChange(5 * ttl)
		expectError(t, first.tenure.Check(), hustings.ErrLost, "")
		s.elections["b"].Resign()
		s.next("a", ttl/100) // so Lead campaigned again
	})
}

func TestLostTenureIsNotRevivedByAHealedNetwork(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.drain = 5 * ttl
		first := s.leadAll()
		s.Partition("a")
		<-first.ctx.Done()
		s.Heal()
		s.next("b", 2*ttl)
		expectError(t, first.tenure.Check(), hustings.ErrLost, "")
	})
}

func TestResignationKeepsTheLeaseWhileTheWorkDrains(t *testing.T) {
	inBubble(t, hustingstest.Config{Durable: true}, func(t *testing.T, s *service) {
		s.drain = 5 * ttl
		first := s.leadAll()
		s.elections["a"].Resign()
		s.noChange(s.drain - time.Millisecond)
		expectError(t, context.Cause(first.ctx), hustings.ErrResigned, "")
		if err := first.tenure.Check(); err != nil {
			t.Errorf("while draining: %v", err)
		}
		s.next("b", 2*time.Millisecond)
	})
}

func TestResignToAnHeir(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.leadAll()
		s.elections["b"].SetHealth(errors.New("lagging"))
		synctest.Wait()
		for heir, want := range map[string]string{"b": "unhealthy", "a": "it is the leader", "z": "no member has that name"} {
			if err := s.elections["a"].ResignTo(heir); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("resigning to %s: got %v, want %q", heir, err, want)
			}
		}
		s.elections["b"].SetHealth(nil)
		s.noChange(ttl)
		if err := s.elections["a"].ResignTo("c"); err != nil {
			t.Fatal(err)
		}
		s.next("c", time.Millisecond)
	})
}

func TestUnhealthyLeaderHandsOverToTheFreshest(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		first, lagging := s.leadAll(), errors.New("lagging")
		if err := s.elections["c"].SetPriority(7); err != nil {
			t.Fatal(err)
		}
		s.noChange(3 * ttl) // nobody pre-empts
		s.elections["a"].SetHealth(lagging)
		s.next("c", time.Millisecond)
		expectError(t, context.Cause(first.ctx), hustings.ErrResigned, "unhealthy")
		expectError(t, context.Cause(first.ctx), lagging, "")
	})
}

func TestPreemptionIsAnOrderlyHandover(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		first := s.leadAll(hustings.WithPreemption(3*ttl), hustings.WithNominator(clique.Bully()))
		_ = s.elections["c"].SetPriority(1)
		s.noChange(3*ttl - time.Millisecond)
		s.next("c", 2*time.Millisecond)
		expectError(t, context.Cause(first.ctx), hustings.ErrResigned, "pre-empted by c")
	})
}

func TestPanicReleasesTheLease(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.lead("b")
		var tenure hustings.Tenure
		func() {
			defer func() {
				if recover() != "boom" {
					t.Error("the panic did not reach Lead's caller")
				}
			}()
			_ = s.join("a").Lead(t.Context(), func(_ context.Context, held hustings.Tenure) error {
				tenure = held
				panic("boom")
			})
		}()
		s.next("b", time.Millisecond)
		expectError(t, tenure.Check(), hustings.ErrLost, "")
	})
}

func TestLeadReturns(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		done, election := errors.New("done"), s.join("a")
		expectError(t, election.Lead(t.Context(), func(ctx context.Context, _ hustings.Tenure) error {
			expectError(t, election.Lead(ctx, nil), hustings.ErrBusy, "")
			return done
		}), done, "")

		leader := s.lead("b")
		first := s.next("b", ttl)
		ctx, cancel := context.WithTimeout(t.Context(), 3*ttl)
		defer cancel()
		expectError(t, election.Lead(ctx, nil), context.DeadlineExceeded, "")

		standby := s.lead("c")
		synctest.Wait()
		_ = s.Node("b").Close()
		expectError(t, context.Cause(first.ctx), hustings.ErrClosed, "")
		expectError(t, <-leader, hustings.ErrClosed, "")
		s.next("c", time.Millisecond)
		s.Crash("c")
		expectError(t, <-standby, hustings.ErrClosed, "")
		_, err := s.Node("c").Election("another")
		expectError(t, err, hustings.ErrClosed, "")
	})
}

func TestSlowWatcherHoldsNothingUpAndGetsTheLatest(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.leadAll()
		ctx, cancel := context.WithCancel(t.Context())
		unread := s.elections["a"].Watch(ctx)
		s.elections["a"].Resign()
		s.next("b", time.Millisecond)
		s.elections["b"].Resign()
		last := s.next("c", time.Millisecond)
		if got, want := <-unread, (hustings.Leader{Name: "c", Token: last.tenure.Token()}); got != want {
			t.Errorf("got %v, want %v", got, want)
		}
		cancel()
		if stray, open := <-unread; open {
			t.Errorf("got %v after the context ended", stray)
		}
	})
}

func TestLateJoinerIsToldOfTheSittingLeader(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.lead("a")
		s.next("a", 2*ttl)
		election := s.join("b")
		synctest.Wait()
		if got := <-election.Watch(t.Context()); got.Name != "a" {
			t.Errorf("got %v", got)
		}
	})
}

func TestNoLeaderSaysWhy(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		because := func(words string) {
			t.Helper()
			_, err := s.elections["c"].Leader()
			expectError(t, err, hustings.ErrNoLeader, words)
		}
		s.lead("c", hustings.WithHealth(errors.New("cold")))
		s.noChange(ttl / 2)
		because("a, b, c just started and must wait out any earlier lease: a majority can vote in 1s")
		s.noChange(ttl)
		because("no member can lead: a (not in this election), b (not in this election), c (unhealthy)")
		s.lead("a")
		s.next("a", ttl)
		s.Crash("a")
		s.Partition("b")
		s.noChange(ttl/2 + time.Millisecond)
		because("2 of 3 voters unreachable: a (down), b (cut off)")
	})
}

func TestAvailableModeIsNotExclusive(t *testing.T) {
	inBubble(t, hustingstest.Config{Mode: hustings.ModeAvailable}, func(t *testing.T, s *service) {
		first := s.leadAll()
		s.Partition("a")
		second := s.next("b", ttl+ttl/10)
		if first.tenure.Check() != nil || second.tenure.Exclusive() {
			t.Error("want two leaders that know that they are not exclusive")
		}
		s.Heal()
		s.noChange(ttl)
		expectError(t, context.Cause(second.ctx), hustings.ErrLost, "")
		if err := first.ctx.Err(); err != nil {
			t.Errorf("the better leader was stopped: %v", err)
		}
	})
}

func TestElectionWithItsOwnTTL(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(_ *testing.T, s *service) {
		const short = ttl / 20
		s.lead("a", hustings.WithTTL(short))
		s.lead("b", hustings.WithTTL(short)) // and c, which only votes, must keep up
		s.next("a", ttl+short)
		s.noChange(ttl)
		s.Crash("a")
		s.next("b", short+short/10)
	})
}

func TestCheckAllocatesNothing(t *testing.T) {
	node := startAlone()
	defer node.Close()
	election, _ := node.Election("job")
	_ = election.Lead(t.Context(), func(_ context.Context, tenure hustings.Tenure) error {
		if allocations := testing.AllocsPerRun(100, func() { _ = tenure.Check() }); allocations != 0 {
			t.Errorf("Check allocates %v times", allocations)
		}
		return nil
	})
}

func BenchmarkCheck(b *testing.B) {
	node := startAlone()
	defer node.Close()
	election, _ := node.Election("job")
	_ = election.Lead(b.Context(), func(_ context.Context, tenure hustings.Tenure) error {
		b.ReportAllocs()
		for b.Loop() {
			if err := tenure.Check(); err != nil {
				b.Fatal(err)
			}
		}
		return nil
	})
}
