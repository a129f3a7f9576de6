//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os/exec"
	"runtime"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/hustings/hustings/bench/internal/report"
)

// describeRun returns an empty result that says when and on what it was measured.
func describeRun(ctx context.Context, withPeers bool) (report.Result, error) {
	var problems []error
	output := func(command ...string) string {
		text, err := exec.CommandContext(ctx, command[0], command[1:]...).Output()
		if err != nil {
			problems = append(problems, fmt.Errorf("%s: %w", command[0], err))
		}
		return strings.TrimSpace(string(text))
	}
	origin := report.Result{
		Version: report.Version, Date: time.Now().UTC().Format(time.DateOnly),
		Commit: output("git", "rev-parse", "--short", "HEAD"), Software: runtime.Version(),
	}
	if withPeers {
		server, _, _ := strings.Cut(strings.TrimPrefix(output("etcd", "--version"), "etcd Version: "), "\n")
		modules := output("go", "list", "-m", "github.com/hashicorp/raft", "github.com/hashicorp/raft-boltdb/v2",
			"github.com/hashicorp/memberlist", "go.etcd.io/etcd/client/v3")
		origin.Software += ", " + strings.NewReplacer("\n", ", ", "github.com/", "", "go.etcd.io/", "").Replace(modules) + ", etcd " + server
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
