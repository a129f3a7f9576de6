//go:build linux

package runtest

import (
	"bufio"
	"os"
	"os/exec"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/status"
)

// logging starts the only member, whose log is a pipe, and waits for its command.
func (r *rig) logging(script string) (node *exec.Cmd, log *os.File) {
	r.tb.Helper()
	log, sink, err := os.Pipe()
	r.Must(err)
	defer sink.Close()
	r.tb.Cleanup(func() { log.Close() })
	node = r.alone("--log-level", "info", "--", "sh", "-c", prelude+script, r.shared)
	node.Stderr = sink
	output, err := node.StdoutPipe()
	r.Must(err)
	r.Must(node.Start())
	_, err = bufio.NewReader(output).ReadString('\n')
	r.Must(err)
	return node, log
}

// Ctrl-C on "hustings run 2>&1 | tee" ends the reader first.
func TestTheCommandDrainsThoughTheLogsReaderHasGone(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1}, "")
	node, log := r.logging(`exec 2>/dev/null; trap 'note drained; exit' TERM; work`)
	r.Must(log.Close())
	r.Must(node.Process.Signal(unix.SIGINT))
	if err := node.Wait(); err != nil || !r.wrote("drained") {
		t.Errorf("run ended with %v, and the ledger has:\n%s", err, r.ledger())
	}
}

func TestASignalStopsTheCommandThoughTheLogIsFull(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1}, "")
	node, log := r.logging(`trap 'note drained; exit' TERM; cat /dev/zero >&2 & work 2>/dev/null`)
	r.eventually("the log was full", func() bool {
		size, err := unix.FcntlInt(log.Fd(), unix.F_GETPIPE_SZ, 0)
		r.Must(err)
		unread, err := unix.IoctlGetInt(int(log.Fd()), unix.TIOCINQ)
		r.Must(err)
		return unread > size-os.Getpagesize()
	})
	r.Must(node.Process.Signal(unix.SIGTERM))
	r.eventually("the command drained", func() bool { return r.wrote("drained") })
	r.Must(log.Close())
	r.Must(node.Wait())
}

// clogged starts a cluster and then fills every member's standard error.
func clogged(t *testing.T, script string) (*rig, run) {
	r := prepare(t, local.Spec{Size: 3, Flags: []string{"--stop-timeout", "200ms"}}, "exec 2>/dev/null; "+script)
	var fills []func()
	for _, m := range r.Members() {
		fills = append(fills, r.Clog(m.Name))
	}
	first := r.begin()
	for _, fill := range fills {
		fill()
	}
	return r, first
}

func TestMembersWhoseLogsAreFullVoteLeadAndStop(t *testing.T) {
	t.Parallel()
	r, first := clogged(t, "work")
	r.Must(first.Kill())
	second := r.started(first.token)
	for _, m := range r.Members() {
		if m != first.Member {
			r.Until(m.Name, func(report status.Report) bool { return report.Token != nil && *report.Token == second.token })
		}
	}
	r.Must(second.Signal(unix.SIGTERM))
	if code := r.exitCode(second.Member); code != 0 {
		t.Errorf("it exited with %d", code)
	}
	r.judge()
}

func TestALeaderWhoseLogIsFullHandsOver(t *testing.T) {
	t.Parallel()
	r, first := clogged(t, stubborn)
	r.Must(first.Signal(unix.SIGTERM))
	r.started(first.token)
	r.exitCode(first.Member)
	r.judge()
}
