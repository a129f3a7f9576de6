// Package shell runs the short commands that a user configures: hooks, health
// checks and priority commands.
package shell

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	mostOutput = 4 << 10
	// A command that has exited may have left a daemon holding its output open.
	outputWait = 100 * time.Millisecond
)

// private are the beginnings of the variables that are meant for this process
// alone: its line to systemd, the whereabouts of its credentials, and URLs that
// may hold one.
var private = []string{
	"NOTIFY_SOCKET=", "WATCHDOG_",
	"HUSTINGS_SECRET", "HUSTINGS_TLS_KEY=", "HUSTINGS_ETCD_PASSWORD_FILE=", "HUSTINGS_HEALTH_URL=", "HUSTINGS_READY_URL=",
	"HUSTINGS_ARBITER=postgres",
}

// Environ returns the environment for a user's command, with extra added.
func Environ(extra ...string) []string {
	inherited := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		return slices.ContainsFunc(private, func(prefix string) bool { return strings.HasPrefix(variable, prefix) })
	})
	return append(inherited, extra...)
}

// Run runs a line in the system's shell and returns the beginning of its
// standard output. At the time limit, or when ctx ends, it kills the shell and
// its children. An error quotes what the command said.
func Run(ctx context.Context, line string, limit time.Duration, variables ...string) (string, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("timed out after %v", limit))
	defer cancel()
	var stdout, stderr head
	cmd := command(ctx, line)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.WaitDelay = Environ(variables...), &stdout, &stderr, outputWait
	err := cmd.Run()
	switch {
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return stdout.String(), nil
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	}
	if said := strings.TrimSpace(stderr.String() + "\n" + stdout.String()); said != "" {
		first, _, _ := strings.Cut(said, "\n")
		return "", fmt.Errorf("%w: %.200s", err, strings.ToValidUTF8(first, "?"))
	}
	return "", err
}

// head keeps the beginning of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), mostOutput-len(*h))]...)
	return len(data), nil
}

func (h *head) String() string { return string(*h) }
