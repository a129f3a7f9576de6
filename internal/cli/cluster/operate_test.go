package cluster_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/cli/cluster"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

func eligible(names ...string) func(status.Report) bool {
	return func(r status.Report) bool {
		return !slices.ContainsFunc(r.Members, func(m status.Member) bool { return slices.Contains(names, m.Name) && !m.Eligible })
	}
}

func TestStatusAndResign(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, local.Spec{Size: 4, TTL: shortTTL, Evidence: true})
	c.Member("a").Flags = []string{"--witness"}
	c.Member("b").Flags = []string{"--priority", "9"}
	c.Member("c").Flags = []string{"--priority", "10"}
	c.Must(c.StartAll())
	c.Until("c", func(r status.Report) bool { return r.IsLeader && eligible("b", "d")(r) })

	for _, step := range []struct {
		command string
		code    int
		output  string
	}{
		{"status", 0, `^c leads with token \d+, chosen by next-in-line.*\n.*\n\nMEMBER .*\n` +
			`a +\S+ +witness +0 +yes +yes +\S+ ms\nb +\S+ +candidate +9 +yes +yes +\S+ ms +next in line\nc +\S+ +leader +10 `},
		{"resign --to nobody", 2, `no member called "nobody"`},
		{"resign --to a", 1, `c did not resign: .*witness`},
		{"resign --if-token 1", 1, `nobody was asked to resign: c leads with token \d+, and not 1`},
		{"resign --if-token 0", 2, `no tenure has`},
		{"resign --to c", 0, `^c already leads`},
		{"resign --to d", 0, `^c resigned; d leads with token \d+, after `},
	} {
		if output, code := c.Run(strings.Fields(step.command)...); code != step.code || !regexp.MustCompile(step.output).MatchString(output) {
			t.Fatalf("%s: exit code %d:\n%s", step.command, code, output)
		}
	}
	neverTwoLeaders(t, c)
}

func TestResignPrintsTheOutcomeAndFailsIfLeadershipStays(t *testing.T) {
	t.Parallel()
	c, first := led(t, local.Spec{Size: 3})
	c.Until(first.Member, eligible("a", "b", "c"))
	var outcome cluster.Handover
	output, code := c.Run("resign", "--json", "--if-token", fmt.Sprint(first.Token))
	c.Must(json.Unmarshal([]byte(output), &outcome))
	second := c.Elected(first.Token)
	want := cluster.Handover{Resigned: first.Member, ResignedToken: first.Token, Leader: second.Member, Token: second.Token, ElapsedMs: outcome.ElapsedMs}
	if code != 0 || outcome != want {
		t.Errorf("exit code %d:\n%s", code, output)
	}

	alone, _ := led(t, local.Spec{Size: 1})
	if output, code := alone.Run("resign"); code != 1 || !strings.Contains(output, "a was elected again") {
		t.Errorf("alone: exit code %d:\n%s", code, output)
	}
}

func TestTheFreshestHealthyMemberLeads(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	set := func(name, text string) { replaceFile(t, filepath.Join(dir, name), text) }
	for name, priority := range map[string]string{"a": "1", "b": "2\n", "c": "plenty"} {
		set(name+".priority", priority)
		set(name+".health", "")
	}
	c := testcluster.Start(t, local.Spec{Size: 3, TTL: shortTTL, Evidence: true, Flags: []string{
		"--priority-command", "cat " + dir + "/$HUSTINGS_NAME.priority", "--priority-interval", "200ms",
		"--health-command", "! grep . " + dir + "/$HUSTINGS_NAME.health", "--health-interval", "200ms", "--health-threshold", "2",
		"--preempt", "--preempt-delay", "100ms",
	}})
	c.Until("b", leads)
	c.Logged("c", `printed \"plenty\", which is not a whole number`)

	set("c.priority", "3")
	c.Until("c", leads)
	c.Logged("b", "leadership resigned")

	set("c.health", "replica is behind")
	c.Logged("c", "unhealthy: health check: exit status 1: replica is behind")
	c.Until("b", leads)
	neverTwoLeaders(t, c)
}

