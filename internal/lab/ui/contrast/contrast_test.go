package contrast

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/election"
)

func play(t *testing.T, f Fault) *Run {
	run, err := Play(f)
	if err != nil {
		t.Fatal(err)
	}
	return run
}

func leaders(a Account) (ids []election.ID) {
	for _, tenure := range a.Tenures {
		ids = append(ids, tenure.Leader)
	}
	return ids
}

func total(spans []Span) (sum election.Duration) {
	for _, s := range spans {
		sum += s.To.Sub(s.From)
	}
	return sum
}

func TestLeaseNeverOverlapsAndBothRecover(t *testing.T) {
	for _, kind := range []Kind{Partition, Freeze, Crash} {
		for set := 1; set < 1<<size; set++ {
			victims := slices.DeleteFunc(everyone(), func(id election.ID) bool { return set>>(id-1)&1 == 0 })
			if kind == Partition && len(victims) == size {
				continue
			}
			for _, lasts := range []election.Duration{shortest, 1500, 3000} {
				f := Fault{kind, victims, lasts}
				run := play(t, f)
				tenures := run.Lease.Tenures
				for i := 1; i < len(tenures); i++ {
					if tenures[i].From < tenures[i-1].To || tenures[i].Token <= tenures[i-1].Token {
						t.Errorf("%v: the tenures are %v", f, tenures)
					}
				}
				for _, frame := range []Frame{run.Frames[0], run.Frames[len(run.Frames)-1]} {
					astray := slices.ContainsFunc(frame[:], func(s Status) bool { return s.Leader != size || s.Grantee != size })
					if astray || frame[size-1].LeaseLeft == 0 {
						t.Errorf("%v: it begins or ends with %+v", f, frame)
					}
				}
			}
		}
	}
}

func TestBullyOverlapsWhereTheLeaseLeavesAGap(t *testing.T) {
	for _, c := range []struct {
		Fault
		lease   []election.ID
		overlap election.Duration // at least, of bully's leaders
	}{
		{Fault{Partition, []election.ID{4, 5}, 4000}, []election.ID{5, 3, 5}, 3000},
		{Fault{Freeze, []election.ID{5}, 4000}, []election.ID{5, 4, 5}, 3000},
		{Fault{Crash, []election.ID{5}, 4000}, []election.ID{5, 4, 5}, delay}, // until 4 hears that 5 is back
		{Fault{Freeze, []election.ID{3, 4, 5}, 4000}, []election.ID{5, 5}, 3000},
	} {
		run := play(t, c.Fault)
		if got := total(run.Bully.Overlaps); got < c.overlap {
			t.Errorf("%v: bully's leaders overlap for %d ms", c.Fault, got)
		}
		if !slices.Equal(leaders(run.Lease), c.lease) || len(run.Lease.Overlaps) > 0 || len(run.Lease.Gaps) == 0 {
			t.Errorf("%v: the lease has tenures %v and overlaps %v", c.Fault, run.Lease.Tenures, run.Lease.Overlaps)
		}
	}
}

func TestStoryOfAPartition(t *testing.T) {
	var story string
	for _, e := range play(t, Fault{Partition, []election.ID{5, 4, 5}, 4000}).Events {
		story += fmt.Sprintln(e.Time, e.Bully, "|", e.Lease)
	}
	rest := story
	for _, sentence := range []string{
		"4 and 5 are cut off",
		"3 hears from no higher id, and leads. 5 still takes itself for the leader.",
		"It must wait, as a majority still grants to 5.",
		"by its own clock it stops leading",
		"The grant to 5 runs out at 1, 2 and 3.",
		"3 has grants from a majority",
		"The partition heals.",
		"3 is no longer bully's choice",
		"5 has grants from a majority",
	} {
		var found bool
		if _, rest, found = strings.Cut(rest, sentence); !found {
			t.Fatalf("%q is missing or out of order in:\n%s", sentence, story)
		}
	}
}

func TestRefusals(t *testing.T) {
	for cause, f := range map[string]Fault{
		`no fault "flood"`:   {"flood", []election.ID{5}, 1000},
		"whom the crash":     {Crash, nil, 1000},
		"processes 1 to 5":   {Freeze, []election.ID{6}, 1000},
		"two sides":          {Partition, everyone(), 1000},
		"from 0.5 s to 10 s": {Crash, []election.ID{5}, longest + 1},
	} {
		if _, err := Play(f); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%v: got %v, want %q", f, err, cause)
		}
	}
}
