//go:build slow

package leasecheck

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/lab/checker/explore"
)

// edit replaces text that occurs once in a file of package lease.
type edit struct{ file, old, new string }

// Each fault is a rule of the lease left out, with the least TTL at which that shows.
var faults = []struct {
	name   string
	breaks Property
	ttl    int
	edits  []edit
}{
	{"no wait after an empty start", P1, 3, []edit{
		{"floor.go", "Until: now.Add(maxTTL)", "Until: now"},
	}},
	{"granting Renew during the wait", P1, 4, []edit{
		{"voter.go", "case floor.Waiting():", "case floor.Waiting() && !request.Renew:"},
	}},
	{"trusting a directory written during the wait", P1, 3, []edit{
		{"floor.go", "Until: now.Add(maxTTL)", "Until: now.Add(maxTTL), Promise: 1"},
		{"floor.go", "return f.Promise == 0", "return f.Until != 0"},
		{"floor.go", "f.Promise = max(wall, 1)", "f.Promise, f.Until = max(wall, 1), 0"},
	}},
	{"storing the grantee on Acquire only", P1, 4, []edit{
		{"voter.go", "record, v.durable", "record, v.dirty || v.durable && !request.Renew"},
	}},
	{"answering a retry before the write lands", P1, 3, []edit{
		{"voter.go", "record := Record{", "retry := request.Tenure == v.record.Grantee; record := Record{"},
		{"voter.go", "if v.dirty || v.writing {", "if (v.dirty || v.writing) && !retry {"},
	}},
	{"counting from the answer's arrival", P1, 4, []edit{
		{"holder.go", "Leading, round.until", "Leading, now.Add(Validity(h.ttl))"},
	}},
	{"counting answers to an earlier request", P1, 3, []edit{
		{"holder.go", "r.sequence == answer.Sequence", "r.sequence >= answer.Sequence"},
	}},
	{"counting answers after giving up", P1, 3, []edit{
		{"holder.go", "h.deadline, h.rounds = Over, 0, nil", "h.deadline = Over, 0"},
		{"holder.go", "if (phase != Acquiring && phase != Leading) || answer", "if _ = phase; answer"},
	}},
	{"resuming a lapsed tenure", P2, 3, []edit{
		{"holder.go", "now >= h.deadline {\n\t\th.GiveUp()", "now >= h.deadline {\n\t\treturn Acquiring"},
		{"holder.go", "Renew: phase == Leading", "Renew: h.phase == Leading"},
	}},
	{"not raising the promise when the wait ends", P2, 3, []edit{
		{"floor.go", "f.Promise = max(wall, 1)", "f.Promise = 1"},
	}},
}

func TestPlantedFaultsAreFound(t *testing.T) {
	for _, fault := range faults {
		t.Run(fault.name, func(t *testing.T) {
			t.Parallel()
			report := probe(t, fault.ttl, fault.edits)
			if report.Violation == nil || report.Property != fault.breaks {
				t.Fatalf("got %+v and %+v, want a breach of %s", report, report.Violation, fault.breaks)
			}
			for _, step := range report.Steps {
				t.Logf("tick %d: %s", step.Tick, step.Text)
			}
		})
	}
}

func TestALeaseThatNobodyCanWinDoesNotPass(t *testing.T) {
	t.Parallel()
	report := probe(t, 3, []edit{{"lease.go", "voters/2 + 1", "voters + 1"}})
	if report.Verdict != explore.Unknown || !strings.Contains(report.Reason, "never happens that a contender wins") {
		t.Errorf("got %+v", report)
	}
}

// A few ticks cannot express a drift of 1%, so this fault is for the seeded campaign.
func TestAMarginOfOnePerCentIsFound(t *testing.T) {
	t.Parallel()
	overlay := plant(t, []edit{{"lease.go", "(ttl+49)/50", "(ttl+99)/100"}})
	output, err := exec.CommandContext(t.Context(), "go", "test", overlay, "-vet=off", "-run=^TestCampaignAtTheLimitOfDrift$", "../../../cluster/protocol").CombinedOutput()
	if err == nil || !strings.Contains(string(output), "P1") {
		t.Errorf("want the campaign to find a breach of P1; got %v:\n%s", err, output)
	}
}

func TestTheLeaseHoldsWithinTheDefaultBounds(t *testing.T) {
	t.Parallel()
	report, err := Run(t.Context(), DefaultBounds(), explore.Limits{})
	if err != nil || report.Verdict != explore.Holds || report.States != 1336343 {
		t.Errorf("got %+v, %+v, %v", report, report.Violation, err)
	}
}

func probe(t *testing.T, ttl int, edits []edit) (report Report) {
	command := exec.CommandContext(t.Context(), "go", "run", plant(t, edits), "./testdata/probe", fmt.Sprint("-ttl=", ttl))
	command.Stderr = t.Output()
	output, err := command.Output()
	if err == nil {
		err = json.Unmarshal(output, &report)
	}
	if err != nil {
		t.Fatal(err)
	}
	return report
}

// plant returns the flag with which the go command builds an edited lease.
func plant(t *testing.T, edits []edit) string {
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	directory, replace := t.TempDir(), map[string]string{}
	for _, e := range edits {
		original, err := filepath.Abs(filepath.Join("../../../cluster/lease", e.file))
		must(err)
		source, edited := original, filepath.Join(directory, e.file)
		if replace[original] != "" {
			source = edited
		}
		text, err := os.ReadFile(source)
		must(err)
		if n := strings.Count(string(text), e.old); n != 1 {
			t.Fatalf("%s has %q %d times, not once: bring this fault up to date", e.file, e.old, n)
		}
		must(os.WriteFile(edited, []byte(strings.Replace(string(text), e.old, e.new, 1)), 0o600))
		replace[original] = edited
	}
	overlay, err := json.Marshal(map[string]map[string]string{"Replace": replace})
	must(err)
	path := filepath.Join(directory, "overlay.json")
	must(os.WriteFile(path, overlay, 0o600))
	return "-overlay=" + path
}
