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

	"github.com/hustings/hustings/internal/local"
	"github.com/hustings/hustings/internal/testcluster"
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

func TestWithoutRoot(t *testing.T) {
	const nobody = 65534
	binary := testcluster.Build(t)
	r := prepare(t, local.Spec{Size: 3, Binary: binary}, `echo "user $(id -u)"; `+stubborn)
	for _, path := range []string{filepath.Dir(r.shared), filepath.Dir(binary), binary, r.shared, r.Dir, r.SecretFile} {
		r.Must(os.Chown(path, nobody, nobody))
	}
	for _, m := range r.Members() {
		m.Prefix = []string{"setpriv", "--reuid", strconv.Itoa(nobody), "--regid", strconv.Itoa(nobody), "--clear-groups", "--no-new-privs"}
	}
	first := r.begin()
	r.Logged(first.Name, fmt.Sprint("user ", nobody))
	r.Must(unix.Kill(first.guard, unix.SIGKILL))
	second := r.started(first.token)
	r.Must(second.Kill())
	r.started(second.token)
	r.judge()
}
