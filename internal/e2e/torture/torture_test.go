//go:build linux && netns

package torture

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/e2e/torture/judge"
)

var (
	seedFlag = flag.Uint64("seed", 0, "the seed of the schedule; by default a new one")
	faults   = flag.Int("faults", len(kinds), "go on for at least this many faults in each job")
	ttl      = flag.Duration("ttl", time.Second, "the members' TTL, by which the whole schedule is scaled")
)

// bound is the 4 TTL that docs/internals/guarantees.md allows the member's logic. Here it
// must also cover starting processes, dialling again, and starting the command.
func bound() time.Duration { return 4 * *ttl }

func chooseSeed(t *testing.T) uint64 {
	seed := cmp.Or(*seedFlag, 1+rand.Uint64N(1e9))
	t.Logf("-seed %d -ttl %v", seed, *ttl)
	return seed
}

// job is what the members are there to do.
type job struct {
	verb  string
	flags []string
	keys  []string
	rest  time.Duration // how long its work pauses by itself
}

func TestTorture(t *testing.T) {
	for name, job := range map[string]job{
		"run":    {keys: []string{""}},
		"shards": {flags: []string{"--shards", "4"}, keys: []string{"0", "1", "2", "3"}},
		"cron":   {verb: "cron", flags: []string{"@every 1s"}, keys: []string{""}, rest: time.Second - tickWork},
	} {
		t.Run(name, func(t *testing.T) { torture(t, job) })
	}
}

func torture(t *testing.T, job job) {
	const spareFaults, shownViolations = 200, 3
	seed := chooseSeed(t)
	r, plan := newRig(t, seed, job), newSchedule(seed)
	defer r.saveTimeline()
	for r.faults < *faults {
		r.play(plan.next())
	}
	// A short run can be unlucky, as when no guard is there to be killed.
	for most := r.faults + spareFaults; r.faults < most && r.lack(r.judge()) != ""; {
		r.play(plan.next())
	}
	r.finish()

	verdict := r.judge()
	t.Logf("\n%s", r.summary(verdict))
	for i, violation := range verdict.Violations {
		t.Error(violation)
		if i < shownViolations {
			t.Logf("\n%s", r.story(violation.At))
		}
	}
	if lack := r.lack(verdict); lack != "" {
		t.Errorf("the run proves too little: %s", lack)
	}
}

// lack says what keeps a run from being evidence, if anything does.
func (r *rig) lack(verdict judge.Verdict) string {
	for kind, count := range r.tallies {
		if count.felt == 0 {
			return fmt.Sprintf("no %q took effect", kind.name)
		}
	}
	switch {
	case r.operator.finished == 0:
		return "the terms never changed"
	case r.overlapped < r.faults/2:
		return "most faults came alone"
	case verdict.Tenures < r.faults/5:
		return "there was not a tenure for every five faults"
	case len(verdict.Recoveries) < r.faults/10:
		return "there was not a timed recovery for every ten faults"
	case len(verdict.Leaders) <= size/2:
		return "most members never led"
	default:
		return ""
	}
}

// The available mode has a leader on each side of a partition, by design.
func TestTheJudgeFailsTheAvailableMode(t *testing.T) {
	const mostFaults = 100
	seed := chooseSeed(t)
	r, plan := newRig(t, seed, job{flags: []string{"--mode", "available", "--data-dir="}, keys: []string{""}}), newSchedule(seed)
	r.operator.idle = true
	for r.faults < mostFaults {
		r.play(plan.next())
		violations := r.judge().Violations
		if i := slices.IndexFunc(violations, func(v judge.Violation) bool { return v.Property == judge.NoOverlap }); i >= 0 {
			t.Logf("after %d faults, %v", r.faults, violations[i])
			return
		}
	}
	t.Errorf("the judge saw no overlap in %d faults", r.faults)
}
