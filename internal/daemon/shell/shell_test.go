//go:build unix

package shell

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"
)

func TestRun(t *testing.T) {
	for _, name := range []string{"NOTIFY_SOCKET", "HUSTINGS_SECRET_FILE", "HUSTINGS_ETCD_PASSWORD_FILE", "HUSTINGS_HEALTH_URL"} {
		t.Setenv(name, "for the member alone")
	}
	for _, test := range []struct{ line, output, problem string }{
		{line: `echo "$GIVEN"; env | grep "member alone"; echo noise >&2`, output: "$(text)\n"},
		{line: "yes | head -n 100000", output: strings.Repeat("y\n", mostOutput/2)},
		{line: "echo no replica >&2; echo more >&2; exit 3", problem: "exit status 3: no replica"},
	} {
		output, err := Run(t.Context(), test.line, time.Minute, "GIVEN=$(text)")
		problem := ""
		if err != nil {
			problem = err.Error()
		}
		if output != test.output || problem != test.problem {
			t.Errorf("%s: got %.40q and %q", test.line, output, problem)
		}
	}
}

func TestTheTimeLimitEndsTheShellsChildrenToo(t *testing.T) {
	pipe := filepath.Join(t.TempDir(), "pipe")
	if err := syscall.Mkfifo(pipe, 0o600); err != nil {
		t.Fatal(err)
	}
	// The pipe's end comes only when the child that holds it has gone.
	gone := make(chan struct{})
	go func() {
		if reader, err := os.Open(pipe); err == nil {
			_, _ = io.Copy(io.Discard, reader)
			reader.Close()
			close(gone)
		}
	}()
	if _, err := Run(t.Context(), `sleep 100 >"$PIPE" & wait`, time.Second, "PIPE="+pipe); err == nil || err.Error() != "timed out after 1s" {
		t.Errorf("got %v", err)
	}
	select {
	case <-gone:
	case <-time.After(30 * time.Second):
		t.Error("the child is still running")
	}
}
