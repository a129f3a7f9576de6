package leasecheck

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/lab/checker/explore"
)

var smallest = Bounds{TTL: 3, Tenures: 2, Requests: 2}

func TestEqualTokensKeepBothPromises(t *testing.T) {
	p := plan{smallest, []lease.Token{2, 2}, true}
	r := p.search(t.Context(), explore.Limits{Memory: explore.DefaultMemory, Workers: 1})
	if r.violation != nil || r.cutOff != nil || r.States != 40434 {
		t.Errorf("got %+v and %+v", r, r.violation)
	}
	// Only one of two equal tokens can lead, so this search alone must not pass for a proof.
	report := combine(smallest, []result{r})
	if report.Verdict != explore.Unknown || !strings.Contains(report.Reason, "the lead passes") {
		t.Errorf("got %+v", report)
	}
}

// P2 needs a kept directory or agreeing clocks. Without either, the real lease breaks it.
func TestTokensCanFallOutsideTheConditionOfP2(t *testing.T) {
	p := plan{smallest, []lease.Token{2, 2}, false}
	c, err := newCluster(t.Context(), &p, explore.DefaultMemory)
	if err != nil {
		t.Fatal(err)
	}
	p.clocksAgree = true // judges P2, though the voters' table was made without the condition
	found, _ := explore.Search(t.Context(), c.system(), explore.Limits{Workers: 1})
	if !found.Found {
		t.Fatalf("got %+v", found)
	}
	v := c.tell(found.Path)
	story := fmt.Sprint(v.Steps)
	for _, want := range []string{"A leads, with token 2", "its wall clock will read 1", "B leads, with token 2"} {
		if v.Property != P2 || !strings.Contains(story, want) {
			t.Errorf("want a breach of P2 with %q, got %s: %s", want, v.Property, story)
		}
	}
}

func TestPlansCoverEveryOrderOfTokens(t *testing.T) {
	for tenures, want := range map[int]string{
		2: "[[2 3] [2 2]]",
		3: "[[3 2 4] [2 4 3] [2 3 4] [2 3 3] [2 2 3]]",
	} {
		var got [][]lease.Token
		all := plans(Bounds{Tenures: tenures})
		for _, p := range all {
			if p.clocksAgree {
				got = append(got, p.tokens)
			}
		}
		if fmt.Sprint(got) != want || len(all) != 2*len(got) {
			t.Errorf("%d tenures: got %v of %d plans, want %s", tenures, got, len(all), want)
		}
	}
}

func TestACutOffCheckIsUnknown(t *testing.T) {
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	interrupted, _ := Run(cancelled, smallest, explore.Limits{})
	cramped, _ := Run(t.Context(), smallest, explore.Limits{Memory: 1 << 16})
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
