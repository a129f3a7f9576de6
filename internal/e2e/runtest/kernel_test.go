//go:build linux

package runtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/daemon/demo/local"
)

// withoutPrivilege makes the members run as nobody, if the tests run as root.
func (r *rig) withoutPrivilege() {
	r.tb.Helper()
	if os.Getuid() != 0 {
		return
	}
	const nobody = 65534
	for _, path := range []string{r.shared, r.SecretFile} {
		r.Must(os.Chown(path, nobody, nobody))
		for dir := filepath.Dir(path); strings.HasPrefix(dir, filepath.Clean(os.TempDir())+"/"); dir = filepath.Dir(dir) {
			r.Must(os.Chmod(dir, 0o711))
		}
	}
	id := strconv.Itoa(nobody)
	for _, m := range r.Members() {
		m.Prefix = []string{"setpriv", "--reuid", id, "--regid", id, "--clear-groups"}
	}
}

// sockets counts a process's. A guard has two for each group that it has tied.
func sockets(tb testing.TB, pid int) (count int) {
	tb.Helper()
	for _, target := range descriptors(tb, pid) {
		if strings.HasPrefix(target, "socket:") {
			count++
		}
	}
	return count
}

func TestTheKernelEndsTheTreeWhenNodeAndGuardBothFail(t *testing.T) {
	for script, groups := range map[string]int{
		`trap '' TERM HUP IO; sleep 60 & announce; wait`:                                               1,
		`timeout 60 sh -c 'touch up; sleep 60' & until [ -e up ]; do sleep 0.01; done; announce; wait`: 2,
		`announce; sleep 0.3; (setsid sleep 60 &); touch up; sleep 60`:                                 2,
	} {
		for _, signal := range []unix.Signal{unix.SIGKILL, unix.SIGSTOP} {
			t.Run(fmt.Sprint(unix.SignalName(signal), " ", strings.Fields(script)[0]), func(t *testing.T) {
				t.Parallel()
				r := prepare(t, local.Spec{Size: 1, Evidence: true}, script)
				r.withoutPrivilege()
				leader := r.begin()
				r.eventually("the guard saw every group", func() bool {
					return (groups == 1 || unix.Access(r.path("up"), unix.F_OK) == nil) && sockets(t, leader.guard) == 2*groups
				})
				// The node is frozen first, so that it cannot act on the guard's death.
				r.Must(leader.Freeze())
				r.Must(unix.Kill(leader.guard, signal))
				r.Must(leader.Signal(signal))
				r.eventually("the tree ended", r.idle)
				if late := clock.System() - r.Tenures()[0].Until; late >= 0 {
					t.Errorf("the tree outlived the lease by %v", late)
				}
				r.judge()
			})
		}
	}
}

func TestACommandThatLosesItsGuardAtOnceLeavesNoChild(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1}, "")
	r.withoutPrivilege()
	r.Member("a").Command = []string{"sh", "-c", `read -r _ _ _ node _ </proc/$PPID/stat; sleep 60 & echo "started 1 $! $PPID"; kill -s STOP $node; kill -s KILL $PPID; wait`}
	r.Must(r.StartAll())
	child := r.started(0).command
	r.eventually("the child died", func() bool {
		stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", child))
		return err != nil || strings.Contains(string(stat), ") Z ")
	})
}

func TestAnIdleGuardOutlivesItsLastDeadline(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 2}, "work")
	r.Must(first.Resign(r.Context(), ""))
	second := r.started(first.token)
	r.outlastLease(second)
	if held := sockets(t, first.guard); held != 0 {
		t.Errorf("the idle guard has %d sockets", held)
	}
	r.Must(second.Resign(r.Context(), first.Name))
	if third := r.started(second.token); third.guard != first.guard {
		t.Errorf("guard %d was replaced by %d", first.guard, third.guard)
	}
	r.judge()
}

func TestGroupsThatHaveEndedCostTheGuardNothing(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 1}, `for i in 1 2 3; do setsid sh -c 'until [ -e go ]; do sleep 0.05; done' & done; work`)
	r.eventually("four groups were tied", func() bool { return sockets(t, first.guard) == 8 })
	r.touch("go")
	r.eventually("three were forgotten", func() bool { return sockets(t, first.guard) == 2 })
	if !exists(first.command) {
		t.Error("the command has gone too")
	}
	r.judge()
}

func TestUSR1AndItsKinReachTheCommand(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 2}, `for s in USR1 USR2 WINCH; do trap "note SIG$s" $s; done; work`)
	for _, signal := range []unix.Signal{unix.SIGUSR1, unix.SIGUSR2, unix.SIGWINCH} {
		for _, m := range r.Members() {
			r.Must(m.Signal(signal))
		}
		r.eventually("the command got "+unix.SignalName(signal), func() bool { return r.noted(first, unix.SignalName(signal)) })
	}
	// Dragging a terminal's corner makes a storm of them.
	for until := time.Now().Add(100 * time.Millisecond); time.Now().Before(until); {
		r.Must(first.Signal(unix.SIGWINCH))
	}
	r.Must(first.Resign(r.Context(), ""))
	second := r.started(first.token)
	r.eventually("the successor worked", func() bool { return r.noted(second, "working") })
	if !exists(first.guard) || strings.Contains(r.ledger(), second.Name+" SIG") {
		t.Errorf("the first guard is alive: %t; the ledger has:\n%s", exists(first.guard), r.ledger())
	}
	r.judge()
}
