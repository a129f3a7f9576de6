//go:build linux

package runtest

import (
	"bufio"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

func TestNoSecretOrPipeReachesTheCommand(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1}, "announce; exec sleep 60")
	r.Member("a").Env = []string{"HUSTINGS_SECRET_FILE=" + r.SecretFile}
	first := r.begin()
	secret, err := os.ReadFile(r.SecretFile)
	r.Must(err)
	for _, pid := range []int{first.guard, first.command} {
		for _, file := range []string{"environ", "cmdline"} {
			text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, file))
			r.Must(err)
			if strings.Contains(string(text), strings.TrimSpace(string(secret))) || strings.Contains(string(text), r.SecretFile) {
				t.Errorf("the %s of %d leads to the secret", file, pid)
			}
		}
	}
	// A command that held the node's pipe could forge orders, or hide the guard's death.
	held := descriptors(t, first.command)
	for _, number := range []string{"3", "4"} {
		pipe := descriptors(t, first.guard)[number]
		if !strings.HasPrefix(pipe, "pipe:") || slices.Contains(slices.Collect(maps.Values(held)), pipe) {
			t.Errorf("the guard has %q as %s, and the command %v", pipe, number, held)
		}
	}
}

// descriptors returns what a process has open, by number.
func descriptors(tb testing.TB, pid int) map[string]string {
	tb.Helper()
	dir := fmt.Sprintf("/proc/%d/fd/", pid)
	entries, err := os.ReadDir(dir)
	if err != nil {
		tb.Fatal(err)
	}
	open := map[string]string{}
	for _, entry := range entries {
		if target, err := os.Readlink(dir + entry.Name()); err == nil {
			open[entry.Name()] = target
		}
	}
	return open
}

func TestOrphansAreReapedWhileTheCommandRuns(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1}, `(sleep 0.1 & echo $! >of-command); work`)
	r.Member("a").Flags = append(r.Member("a").Flags, "--on-elected", "sleep 0.1 & echo $! >"+r.path("of-hook"))
	first := r.begin()
	for _, file := range []string{"of-command", "of-hook"} {
		r.eventually("the orphan "+file+" was reaped", func() bool {
			var pid int
			text, _ := os.ReadFile(r.path(file)) // it may be yet to come
			_, err := fmt.Sscanln(string(text), &pid)
			return err == nil && !exists(pid)
		})
	}
	if !exists(first.command) {
		t.Error("the command has gone too")
	}
}

func TestTheCommandReadsATerminalAndCtrlCStopsItInOrder(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1}, "")
	keyboard, terminal := openTerminal(t)
	cmd := r.alone("--", "sh", "-c", `
		trap 'echo got INT' INT; trap 'echo got TERM; exit' TERM
		[ -t 0 ] && [ -t 1 ] && [ -t 2 ] && read -r line && echo "read $line"
		exec 2>/dev/null # some shells remark on a child's death
		while :; do sleep 1 & wait $!; done`)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = terminal, terminal, terminal
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	r.Must(cmd.Start())

	r.Must(keyboard.SetDeadline(time.Now().Add(testcluster.Patience)))
	screen := bufio.NewScanner(keyboard)
	for _, step := range [][2]string{{"hello\n", "hello"}, {"", "read hello"}, {"\x03", "got TERM"}} {
		_, err := keyboard.WriteString(step[0])
		r.Must(err)
		if !screen.Scan() || strings.TrimPrefix(screen.Text(), "^C") != step[1] {
			t.Fatalf("the screen shows %q, not %q: %v", screen.Text(), step[1], screen.Err())
		}
	}
	r.Must(cmd.Wait())
}

func openTerminal(t *testing.T) (keyboard, terminal *os.File) {
	t.Helper()
	descriptor, err := unix.Open("/dev/ptmx", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		t.Skip("no pseudo-terminals: ", err)
	}
	keyboard = os.NewFile(uintptr(descriptor), "keyboard")
	t.Cleanup(func() { keyboard.Close() })
	number, err := unix.IoctlGetUint32(descriptor, unix.TIOCGPTN)
	if err == nil {
		err = unix.IoctlSetPointerInt(descriptor, unix.TIOCSPTLCK, 0)
	}
	if err == nil {
		terminal, err = os.OpenFile(fmt.Sprintf("/dev/pts/%d", number), os.O_RDWR|unix.O_NOCTTY, 0)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { terminal.Close() })
	return keyboard, terminal
}

func TestWhatTheCommandIsGivenAndWhatRunExitsWith(t *testing.T) {
	programs := t.TempDir()
	for name, text := range map[string]string{"text": "words", "script": "#!/no/such/shell\n"} {
		if err := os.WriteFile(programs+"/"+name, []byte(text), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	for name, test := range map[string]struct {
		command []string
		code    int
		stdout  string
	}{
		"streams, variables and arguments": {
			[]string{"sh", "-c", `cat; echo "$HUSTINGS_NAME $HUSTINGS_ELECTION $((HUSTINGS_TOKEN > 1)) $0 $1"`, "\xff $HOME", "--ttl"},
			0, "input\na jobs 1 \xff $HOME --ttl\n",
		},
		"a signal":            {[]string{"sh", "-c", "kill -s TERM $$"}, 143, ""},
		"its own group":       {[]string{"sh", "-c", "kill -s KILL 0"}, 137, ""},
		"not a program":       {[]string{"./text"}, 126, ""},
		"no such interpreter": {[]string{"./script"}, 127, ""},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := prepare(t, local.Spec{Size: 1}, "")
			cmd := r.alone(append([]string{"--election", "jobs"}, test.command...)...)
			cmd.Dir, cmd.Stdin, cmd.Env = programs, strings.NewReader("input\n"), append(cmd.Env, "HUSTINGS_TOKEN=1")
			stdout, err := cmd.Output()
			if cmd.ProcessState.ExitCode() != test.code || string(stdout) != test.stdout {
				t.Errorf("got %q, %v", stdout, err)
			}
		})
	}
}

// alone returns a command that runs the only member, with streams of the caller's choice.
func (r *rig) alone(arguments ...string) *exec.Cmd {
	own := []string{"run", "--name", "a", "--peers", "a=" + r.Member("a").Address, "--ttl", ttl.String(), "--log-level", "error"}
	cmd := exec.CommandContext(r.Context(), r.Spec.Binary, append(own, arguments...)...)
	cmd.Env = local.Environ()
	return cmd
}
