//go:build linux

package runtest

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

func TestMain(m *testing.M) {
	// The tests spend their time waiting for leases, not computing.
	if err := flag.Set("test.parallel", "6"); err != nil {
		panic(err)
	}
	testcluster.Main(m)
}

const (
	ttl   = 1500 * time.Millisecond
	grace = 500 * time.Millisecond
)

// prelude begins every command. The whole tree inherits a lock, so a command that
// cannot take it has met some process of an earlier one. "work" appends the token
// to a ledger that all members share, until it is stopped.
const prelude = `cd "$0"
exec 9>>lock
flock -n 9 || echo "overlap $HUSTINGS_NAME" >>ledger
note() { echo "$HUSTINGS_TOKEN $HUSTINGS_NAME $1" >>ledger; }
announce() { note started; echo "started $HUSTINGS_TOKEN $$ $PPID"; }
work() { announce; while :; do sleep 0.1 & wait $!; note working; done; }
`

// stubborn ignores TERM, as do its children: one in its group, one in a session
// of its own, and one that has lost its parent too.
const stubborn = `trap '' TERM; sleep 60 & setsid sleep 60 & (setsid sleep 60 &); work`

// rig is a cluster whose members run a script.
type rig struct {
	*testcluster.Cluster
	tb     testing.TB
	shared string
}

func prepare(tb testing.TB, spec local.Spec, script string) *rig {
	tb.Helper()
	if spec.TTL == 0 {
		spec.TTL, spec.Flags = ttl, append([]string{"--grace", grace.String()}, spec.Flags...)
	}
	shared := tb.TempDir()
	spec.Command = []string{"sh", "-c", prelude + script, shared}
	return &rig{testcluster.New(tb, spec), tb, shared}
}

// launch starts a cluster, and waits until a command runs and all can succeed it.
func launch(tb testing.TB, spec local.Spec, script string) (*rig, run) {
	tb.Helper()
	r := prepare(tb, spec, script)
	return r, r.begin()
}

func (r *rig) begin() run {
	r.tb.Helper()
	r.Must(r.StartAll())
	first := r.started(0)
	r.Until(first.Name, allEligible)
	return first
}

func allEligible(report status.Report) bool {
	return !slices.ContainsFunc(report.Members, func(m status.Member) bool { return !m.Eligible })
}

// run is one start of the command.
type run struct {
	*local.Member
	token          uint64
	command, guard int
	at             time.Time
}

// started waits for a command with a token above the given one.
func (r *rig) started(above uint64) (found run) {
	r.tb.Helper()
	event, err := r.Await(r.Context(), func(e local.Event) bool {
		if !strings.HasPrefix(e.Line, "started ") {
			return false
		}
		_, err := fmt.Sscanf(e.Line, "started %d %d %d", &found.token, &found.command, &found.guard)
		return err == nil && found.token > above
	})
	if err != nil {
		r.tb.Fatalf("no command started with a token above %d: %v", above, err)
	}
	found.Member, found.at = r.Member(event.Member), event.Time
	return found
}

func (r *rig) path(name string) string { return filepath.Join(r.shared, name) }

func (r *rig) touch(name string) {
	r.tb.Helper()
	r.Must(os.WriteFile(r.path(name), nil, 0o600))
}

func (r *rig) ledger() string {
	r.tb.Helper()
	text, err := os.ReadFile(r.path("ledger"))
	r.Must(err)
	return string(text)
}

// noted reports whether a run has written a word in the ledger.
func (r *rig) noted(by run, word string) bool {
	return strings.Contains(r.ledger(), fmt.Sprintf("%d %s %s\n", by.token, by.Name, word))
}

// wrote reports whether any run has.
func (r *rig) wrote(word string) bool { return strings.Contains(r.ledger(), " "+word+"\n") }

// eventually polls for what gives no signal.
func (r *rig) eventually(what string, holds func() bool) {
	r.tb.Helper()
	for ctx, again := r.Context(), time.Tick(2*time.Millisecond); !holds(); {
		select {
		case <-again:
		case <-ctx.Done():
			r.tb.Fatalf("it never happened that %s", what)
		}
	}
}

// idle reports whether no process of any command is alive.
func (r *rig) idle() bool {
	lock, err := os.OpenFile(r.path("lock"), os.O_CREATE|os.O_RDONLY, 0o600)
	r.Must(err)
	defer lock.Close()
	if unix.Flock(int(lock.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil {
		return false
	}
	// Closing is not enough, if another test has forked meanwhile.
	r.Must(unix.Flock(int(lock.Fd()), unix.LOCK_UN))
	return true
}

// judge kills the cluster, and checks that nothing outlives it and that the
// ledger shows one command at a time.
func (r *rig) judge() {
	r.tb.Helper()
	r.Must(r.Close())
	r.eventually("every command ended", r.idle)
	r.Must(checkLedger(r.ledger()))
}

func checkLedger(ledger string) error {
	var highest uint64
	for line := range strings.Lines(ledger) {
		first, _, _ := strings.Cut(line, " ")
		token, err := strconv.ParseUint(first, 10, 64)
		if err != nil || token < highest {
			return fmt.Errorf("after token %d the ledger has %q", highest, line)
		}
		highest = token
	}
	if highest == 0 {
		return errors.New("the ledger is empty")
	}
	return nil
}

// exitCode waits for a member's process to end.
func (r *rig) exitCode(m *local.Member) int {
	r.tb.Helper()
	code, err := m.Wait(r.Context())
	r.Must(err)
	return code
}

// exists reports whether a process is alive, or dead and not yet reaped.
func exists(pid int) bool { return unix.Kill(pid, 0) == nil }

func TestTheJudgeSeesTwoCommandsAtOnce(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 2}, "work")
	for _, m := range r.Members() {
		m.Voters = []string{m.Name}
		m.Flags = append(m.Flags, "--cluster", m.Name)
	}
	r.Must(r.StartAll())
	r.Logged("a", "started 1")
	r.Logged("b", "started 1")
	if err := checkLedger(r.ledger()); err == nil || !strings.Contains(err.Error(), "overlap") || r.idle() {
		t.Errorf("the judge said %v of:\n%s", err, r.ledger())
	}
	if checkLedger("7 a working\n8 b started\n7 a working\n") == nil {
		t.Error("the judge let a token go backwards")
	}
}
