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

func TestJobsRunOnTheLeaderAlone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		cluster := hustingstest.New(hustingstest.Config{})
		defer cluster.Close()
		type run struct {
			member string
			token  uint64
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
				// The job is longer than a lease, so a failover always finds one running.
				err := schedule(ctx, node, func(ctx context.Context, token uint64) {
					if running.Add(1) > 1 {
						t.Errorf("%s started a job while another was running", name)
					}
					defer running.Add(-1)
					runs <- run{name, token}
					select {
					case <-time.After(10 * time.Second):
					case <-ctx.Done():
					}
				})
				if err != nil && !errors.Is(err, context.Canceled) {
					t.Error(err)
				}
			})
		}

		first := <-runs
		if again := <-runs; again != first {
			t.Errorf("%v ran after %v, with no fault", again, first)
		}
		cluster.Partition(first.member)
		second := <-runs
		if second.member == first.member || second.token <= first.token {
			t.Errorf("%v ran after %v was cut off", second, first)
		}
		cluster.Heal()
		if again := <-runs; again != second {
			t.Errorf("%v ran after %v, once healed", again, second)
		}
	})
}
