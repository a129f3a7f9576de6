package hustings_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingstest"
)

func TestAHandoverWaitsForHolds(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		first, a := s.leadAll(), s.elections["a"]
		if _, done, ok := s.elections["b"].Hold(); ok {
			done()
			t.Error("a follower lent a tenure")
		}
		tenure, done, ok := a.Hold()
		_, twice, _ := a.Hold()
		if !ok || tenure.Token() != first.tenure.Token() || !a.Status().Serving {
			t.Fatalf("the leader lent %v, %v", tenure, ok)
		}
		twice()
		twice()

		a.Resign()
		if _, _, ok := a.Hold(); ok || a.Status().Serving {
			t.Error("a leader that drains takes more requests")
		}
		s.noChange(3 * ttl)
		if err := tenure.Check(); err != nil {
			t.Errorf("the lease was not renewed for the hold: %v", err)
		}
		done()
		s.next("b", ttl/10)
		expectError(t, tenure.Check(), hustings.ErrLost, "")
	})
}

func TestAHoldThatIsNeverDoneCannotKeepALostLease(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.leadAll()
		tenure, done, _ := s.elections["a"].Hold()
		s.Partition("a")
		s.next("b", 2*ttl)
		expectError(t, tenure.Check(), hustings.ErrLost, "")
		s.Heal()
		time.Sleep(ttl)
		s.elections["b"].Resign()
		s.next("a", ttl)
		done() // of a tenure that is long over
		s.noChange(ttl)
	})
}

func TestAwaitWaitsOutAVacancyAndADrain(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.drain = ttl
		for _, name := range []string{"a", "b", "c"} {
			s.lead(name, hustings.WithAdvertise("http://"+name))
		}
		brief, cancel := context.WithTimeout(t.Context(), ttl/2)
		defer cancel()
		_, err := s.elections["c"].Await(brief)
		expectError(t, err, hustings.ErrNoLeader, "just started")
		expectError(t, err, context.DeadlineExceeded, "")

		if leader, err := s.elections["c"].Await(t.Context()); err != nil || leader.Address != "http://a" {
			t.Fatalf("got %v, %v", leader, err)
		}
		s.next("a", ttl)
		s.elections["a"].Resign()
		if leader, err := s.elections["a"].Await(t.Context()); err != nil || leader.Address != "http://b" {
			t.Errorf("got %v, %v", leader, err)
		}

		s.Partition("c")
		time.Sleep(2 * ttl)
		time.AfterFunc(ttl, func() { _ = s.elections["c"].Close() })
		_, err = s.elections["c"].Await(t.Context())
		expectError(t, err, hustings.ErrClosed, "")
	})
}

func TestResignToNobodyFailsOnAFollowerToo(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.leadAll()
		if s.elections["b"].ResignTo("nobody") == nil {
			t.Error("there was no error")
		}
	})
}

func TestReportsAreToldOfChanges(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.lead("a")
		s.lead("b")
		s.next("a", 2*ttl)
		time.Sleep(ttl)
		// b has joined the election, and c only votes in it.
		type seen struct {
			leader  string
			reached int
		}
		latest, count := map[string]chan seen{"b": make(chan seen, 1000), "c": make(chan seen, 1000)}, 0
		for name, sink := range latest {
			node := s.Node(name)
			go func() {
				for report, err := range node.Reports(t.Context(), "job") {
					var now seen
					if err == nil && report.Leader != nil {
						now.leader = *report.Leader
					}
					for _, member := range report.Members {
						if member.Reachable {
							now.reached++
						}
					}
					sink <- now
				}
			}()
		}
		expect := func(after time.Duration, want seen) {
			t.Helper()
			time.Sleep(after)
			synctest.Wait()
			for name, sink := range latest {
				var got seen
				for count = 0; len(sink) > 0; count++ {
					got = <-sink
				}
				if got != want {
					t.Errorf("%s last said %v, want %v", name, got, want)
				}
			}
		}
		if expect(10200*time.Millisecond, seen{"a", 3}); count != 11 {
			t.Errorf("%d reports in ten idle seconds", count)
		}
		// Each of these comes well before the next report would have anyway.
		s.elections["a"].Resign()
		expect(150*time.Millisecond, seen{"b", 3})
		s.Crash("a")
		expect(ttl/2-50*time.Millisecond, seen{"b", 2})
	})
}

func TestAVoterListsWhatItHasNotJoined(t *testing.T) {
	inBubble(t, hustingstest.Config{}, func(t *testing.T, s *service) {
		s.lead("a", hustings.WithAdvertise("here"))
		set, err := s.Node("b").Shards("job")
		if err != nil || set.Set([]string{"x", "y", "z"}) != nil {
			t.Fatal(err)
		}
		go set.Lead(t.Context(), func(ctx context.Context, _ string, _ hustings.Tenure) error { //nolint:errcheck // it ends with the test
			<-ctx.Done()
			return ctx.Err()
		})
		check := func(keys int) {
			t.Helper()
			time.Sleep(3 * ttl)
			got, err := s.Node("c").List(t.Context())
			if err != nil || got.Partial || len(got.Elections) != 1 || got.Elections[0].LeaderAddress != "here" ||
				len(got.ShardSets) != 1 || got.ShardSets[0].Set != "job" || got.ShardSets[0].Owners["b"] != keys {
				t.Errorf("got %+v, %v", got, err)
			}
		}
		check(3)
		_ = set.Set([]string{"x"})
		check(1)
		if _, err := s.Node("c").Status(t.Context(), "other"); !errors.Is(err, hustings.ErrNoElection) {
			t.Errorf("got %v", err)
		}

		s.Partition("c")
		time.Sleep(2 * ttl)
		got, _ := s.Node("c").List(t.Context())
		if !got.Partial || len(got.Elections) != 1 || got.Elections[0].Leader != nil || len(got.ShardSets[0].Owners) > 0 {
			t.Errorf("cut off, it vouches for %+v", got)
		}
	})
}
