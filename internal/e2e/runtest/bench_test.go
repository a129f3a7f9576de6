//go:build linux

package runtest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

// Run them all with:
//
//	go test ./internal/e2e/runtest -run '^$' -bench . -benchtime 1x

// announcing says that it has started, and leaves a child for the guard to find.
// The times measured include a shell's start, and the prelude.
const announcing = `setsid sleep 600 & trap 'echo "exiting $HUSTINGS_TOKEN"; exit' TERM; announce; wait`

func cluster(b *testing.B, ttl time.Duration) (*rig, run) {
	return launch(b, local.Spec{Size: 3, TTL: ttl, Binary: testcluster.Build(b), Flags: []string{"--stop-timeout", "1s"}}, announcing)
}

// ready waits until all three can vote and lead.
func (r *rig) ready() {
	for _, m := range r.Members() {
		r.Until(m.Name, func(report status.Report) bool { return report.Ready && allEligible(report) })
	}
}

func summarise(b *testing.B, times []time.Duration) {
	slices.Sort(times)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(len(times)), "trials")
	b.ReportMetric(status.Milliseconds(times[len(times)/2]), "median-ms")
	b.ReportMetric(status.Milliseconds(times[len(times)-1]), "worst-ms")
}

// BenchmarkKill measures from kill -9 of "hustings run" until the successor's
// command starts. A restarted member waits a TTL to vote, which sets the pace.
func BenchmarkKill(b *testing.B) {
	for _, test := range []struct {
		ttl    time.Duration
		trials int
	}{{500 * time.Millisecond, 30}, {2 * time.Second, 15}, {10 * time.Second, 5}} {
		b.Run(fmt.Sprint("ttl=", test.ttl), func(b *testing.B) {
			r, leader := cluster(b, test.ttl)
			var times []time.Duration
			for range test.trials * b.N {
				r.ready()
				old, killed := leader, time.Now()
				r.Must(old.Kill())
				leader = r.started(old.token)
				times = append(times, leader.at.Sub(killed))
				r.Must(old.Start())
			}
			r.judge()
			summarise(b, times)
			b.ReportMetric(float64(times[len(times)/2])/float64(test.ttl), "median/ttl")
		})
	}
}

// BenchmarkResignation measures from the old command's exit until the successor's starts.
func BenchmarkResignation(b *testing.B) {
	r, leader := cluster(b, 2*time.Second)
	r.ready()
	var times []time.Duration
	for range 200 * b.N {
		old := leader
		leader = r.handOver(old)
		times = append(times, leader.at.Sub(r.Logged(old.Name, fmt.Sprint("exiting ", old.token)).Time))
	}
	r.judge()
	summarise(b, times)
}

// handOver moves the work to the next member in the alphabet.
func (r *rig) handOver(leader run) run {
	members := r.Members()
	heir := members[(slices.Index(members, leader.Member)+1)%len(members)]
	r.Must(leader.Resign(r.Context(), heir.Name))
	return r.started(leader.token)
}

// BenchmarkAThousandFailovers fails if they leave anything behind. Of every fifty,
// one is a kill -9 of a node and two of a guard, and the rest are resignations.
// Member a lives throughout, with one guard, so whatever leaks piles up there.
func BenchmarkAThousandFailovers(b *testing.B) {
	r, leader := cluster(b, time.Second)
	failOver := func(count int) {
		for owed := []string{}; count > 0; count-- {
			if count%50 == 0 {
				owed = append(owed, "guard", "node", "guard")
			}
			switch old := leader; {
			case len(owed) > 0 && owed[0] == "guard" && old.Name == "b":
				r.Must(unix.Kill(old.guard, unix.SIGKILL))
				leader, owed = r.started(old.token), owed[1:]
			case len(owed) > 0 && owed[0] == "node" && old.Name == "c":
				r.Must(old.Kill())
				leader, owed = r.started(old.token), owed[1:]
				r.Must(old.Start())
				r.Until(old.Name, func(report status.Report) bool { return report.Ready })
			default:
				leader = r.handOver(old)
			}
		}
		for leader.Name != "a" {
			leader = r.handOver(leader)
		}
	}
	measure := func() (all usage) {
		// The least of a few readings leaves out connections that are just closing.
		all = r.usage(leader)
		for range 20 {
			time.Sleep(10 * time.Millisecond)
			now := r.usage(leader)
			all.processes, all.descriptors = min(all.processes, now.processes), min(all.descriptors, now.descriptors)
		}
		return all
	}

	failOver(300) // until the heaps have been through some collections
	before := measure()
	failOver(1000 * b.N)
	after := measure()
	r.judge()

	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(after.processes-before.processes), "more-processes")
	b.ReportMetric(float64(after.descriptors-before.descriptors), "more-descriptors")
	b.ReportMetric(after.nodeMiB/before.nodeMiB, "node-growth")
	b.ReportMetric(after.guardMiB/before.guardMiB, "guard-growth")
	b.ReportMetric(after.nodeMiB, "node-MiB")
	b.ReportMetric(after.guardMiB, "guard-MiB")
	const noise = 1.25
	if after.processes > before.processes || after.descriptors > before.descriptors ||
		after.nodeMiB > noise*before.nodeMiB || after.guardMiB > noise*before.guardMiB {
		b.Errorf("from %+v to %+v", before, after)
	}
}

// usage is what a cluster holds. Memory is what the leader's processes do not share.
type usage struct {
	processes, descriptors int
	nodeMiB, guardMiB      float64
}

func (r *rig) usage(leader run) usage {
	u := usage{nodeMiB: r.privateMiB(leader.PID()), guardMiB: r.privateMiB(leader.guard), descriptors: len(descriptors(r.tb, leader.guard))}
	var generation []string
	for _, m := range r.Members() {
		u.descriptors += len(descriptors(r.tb, m.PID()))
		generation = append(generation, fmt.Sprint(m.PID()))
	}
	for len(generation) > 0 {
		u.processes += len(generation)
		children, err := exec.Command("pgrep", "--parent", strings.Join(generation, ",")).Output()
		if _, none := errors.AsType[*exec.ExitError](err); !none {
			r.Must(err)
		}
		generation = strings.Fields(string(children))
	}
	return u
}

func (r *rig) privateMiB(pid int) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	r.Must(err)
	_, rest, _ := strings.Cut(string(text), "RssAnon:")
	var kiB float64
	_, err = fmt.Sscan(rest, &kiB)
	r.Must(err)
	return kiB / 1024
}
