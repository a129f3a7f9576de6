//go:build linux

package runtest

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/status"
)

// draining answers TERM by working on until the test lets it go.
const draining = `trap 'echo draining; until [ -e drained ]; do sleep 0.05; done; note drained; exit 9' TERM; work`

// outlastLease waits until the lease that a run now has would have run out.
func (r *rig) outlastLease(leader run) {
	r.tb.Helper()
	later := clock.System() + ttl
	r.eventually("a lease passed", func() bool { return clock.System() > later })
	if report, err := leader.Status(r.Context()); err != nil || !report.IsLeader || *report.Token != leader.token {
		r.tb.Fatalf("the lease was not kept: %+v, %v", report, err)
	}
}

func TestOnASignalTheLeaseIsKeptUntilTheCommandHasEnded(t *testing.T) {
	for _, signal := range []unix.Signal{unix.SIGTERM, unix.SIGINT, unix.SIGHUP} {
		t.Run(unix.SignalName(signal), func(t *testing.T) {
			t.Parallel()
			r, first := launch(t, local.Spec{Size: 3}, draining)
			// A supervisor may signal the guard too.
			r.Must(unix.Kill(first.guard, signal))
			r.Must(first.Signal(signal))
			r.Logged(first.Name, "draining")
			r.outlastLease(first)
			r.touch("drained")
			r.started(first.token)
			if code := r.exitCode(first.Member); code != 0 || !r.noted(first, "drained") || exists(first.guard) {
				t.Errorf("exit code %d, guard left: %t, ledger:\n%s", code, exists(first.guard), r.ledger())
			}
			r.judge()
		})
	}
}

func TestOnAResignationChildrenDrainAfterTheirParentHasGone(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 2}, "("+draining+") & wait")
	r.Must(first.Resign(r.Context(), ""))
	r.Logged(first.Name, "draining")
	r.outlastLease(first)
	r.touch("drained")
	if second := r.started(first.token); second.Name == first.Name || !r.noted(first, "drained") || first.State() != local.Running {
		t.Errorf("%s took over from %s, which is %s:\n%s", second.Name, first.Name, first.State(), r.ledger())
	}
	r.judge()
}

func TestADrainEndsAtTheStopTimeout(t *testing.T) {
	t.Parallel()
	const timeout = 300 * time.Millisecond
	r, first := launch(t, local.Spec{Size: 1, Flags: []string{"--stop-timeout", timeout.String()}}, stubborn)
	asked := time.Now()
	r.Must(first.Stop(r.Context()))
	if took := time.Since(asked); took < timeout || !r.idle() {
		t.Errorf("run ended after %v; the tree was gone: %t", took, r.idle())
	}
	r.Logged("a", "did not end in time")
}

func TestADrainEndsWithTheLeaseIfThatIsLost(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 3, Relays: true, Flags: []string{"--stop-timeout", "1h"}}, draining)
	r.Must(first.Signal(unix.SIGTERM))
	r.Logged(first.Name, "draining")
	r.Must(first.Isolate())
	r.started(first.token)
	if code := r.exitCode(first.Member); code != 0 {
		t.Errorf("exit code %d", code)
	}
	r.judge()
}

func TestAStandbyNeverStartsTheCommandOnItsWayOut(t *testing.T) {
	t.Parallel()
	// Witnesses keep a majority, so that the standby could win.
	r := prepare(t, local.Spec{Size: 5}, draining)
	for _, witness := range r.Members()[2:] {
		witness.Command, witness.Flags = nil, []string{"--witness"}
	}
	r.Must(r.StartAll())
	first := r.started(0)
	leaving := r.Member(*r.Until(first.Name, func(report status.Report) bool { return report.NextInLine != nil && *report.NextInLine != first.Name }).NextInLine)
	r.Must(first.Signal(unix.SIGTERM))
	r.Logged(first.Name, "draining")
	r.Must(leaving.Signal(unix.SIGTERM))
	r.Logged(leaving.Name, `"stopping"`)
	r.touch("drained")
	r.exitCode(first.Member)
	r.exitCode(leaving)
	if strings.Contains(r.ledger(), leaving.Name+" started") {
		t.Errorf("%s started the command:\n%s", leaving.Name, r.ledger())
	}
	r.judge()
}

func TestWhenTheCommandExitsItsChildrenEndAndRunExitsWithItsCode(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 3, Evidence: true},
		`trap '' TERM; setsid sleep 60 & announce; until rm finish 2>/dev/null; do sleep 0.05; done; exit 42`)
	r.touch("finish")
	if code := r.exitCode(first.Member); code != 42 {
		t.Errorf("exit code %d", code)
	}
	r.started(first.token)
	if tenures := r.Tenures(); tenures[1].Since-tenures[0].Until >= ttl/2 {
		t.Errorf("the lease was not released, but ran out: %+v", tenures)
	}
	r.judge()
}

func TestACommandThatCrashesEverywhereBacksOffWhileAllKeepVoting(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 3, Flags: []string{"--on-exit", "restart"}}, `[ -e mended ] && work; note crashed; exit 1`)
	r.Must(r.StartAll())
	for _, m := range r.Members() {
		first, second := r.Logged(m.Name, `"campaign_in":"500ms"`), r.Logged(m.Name, `"campaign_in":"1s"`)
		if gap := second.Time.Sub(first.Time); gap < 500*time.Millisecond {
			t.Errorf("%s crashed again after %v", m.Name, gap)
		}
		r.Until(m.Name, func(report status.Report) bool { return report.Ready })
	}
	r.touch("mended")
	r.Until(r.started(0).Name, allEligible)
	r.judge()
}

func TestASlowHookDelaysNeitherTheCommandNorTheHandover(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 2}, "work")
	for _, m := range r.Members() {
		note := "echo $HUSTINGS_EVENT $HUSTINGS_TOKEN >>" + r.path(m.Name)
		m.Flags = append(m.Flags, "--on-elected", "until [ -e "+r.path("go")+" ]; do sleep 0.05; done; "+note, "--on-deposed", note)
	}
	first := r.begin()
	r.Must(first.Resign(r.Context(), ""))
	second := r.started(first.token)
	r.Must(second.Resign(r.Context(), first.Name))
	third := r.started(second.token)
	r.touch("go")
	r.Must(third.Stop(r.Context()))
	want := fmt.Sprintf("elected %d\ndeposed %[1]d\nelected %d\ndeposed %[2]d\n", first.token, third.token)
	if got, err := os.ReadFile(r.path(first.Name)); err != nil || string(got) != want {
		t.Errorf("the hooks wrote %q, %v; want %q", got, err, want)
	}
	r.judge()
}
