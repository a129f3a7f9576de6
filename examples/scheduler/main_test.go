package main

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings/hustingstest"
)

func TestEachTickRunsOnceOnTheLeader(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := hustingstest.New(hustingstest.Config{})
		defer cluster.Close()
		type run struct {
			member string
			tick   time.Time
		}
		runs := make(chan run, 100)
		var running atomic.Int32
		var members sync.WaitGroup
		defer members.Wait()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		for _, name := range []string{"a", "b", "c"} {
			node := cluster.Node(name)
			members.Go(func() {
				err := schedule(ctx, node, func(ctx context.Context, tick time.Time, _ uint64) {
					if running.Add(1) > 1 {
						t.Errorf("%s started a job while another was running", name)
					}
					defer running.Add(-1)
					runs <- run{name, tick}
					select {
					case <-time.After(4 * time.Second):
					case <-ctx.Done():
					}
				})
				if err != nil && !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			})
		}

		last := <-runs
		next := func(after string, moves bool) {
			t.Helper()
			got := <-runs
			if got.tick.Sub(last.tick) != 5*time.Second || (got.member != last.member) != moves {
				t.Errorf("after %s, %v followed %v", after, got, last)
			}
			last = got
		}
		next("no fault", false)
		cluster.Partition(last.member) // the successor comes before the next tick, and must not repeat this one
		next("a cut during a job", true)
		cluster.Heal()
		next("the cut healed", false)
		time.Sleep(4900 * time.Millisecond)
		cluster.Partition(last.member) // the next tick comes while nobody can claim it
		next("a cut just before a tick", true)
	})
}
