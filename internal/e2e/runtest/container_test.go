//go:build linux && netns

package runtest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

var container = []string{"unshare", "--pid", "--mount-proc", "--kill-child"}

// onlyChild returns, as it is known outside a container, the child of a process.
func (r *rig) onlyChild(parent int) int {
	r.tb.Helper()
	output, err := exec.Command("pgrep", "--parent", strconv.Itoa(parent)).Output()
	r.Must(err)
	child, err := strconv.Atoi(strings.TrimSpace(string(output)))
	r.Must(err)
	return child
}

func TestAsPID1(t *testing.T) {
	r := prepare(t, local.Spec{Size: 1, Flags: []string{"--stop-timeout", "200ms"}},
		`echo "under $(cut -d' ' -f4 /proc/$PPID/stat)"; `+stubborn)
	r.Member("a").Prefix = container
	first := r.begin()
	r.Logged("a", "under 1\n")
	node := r.onlyChild(first.PID())

	// An orphan of somebody who enters the container is reaped, and not killed.
	enter := exec.Command("nsenter", "--target", strconv.Itoa(node), "--pid", "--mount", "sh", "-c",
		"(sleep 0.2; touch "+r.path("survived")+") >/dev/null 2>&1 & echo $!")
	orphan, err := enter.Output()
	r.Must(err)
	r.eventually("the orphan was reaped", func() bool {
		return unix.Access(fmt.Sprintf("/proc/%d/root/proc/%s", node, strings.TrimSpace(string(orphan))), unix.F_OK) != nil
	})
	r.Must(unix.Access(r.path("survived"), unix.F_OK))

	r.Must(unix.Kill(r.onlyChild(node), unix.SIGKILL))
	r.started(first.token)

	// The kernel gives PID 1 only the signals that it handles.
	r.Must(unix.Kill(node, unix.SIGTERM))
	if code := r.exitCode(first.Member); code != 0 {
		t.Errorf("exit code %d", code)
	}
	r.judge()
}

func TestAKilledPID1TakesItsTreeAlong(t *testing.T) {
	r := prepare(t, local.Spec{Size: 3}, stubborn)
	for _, m := range r.Members() {
		m.Prefix = container
	}
	first := r.begin()
	r.Must(unix.Kill(r.onlyChild(first.PID()), unix.SIGKILL))
	r.started(first.token)
	r.judge()
}

func TestAnotherNamespacesProcIsRefused(t *testing.T) {
	r := prepare(t, local.Spec{Size: 1}, "work")
	r.Member("a").Prefix = []string{"unshare", "--pid", "--kill-child"}
	r.Must(r.StartAll())
	r.Logged("a", "another PID namespace")
	if code := r.exitCode(r.Member("a")); code != 1 {
		t.Errorf("exit code %d", code)
	}
}

func (r *rig) runAs(user int) {
	r.tb.Helper()
	for _, path := range []string{filepath.Dir(r.shared), filepath.Dir(r.Spec.Binary), r.Spec.Binary, r.shared, r.Dir, r.SecretFile} {
		r.Must(os.Chown(path, user, user))
	}
	for _, m := range r.Members() {
		m.Prefix = []string{"setpriv", "--reuid", strconv.Itoa(user), "--regid", strconv.Itoa(user), "--clear-groups", "--no-new-privs"}
	}
}

func TestWithoutRoot(t *testing.T) {
	const nobody = 65534
	r := prepare(t, local.Spec{Size: 3, Binary: testcluster.Build(t)}, `echo "user $(id -u)"; `+stubborn)
	r.runAs(nobody)
	first := r.begin()
	r.Logged(first.Name, fmt.Sprint("user ", nobody))
	r.Must(unix.Kill(first.guard, unix.SIGKILL))
	second := r.started(first.token)
	r.Must(second.Kill())
	r.started(second.token)
	r.judge()
}

// A limit on tasks counts threads, and a Go program that is refused one dies.
func TestACommandThatUsesUpTheLimitOnTasksIsEndedByItsGuard(t *testing.T) {
	const user = 64917 // the limit is on all the tasks of a user
	r := prepare(t, local.Spec{Size: 1, Binary: testcluster.Build(t)}, `trap '' TERM; announce
		exec perl -e '$| = 1; while (1) { $child = fork; if (!defined $child) { $said++ or print "full\n"; select undef, undef, undef, 0.001 } elsif (!$child) { setpgrp; sleep 60; exit } }'`)
	r.runAs(user)
	r.Member("a").Prefix = append([]string{"prlimit", "--nproc=300"}, r.Member("a").Prefix...)
	r.Member("a").Env = []string{"GOMAXPROCS=16"} // as on a larger machine
	first := r.begin()
	r.Logged("a", "full")
	r.Must(first.Freeze())
	r.eventually("the tree ended", r.idle)
	if log := fmt.Sprint(r.Events()); strings.Contains(log, "fatal error") {
		t.Error("the guard or the node crashed")
	}
	r.judge()
}

func TestAProcessThatCannotBeKilledIsReportedAndKeepsTheLease(t *testing.T) {
	for name, fault := range map[string]func(*rig, run) error{
		"by the guard": func(r *rig, first run) error { return first.Resign(r.Context(), "") },
		"by the node":  func(_ *rig, first run) error { return unix.Kill(first.guard, unix.SIGKILL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := prepare(t, local.Spec{Size: 2, Binary: testcluster.Build(t), Flags: []string{"--stop-timeout", "100ms"}},
				`[ $HUSTINGS_NAME = a ] && setpriv --reuid 65534 sh -c 'echo "beyond reach $$"; exec sleep 60' & work`)
			// For a member that is root, the kernel would end anybody's process, even without CAP_KILL.
			r.runAs(64918)
			r.Member("a").Prefix = append(r.Member("a").Prefix, "--inh-caps", "+setuid", "--ambient-caps", "+setuid")
			first := r.begin()
			var survivor int
			_, err := fmt.Sscanf(r.Logged("a", "beyond reach").Line, "beyond reach %d", &survivor)
			r.Must(err)
			r.Must(fault(r, first))
			r.Logged("a", "outlives KILL")
			r.outlastLease(first)
			r.Must(unix.Kill(survivor, unix.SIGKILL))
			r.started(first.token)
			r.Must(checkLedger(r.ledger()))
		})
	}
}
