package oneshot_test

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/testcluster"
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

// freePeers returns a --peers flag on ports that were free a moment ago.
func freePeers(t *testing.T, ids ...int) string {
	var peers []string
	for _, id := range ids {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		peers = append(peers, fmt.Sprintf("%d=%v", id, listener.Addr()))
	}
	return "--peers=" + strings.Join(peers, ",")
}

func TestEachNodePrintsTheLeaderAndExits(t *testing.T) {
	t.Parallel()
	peers := freePeers(t, 10, 20, 30)
	first := startProcess(t, os.Args[0], "elect", "hs", peers, "--id=30")
	second := startProcess(t, os.Args[0], "elect", "hs", peers, "--id=10")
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
