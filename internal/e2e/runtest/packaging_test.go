//go:build linux

package runtest

import (
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/daemon/demo/local"
)

func TestTheUnitsPassSystemdAnalyze(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip(err)
	}
	r := prepare(t, local.Spec{Size: 1}, "")
	arguments := []string{"verify"}
	for _, name := range []string{"hustings.service", "hustings-witness.service", "hustings-worker.service"} {
		unit, err := os.ReadFile("../../../packaging/" + name)
		r.Must(err)
		// It checks that the program is installed.
		installed := strings.ReplaceAll(string(unit), "/usr/bin/hustings", r.Spec.Binary)
		r.Must(os.WriteFile(r.path(name), []byte(installed), 0o644))
		arguments = append(arguments, r.path(name))
	}
	output, err := exec.Command("systemd-analyze", arguments...).CombinedOutput()
	// A misspelt key is only a warning.
	if err != nil || strings.Contains(string(output), "hustings") {
		t.Errorf("%v\n%s", err, output)
	}
}

func TestTheExampleConfigWorksWithEveryKeyUncommented(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1}, "work")
	example, err := os.ReadFile("../../../packaging/hustings.yaml")
	r.Must(err)
	r.Must(os.WriteFile(r.path("config.yaml"), regexp.MustCompile(`(?m)^#([a-z])`).ReplaceAll(example, []byte("$1")), 0o600))
	// The member's own flags replace the example's addresses and files.
	r.Member("a").Flags = []string{"--config", r.path("config.yaml"), "--health-command", "true"}
	r.begin()
	if report, err := r.Member("a").Status(r.Context()); err != nil || report.Members[0].Priority != 10 {
		t.Errorf("got %+v, %v", report, err)
	}
}

func TestTheWorkersConfigSpreadsItsCopies(t *testing.T) {
	t.Parallel()
	r := witnessed(t)
	for _, name := range []string{"x", "y"} {
		r.join(name, "--config", "../../../packaging/worker.yaml") // its own --join replaces the example's
	}
	r.spread(map[string]int{"x": 6, "y": 6})
}
