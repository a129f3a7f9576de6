//go:build linux

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

// sandboxVariable holds a sandboxJob, when this program has started itself to do one.
const sandboxVariable = "BENCH_SANDBOX_JOB"

type sandboxJob struct {
	Programs, Dir string
	Options       options
}

func programsIn(dir string) string { return filepath.Join(dir, "programs") }

// buildPrograms builds what the rig runs, unless that has been done.
func buildPrograms(ctx context.Context, dir string) error {
	cli := filepath.Join(programsIn(dir), "cli")
	if _, err := os.Stat(cli); err == nil {
		return nil
	}
	log.Print("building the candidates")
	for _, arguments := range [][]string{
		{"build", "-o", programsIn(dir) + "/", "./candidates/..."},
		{"build", "-C", "..", "-o", cli, "./cmd/hustings"},
	} {
		if output, err := exec.CommandContext(ctx, "go", arguments...).CombinedOutput(); err != nil {
			return fmt.Errorf("go %v: %w\n%s", arguments, err, output)
		}
	}
	syscall.Sync() // or the first trials would wait for the disk
	return nil
}

// inSandbox compares systems in new network and process namespaces. They
// reach no real network, and end with this process.
func inSandbox(ctx context.Context, dir string, o options) ([]report.Result, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp(dir, "")
	if err == nil { // PostgreSQL may run as another user
		err = errors.Join(os.Chmod(dir, 0o711), os.Chmod(scratch, 0o711))
	}
	if err != nil {
		return nil, err
	}
	job, err := json.Marshal(sandboxJob{programsIn(dir), scratch, o})
	if err != nil {
		return nil, err
	}
	arguments := []string{"--net", "--pid", "--ipc", "--mount-proc", "--kill-child"}
	if os.Geteuid() != 0 {
		arguments = append(arguments, "--map-current-user", "--keep-caps")
	}
	cmd := exec.CommandContext(ctx, "unshare", append(arguments, self)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), sandboxVariable+"="+string(job)), os.Stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("the comparison failed in its namespaces: %w", err)
	}
	var results []report.Result
	return results, json.Unmarshal(output, &results)
}

// serveSandbox runs a job's sections side by side, and prints their results.
func serveSandbox(text string) error {
	var job sandboxJob
	if err := json.Unmarshal([]byte(text), &job); err != nil {
		return err
	}
	r, err := rig.New(job.Programs, job.Dir)
	if err != nil {
		return err
	}
	var comparisons []comparison
	for _, s := range batches(job.Options.Sections)[0] {
		comparisons = append(comparisons, s.compare)
	}
	l := newLab(r, job.Options)
	results, err := l.sideBySide(context.Background(), comparisons)
	if err := errors.Join(err, l.close()); err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(results)
}
