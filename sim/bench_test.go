//go:build unix

package sim_test

import (
	"math/rand/v2"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings/algorithm/mesh"
	"github.com/hustings/hustings/algorithm/ring"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/sim"
)

// cpuTime returns the processor time that f takes, on all threads.
func cpuTime(b *testing.B, f func()) time.Duration {
	read := func() time.Duration {
		var usage syscall.Rusage
		if err := syscall.Getrusage(syscall.RUSAGE_SELF, &usage); err != nil {
			b.Fatal(err)
		}
		return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	before := read()
	f()
	return read() - before
}

// peakMemory returns the most bytes that the runtime holds while f runs.
func peakMemory(f func()) (peak uint64) {
	debug.FreeOSMemory()
	samples := []metrics.Sample{{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"}}
	done := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		ticks := time.Tick(10 * time.Millisecond)
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-ticks:
			}
			metrics.Read(samples)
			peak = max(peak, samples[0].Value.Uint64()-samples[1].Value.Uint64())
		}
	})
	f()
	close(done)
	watcher.Wait()
	return peak
}

// goroutineRing is Chang-Roberts as it is usually written in Go, on ascending
// ids, with buffers that never fill. It returns the number of election messages.
func goroutineRing(n int) int64 {
	const announce = -1
	links := make([]chan int32, n)
	for i := range links {
		links[i] = make(chan int32, n+1)
	}
	counts := make([]int64, n)
	var processes sync.WaitGroup
	for i := range n {
		processes.Go(func() {
			id, out, sent := int32(i+1), links[(i+1)%n], int64(1)
			out <- id
			for token := range links[i] {
				if token == announce || token == id {
					out <- announce
					break
				}
				if token < id {
					out <- token
					sent++
				}
			}
			counts[i] = sent
		})
	}
	processes.Wait()
	var total int64
	for _, count := range counts {
		total += count
	}
	return total
}

// BenchmarkChangRoberts runs the worst case in the simulator, judged, and on
// goroutines, and reports the ratio of their processor times.
func BenchmarkChangRoberts(b *testing.B) {
	const n, messages = 6000, 6000 * 6001 / 2
	var simulated, plain time.Duration
	for b.Loop() {
		runtime.GC()
		simulated += cpuTime(b, func() {
			result := succeed(b, sim.Config{Algorithm: ring.ChangRoberts(), Graph: graph(b, "ring:6000")})
			if result.Messages.Election != messages {
				b.Fatalf("the simulator sent %d messages", result.Messages.Election)
			}
		})
		plain += cpuTime(b, func() {
			if sent := goroutineRing(n); sent != messages {
				b.Fatalf("the goroutines sent %d messages", sent)
			}
		})
	}
	millions := float64(b.N) * messages / 1e6
	b.ReportMetric(millions/simulated.Seconds(), "sim-Mmsg/cpu-s")
	b.ReportMetric(millions/plain.Seconds(), "goroutines-Mmsg/cpu-s")
	b.ReportMetric(simulated.Seconds()/plain.Seconds(), "cpu-ratio")
}

// BenchmarkLarge runs each large case with random ids, and one of a tenth of its
// size, so that their costs for each message can be compared.
func BenchmarkLarge(b *testing.B) {
	for _, large := range []struct {
		algorithm election.Algorithm
		specs     []string
	}{
		{ring.HS(), []string{"biring:100000", "biring:1000000"}},
		{ring.DKR(), []string{"ring:100000", "ring:1000000"}},
		{mesh.GHS(), []string{"random:10000", "random:100000"}},
	} {
		for _, spec := range large.specs {
			b.Run(large.algorithm.Name+"/"+spec, func(b *testing.B) { benchmarkLarge(b, large.algorithm, spec) })
		}
	}
}

func benchmarkLarge(b *testing.B, algorithm election.Algorithm, spec string) {
	var cpu time.Duration
	var peak uint64
	var messages int64
	run := func() {
		g := graph(b, spec)
		ids := instance.Ascending(g.Nodes())
		rand.New(rand.NewPCG(1, 1)).Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
		messages = succeed(b, sim.Config{Algorithm: algorithm, Graph: g, IDs: ids}).Messages.Total
	}
	for b.Loop() {
		peak = max(peak, peakMemory(func() { cpu += cpuTime(b, run) }))
	}
	b.ReportMetric(cpu.Seconds()/float64(b.N), "cpu-s")
	b.ReportMetric(float64(messages), "messages")
	b.ReportMetric(float64(cpu)/float64(b.N)/float64(messages), "cpu-ns/message")
	b.ReportMetric(float64(peak)/(1<<20), "peak-MiB")
}
