//go:build servers && linux

package conformance

import (
	"context"
	"fmt"
	"log/slog"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/status"
)

// spreadKeys has three members share some keys at the default TTL, and then cuts one off.
func spreadKeys(b *testing.B, on remoteBed, count int) {
	const length = 10 * time.Second
	keys := make([]string, count)
	for i := range keys {
		keys[i] = fmt.Sprintf("tenant-%029d", i) // as long as a UUID
	}
	var working [3]atomic.Int64
	var begun atomic.Int64
	began := time.Now()
	for i, name := range []string{"a", "b", "c"} {
		node := on.Start(name, slog.New(slog.DiscardHandler))
		defer node.Close()
		set := must(node.Shards(subject, hustings.WithTTL(length)))
		must(0, set.Set(keys))
		go set.Lead(b.Context(), func(ctx context.Context, _ string, _ hustings.Tenure) error { //nolint:errcheck // it ends with the node
			begun.Add(1)
			working[i].Add(1)
			defer working[i].Add(-1)
			<-ctx.Done()
			return nil
		})
	}
	drivertest.Eventually(b, "the keys are spread", func() bool {
		return int(working[0].Load()+working[1].Load()+working[2].Load()) == count && int(min(working[0].Load(), working[1].Load(), working[2].Load())) == count/3
	})
	b.ReportMetric(time.Since(began).Seconds(), "spread-s")
	before, tenures := on.counted().requests.Load(), begun.Load()
	time.Sleep(length)
	if requests := on.counted().requests.Load() - before; requests > 0 {
		b.ReportMetric(float64(requests)/3/length.Seconds(), "statements/s/member")
	}
	if begun.Load() != tenures {
		b.Error("keys moved at rest")
	}
	cut := cutAtRandom(on)
	drivertest.Eventually(b, "the keys have moved", func() bool { return int(working[1].Load()+working[2].Load()) == count })
	b.ReportMetric(time.Since(cut).Seconds(), "failover-s")
	b.ReportMetric(0, "ns/op")
	on.Heal("a")
}

// advisoryLock has a member wait for a session's lock, and returns when it has it.
func advisoryLock(b *testing.B, on *pgBed, name string) (*pgx.Conn, <-chan time.Time) {
	conn, locked := must(on.pool(name).Acquire(b.Context())).Hijack(), make(chan time.Time, 1)
	go func() {
		if _, err := conn.Exec(b.Context(), "SELECT pg_advisory_lock(1)"); err == nil {
			locked <- time.Now()
		}
	}()
	return conn, locked
}

func handOverAdvisoryLock(b *testing.B, on *pgBed) {
	holder, locked := advisoryLock(b, on, "a")
	<-locked
	var times []time.Duration
	for b.Loop() {
		next, locked := advisoryLock(b, on, "b")
		time.Sleep(100 * time.Millisecond)
		released := time.Now()
		must(holder.Exec(b.Context(), "SELECT pg_advisory_unlock(1)"))
		times = append(times, drivertest.Receive(b, "the lock", locked).Sub(released))
		holder.Close(b.Context())
		holder = next
	}
	reportTimes(b, "handover", times)
}

// cutOffAdvisoryLock gives the lock the best chance: the server ends a session that is
// idle for a TTL, and the holder pings it and gives up after the same time.
func cutOffAdvisoryLock(b *testing.B, on *pgBed) takeover {
	holder, locked := advisoryLock(b, on, "a")
	<-locked
	must(holder.Exec(b.Context(), fmt.Sprint("SET idle_session_timeout = ", status.Milliseconds(ttl))))
	failed := make(chan struct{})
	go func() {
		defer close(failed)
		for range time.Tick(ttl / 5) {
			ctx, cancel := context.WithTimeout(b.Context(), ttl)
			err := holder.Ping(ctx)
			if cancel(); err != nil {
				return
			}
		}
	}()
	told := doneAt(failed)
	next, locked := advisoryLock(b, on, "b")
	defer next.Close(b.Context())
	return takeover{cutAtRandom(on), drivertest.Receive(b, "the holder to notice", told), drivertest.Receive(b, "a successor", locked)}
}
