package gate

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestTheCommandHasThePreparedIDAndNothingOfTheGates(t *testing.T) {
	var output strings.Builder
	var prepared int
	cmd := exec.Command("/bin/sh", "-c", `echo "$$ $0"; [ ! -e /proc/$$/fd/3 ]`, "\xff")
	cmd.Stdout = &output
	err := Start(cmd, func(pid int) error { prepared = pid; return nil })
	if err == nil {
		err = cmd.Wait()
	}
	if err != nil || output.String() != fmt.Sprintf("%d \xff\n", prepared) {
		t.Errorf("process %d said %q, %v", prepared, output.String(), err)
	}
}

func TestACommandThatWasNotPreparedNeverRuns(t *testing.T) {
	mark := filepath.Join(t.TempDir(), "ran")
	// With a gate that is closed unopened, as when the parent dies.
	closed, err := os.Open(os.DevNull)
	if err != nil {
		t.Fatal(err)
	}
	defer closed.Close()
	orphan := &exec.Cmd{Path: "/proc/self/exe", Args: []string{name, "/bin/sh", "sh", "-c", `: >"$0"`, mark}, ExtraFiles: []*os.File{closed}}
	if orphan.Run() == nil {
		t.Error("the gate succeeded without its parent")
	}
	refusal := errors.New("refused")
	if err := Start(exec.Command("/bin/sh", "-c", `: >"$0"`, mark), func(int) error { return refusal }); !errors.Is(err, refusal) {
		t.Errorf("got %v", err)
	}
	if _, err := os.Stat(mark); err == nil {
		t.Error("the command ran")
	}
}

func TestAFailureToRunIsTheErrorOfStart(t *testing.T) {
	if err := Start(exec.Command("/no/such/program"), func(int) error { return nil }); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkStart(b *testing.B) {
	for name, start := range map[string]func(*exec.Cmd) error{
		"direct": (*exec.Cmd).Start,
		"gated":  func(cmd *exec.Cmd) error { return Start(cmd, func(int) error { return nil }) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				cmd := exec.Command("/bin/sh", "-c", ":")
				if err := errors.Join(start(cmd), cmd.Wait()); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
