package cluster_test

import (
	"bufio"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

// awkward would do harm as a command, as markup or in a label.
const awkward = `$(exit 1) "'<img src=x> %s\`

func TestEveryElectionIsSeenFromAnyMember(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, local.Spec{Size: 3, TTL: shortTTL})
	voter, heard := c.Member("a"), t.TempDir()+"/heard"
	voter.Voters, voter.Flags = []string{"a"}, []string{"--witness"}
	for name, flags := range map[string][]string{
		"b": {"--election", "mail", "--advertise", awkward, "--on-elected", `printf %s "$HUSTINGS_LEADER_ADDRESS" >` + heard},
		"c": {"--election", "a&b/c"},
	} {
		c.Member(name).Voters, c.Member(name).Flags = []string{}, append([]string{"--join", voter.Address}, flags...)
	}
	c.Must(c.StartAll())
	c.Until("c", leads)
	c.Logged("b", "hook ran")
	if text, err := os.ReadFile(heard); err != nil || string(text) != awkward {
		t.Errorf("the hook was given %q (%v)", text, err)
	}

	for _, step := range []struct {
		command string
		code    int
		output  string
	}{
		{"status --all", 0, `^2 elections, 2 with a leader, and 0 shard sets.\n\nELECTION .*\na&b/c +c +\d+\nmail +b +\d+ +` + regexp.QuoteMeta(awkward) + `\n$`},
		{"status --all --json", 0, `(?s)"election": "mail",\s+"leader": "b".*"shard_sets": \[\]`},
		{"status", 1, `Nobody stands in "default". The cluster has 2 other elections`},
		{"status --election mail", 0, `(?s)^b leads.*The leader advertises .*does not vote`},
		{"status --all --from a", 2, `neither --from nor --election`},
		{"status --election one --election two", 2, `one process takes part in one election`},
	} {
		if output, code := c.Run(strings.Fields(step.command)...); code != step.code || !regexp.MustCompile(step.output).MatchString(output) {
			t.Errorf("%s: exit code %d:\n%s", step.command, code, output)
		}
	}

	for _, step := range []struct {
		member, path string
		code         int
		body         string
	}{
		{"a", "/v1/elections", 200, `"total_elections":2,"total_led":2`},
		{"c", "/v1/elections?filter=AI", 200, `"elections":[{"election":"mail","leader":"b"`},
		{"a", "/v1/status?election=mail", 200, `"is_leader":false,"leader":"b"`},
		{"c", "/v1/status?election=mail", 200, `"is_leader":false,"leader":"b"`},
		{"c", "/leader?election=a%26b/c", 200, "leading"},
		{"c", "/leader?election=mail", 503, "b leads"},
		{"c", "/leader?election=other", 404, "no such election"},
	} {
		response, err := http.Get("http://" + c.Member(step.member).HTTP + step.path)
		c.Must(err)
		body, err := io.ReadAll(response.Body)
		response.Body.Close()
		if c.Must(err); response.StatusCode != step.code || !strings.Contains(string(body), step.body) {
			t.Errorf("%s of %s: %s: %s", step.path, step.member, response.Status, body)
		}
	}
}

func TestWatchOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	c, first := led(t, local.Spec{Size: 1})
	peers := c.Peers()
	cmd := exec.CommandContext(c.Context(), c.Spec.Binary, "status", "--watch", "--json", "--peers", peers.String(), "--secret-file", c.SecretFile)
	output, err := cmd.StdoutPipe()
	c.Must(err)
	cmd.Env, cmd.Stderr = local.Environ(), cmd.Stdout
	c.Must(cmd.Start())
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	lines := bufio.NewScanner(output)
	await := func(text string) []byte {
		t.Helper()
		for lines.Scan() {
			if strings.Contains(lines.Text(), text) {
				return lines.Bytes()
			}
		}
		t.Fatalf("it ended without saying %q", text)
		return nil
	}
	await(`"is_leader":true`)
	c.Must(c.Member("a").Kill())
	await("no member answered")
	c.Must(c.Member("a").Start())
	var report status.Report
	if c.Must(json.Unmarshal(await(`"is_leader":true`), &report)); *report.Token <= first.Token {
		t.Errorf("token %d came after %d", *report.Token, first.Token)
	}
}

func TestStatusSaysWhomAChangeOfTermsWaitsFor(t *testing.T) {
	t.Parallel()
	c, _ := led(t, local.Spec{Size: 3})
	changed := c.Member("c")
	c.Must(changed.Stop(c.Context()))
	changed.Flags = []string{"--max-ttl", (2 * shortTTL).String()}
	c.Must(changed.Start())
	c.Until("a", func(r status.Report) bool { return len(r.Terms.WaitsFor) == 2 })
	if output, _ := c.Run("status", "--from", "a"); !containsAll(output, "A change of terms is unfinished", "It waits for a, b.") {
		t.Error(output)
	}
}
