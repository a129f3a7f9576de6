//go:build netns && linux

package netrun_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/resolve"
)

func ip(t *testing.T, format string, args ...any) {
	t.Helper()
	line := fmt.Sprintf(format, args...)
	if output, err := exec.Command("ip", strings.Fields(line)...).CombinedOutput(); err != nil {
		t.Fatalf("ip %s: %v: %s (this test needs root and iproute2)", line, err, output)
	}
}

// makeHosts joins new network namespaces by a bridge in one more, so that
// nothing touches the machine's own network. Host i is at 192.0.2.i.
func makeHosts(t *testing.T, count int) (hosts []string) {
	namespace := func(i int) string {
		name := fmt.Sprintf("hustings-elect-%d-%d", os.Getpid(), i)
		ip(t, "netns add %s", name)
		t.Cleanup(func() { ip(t, "netns delete %s", name) })
		return name
	}
	hub := namespace(0)
	ip(t, "-n %s link add name hub up type bridge", hub)
	for i := 1; i <= count; i++ {
		host := namespace(i)
		ip(t, "-n %s link add name port%d type veth peer name eth0 netns %s", hub, i, host)
		ip(t, "-n %s link set port%d master hub up", hub, i)
		ip(t, "-n %s address add 192.0.2.%d/24 dev eth0", host, i)
		ip(t, "-n %s link set eth0 up", host)
		hosts = append(hosts, host)
	}
	return hosts
}

func TestEveryAlgorithmElectsAcrossNetworkNamespaces(t *testing.T) {
	hosts := makeHosts(t, 4)
	secret := filepath.Join(t.TempDir(), "secret")
	if err := os.WriteFile(secret, []byte(config.NewSecret()), 0o600); err != nil {
		t.Fatal(err)
	}
	elect := func(name string, hosts []string, flags ...string) (processes []*process) {
		for i, host := range hosts {
			processes = append(processes, startProcess(t, append([]string{
				"ip", "netns", "exec", host, os.Args[0], "elect", name, fmt.Sprint("--id=", i+1), "--secret-file", secret,
				"--peers=1=192.0.2.1:7400,2=192.0.2.2:7400,3=192.0.2.3:7400,4=192.0.2.4:7400",
			}, flags...)...))
		}
		return processes
	}
	for _, name := range algorithm.Names() {
		s, err := resolve.Resolve(instance.Spec{Algorithm: name, IDs: "1,2,3,4", Seed: 1})
		if err != nil {
			t.Fatal(err)
		}
		var outcome instance.Outcome
		for _, p := range elect(name, hosts) {
			p.expect(t, 0, "leader ", "")
			var leader election.ID
			if _, err := fmt.Sscanf(p.stdout.String(), "leader %d", &leader); err != nil {
				t.Fatal(err)
			}
			outcome.Decisions = append(outcome.Decisions, leader)
		}
		if violations := s.Judge(outcome); violations != nil {
			t.Errorf("%s: %v", name, violations)
		}
	}
	for _, p := range elect("bully", hosts[:3], "--timeout=3s") {
		p.expect(t, 0, "leader 3\n", "went ahead without 4")
	}
}
