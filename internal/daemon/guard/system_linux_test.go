package guard

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"golang.org/x/sys/unix"
)

func TestBothSearchesFindEveryGroupOnce(t *testing.T) {
	// The name would mislead a careless reader of /proc/PID/stat.
	shell := filepath.Join(t.TempDir(), "a) S 1 (b")
	if err := os.Symlink("/bin/sh", shell); err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("sh", "-c", `sleep 60 & setsid "$0" -c 'sleep 60 & echo $$; wait' & wait`, shell)
	cmd.SysProcAttr = ownSession(unix.SIGKILL)
	output, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	var inner int
	if err == nil {
		_, err = fmt.Fscanln(bufio.NewReader(output), &inner)
	}
	if err != nil {
		t.Fatal(err)
	}
	want := []int{-cmd.Process.Pid, -inner}
	for name, children := range map[string]func(int) []int{"usual": childLister(), "scan": scanChildren()} {
		if got := slices.Collect(groups([]int{cmd.Process.Pid}, children)); !slices.Equal(got, want) {
			t.Errorf("the %s search found %v, not %v", name, got, want)
		}
	}
	for _, target := range want {
		if err := unix.Kill(target, unix.SIGKILL); err != nil {
			t.Error(err)
		}
	}
	_ = cmd.Wait() // it was killed
}
