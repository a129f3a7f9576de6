//go:build linux && servers

package runtest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/status"
)

// haproxy runs the shipped configuration, with only its addresses changed, and returns its URL.
func (r *rig) haproxy(services map[string]string) string {
	shipped, err := os.ReadFile("../../../packaging/haproxy.cfg")
	r.Must(err)
	changes := []string{"bind :80", "bind fd@3"}
	for i, m := range r.Members() {
		_, port, _ := net.SplitHostPort(m.HTTP)
		changes = append(changes, fmt.Sprintf("host%d.example.com:8080 port 8400", i+1), services[m.Name]+" port "+port)
	}
	config := strings.NewReplacer(changes...).Replace(string(shipped))
	if strings.Contains(config, "example.com") || !strings.Contains(config, "fd@3") {
		r.tb.Fatalf("an address is left in:\n%s", config)
	}
	r.Must(os.WriteFile(r.path("haproxy.cfg"), []byte(config), 0o600))

	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	r.Must(err)
	defer listener.Close()
	socket, err := listener.File()
	r.Must(err)
	defer socket.Close()
	cmd := exec.CommandContext(r.tb.Context(), "haproxy", "-dW", "-db", "-f", r.path("haproxy.cfg")) // -dW refuses a warning
	cmd.ExtraFiles, cmd.Stderr = []*os.File{socket}, r.tb.Output()
	r.Must(cmd.Start())
	r.tb.Cleanup(func() { _ = cmd.Wait() }) // it is killed
	return "http://" + listener.Addr().String()
}

// settles waits for ten answers in a row, as a balancer with two servers up would alternate.
func (r *rig) settles(url, want string) {
	r.tb.Helper()
	ctx, again := r.Context(), time.Tick(20*time.Millisecond)
	for streak := 0; streak < 10; streak++ {
		got := r.get(url)
		if !strings.HasPrefix(got, want) {
			streak = -1
		}
		select {
		case <-again:
		case <-ctx.Done():
			r.tb.Fatalf("%s answered %q, want %q", url, got, want)
		}
	}
}

func TestHAProxySendsRequestsToTheLeaderThatServes(t *testing.T) {
	var ready atomic.Bool
	r := prepare(t, local.Spec{Size: 3}, drainsUntilTold)
	services := r.serveAs(&ready)
	first := r.begin()
	url := r.haproxy(services)
	r.settles(url, "503")
	ready.Store(true)
	r.settles(url, "200 "+first.Name)

	r.Must(first.Resign(r.Context(), ""))
	r.settles(url, "503")
	r.answers("http://"+first.HTTP+"/leader", "503 leading, but draining")
	r.touch("drained")
	second := r.started(first.token)
	r.settles(url, "200 "+second.Name)

	r.Must(second.Freeze())
	r.settles(url, "200 "+r.started(second.token).Name)
}

func TestTheAlertRules(t *testing.T) {
	const rules = "../../../packaging/alerts.yaml"
	for _, arguments := range [][]string{{"check", "rules", rules}, {"test", "rules", "testdata/alerts.yaml"}} {
		if output, err := exec.Command("promtool", arguments...).CombinedOutput(); err != nil {
			t.Errorf("promtool %s: %v\n%s", arguments[0], err, output)
		}
	}

	// Those cases make their series up, so see that real members have them.
	var metrics string
	for _, spec := range []local.Spec{{Size: 1, Schedule: "@hourly"}, {Size: 1, Flags: []string{"--shards", "2"}}} {
		r := prepare(t, spec, "work")
		r.Must(r.StartAll())
		r.Until("a", func(s status.Report) bool { return s.Cron != nil || len(s.Shards) > 0 })
		metrics += r.get("http://" + r.Member("a").HTTP + "/metrics")
	}
	text, err := os.ReadFile(rules)
	if err != nil {
		t.Fatal(err)
	}
	for _, name := range regexp.MustCompile(`hustings_\w+`).FindAllString(string(text), -1) {
		if !strings.Contains(metrics, "\n"+name+"{") {
			t.Errorf("no member has the metric %s", name)
		}
	}
}
