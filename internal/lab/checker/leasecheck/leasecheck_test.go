package leasecheck

import (
	"context"
	"flag"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/lab/checker/explore"
)

var (
	only    = flag.String("model", "", "search only this model, whatever its size")
	tenures = flag.Int("tenures", DefaultBounds().Tenures, "in that search")
)

func named(t *testing.T, name string) *model {
	bounds := DefaultBounds()
	bounds.Tenures = *tenures
	for _, m := range models(bounds) {
		if m.name == name {
			return m
		}
	}
	t.Fatalf("there is no model %q", name)
	return nil
}

// The counts are pinned, so that a change which leaves a search less to do is noticed.
func TestSmallModelsHold(t *testing.T) {
	pinned := map[string]int64{"two slow contenders": 5906, "claims by the clock": 11326, "inheriting by the disk": 3723, "a lost voter": 1869}
	if *only != "" {
		pinned = map[string]int64{*only: -1}
	}
	for name, states := range pinned {
		r := named(t, name).search(t.Context(), explore.Limits{Workers: 1})
		switch {
		case r.violation != nil:
			t.Error(r.violation)
		case r.cutOff != nil, states >= 0 && r.States != states:
			t.Errorf("%s: got %d states and %v, want %d", name, r.States, r.cutOff, states)
		}
	}
}

// P2 needs kept directories or sane clocks. Without either, the real lease breaks it.
func TestTokensCanFallOutsideTheConditionOfP2(t *testing.T) {
	m := named(t, "two slow contenders")
	m.clocks = wild
	v := m.search(t.Context(), explore.Limits{Workers: 1}).violation
	if v == nil || v.Property != P2 {
		t.Fatalf("got %v", v)
	}
	for _, want := range []string{"A leads, with token 2", "a restarts on a at a TTL of 1, with a restored directory", "B leads, with token 2"} {
		if !strings.Contains(v.String(), want) {
			t.Errorf("want %q in:\n%s", want, v)
		}
	}
}

func TestASearchInWhichSomethingNeverHappensIsUnknown(t *testing.T) {
	m := named(t, "two slow contenders")
	m.must |= sawRetired
	report := combine(DefaultBounds(), []*model{m}, []result{m.search(t.Context(), explore.Limits{Workers: 1})})
	if report.Verdict != explore.Unknown || !strings.Contains(report.Reason, "never happens that a generation is retired") {
		t.Errorf("got %+v", report)
	}
}

func TestACutOffCheckIsUnknown(t *testing.T) {
	bounds := DefaultBounds()
	bounds.Walks = 1
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	interrupted, _ := Run(cancelled, bounds, explore.Limits{})
	cramped, _ := Run(t.Context(), bounds, explore.Limits{Memory: 1 << 16})
	for want, report := range map[string]Report{"interrupted": interrupted, "memory": cramped} {
		if report.Verdict != explore.Unknown || !strings.Contains(report.Reason, want) {
			t.Errorf("got %+v, want unknown because of %q", report, want)
		}
	}
}

func BenchmarkDefaultBounds(b *testing.B) {
	for b.Loop() {
		report, err := Run(b.Context(), DefaultBounds(), explore.Limits{})
		if err != nil || report.Verdict != explore.Holds {
			b.Fatalf("got %+v, %v", report, err)
		}
		b.ReportMetric(float64(report.States), "states")
	}
}
