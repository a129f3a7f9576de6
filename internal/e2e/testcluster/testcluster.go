// Package testcluster is package local for tests and benchmarks: whatever goes
// wrong, or does not happen in time, fails the test and shows the members' logs.
package testcluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/cli"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/daemon/target"
	"github.com/hustings/hustings/status"
)

const (
	// Patience bounds every wait. Only a test that fails waits that long.
	Patience = 30 * time.Second

	askInterval = 20 * time.Millisecond
	shownEvents = 200
)

var doublesAsHustings bool

// Main is a TestMain under which the test binary is also the hustings command,
// so that none need be built. "go test" passes only flags, never a subcommand.
func Main(m *testing.M, targets ...target.Target) {
	if len(os.Args) > 1 && !strings.HasPrefix(os.Args[1], "-") {
		os.Exit(cli.Main(targets...))
	}
	doublesAsHustings = true
	os.Exit(m.Run())
}

// Build builds the real hustings command, and returns its path.
func Build(tb testing.TB) string {
	tb.Helper()
	return BuildPackage(tb, "github.com/hustings/hustings/cmd/hustings")
}

// BuildPackage builds a program that stands in for that command.
func BuildPackage(tb testing.TB, path string) string {
	tb.Helper()
	binary := filepath.Join(tb.TempDir(), "hustings")
	if output, err := exec.Command("go", "build", "-o", binary, path).CombinedOutput(); err != nil {
		tb.Fatalf("go build: %v\n%s", err, output)
	}
	return binary
}

// Cluster is a local cluster that is closed when the test ends.
type Cluster struct {
	*local.Cluster
	tb testing.TB
}

// New prepares a cluster and starts none of it.
func New(tb testing.TB, spec local.Spec) *Cluster {
	tb.Helper()
	if spec.Binary == "" && !doublesAsHustings {
		spec.Binary = Build(tb)
	}
	cluster, err := local.New(spec)
	if errors.Is(err, errors.ErrUnsupported) {
		tb.Skip(err)
	}
	c := &Cluster{cluster, tb}
	c.Must(err)
	tb.Cleanup(func() {
		if err := c.Close(); err != nil {
			tb.Error(err)
		}
		var said strings.Builder
		events := c.Events()
		for i, event := range events {
			if strings.Contains(event.Line, "WARNING: DATA RACE") {
				tb.Errorf("%s has a data race", event.Member)
			}
			if i >= len(events)-shownEvents && event.Line != "" {
				fmt.Fprintf(&said, "%s: %s", event.Member, event.Line)
			}
		}
		if tb.Failed() {
			tb.Logf("the members said:\n%s", &said)
		}
	})
	return c
}

// Start prepares a cluster and starts all of it.
func Start(tb testing.TB, spec local.Spec) *Cluster {
	tb.Helper()
	c := New(tb, spec)
	c.Must(c.StartAll())
	return c
}

// Must fails the test on an error.
func (c *Cluster) Must(err error) {
	c.tb.Helper()
	if err != nil {
		c.tb.Fatal(err)
	}
}

// Context returns a context for one wait.
func (c *Cluster) Context() context.Context {
	ctx, cancel := context.WithTimeout(c.tb.Context(), Patience)
	c.tb.Cleanup(cancel)
	return ctx
}

// Elected waits for an election with a token above the given one.
func (c *Cluster) Elected(above uint64) local.Event {
	c.tb.Helper()
	event, err := c.Leader(c.Context(), above)
	if err != nil {
		c.tb.Fatalf("nobody was elected with a token above %d: %v", above, err)
	}
	return event
}

// Logged waits for a line that holds text, from a member or, with an empty name,
// from any.
func (c *Cluster) Logged(member, text string) local.Event {
	c.tb.Helper()
	event, err := c.Await(c.Context(), func(e local.Event) bool {
		return (member == "" || e.Member == member) && strings.Contains(e.Line, text)
	})
	if err != nil {
		c.tb.Fatalf("member %q did not say %q: %v", member, text, err)
	}
	return event
}

// Until asks a member for its status until that is as wanted.
func (c *Cluster) Until(member string, wanted func(status.Report) bool) status.Report {
	c.tb.Helper()
	ctx, again := c.Context(), time.Tick(askInterval)
	var last status.Report
	for {
		report, err := c.Member(member).Status(ctx)
		if err == nil {
			if last = report; wanted(report) {
				return report
			}
		}
		select {
		case <-again:
		case <-ctx.Done():
			c.tb.Fatalf("the status of %s never was as wanted; the last was %+v (%v)", member, last, err)
		}
	}
}

// Run runs a client's command, such as status or resign, against the cluster. It
// returns standard output and standard error together, and the exit code.
func (c *Cluster) Run(arguments ...string) (output string, code int) {
	c.tb.Helper()
	peers := c.Peers()
	cmd := exec.CommandContext(c.Context(), c.Spec.Binary, arguments...)
	cmd.Env = append(local.Environ(), "HUSTINGS_PEERS="+peers.String(), "HUSTINGS_SECRET_FILE="+c.SecretFile)
	said, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		c.tb.Fatal(err)
	}
	return string(said), cmd.ProcessState.ExitCode()
}
