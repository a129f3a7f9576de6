//go:build servers && linux

package conformance

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

func prepareCommands(tb testing.TB, spec local.Spec) *testcluster.Cluster {
	spec.Size, spec.TTL = 3, ttl
	c := testcluster.New(tb, spec)
	for _, m := range c.Members() {
		m.Voters, m.SecretFiles = []string{}, nil
	}
	return c
}

// startCommands starts real processes of hustings-fleet: a, which leads, and then b and c.
func startCommands(tb testing.TB, spec local.Spec) (*testcluster.Cluster, local.Event) {
	c := prepareCommands(tb, spec)
	c.Must(c.Member("a").Start())
	first := c.Elected(0)
	for i, m := range c.Members()[1:] {
		c.Must(m.Start())
		c.Until("a", func(report status.Report) bool { return len(report.Members) == i+2 })
	}
	return c, first
}

// program is hustings-fleet, with no way to find a server that it is not given.
func program(tb testing.TB, arguments ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(tb.Context(), 2*patience)
	tb.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, must(os.Executable()), arguments...)
	cmd.Env = []string{}
	return cmd
}

func command(tb testing.TB, arguments ...string) (output string, code int) {
	cmd := program(tb, arguments...)
	said, err := cmd.CombinedOutput()
	if cmd.ProcessState == nil {
		tb.Fatal(err)
	}
	return string(said), cmd.ProcessState.ExitCode()
}

func fails(tb testing.TB, code int, arguments []string, wanted ...string) {
	tb.Helper()
	output, got := command(tb, arguments...)
	if got != code {
		tb.Errorf("%v exited with %d, not %d: %s", arguments, got, code, output)
	}
	mentions(tb, output, wanted...)
}

// worker says who it is and then waits to be stopped.
var worker = []string{"sh", "-c", `echo "working $HUSTINGS_TOKEN $$"; exec sleep 1000`}

// successorOf waits for b's command, and checks that a's, which came first, is gone.
func successorOf(tb testing.TB, c *testcluster.Cluster) local.Event {
	first := strings.Fields(c.Logged("a", "working ").Line)
	event := c.Logged("b", "working ")
	if err := syscall.Kill(must(strconv.Atoi(first[2])), 0); err == nil {
		tb.Error("the old leader's command is still there")
	}
	if second := strings.Fields(event.Line); must(strconv.Atoi(second[1])) <= must(strconv.Atoi(first[1])) {
		tb.Errorf("the token %s follows %s", second[1], first[1])
	}
	return event
}

// crashUnderTheGuard kills a leader, and returns how long its successor's command took to start.
func crashUnderTheGuard(tb testing.TB, flags []string) time.Duration {
	c, _ := startCommands(tb, local.Spec{Flags: flags, Command: worker})
	defer c.Close()
	c.Logged("a", "working ")
	left := c.Until("a", func(report status.Report) bool { return report.LeaseLeftMs > status.Milliseconds(ttl*3/4) }).LeaseLeftMs
	killed := time.Now()
	c.Must(c.Member("a").Kill())
	took := successorOf(tb, c).Time.Sub(killed)
	if status.Milliseconds(took) >= left {
		tb.Errorf("the successor took %v: the guard did not release the lease", took)
	}
	return took
}

var commandSuite = map[string]func(*drivertest.Fleet, remoteBed){
	"TheGuardReleasesAfterACrash": func(f *drivertest.Fleet, b remoteBed) { crashUnderTheGuard(f, b.flags()) },
	"TheGuardStopsTheCommandOfAFrozenLeader": func(f *drivertest.Fleet, b remoteBed) {
		c, _ := startCommands(f, local.Spec{Flags: b.flags(), Command: worker})
		c.Logged("a", "working ")
		c.Must(c.Member("a").Freeze())
		successorOf(f, c)
	},
	"FullLogsHoldUpNoHandover": func(f *drivertest.Fleet, b remoteBed) {
		stubborn := []string{"sh", "-c", `trap '' TERM; echo "working $HUSTINGS_TOKEN $$"; exec sleep 1000`}
		c := prepareCommands(f, local.Spec{Flags: append(b.flags(), "--stop-timeout", "200ms"), Command: stubborn})
		fillA, fillB := c.Clog("a"), c.Clog("b")
		c.Must(c.Member("a").Start())
		c.Logged("a", "working ")
		c.Must(c.Member("b").Start())
		c.Until("a", func(report status.Report) bool { return report.NextInLine != nil })
		fillA()
		fillB()
		c.Must(c.Member("a").Stop(c.Context()))
		successorOf(f, c)
	},
	"AFrozenLeaderWakesDeposed": func(f *drivertest.Fleet, b remoteBed) {
		c, first := startCommands(f, local.Spec{Flags: b.flags(), Evidence: true})
		c.Must(c.Member("a").Freeze())
		second := c.Elected(first.Token)
		c.Must(c.Member("a").Wake())
		if report := must(c.Member("a").Status(c.Context())); report.IsLeader {
			f.Error("its first answer was that it leads")
		}
		c.Until("a", func(report status.Report) bool { return report.Token != nil && *report.Token == second.Token })
		c.Logged("a", "deposed")
		c.Must(local.CheckTenures(c.Tenures()))
	},
	"StatusNamesNoDeadLeader": func(f *drivertest.Fleet, b remoteBed) {
		first := f.Elect("a")
		f.Hears(f.Join("b"), first)
		f.Cut("a")
		f.Hears(f.Members["b"], nil)
		fails(f, 1, append([]string{"status"}, b.flags()...), "No leader")
		f.Heal("a")
	},
	"StatusResignHooksAndRoutes": func(f *drivertest.Fleet, b remoteBed) {
		flags := b.flags()
		with := func(arguments ...string) []string { return slices.Concat(arguments, flags) }
		fails(f, 1, with("status"), "nobody is campaigning")
		c, first := startCommands(f, local.Spec{Flags: with("--on-elected", "true")})
		c.Logged("a", "hook ran")

		var report status.Report
		output, _ := command(f, with("status", "--json")...)
		if err := json.Unmarshal([]byte(output), &report); err != nil || *report.Token != first.Token || *report.NextInLine != "b" || len(report.Members) != 3 {
			f.Errorf("the status is %s (%v)", output, err)
		}
		for route, wanted := range map[string]string{"/leader": "", "/healthz": "", "/readyz": "", "/metrics": "hustings_"} {
			response := must(http.Get("http://" + c.Member("a").HTTP + route))
			mentions(f, route+" "+response.Status+string(must(io.ReadAll(response.Body))), route+" 200", wanted)
			response.Body.Close()
		}

		fails(f, 2, with("resign", "--to", "c"), "cannot honour a named successor")
		output, _ = command(f, with("resign")...)
		mentions(f, output, "a resigned; b leads")
		c.Must(c.Member("b").Stop(c.Context()))
		c.Logged("c", "hook ran")
	},
}
