//go:build slow

package leasecheck

import (
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/lab/checker/explore"
)

func TestSearchesAndWalksFindPlantedFaults(t *testing.T) {
	t.Parallel()
	demandBreaches(t, true)
}

func TestALeaseThatNobodyCanWinDoesNotPass(t *testing.T) {
	t.Parallel()
	run := build(t, []fault{{finder: searching("two slow contenders"), patch: patch{"lease.go", "voters/2 + 1", "voters + 1"}}})
	if output := run(t, 0); !strings.Contains(output, "never happens that a contender wins") {
		t.Error(output)
	}
}

// Every search and walk that finds a planted fault is among these.
func TestTheLeaseHoldsWithinTheDefaultBounds(t *testing.T) {
	t.Parallel()
	report, err := Run(t.Context(), DefaultBounds(), explore.Limits{})
	if err != nil || report.Verdict != explore.Holds || len(report.Seen) != len(sawAll.words()) {
		t.Errorf("got %+v, %+v, %v", report, report.Violation, err)
	}
}
