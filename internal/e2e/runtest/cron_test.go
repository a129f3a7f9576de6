//go:build linux

package runtest

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

// ticked waits for a command to say "ticked" for a tick after the given one.
func (r *rig) ticked(after int64) (tick int64, said local.Event) {
	r.tb.Helper()
	said, err := r.Await(r.Context(), func(e local.Event) bool {
		_, err := fmt.Sscanf(e.Line, "ticked %d", &tick)
		return err == nil && tick > after
	})
	if err != nil {
		r.tb.Fatalf("no tick came after %d: %v", after, err)
	}
	return tick, said
}

const ticking = `note $HUSTINGS_TICK; echo "ticked $HUSTINGS_TICK"; `

func TestCronRunsEachTickOnceAcrossFailovers(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 3, Schedule: "@every 2s"}, ticking+"exit 3")
	r.Must(r.StartAll())
	first, said := r.ticked(0)
	leader := r.Member(said.Member)
	report := r.Until(leader.Name, func(report status.Report) bool { return allEligible(report) && report.Cron.LastRun.ExitCode != nil })
	if c := report.Cron; c.LastRun.Outcome != status.Failed || *c.LastRun.ExitCode != 3 || c.LastSuccess != nil || !c.NextTick.After(c.LastRun.Time) {
		t.Errorf("the status has %+v, and the last run %+v", c, c.LastRun)
	}
	if table, _ := r.Run("status"); !strings.Contains(table, `Schedule "@every 2s", in UTC: the next tick is at `) {
		t.Errorf("the status is:\n%s", table)
	}
	answer, err := http.Get("http://" + leader.HTTP + "/metrics")
	r.Must(err)
	defer answer.Body.Close()
	if metrics, err := io.ReadAll(answer.Body); err != nil || !strings.Contains(string(metrics), "hustings_cron_next_tick_timestamp_seconds") {
		t.Errorf("the metrics are (%v):\n%s", err, metrics)
	}

	// The tick after this one comes while the frozen member still has the lease, or just after.
	tick, said := r.ticked(time.Now().Unix())
	leader = r.Member(said.Member)
	r.eventually("the command ended", r.idle)
	r.Must(leader.Freeze())
	tick, _ = r.ticked(tick)
	r.Must(leader.Wake())
	tick, said = r.ticked(tick)
	r.Must(r.Member(said.Member).Kill())
	last, _ := r.ticked(tick)
	r.judge()
	for tick := first; tick <= last; tick += 2 {
		if runs := strings.Count(r.ledger(), fmt.Sprintf(" %d\n", tick)); runs != 1 {
			t.Errorf("tick %d ran %d times:\n%s", tick, runs, r.ledger())
		}
	}
}

func TestCronLetsACommandFinishBeforeItStops(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1, Schedule: "@every 1s"}, ticking+"until [ -e finish ]; do sleep 0.05; done; note finished")
	r.Must(r.StartAll())
	r.Logged("a", "tick skipped")
	r.Must(r.Member("a").Signal(unix.SIGTERM))
	r.Logged("a", "waiting for the command to finish")
	r.touch("finish")
	if code := r.exitCode(r.Member("a")); code != 0 || !r.wrote("finished") || strings.Count(r.ledger(), "\n") != 2 {
		t.Errorf("it exited with %d, and the ledger is:\n%s", code, r.ledger())
	}
}

func TestCronsCommandIsGuarded(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 3, Schedule: "@every 1s"}, stubborn)
	r.Must(first.Freeze())
	r.started(first.token)
	r.judge()
}

func TestRunPointsToCron(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1}, "exit 0")
	r.Must(r.StartAll())
	if said := r.Logged("a", `"msg":"the command exited with code 0"`).Line; !strings.Contains(said, "another member will now run it") || !strings.Contains(said, "hustings cron") {
		t.Errorf("it said %s", said)
	}
}

// BenchmarkTick measures from a tick until its command has started and said so. The
// target is 50 ms.
func BenchmarkTick(b *testing.B) {
	for _, disk := range []bool{false, true} {
		b.Run(fmt.Sprint("disk=", disk), func(b *testing.B) {
			r := &rig{tb: b, Cluster: testcluster.Start(b, local.Spec{
				Size: 3, Disk: disk, Binary: testcluster.Build(b), Schedule: "@every 1s", Command: []string{"sh", "-c", `echo "ticked $HUSTINGS_TICK"`},
			})}
			tick, said := r.ticked(0) // which may be late, as it waited for the first leader
			var times []time.Duration
			for range 20 * b.N {
				tick, said = r.ticked(tick)
				times = append(times, said.Time.Sub(time.Unix(tick, 0)))
			}
			summarise(b, times)
			b.ReportMetric(float64(times[len(times)-1])/float64(50*time.Millisecond), "worst/target")
		})
	}
}
