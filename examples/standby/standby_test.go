//go:build unix

package standby

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings/examples/internal/loopback"
)

// Two copies of the program join one voter, and write to one pipe.
func TestOneCopyWorksAtATime(t *testing.T) {
	bin := t.TempDir()
	if output, err := exec.Command("go", "build", "-C", "../..", "-o", bin, "./cmd/hustings").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	said, sink, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer said.Close()
	defer sink.Close()
	start := func(program string, arguments ...string) *exec.Cmd {
		cmd := exec.Command(program, append(arguments, "--ttl", "1s")...)
		cmd.Env, cmd.Stdout, cmd.Stderr = []string{"PATH=" + bin + ":" + os.Getenv("PATH")}, sink, t.Output()
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		if err := cmd.Start(); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() {
			_ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) // it may have gone
			_ = cmd.Wait()
		})
		return cmd
	}
	signal := func(pid int, signal syscall.Signal) {
		if err := syscall.Kill(pid, signal); err != nil {
			t.Fatal(err)
		}
	}
	hustings, voter := filepath.Join(bin, "hustings"), loopback.Addresses(t, 1)[0]
	start(hustings, "node", "--witness", "--name", "voter", "--peers", "voter="+voter)
	if err := said.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
		t.Fatal(err)
	}
	lines, highest := bufio.NewReader(said), uint64(0)
	// step reads one step of work, and reports whether it is the first of its tenure.
	step := func() (first bool) {
		t.Helper()
		var token uint64
		line, err := lines.ReadString('\n')
		if _, bad := fmt.Sscanf(line, "working with token %d", &token); bad != nil || token < highest {
			t.Fatalf("after token %d came %q (%v)", highest, line, err)
		}
		first, highest = token > highest, token
		return first
	}
	takeover := func() {
		t.Helper()
		for moved := false; !moved; {
			moved = step()
		}
		for range 30 { // longer than a lease
			step()
		}
	}
	client := func(arguments ...string) string {
		output, err := exec.Command(hustings, append(arguments, "--join", voter)...).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}
	copies := map[string]int{}
	for _, name := range []string{"x", "y"} {
		copies[name] = start("./standby.py", "--name", name, "--join", voter).Process.Pid
	}
	leader := func() int {
		name, _, _ := strings.Cut(client("status"), " leads")
		if copies[name] == 0 {
			t.Fatalf("the status is:\n%s", name)
		}
		return copies[name]
	}
	takeover()

	client("resign", "--timeout", "20s") // less than --stop-timeout, so it needs "done"
	takeover()

	// The program wakes with nothing new to read, as its member sleeps on. Only its clock can stop it.
	paused := leader()
	signal(-paused, syscall.SIGSTOP)
	takeover()
	signal(paused, syscall.SIGCONT)
	for range 10 {
		step()
	}
	signal(-paused, syscall.SIGCONT)

	signal(leader(), syscall.SIGKILL) // and its member must not go on leading
	takeover()
}
