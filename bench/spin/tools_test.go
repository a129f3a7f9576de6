//go:build linux

package spin

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"
	"testing"
	"time"
)

// The limits of one search, the same for both tools.
const (
	timeLimit     = time.Minute
	mebibyteLimit = 4096
)

// search is one run of a checker that found no violation.
type search struct {
	finished  bool
	states    float64
	wall, cpu time.Duration
	mebibytes float64 // resident, at the peak
}

// per returns the states for each second of a time.
func (s search) per(spent time.Duration) float64 { return s.states / spent.Seconds() }

// measure interrupts a checker at the time limit, on which either says how far it got.
func measure(b *testing.B, program string, arguments ...string) (search, []byte) {
	ctx, cancel := context.WithTimeout(b.Context(), timeLimit)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, arguments...)
	cmd.Dir, cmd.Stderr = filepath.Dir(program), b.Output()
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	began := time.Now()
	output, err := cmd.Output()
	if cmd.ProcessState == nil { // otherwise the output says what happened
		b.Fatal(err)
	}
	return search{
		wall: time.Since(began), cpu: cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime(),
		mebibytes: float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024,
	}, output
}

func prepare(b *testing.B, directory, program string, arguments ...string) {
	cmd := exec.CommandContext(b.Context(), program, arguments...)
	cmd.Dir = directory
	if output, err := cmd.CombinedOutput(); err != nil {
		b.Fatalf("%v: %v\n%s", cmd, err, output)
	}
}

// binary is the path of the hustings command.
type binary string

func build(b *testing.B) binary {
	path := filepath.Join(b.TempDir(), "hustings")
	prepare(b, "../..", "go", "build", "-o", path, "./cmd/hustings")
	return binary(path)
}

func (path binary) run(b *testing.B, arguments ...string) search {
	s, output := measure(b, string(path), append([]string{"check", "--json", fmt.Sprint("--max-memory=", mebibyteLimit)}, arguments...)...)
	var summary struct {
		Verdict string
		States  float64
	}
	if err := json.Unmarshal(output, &summary); err != nil || summary.Verdict == "violated" {
		b.Fatalf("hustings said %s (%v)", output, err)
	}
	s.finished, s.states = summary.Verdict == "holds", summary.States
	return s
}

// verifier is the program that SPIN generates from a model.
type verifier struct {
	path        string
	compileTime time.Duration
}

// compile builds SPIN's quickest kind of verifier, which looks for no cycles.
func compile(b *testing.B, model string, nodes int, flags ...string) verifier {
	model, err := filepath.Abs(model)
	if err != nil {
		b.Fatal(err)
	}
	directory, began := b.TempDir(), time.Now()
	prepare(b, directory, "spin", fmt.Sprint("-DN=", nodes), "-a", model)
	prepare(b, directory, "gcc", append(flags, "-O2", "-DSAFETY", "-DNOFAIR", fmt.Sprint("-DMEMLIM=", mebibyteLimit), "-o", "pan", "pan.c")...)
	return verifier{filepath.Join(directory, "pan"), time.Since(began)}
}

var (
	stored = regexp.MustCompile(`(\S+) states, stored`)
	cutOff = regexp.MustCompile(`Search not completed|max search depth too small`)
)

func (v verifier) run(b *testing.B, arguments ...string) search {
	s, output := measure(b, v.path, arguments...)
	count := stored.FindSubmatch(output)
	if count == nil || !bytes.Contains(output, []byte("errors: 0\n")) {
		b.Fatalf("SPIN said:\n%s", output)
	}
	var err error
	if s.states, err = strconv.ParseFloat(string(count[1]), 64); err != nil {
		b.Fatal(err)
	}
	s.finished = !cutOff.Match(output)
	return s
}
