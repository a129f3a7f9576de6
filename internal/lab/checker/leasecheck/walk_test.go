package leasecheck

import (
	"flag"
	"fmt"
	"strings"
	"testing"
)

var (
	firstSeed = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Int("seeds", 100, "how many walks to take")
)

func (v *Violation) String() string {
	var story strings.Builder
	for _, step := range v.Steps {
		fmt.Fprintf(&story, "tick %d: %s\n", step.Tick, step.Text)
	}
	return fmt.Sprintf("%s%s, seed %d: %s", &story, v.Property, v.Seed, v.Detail)
}

func TestWalksKeepThePromises(t *testing.T) {
	r := walkSeeds(t.Context(), *firstSeed, *seeds)
	if r.violation != nil {
		t.Fatal(r.violation)
	}
	if missed := (sawAll &^ r.seen).words(); len(missed) > 0 {
		t.Errorf("it never happens that %q", missed)
	}
	t.Logf("%+v", r.walks)
}
