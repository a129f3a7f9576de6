package clusterbench

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// BenchmarkBesideFirstRelease puts this code and the first release through the same
// trials. An idle trial is one default TTL.
func BenchmarkBesideFirstRelease(b *testing.B) {
	releases := []struct{ name, binary string }{{"first", testcluster.BuildFirstRelease(b)}, {"this", testcluster.Build(b)}}
	both := func(trial string, measure func(b *testing.B, binary string)) {
		b.Run(trial, func(b *testing.B) {
			for _, release := range releases {
				b.Run("release="+release.name, func(b *testing.B) { measure(b, release.binary) })
			}
		})
	}
	both("failover", func(b *testing.B, binary string) {
		failOver(b, local.Spec{Binary: binary, Size: 3, TTL: time.Second, Disk: true}, false)
	})
	both("handover", func(b *testing.B, binary string) {
		handOver(b, binary, func(c *testcluster.Cluster, _ *local.Member) {
			if said, code := c.Run("resign"); code != 0 { // only a release's own client speaks its wire
				c.Must(errors.New(said))
			}
		})
	})
	both("idle", func(b *testing.B, binary string) {
		c := testcluster.Start(b, local.Spec{Binary: binary, Size: 3, Disk: true})
		settle(c, rand.New(rand.NewPCG(1, 1)))
		reportIdle(b, c)
	})
}

// BenchmarkIdleElections watches three members that all campaign in so many elections.
func BenchmarkIdleElections(b *testing.B) {
	binary := testcluster.BuildPackage(b, "./fleet")
	for _, count := range []int{1, 10_000} {
		b.Run(fmt.Sprint("elections=", count), func(b *testing.B) {
			f := startFleet(b, binary, 3, "--elections", strconv.Itoa(count))
			f.awaitLeases(count)
			f.calm()
			began := time.Now()
			reportIdle(b, f.Cluster)
			f.requireNoLoss(began)
		})
	}
}

func reportIdle(b *testing.B, c *testcluster.Cluster) {
	var load, traffic, trials float64
	for b.Loop() {
		busiest, sent := idle(b, c, driver.DefaultTTL)
		load, traffic, trials = load+busiest, traffic+sent, trials+1
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(100*load/trials, "%-of-a-core")
	b.ReportMetric(traffic/trials/1000, "kB/s")
}
