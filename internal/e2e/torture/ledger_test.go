//go:build linux && netns

package torture

import (
	"bytes"
	"cmp"
	"fmt"
	"os"
	"os/signal"
	"regexp"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// writeInterval is the finest overlap that the log is sure to show.
	writeInterval = 5 * time.Millisecond
	tickWork      = 600 * time.Millisecond // of each second
)

// ledger is the log that package judge describes.
type ledger struct{ *os.File }

func openLedger(path string) (ledger, error) {
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	return ledger{file}, err
}

// now reads a clock that all processes share.
func now() time.Duration {
	var t unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &t) // it fails only for an unknown clock
	return time.Duration(t.Nano())
}

// add appends a line in one write, which the kernel keeps whole.
func (l ledger) add(verb, rest string) error {
	_, err := fmt.Fprintf(l, "%d %s %s\n", now(), verb, rest)
	return err
}

var workLine = regexp.MustCompile(`(?m)^(\d+) work (\w+) \d+ \d+ (\w*)$`)

// lastWork returns who wrote last on a key and when, if that is near the end of the log.
func (l ledger) lastWork(key string) (member string, at time.Duration, err error) {
	info, err := l.Stat()
	if err != nil {
		return "", 0, err
	}
	tail := make([]byte, min(info.Size(), 2048))
	if _, err := l.ReadAt(tail, info.Size()-int64(len(tail))); err != nil {
		return "", 0, err
	}
	_, tail, _ = bytes.Cut(tail, []byte("\n"))
	lines := slices.DeleteFunc(workLine.FindAllSubmatch(tail, -1), func(line [][]byte) bool { return string(line[3]) != key })
	if len(lines) == 0 {
		return "", 0, nil
	}
	last := lines[len(lines)-1]
	stamp, err := strconv.ParseInt(string(last[1]), 10, 64)
	return string(last[2]), time.Duration(stamp), err
}

// workCommand makes the writer as hard to stop as it can be: it is a grandchild
// of the guard, in a session of its own.
func workCommand(binary, path string) []string {
	return []string{"sh", "-c", `setsid "$0" work "$1" & wait`, binary, path}
}

// work writes until it is stopped. In half of all tenures that takes KILL. A cron
// command ends by itself, and gives its tick as its token: those too must rise.
func work(path string) error {
	tick := os.Getenv("HUSTINGS_TICK")
	if tick != "" {
		time.AfterFunc(tickWork, func() { os.Exit(0) })
	}
	token, err := strconv.ParseUint(cmp.Or(tick, os.Getenv("HUSTINGS_TOKEN")), 10, 64)
	if err != nil {
		return err
	}
	if token%2 == 1 {
		signal.Ignore(unix.SIGTERM)
	}
	log, err := openLedger(path)
	self := fmt.Sprint(os.Getenv("HUSTINGS_NAME"), " ", token, os.Getpid(), " ", os.Getenv("HUSTINGS_SHARD"))
	for again := time.Tick(writeInterval); err == nil; <-again {
		err = log.add("work", self)
	}
	return err
}
