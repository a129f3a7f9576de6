//go:build servers && linux

package conformance

import (
	"context"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"go.etcd.io/etcd/client/v3/concurrency"
	"k8s.io/client-go/tools/leaderelection"

	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/status"
)

// BenchmarkArbiters measures Hustings beside each stock client. An iteration is
// one trial, so give it a count:
//
//	go test -tags servers -run '^$' -bench . -benchtime 10x -timeout 30m ./internal/conformance
func BenchmarkArbiters(b *testing.B) {
	b.Run("etcd", func(b *testing.B) {
		server := startEtcd(b)
		measure(b, func(tb testing.TB) remoteBed { return server.bed(tb) })
		b.Run("Shards/20000", func(b *testing.B) { spreadKeys(b, server.bed(b), 20_000) })
		b.Run("CutOff/concurrency", func(b *testing.B) { cutOff(b, func() takeover { return cutOffSession(b, server.bed(b)) }) })
	})
	b.Run("kubernetes", func(b *testing.B) {
		server := startAPIServer(b)
		measure(b, func(tb testing.TB) remoteBed { return server.bed(tb) })
		b.Run("CutOff/client-go", func(b *testing.B) { cutOff(b, func() takeover { return cutOffClientGo(b, server.bed(b)) }) })
		b.Run("Shards/5000", func(b *testing.B) { spreadKeys(b, server.bed(b), 5000) })
	})
	b.Run("postgres", func(b *testing.B) {
		server := startPostgres(b)
		measure(b, func(tb testing.TB) remoteBed { return server.bed(tb) })
		b.Run("Handover/advisory", func(b *testing.B) { handOverAdvisoryLock(b, server.bed(b)) })
		b.Run("Handover/pgbouncer", func(b *testing.B) { handOver(b, server.pooled(b).bed(b), 3) })
		b.Run("CutOff/advisory", func(b *testing.B) { cutOff(b, func() takeover { return cutOffAdvisoryLock(b, server.bed(b)) }) })
		for _, count := range []int{10_000, 50_000} {
			b.Run(fmt.Sprint("Shards/", count), func(b *testing.B) { spreadKeys(b, server.bed(b), count) })
		}
	})
}

func measure(b *testing.B, newBed func(testing.TB) remoteBed) {
	b.Run("CrashUnderGuard", func(b *testing.B) {
		var times []time.Duration
		for b.Loop() {
			times = append(times, crashUnderTheGuard(b, newBed(b).flags()))
		}
		reportTimes(b, "failover", times)
	})
	for _, candidates := range []int{3, 200} {
		b.Run(fmt.Sprint("Handover/", candidates), func(b *testing.B) { handOver(b, newBed(b), candidates) })
	}
	b.Run("CutOff/hustings", func(b *testing.B) { cutOff(b, func() takeover { return cutOffHustings(b, newBed(b)) }) })
}

func reportTimes(b *testing.B, what string, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op") // mostly setting up
	b.ReportMetric(status.Milliseconds(times[len(times)/2]), what+"-median-ms")
	b.ReportMetric(status.Milliseconds(times[len(times)-1]), what+"-worst-ms")
}

func quietFleet(b *testing.B, on drivertest.Bed) *drivertest.Fleet {
	f := drivertest.NewFleet(b, on)
	f.Logger = slog.New(slog.DiscardHandler)
	return f
}

// handOver counts every write that any candidate tries, renewals apart, from one
// resignation until all is still again. Each candidate has its own connection.
func handOver(b *testing.B, on remoteBed, candidates int) {
	f := quietFleet(b, on)
	current := f.Elect("first")
	for i := 1; i < candidates; i++ {
		f.Hears(f.Campaign(f.Join(fmt.Sprint("candidate", i))), current)
	}
	const settling = 2500 * time.Millisecond
	f.Lasts(current, settling)
	before, requests, began := on.counted().writes.Load(), on.counted().requests.Load(), time.Now()
	var times []time.Duration
	for b.Loop() {
		resigned := time.Now()
		current.Resign()
		current = f.Next()
		times = append(times, current.Since.Sub(resigned))
		f.Lasts(current, settling)
	}
	b.ReportMetric(float64(on.counted().writes.Load()-before)/float64(len(times)), "writes/handover")
	if requests = on.counted().requests.Load() - requests; requests > 0 {
		b.ReportMetric(float64(requests)/float64(candidates)/time.Since(began).Seconds(), "statements/s/member")
	}
	reportTimes(b, "handover", times)
}

// takeover is when a leader was cut off, when it was told so, and when its
// successor began.
type takeover struct{ cut, told, succeeded time.Time }

func cutOff(b *testing.B, trial func() takeover) {
	var failovers []time.Duration
	var overlaps int
	var worst time.Duration
	for b.Loop() {
		t := trial()
		failovers = append(failovers, t.succeeded.Sub(t.cut))
		if overlap := t.told.Sub(t.succeeded); overlap > 0 {
			overlaps, worst = overlaps+1, max(worst, overlap)
		}
	}
	reportTimes(b, "failover", failovers)
	b.ReportMetric(float64(overlaps), "overlaps")
	b.ReportMetric(status.Milliseconds(worst), "overlap-worst-ms")
}

// cutAtRandom cuts member a off at any point in its cycle of renewals.
func cutAtRandom(on drivertest.Bed) time.Time {
	time.Sleep(time.Second + rand.N(2*time.Second))
	on.Cut("a")
	return time.Now()
}

// doneAt gives the time at which done is closed.
func doneAt(done <-chan struct{}) <-chan time.Time {
	at := make(chan time.Time, 1)
	go func() {
		<-done
		at <- time.Now()
	}()
	return at
}

func cutOffHustings(b *testing.B, on remoteBed) takeover {
	f := quietFleet(b, on)
	first := f.Elect("a", "b")
	told, cut := doneAt(first.Context.Done()), cutAtRandom(on)
	second := f.Next()
	on.Heal("a")
	f.Must(first.Node.Close())
	f.Must(second.Node.Close())
	return takeover{cut, <-told, second.Since}
}

func cutOffSession(b *testing.B, on *etcdBed) takeover {
	ctx, cancel := context.WithCancel(b.Context())
	defer cancel()
	campaign := func(client *clientv3.Client) *concurrency.Session {
		session := must(concurrency.NewSession(client, concurrency.WithTTL(int(ttl.Seconds())), concurrency.WithContext(ctx)))
		if err := concurrency.NewElection(session, on.prefix+subject).Campaign(ctx, ""); err != nil {
			b.Error(err)
		}
		return session
	}
	told := doneAt(campaign(on.connect("a")).Done())
	succeeded := make(chan time.Time, 1)
	go func(client *clientv3.Client) {
		campaign(client)
		succeeded <- time.Now()
	}(on.connect("b"))
	return takeover{cutAtRandom(on), drivertest.Receive(b, "the session to end", told), drivertest.Receive(b, "a successor", succeeded)}
}

func cutOffClientGo(b *testing.B, on *kubeBed) takeover {
	defaults := leaderelection.LeaderElectionConfig{LeaseDuration: 15 * time.Second, RenewDeadline: 10 * time.Second, RetryPeriod: 2 * time.Second}
	first, _ := on.stock("a", defaults)
	told := doneAt(drivertest.Receive(b, "a leader", first).ctx.Done())
	second, stop := on.stock("b", defaults)
	defer stop()
	return takeover{cutAtRandom(on), drivertest.Receive(b, "the leader to stop", told), drivertest.Receive(b, "a successor", second).since}
}
