//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/hustings/hustings/bench/internal/report"
	"github.com/hustings/hustings/bench/internal/rig"
)

var versionNumber = regexp.MustCompile(`\d+(\.\d+)+`)

// describeRun returns an empty run that says what it is made with.
func describeRun(ctx context.Context) (report.Run, error) {
	var problems []error
	output := func(command ...string) string {
		text, err := exec.CommandContext(ctx, command[0], command[1:]...).Output()
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", command[0], err))
		}
		return strings.TrimSpace(string(text))
	}
	version := func(command ...string) string { return versionNumber.FindString(output(command...)) }
	module := func(dir, path string) string {
		return version("go", "list", "-C", dir, "-m", "-f", "{{.Version}}", path)
	}
	origin := report.Run{
		Version: report.Version, Commit: output("git", "rev-parse", "--short", "HEAD"), Sections: map[string]report.Result{},
		Software: fmt.Sprintf("Go %s, hashicorp/raft %s, memberlist %s, etcd %s, PostgreSQL %s, client-go %s and SPIN %s",
			versionNumber.FindString(runtime.Version()), module(".", "github.com/hashicorp/raft"), module(".", "github.com/hashicorp/memberlist"),
			version("etcd", "--version"), version(rig.PostgresProgram("postgres"), "--version"), module("../arbiter", "k8s.io/client-go"), version("spin", "-V")),
	}
	kernel, _, _ := strings.Cut(output("uname", "-r"), "-")

	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return origin, err
	}
	processors, err := proc.CPUInfo()
	if err != nil {
		return origin, err
	}
	origin.Machine = fmt.Sprintf("%d cores of %s, Linux %s on %s", runtime.NumCPU(), processors[0].ModelName, kernel, runtime.GOARCH)
	origin.Busy, err = busyFor(time.Second)
	return origin, errors.Join(append(problems, err)...)
}

// busyFor waits, and returns the share of the processors that was in use meanwhile.
func busyFor(d time.Duration) (float64, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return 0, err
	}
	before, errBefore := proc.Stat()
	began := time.Now()
	time.Sleep(d)
	after, errAfter := proc.Stat()
	idle := after.CPUTotal.Idle + after.CPUTotal.Iowait - before.CPUTotal.Idle - before.CPUTotal.Iowait
	busy := max(0, 1-idle/time.Since(began).Seconds()/float64(len(after.CPU)))
	return math.Round(busy*1000) / 1000, errors.Join(errBefore, errAfter)
}
