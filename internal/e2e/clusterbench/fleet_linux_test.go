package clusterbench

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

// fleet is voters with data directories and the default TTL, and members that join them.
type fleet struct {
	*testcluster.Cluster
	b      *testing.B
	voters []*local.Member
}

func startFleet(b *testing.B, binary string, voters int, flags ...string) *fleet {
	c := testcluster.New(b, local.Spec{Binary: binary, Size: voters, Disk: true, Flags: flags})
	f := &fleet{c, b, c.Members()}
	for _, m := range f.voters {
		peers := c.Peers()
		m.Voters = peers.Names()
	}
	c.Must(c.StartAll())
	return f
}

func (f *fleet) join(name string, flags ...string) *local.Member {
	m, err := f.Add(name)
	f.Must(err)
	m.Voters, m.DataDir, m.Flags = []string{}, "", append([]string{"--join", f.voters[0].Address}, flags...)
	f.Must(m.Start())
	return m
}

// five starts five members that work: as the voters, or joined to three witnesses.
func five(b *testing.B, binary string, joined bool, flags ...string) (*fleet, []*local.Member) {
	if !joined {
		f := startFleet(b, binary, 5, flags...)
		return f, f.voters
	}
	f := startFleet(b, binary, 3, "--witness")
	for i := range 5 {
		f.join(fmt.Sprint("worker-", i), flags...)
	}
	return f, f.Members()[3:]
}

// said waits for a member's first line since some time with a message, and with a count unless that is zero.
func (f *fleet) said(m *local.Member, since time.Time, message string, count int) (time.Time, int) {
	f.b.Helper()
	var line struct{ Count int }
	event, err := f.Await(f.Context(), func(e local.Event) bool {
		return e.PID == m.PID() && e.Message == message && e.Time.After(since) &&
			json.Unmarshal([]byte(e.Line), &line) == nil && (count == 0 || line.Count == count)
	})
	if err != nil {
		f.b.Fatalf("%s never said %q with a count of %d: %v", m.Name, message, count, err)
	}
	return event.Time, line.Count
}

func (f *fleet) heap(m *local.Member) float64 {
	asked := time.Now()
	f.Must(m.Signal(os.Interrupt))
	_, bytes := f.said(m, asked, "heap", 0)
	return float64(bytes)
}

// awaitLeases waits until the voters hold so many between them.
func (f *fleet) awaitLeases(count int) {
	for ctx, held := f.Context(), 0; held != count; f.Must(ctx.Err()) {
		time.Sleep(driver.DefaultTTL)
		held = 0
		for _, m := range f.voters {
			f.Logged(m.Name, "ready")
			asked := time.Now()
			f.Must(m.Signal(syscall.SIGHUP))
			_, own := f.said(m, asked, "holding", 0)
			held += own
		}
	}
}

// calm keeps the collection of a start's garbage from counting as idling.
func (f *fleet) calm() {
	for _, m := range f.Members() {
		f.heap(m)
	}
	time.Sleep(2 * driver.DefaultTTL)
}

func (f *fleet) requireNoLoss(since time.Time) {
	for _, e := range f.Events() {
		if e.Message == "ended" && e.Time.After(since) {
			f.b.Errorf("%s gave up a lease: %s", e.Member, e.Line)
		}
	}
}

