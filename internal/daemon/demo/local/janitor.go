package local

import (
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// The script remembers the latest list of processes that it was sent. Its input
// ends when this process closes it or dies, even by KILL.
const janitorScript = `trap '' HUP INT TERM
while read -r line; do living=$line; done
[ -z "$living" ] || kill -s KILL $living
rm -rf -- "$1" || { sleep 1; rm -rf -- "$1"; }`

// janitor is a process that outlives this one just long enough to clear up.
type janitor struct {
	cmd *exec.Cmd

	mutex  sync.Mutex
	input  io.WriteCloser
	living []string
}

func startJanitor(dir string) (*janitor, error) {
	if errUnsupported != nil {
		return nil, errUnsupported
	}
	cmd := exec.Command("/bin/sh", "-c", janitorScript, "hustings-janitor", dir)
	cmd.SysProcAttr = ownGroup()
	input, err := cmd.StdinPipe()
	if err != nil {
		return nil, err
	}
	return &janitor{cmd: cmd, input: input}, cmd.Start()
}

// track notes that a process has started, or has gone and may lose its id.
func (j *janitor) track(pid int, alive bool) {
	j.mutex.Lock()
	defer j.mutex.Unlock()
	id := strconv.Itoa(pid)
	if j.living = slices.DeleteFunc(j.living, func(other string) bool { return other == id }); alive {
		j.living = append(j.living, id)
	}
	fmt.Fprintln(j.input, strings.Join(j.living, " "))
}

func (j *janitor) close() error {
	j.input.Close()
	if err := j.cmd.Wait(); err != nil {
		return fmt.Errorf("cannot remove the local cluster's files: %w", err)
	}
	return nil
}
