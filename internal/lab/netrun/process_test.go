package netrun_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

// A process is one run of hustings elect --id.
type process struct {
	command        *exec.Cmd
	stdout, stderr strings.Builder
}

func startProcess(t *testing.T, arguments ...string) *process {
	t.Helper()
	p := &process{command: exec.CommandContext(t.Context(), arguments[0], arguments[1:]...)}
	p.command.Stdout, p.command.Stderr = &p.stdout, &p.stderr
	if err := p.command.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *process) expect(t *testing.T, code int, stdout, stderr string) {
	t.Helper()
	_ = p.command.Wait()
	if p.command.ProcessState.ExitCode() != code || !strings.Contains(p.stdout.String(), stdout) || !strings.Contains(p.stderr.String(), stderr) {
		t.Errorf("%q: %v\n%s%s", p.command.Args[1:], p.command.ProcessState, &p.stdout, &p.stderr)
	}
}

func awaitPort(t *testing.T, address string) {
	again := time.Tick(10 * time.Millisecond)
	for deadline := time.Now().Add(testcluster.Patience); time.Now().Before(deadline); <-again {
		if conn, err := net.Dial("tcp", address); err == nil {
			_ = conn.Close()
			return
		}
	}
	t.Fatalf("nobody opened %s", address)
}

func TestNodesStartInAnyOrderAndEachPrintsTheLeader(t *testing.T) {
	t.Parallel()
	at := testcluster.New(t, local.Spec{Size: 3}).Peers() // for its reserved ports
	peers := fmt.Sprintf("--peers=10=%s,20=%s,30=%s", at["a"], at["b"], at["c"])
	first := startProcess(t, os.Args[0], "elect", "hs", peers, "--id=30")
	awaitPort(t, at["c"])
	second := startProcess(t, os.Args[0], "elect", "hs", peers, "--id=10")
	awaitPort(t, at["a"])
	startProcess(t, os.Args[0], "elect", "hs", peers, "--id=20", "--json").expect(t, 0, `{"ok":true,"id":20,"leader":30,"absent":[],`, "")
	first.expect(t, 0, "leader 30\n", "")
	second.expect(t, 0, "leader 30\n", "")
}

func TestANodeThatIsLeftAlone(t *testing.T) {
	t.Parallel()
	alone := func(algorithm string) *process {
		silent, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = silent.Close() })
		return startProcess(t, os.Args[0], "elect", algorithm, "--peers=1=127.0.0.1:1,2="+silent.Addr().String(),
			"--listen=127.0.0.1:0", "--id=1", "--timeout=100ms", "--json")
	}
	lcr, bully := alone("lcr"), alone("bully")
	lcr.expect(t, 1, `"ok":false,"id":1,"leader":null`, "waited 100ms for neighbour 2")
	bully.expect(t, 0, `"leader":1,"absent":[2]`, "went ahead without 2")
}
