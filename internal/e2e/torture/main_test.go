//go:build linux && netns

package torture

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"testing"

	"github.com/hustings/hustings/internal/e2e/testcluster"
)

const confined = "TORTURE_CONFINED"

// The test binary is also the members, their guards and their command.
func TestMain(m *testing.M) {
	switch {
	case len(os.Args) == 3 && os.Args[1] == "work":
		fmt.Fprintln(os.Stderr, work(os.Args[2]))
		os.Exit(1)
	case os.Getenv(confined) == "":
		os.Exit(confine())
	default:
		testcluster.Main(m)
	}
}

// confine runs this program again in namespaces that end with this process. The
// shell stays as their first process, to reap the guards of killed nodes. A
// private /run holds the names of the members' namespaces, and temporary files.
func confine() int {
	const script = `mount -t tmpfs torture /run && TMPDIR=/run "$@"; exit $?`
	cmd := exec.Command("unshare", append([]string{"--net", "--pid", "--mount-proc", "--kill-child", "sh", "-c", script, "sh"}, os.Args...)...)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), confined+"=1"), os.Stdout, os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	runtime.LockOSThread() // the signal comes when the thread ends
	err := cmd.Run()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		fmt.Fprintln(os.Stderr, err)
	}
	return cmd.ProcessState.ExitCode()
}
