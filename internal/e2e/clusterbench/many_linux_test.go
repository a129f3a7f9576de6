package clusterbench

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// BenchmarkManyElections has three members with data directories and the default
// TTL carry many elections, all led by one. A trial watches them idle, kills the
// leader, and waits until every election has another. Idle figures are those of
// the busiest member.
func BenchmarkManyElections(b *testing.B) {
	binary := testcluster.BuildPackage(b, "./crowd")
	for _, count := range []int{100, 1000} {
		b.Run(fmt.Sprint("elections=", count), func(b *testing.B) {
			var failovers samples
			var load, resident, traffic float64
			random := rand.New(rand.NewPCG(1, 1))
			for b.Loop() {
				c := testcluster.Start(b, local.Spec{Binary: binary, Size: 3, Disk: true, Flags: []string{"--elections", fmt.Sprint(count)}})
				ttl := c.Spec.TTL
				awaitElections(c, count, "a")
				time.Sleep(ttl / 2) // for the last writes

				busiest, written := idle(b, c, 2*ttl+time.Duration(random.Int64N(int64(ttl/10))))
				load, traffic = load+busiest, traffic+written
				for _, m := range c.Members() {
					resident = max(resident, figure(b, m, "status", "VmHWM")/1024)
				}
				killed := time.Now()
				c.Must(c.Member("a").Kill())
				first, last := awaitElections(c, count, "b")
				if first.Before(killed) {
					b.Fatal("a leader changed while all was idle")
				}
				failovers = append(failovers, last.Sub(killed))
				c.Must(c.Close())
			}
			failovers.report(b, driver.DefaultTTL, "TTL")
			b.ReportMetric(100*load/float64(len(failovers)), "%-of-a-core")
			b.ReportMetric(traffic/1000/float64(len(failovers)), "kB/s")
			b.ReportMetric(resident, "peak-MiB")
		})
	}
}

// awaitElections waits until a member has been elected so many times.
func awaitElections(c *testcluster.Cluster, count int, member string) (first, last time.Time) {
	seen := 0
	event, err := c.Await(c.Context(), func(e local.Event) bool {
		if e.Elected() && e.Member == member {
			if seen++; seen == 1 {
				first = e.Time
			}
		}
		return seen == count
	})
	c.Must(err)
	return first, event.Time
}

// processorTime sums a member's threads, which the scheduler times more finely
// than the ticks in /proc/PID/stat.
func processorTime(b *testing.B, m *local.Member) (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", m.PID())) // the pattern is valid
	for _, thread := range threads {
		text, err := os.ReadFile(thread)
		if err != nil {
			b.Fatal(err)
		}
		nanoseconds, _, _ := strings.Cut(string(text), " ")
		used, err := time.ParseDuration(nanoseconds + "ns")
		if err != nil {
			b.Fatal(err)
		}
		total += used
	}
	if total == 0 {
		b.Fatal("this kernel does not time threads")
	}
	return total
}