func TestHooksRunInOrderAndNeverDelayAStepDown(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	note := `echo $HUSTINGS_EVENT $HUSTINGS_LEADER $HUSTINGS_TOKEN >>` + dir + `/notes`
	c := testcluster.New(t, local.Spec{Size: 2, TTL: shortTTL})
	c.Member("a").Flags = []string{
		"--on-elected", "while [ -d " + dir + " -a ! -e " + dir + "/go ]; do sleep 0.05; done; " + note, "--on-deposed", note, "--on-new-leader", note,
	}
	c.Member("b").Flags = []string{"--on-new-leader", "echo $HUSTINGS_LEADER has $HUSTINGS_TOKEN; false", "--on-elected", "sleep 100", "--hook-timeout", "1s"}
	c.Must(c.StartAll())
	first := c.Elected(0)
	c.Logged("b", fmt.Sprintf("a has %d", first.Token))

	// The first hook is still running when its member hands over and is stopped.
	c.Must(c.Member("a").Resign(c.Context(), ""))
	second := c.Elected(first.Token)
	c.Logged("a", fmt.Sprint(second.Token))
	c.Must(c.Member("a").Signal(os.Interrupt))
	c.Logged("a", "stopping")
	replaceFile(t, dir+"/go", "")
	if code, err := c.Member("a").Wait(c.Context()); code != 0 || err != nil {
		t.Errorf("exit code %d, %v", code, err)
	}
	notes, err := os.ReadFile(dir + "/notes")
	want := fmt.Sprintf("new-leader a %d\nelected a %[1]d\ndeposed a %[1]d\nnew-leader b %d\n", first.Token, second.Token)
	if err != nil || string(notes) != want {
		t.Errorf("got %q, %v; want %q", notes, err, want)
	}
	c.Logged("b", "timed out after 1s")
}

func TestSystemdIsToldOfReadinessLivenessAndStopping(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, local.Spec{Size: 1, TTL: shortTTL})
	socket := filepath.Join(c.Dir, "notify")
	systemd, err := net.ListenPacket("unixgram", socket)
	c.Must(err)
	defer systemd.Close()
	c.Must(systemd.SetDeadline(time.Now().Add(testcluster.Patience)))
	expect := func(notice string) {
		t.Helper()
		for buffer := make([]byte, 100); ; {
			n, _, err := systemd.ReadFrom(buffer)
			if err != nil {
				t.Fatalf("no %s: %v", notice, err)
			}
			if string(buffer[:n]) == notice {
				return
			}
		}
	}
	c.Member("a").Env = []string{"NOTIFY_SOCKET=" + socket, "WATCHDOG_USEC=300000"}
	c.Must(c.StartAll())
	expect("READY=1")
	expect("STATUS=a leads")
	expect("WATCHDOG=1")
	c.Must(c.Member("a").Stop(c.Context()))
	expect("STOPPING=1")
}

func TestBadInputOnThePortsCostsNothingAndIdlingLogsNothing(t *testing.T) {
	t.Parallel()
	c, first := led(t, local.Spec{Size: 3})
	leader := c.Member(first.Member)
	for _, garbage := range [][]byte{[]byte("GET / HTTP/1.1\r\n\r\n"), bytes.Repeat([]byte{0xff}, 1<<20), {0x16, 3, 1, 0xff, 0xff}} {
		for _, address := range []string{leader.Address, leader.HTTP} {
			connection, err := net.Dial("tcp", address)
			c.Must(err)
			_, _ = connection.Write(garbage) // the member may hang up first
			connection.Close()
		}
	}
	counted := regexp.MustCompile(`hustings_refusals_total{cause="[^"]+",election="default"} 3\n`)
	c.Until(leader.Name, func(status.Report) bool { return counted.MatchString(metrics(t, leader)) })

	if output, code := c.Run("node", "--name", leader.Name); code != 2 || !strings.Contains(output, "address already in use") {
		t.Errorf("a port in use: exit code %d:\n%s", code, output)
	}
	if output, code := c.Run("node", "--name", leader.Name, "--http", leader.HTTP); code != 2 || !containsAll(output, "--http", "address already in use") {
		t.Errorf("an HTTP port in use: exit code %d:\n%s", code, output)
	}

	for _, m := range c.Members() {
		c.Until(m.Name, follows(first))
	}
	idleSince, tenure := time.Now(), c.Tenures()[0]
	report := c.Until(leader.Name, func(r status.Report) bool { return !r.IsLeader || c.Tenures()[0].Until > tenure.Until+shortTTL })
	if !follows(first)(report) {
		t.Errorf("the lease was lost: %+v", report)
	}
	for _, event := range c.Events() {
		if event.Time.After(idleSince) {
			t.Errorf("while idle, %s said %s", event.Member, event.Line)
		}
	}
}

func TestTheNominatorPicksTheSuccessor(t *testing.T) {
	t.Parallel()
	c, first := led(t, local.Spec{Size: 3, Flags: []string{"--nominator", "bully"}})
	c.Until(first.Member, eligible("a", "b", "c"))
	c.Must(c.Member(first.Member).Kill())
	second := c.Elected(first.Token)
	if got := metrics(t, c.Member(second.Member)); !strings.Contains(got, `hustings_tenures_total{chosen_by="bully",election="default"} 1`) {
		t.Errorf("%s was chosen by %s:\n%s", second.Member, second.ChosenBy, got)
	}
	neverTwoLeaders(t, c)
}

func metrics(t *testing.T, m *local.Member) string {
	t.Helper()
	response, err := http.Get("http://" + m.HTTP + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}
