//go:build unix

package demo_test

import (
	"bufio"
	"context"
	"io"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/demo"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

const ttl = 400 * time.Millisecond

// play runs the demo command, with its files in dir, and sends it the signal if
// it gets as far as the cue.
func play(t *testing.T, dir, cue string, signal syscall.Signal) (output string, code int) {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testcluster.Patience)
	defer cancel()
	cmd := exec.CommandContext(ctx, os.Args[0], "demo", "--ttl", ttl.String())
	// A real member's settings must not reach the demo's.
	cmd.Env = append(os.Environ(), "TMPDIR="+dir, "HUSTINGS_WITNESS=true")
	pipe, err := cmd.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	cmd.Stderr = cmd.Stdout
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	for lines := bufio.NewScanner(pipe); lines.Scan(); {
		if output += lines.Text() + "\n"; cue != "" && strings.Contains(lines.Text(), cue) {
			if err := cmd.Process.Signal(signal); err != nil {
				t.Error(err)
			}
		}
	}
	_ = cmd.Wait() // the exit code tells
	return output, cmd.ProcessState.ExitCode()
}

// leftBehind returns something of the demo's that still exists, or nothing. Even
// a frozen member's port takes connections.
func leftBehind(t *testing.T, dir, output string) string {
	t.Helper()
	addresses := regexp.MustCompile(`127\.0\.0\.1:\d+`).FindAllString(output, -1)
	if len(addresses) != 5 {
		t.Fatalf("want five members in:\n%s", output)
	}
	for _, address := range addresses {
		if connection, err := net.Dial("tcp", address); err == nil {
			connection.Close()
			return "the member at " + address
		}
	}
	if files, _ := os.ReadDir(dir); len(files) > 0 {
		return files[0].Name()
	}
	return ""
}

func TestTheDemoTellsItsWholeStory(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	output, code := play(t, dir, "", 0)
	story := `(?s)=> [a-e] leads with token \d+, .* after the start.*after the request.*after the kill.*after the freeze` +
		`.*very first answer is "not leading".*█.*No two of the \d+ tenures overlapped`
	if code != 0 || !regexp.MustCompile(story).MatchString(output) {
		t.Fatalf("exit code %d:\n%s", code, output)
	}
	if left := leftBehind(t, dir, output); left != "" {
		t.Errorf("%s is left", left)
	}
}

func TestCtrlCLeavesNothingBehindNotEvenAFrozenMember(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	output, code := play(t, dir, "after the freeze", syscall.SIGINT)
	if left := leftBehind(t, dir, output); code != 130 || left != "" {
		t.Errorf("exit code %d, and %q is left:\n%s", code, left, output)
	}
}

func TestAKilledDemoLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	output, _ := play(t, dir, "after the start", syscall.SIGKILL)
	again, deadline := time.Tick(20*time.Millisecond), time.After(testcluster.Patience)
	for left := leftBehind(t, dir, output); left != ""; left = leftBehind(t, dir, output) {
		select {
		case <-again:
		case <-deadline:
			t.Fatalf("%s is left", left)
		}
	}
}

func TestTheCheckCatchesTwoRealLeaders(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, local.Spec{Size: 2, TTL: ttl, Relays: true, Evidence: true, Flags: []string{"--mode", "available"}})
	c.Until("b", func(r status.Report) bool { return r.Leader != nil && *r.Leader == "a" })
	c.Must(c.Cut("a", "b"))
	c.Until("b", func(r status.Report) bool { return r.IsLeader })
	for _, m := range c.Members() {
		c.Must(m.Stop(c.Context()))
		_, err := m.Said(c.Context(), local.Ended)
		c.Must(err)
	}
	if err := demo.Judge(io.Discard, c.Events(), c.Tenures()); err == nil || !strings.Contains(err.Error(), "both led for") {
		t.Errorf("got %v", err)
	}
}

func TestTheCheckDemandsARecordOfEveryTenure(t *testing.T) {
	events := []local.Event{{Member: "a", Message: "elected", Token: 1}, {Member: "b", Message: "elected", Token: 2}}
	err := demo.Judge(io.Discard, events, []local.Tenure{{Member: "a", Token: 1, Since: 1, Until: 2}})
	if err == nil || !strings.Contains(err.Error(), "b was elected with token 2 and kept no record") {
		t.Errorf("got %v", err)
	}
}