// BenchmarkShards has five members carry 100,000 keys, and compares them with five that
// carry one election. A trial watches them idle, kills one, and waits until its keys work
// again. The share of a core is that of the busiest process. A voter's memory is what it
// holds after a collection, and includes the work's goroutines unless it is a witness.
func BenchmarkShards(b *testing.B) {
	const keys, ttl = 100_000, driver.DefaultTTL
	binary := testcluster.BuildPackage(b, "./fleet")
	for _, joined := range []bool{true, false} {
		b.Run(fmt.Sprint("joined=", joined), func(b *testing.B) {
			f, _ := five(b, binary, joined)
			f.Elected(0)
			time.Sleep(ttl)
			_, oneElection := idle(b, f.Cluster, 2*ttl)
			emptyHeap := f.heap(f.voters[0])
			f.Must(f.Close())

			var failovers samples
			var load, traffic, memory, effort float64
			for b.Loop() {
				f, workers := five(b, binary, joined, "--keys", strconv.Itoa(keys))
				for _, m := range workers {
					f.said(m, time.Time{}, "working", keys/5)
				}
				memory = max(memory, f.heap(f.voters[0])-emptyHeap)
				f.calm()
				spread := time.Now()
				busiest, written := idle(b, f.Cluster, 2*ttl+rand.N(ttl/10))
				load, traffic = load+busiest, traffic+written

				survivors := slices.DeleteFunc(f.Members(), func(m *local.Member) bool { return m == workers[4] })
				before, killed := totalTime(b, survivors), time.Now()
				f.Must(workers[4].Kill())
				var slowest time.Duration
				for _, m := range workers[:4] {
					at, _ := f.said(m, killed, "working", keys/4)
					slowest = max(slowest, at.Sub(killed))
				}
				failovers, effort = append(failovers, slowest), effort+(totalTime(b, survivors)-before).Seconds()
				f.requireNoLoss(spread)
				f.Must(f.Close())
			}
			trials := float64(len(failovers))
			failovers.report(b, time.Second, "s")
			b.ReportMetric(effort/trials, "core-s-to-fail-over")
			b.ReportMetric(100*load/trials, "%-of-a-core")
			b.ReportMetric(traffic/trials/oneElection, "x-traffic")
			b.ReportMetric(memory/keys, "B/key")
		})
	}
}

func totalTime(b *testing.B, members []*local.Member) (total time.Duration) {
	for _, m := range members {
		total += processorTime(b, m)
	}
	return total
}

// BenchmarkJoined has so many members join three witnesses and campaign in one election.
// The two of highest priority are processes of their own, and the rest share a third,
// each with its own TLS links. A trial watches the first voter idle, and kills the leader.
func BenchmarkJoined(b *testing.B) {
	const ttl = driver.DefaultTTL
	binary, library := testcluster.Build(b), testcluster.BuildPackage(b, "./fleet")
	for _, count := range []int{3, 50, 500} {
		b.Run(fmt.Sprint("members=", count), func(b *testing.B) {
			f := startFleet(b, binary, 3, "--witness")
			voter := f.voters[0]
			f.join("x", "--priority", "1")
			f.join("y", "--priority", "1")
			leader := f.Elected(0)
			f.Spec.Binary = library
			f.join("rest", "--copies", strconv.Itoa(count-2))
			f.Spec.Binary = binary

			var failovers samples
			var load, traffic float64
			for b.Loop() {
				for _, m := range f.voters {
					f.awaitEligible(m, count)
				}
				time.Sleep(ttl)
				began, used, written := time.Now(), processorTime(b, voter), sent(b, voter)
				time.Sleep(ttl + rand.N(ttl/10))
				elapsed := time.Since(began).Seconds()
				load += (processorTime(b, voter) - used).Seconds() / elapsed
				traffic += (sent(b, voter) - written) / elapsed

				old, killed := f.Member(leader.Member), time.Now()
				f.Must(old.Kill())
				if leader = f.Elected(leader.Token); leader.Time.Before(killed) {
					b.Fatal("the leader changed while all was idle")
				}
				failovers = append(failovers, leader.Time.Sub(killed))
				f.Must(old.Start())
			}
			trials := float64(len(failovers))
			failovers.report(b, ttl, "TTL")
			b.ReportMetric(100*load/trials, "%-of-a-core")
			b.ReportMetric(traffic/trials/1000, "kB/s")
			b.ReportMetric(figure(b, voter, "status", "VmRSS")/1024, "MiB")
		})
	}
}

// awaitEligible asks seldom, as the status of a crowd is costly.
func (f *fleet) awaitEligible(voter *local.Member, count int) {
	for ctx := f.Context(); ; time.Sleep(time.Second) {
		report, err := voter.Status(ctx)
		f.Must(err)
		if len(slices.DeleteFunc(report.Members, func(m status.Member) bool { return !m.Eligible })) == count {
			return
		}
	}
}
