//go:build linux

package runtest

import (
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// sidecar is a "hustings campaign" that has joined a cluster.
type sidecar struct {
	*exec.Cmd
	cluster *testcluster.Cluster
	input   io.WriteCloser
	output  *json.Decoder
}

type sidecarEvent struct {
	Event, Cause, Leader string
	Token                uint64
	Address              string        `json:"leader_address"`
	Deadline             time.Duration `json:"deadline_ns"`
}

func joinSidecar(t *testing.T, c *testcluster.Cluster, name string) *sidecar {
	cmd := exec.CommandContext(c.Context(), c.Spec.Binary, "campaign", "--name", name, "--advertise", `at "`+name+`"`,
		"--join", c.Member("a").Address, "--secret-file", c.SecretFile, "--ttl", ttl.String())
	cmd.Env, cmd.Stderr = local.Environ(), t.Output()
	input, err := cmd.StdinPipe()
	c.Must(err)
	output, err := cmd.StdoutPipe()
	c.Must(err)
	c.Must(cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // its context has killed it
	return &sidecar{cmd, c, input, json.NewDecoder(output)}
}

func (s *sidecar) await(event string) sidecarEvent {
	for {
		var e sidecarEvent
		if s.cluster.Must(s.output.Decode(&e)); e.Event == event {
			return e
		}
	}
}

func boottime() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &now) // zero would fail the test
	return time.Duration(now.Nano())
}

func TestCampaignReleasesOnlyOnDone(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, local.Spec{Size: 1, TTL: ttl, Flags: []string{"--witness"}})
	x := joinSidecar(t, c, "x")
	first := x.await("elected")
	y := joinSidecar(t, c, "y")
	if e := y.await("leader"); e.Leader != "x" || e.Token != first.Token || e.Address != `at "x"` {
		t.Errorf("after %+v, the other member said %+v", first, e)
	}

	// A closed pipe proves nothing, so the successor must outwait every deadline that was given.
	last := x.await("renewed")
	if left := last.Deadline - boottime(); left > ttl || last.Deadline <= first.Deadline {
		t.Errorf("%+v followed %+v, and has %v left", last, first, left)
	}
	c.Must(x.input.Close())
	for e := last; x.output.Decode(&e) == nil; {
		last.Deadline = max(last.Deadline, e.Deadline)
	}
	c.Must(x.Wait())
	second := y.await("elected")
	if early := last.Deadline - boottime(); early > 0 || second.Token <= first.Token {
		t.Errorf("%+v came %v before the end of %+v", second, early, last)
	}

	c.Must(y.Process.Signal(os.Interrupt))
	if e := y.await("stop"); e.Cause != "shutdown" || e.Token != second.Token {
		t.Errorf("after a signal came %+v", e)
	}
	y.await("renewed")
	_, err := io.WriteString(y.input, "done\n")
	c.Must(err)
	c.Must(y.Wait())
}
