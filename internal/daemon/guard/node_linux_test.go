package guard

import (
	"context"
	"log/slog"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/clock"
)

const patience = 30 * time.Second

func TestMain(m *testing.M) {
	if len(os.Args) > 1 && os.Args[1] == Subcommand {
		if Guard(func(context.Context, []byte) error { return nil }) != nil {
			os.Exit(1)
		}
		return
	}
	m.Run()
}

// draining is a job in the middle of a voluntary stop, with most of an hour left
// of both its lease and its stop timeout.
type draining struct {
	*Job
	term    *driver.Lease
	command int
	ended   chan any // what Run panicked with, or nil
}

func drain(t *testing.T) draining {
	t.Helper()
	dir := t.TempDir()
	script := `cd "$0"; trap 'echo $$ >warned' TERM; echo $$ >started; while :; do sleep 1 & wait $!; done`
	job, err := New(Config{Command: []string{"sh", "-c", script, dir}, StopTimeout: time.Hour})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(job.Close)
	term := driver.NewLease(driver.Settings{Member: driver.Member{TTL: time.Hour, Clock: clock.System}, Grace: time.Minute}, driver.Grant{Sent: clock.System()})
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan any, 1)
	go func() {
		defer func() { ended <- recover() }()
		if err := job.Run(ctx, Tenure{Term: term, Log: slog.New(slog.DiscardHandler)}); err != nil {
			panic(err)
		}
	}()
	awaitNumber(t, filepath.Join(dir, "started"))
	stop()
	return draining{job, term, awaitNumber(t, filepath.Join(dir, "warned")), ended}
}

func awaitNumber(t *testing.T, path string) int {
	t.Helper()
	for limit, again := time.After(patience), time.Tick(2*time.Millisecond); ; {
		text, _ := os.ReadFile(path) // it may be yet to come
		if number, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
			return number
		}
		select {
		case <-again:
		case <-limit:
			t.Fatalf("nothing was written to %s", path)
		}
	}
}

// end waits for Run, after which the lease is released.
func (d draining) end(t *testing.T) (panicked any) {
	t.Helper()
	select {
	case panicked = <-d.ended:
	case <-time.After(patience):
		t.Fatal("the command is still draining")
	}
	if unix.Kill(d.command, 0) == nil {
		t.Error("the command outlived Run")
	}
	return panicked
}

// As when somebody revokes the lease in etcd, and a successor starts at once.
func TestADrainEndsAtOnceIfTheTermIsTakenAway(t *testing.T) {
	d := drain(t)
	d.term.End()
	if panicked := d.end(t); panicked != nil {
		t.Error(panicked)
	}
}

func TestAPanicInTheNodeEndsTheTreeBeforeItUnwinds(t *testing.T) {
	d := drain(t)
	d.alarm.close() // setting it now panics
	d.term.Extend(clock.System())
	if d.end(t) == nil {
		t.Error("there was no panic")
	}
}

func TestTheDeathOfOneJobsGuardSparesAnotherJob(t *testing.T) {
	first, second := drain(t), drain(t)
	first.guard.kill()
	first.end(t)
	if err := unix.Kill(second.command, 0); err != nil {
		t.Errorf("the other command: %v", err)
	}
	second.term.End()
	second.end(t)
}
