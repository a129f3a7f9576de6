package cluster_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

const shortTTL = 600 * time.Millisecond

// led starts a cluster, and waits for its first leader.
func led(t *testing.T, spec local.Spec) (*testcluster.Cluster, local.Event) {
	t.Helper()
	spec.TTL, spec.Evidence = shortTTL, true
	c := testcluster.Start(t, spec)
	return c, c.Elected(0)
}

func follows(leader local.Event) func(status.Report) bool {
	return func(r status.Report) bool { return r.Token != nil && *r.Token == leader.Token }
}

func leads(r status.Report) bool { return r.IsLeader }

// neverTwoLeaders ends the cluster and judges all that its members recorded.
func neverTwoLeaders(t *testing.T, c *testcluster.Cluster) {
	t.Helper()
	c.Must(c.Close())
	for _, m := range c.Members() {
		_, err := m.Said(c.Context(), local.Ended)
		c.Must(err)
	}
	c.Must(local.CheckTenures(c.Tenures()))
}

func TestAKilledLeaderIsReplacedAndComesBackAsAFollower(t *testing.T) {
	t.Parallel()
	c, first := led(t, local.Spec{Size: 3, Disk: true})
	c.Must(c.Member(first.Member).Kill())
	second := c.Elected(first.Token)
	c.Must(c.Member(first.Member).Start())
	c.Until(first.Member, follows(second))
	report := c.Until(second.Member, func(r status.Report) bool { return r.NextInLine != nil && *r.NextInLine == first.Member })
	if !follows(second)(report) {
		t.Errorf("the return caused an election: %+v", report)
	}
	neverTwoLeaders(t, c)
}

func TestAFrozenLeadersFirstAnswerIsNotLeading(t *testing.T) {
	t.Parallel()
	c, first := led(t, local.Spec{Size: 3})
	c.Must(c.Member(first.Member).Freeze())
	second := c.Elected(first.Token)
	if output, code := c.Run("status"); code != 0 || !strings.HasPrefix(output, second.Member+" leads") {
		t.Errorf("status with a frozen member: exit code %d:\n%s", code, output)
	}
	report, err := c.Member(first.Member).WakeAndAsk(c.Context())
	if err != nil || report.IsLeader || follows(first)(report) {
		t.Errorf("got %+v, %v", report, err)
	}
	c.Until(first.Member, follows(second))
	neverTwoLeaders(t, c)
}

func TestALeaderThatIsCutOffStopsBeforeItsSuccessorStarts(t *testing.T) {
	t.Parallel()
	c, first := led(t, local.Spec{Size: 3, Relays: true})
	c.Must(c.Member(first.Member).Isolate())
	second := c.Elected(first.Token)
	c.Until(first.Member, func(r status.Report) bool { return strings.Contains(r.Reason, "2 of 3 voters unreachable") })
	c.Must(c.Member(first.Member).Rejoin())
	c.Until(first.Member, follows(second))
	neverTwoLeaders(t, c)
}

func TestTokensRiseWhenEveryMemberRestarts(t *testing.T) {
	for name, disk := range map[string]bool{"with data directories": true, "without": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c, first := led(t, local.Spec{Size: 3, Disk: disk})
			for _, m := range c.Members() {
				c.Must(m.Kill())
			}
			c.Must(c.StartAll())
			c.Elected(first.Token)
			neverTwoLeaders(t, c)
		})
	}
}

func TestASecondProcessUnderOneNameIsRefused(t *testing.T) {
	t.Parallel()
	c, first := led(t, local.Spec{Size: 3})
	for _, m := range c.Members() {
		c.Until(m.Name, follows(first))
	}
	twin, err := c.Add(first.Member)
	c.Must(err)
	twin.Flags = []string{"--priority", "100"}
	c.Must(twin.Start())
	_, err = c.Await(c.Context(), func(e local.Event) bool {
		return e.PID == twin.PID() && strings.Contains(e.Line, "two live processes are called "+first.Member)
	})
	c.Must(err)
	if report := c.Until(first.Member, leads); !follows(first)(report) {
		t.Errorf("the twin cost the leader its lease: %+v", report)
	}
	neverTwoLeaders(t, c)
}

func TestWithoutAMajorityTheStatusSaysWhoIsMissingAndWhy(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, local.Spec{Size: 6, TTL: shortTTL})
	for _, m := range c.Members() {
		m.Voters = []string{"a", "b", "c", "d"}
	}
	c.Member("c").SecretFiles = []string{secretFile(t, config.NewSecret())}
	c.Member("d").Voters = []string{"a", "b", "c", "d", "e", "f"}
	for _, name := range []string{"a", "c", "d"} {
		c.Must(c.Member(name).Start())
	}
	causes := []string{"2 of 4 voters unreachable", "b (connection refused)", "c (wrong secret)"}
	c.Until("a", func(r status.Report) bool {
		return r.Leader == nil && containsAll(r.Reason, causes...) && strings.Contains(r.Terms.Note, "d: a,b,c,d,e,f")
	})
	if output, code := c.Run("status", "--from", "a"); code != 1 || !containsAll(output, "No leader: 2 of 4 voters unreachable", "d: a,b,c,d,e,f") {
		t.Errorf("exit code %d:\n%s", code, output)
	}
	if output, code := c.Run("resign"); code != 1 || !strings.Contains(output, "no leader to resign") {
		t.Errorf("exit code %d:\n%s", code, output)
	}
}

func TestDuringARotationBothSecretsAreAcceptedAndNeitherIsShown(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, local.Spec{Size: 2, TTL: shortTTL, Evidence: true})
	old, next := config.NewSecret(), config.NewSecret()
	c.Member("a").SecretFiles = []string{secretFile(t, old+"\n"), secretFile(t, next)}
	c.Member("b").SecretFiles = []string{secretFile(t, next+"\r\n"), secretFile(t, old)}
	c.Must(c.StartAll())
	c.Elected(0) // which takes both
	c.Logged("a", "survives no failure")

	shown, code := c.Run("status", "--json", "--secret-file", secretFile(t, old), "--secret-file", secretFile(t, next))
	if code != 0 {
		t.Errorf("exit code %d:\n%s", code, shown)
	}
	for _, event := range c.Events() {
		shown += event.Line
	}
	if strings.Contains(shown, old) || strings.Contains(shown, next) {
		t.Errorf("a secret is in:\n%s", shown)
	}
	if output, code := c.Run("status"); code != 1 || !strings.Contains(output, "a (wrong secret), b (wrong secret)") {
		t.Errorf("with a third secret: exit code %d:\n%s", code, output)
	}
}

func secretFile(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "secret")
	replaceFile(t, path, text)
	return path
}

// replaceFile writes a file so that no reader sees it half written.
func replaceFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path+".new", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Rename(path+".new", path); err != nil {
		t.Fatal(err)
	}
}

func containsAll(text string, parts ...string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

func TestStatusSaysThatAMovedMembersAddressIsDead(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, local.Spec{Size: 3})
	c.Elected(0)
	moved := c.Member("c")
	c.Must(moved.Kill())
	spare, err := c.Add("spare") // for its free port
	c.Must(err)
	old := moved.Address
	moved.Address, moved.Voters = spare.Address, []string{"a", "b", "c"}
	c.Must(moved.Start())
	c.Until("a", func(r status.Report) bool { return len(r.Warnings) > 0 })
	if said, _ := c.Run("status", "--from", "a"); !strings.Contains(said, "its address here, "+old+", is dead") || !strings.Contains(said, spare.Address) {
		t.Errorf("it said:\n%s", said)
	}
}
