//go:build linux && netns

package torture

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/hustings/hustings/internal/e2e/torture/judge"
)

func (r *rig) judge() judge.Verdict {
	log, err := os.Open(r.ledger.Name())
	r.Must(err)
	defer log.Close()
	verdict, err := judge.Read(log, judge.Rules{Members: names, Keys: r.job.keys, Bound: bound()})
	r.Must(err)
	return verdict
}

// moment is a line of the ledger or of a member's log.
type moment struct {
	at   time.Duration
	text string
}

// timeline merges all the logs, with only the first and last of a run of writes.
func (r *rig) timeline() (moments []moment) {
	log, err := os.ReadFile(r.ledger.Name())
	r.Must(err)
	runs := map[string][]int{} // where each writer's two lines are
	for line := range strings.Lines(string(log)) {
		var m moment
		stamp, text, _ := strings.Cut(line, " ")
		m.at, err = time.ParseDuration(stamp + "ns")
		r.Must(err)
		m.text = text
		if seen := runs[text]; len(seen) == 2 {
			moments[seen[1]] = m
			continue
		} else if strings.HasPrefix(text, "work ") {
			runs[text] = append(seen, len(moments))
		}
		moments = append(moments, m)
	}
	for _, log := range r.logs {
		moments = append(moments, log.said()...)
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return cmp.Compare(a.at, b.at) })
	return moments
}

func tell(moments []moment) string {
	var story strings.Builder
	for _, m := range moments {
		fmt.Fprintf(&story, "%.3f %s", m.at.Seconds(), m.text)
	}
	return story.String()
}

// story tells what led up to a moment.
func (r *rig) story(at time.Duration) string {
	return tell(slices.DeleteFunc(r.timeline(), func(m moment) bool { return m.at < at-bound()-*ttl || m.at > at+*ttl }))
}

func (r *rig) saveTimeline() {
	r.Must(os.WriteFile(filepath.Join(r.t.ArtifactDir(), "timeline"), []byte(tell(r.timeline())), 0o600))
}

func (r *rig) summary(verdict judge.Verdict) string {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "fault\tstruck\tat the leader\ttook effect")
	for i := range kinds {
		count := r.tallies[&kinds[i]]
		fmt.Fprintf(table, "%s\t%d\t%d\t%d\n", kinds[i].name, count.struck, count.atLeader, count.felt)
	}
	r.Must(table.Flush())
	fmt.Fprintf(&text, "%d faults, %d of them on top of another; %d calms; %d changes of terms finished\n", r.faults, r.overlapped, r.calms, r.operator.finished)
	fmt.Fprintf(&text, "%d tenures %v, %d writes, %d violations\n", verdict.Tenures, verdict.Leaders, verdict.Writes, len(verdict.Violations))
	if n := len(verdict.Recoveries); n > 0 {
		fmt.Fprintf(&text, "%d recoveries: median %s, slowest %s\n", n, inTTLs(verdict.Recoveries[n/2]), inTTLs(verdict.Recoveries[n-1]))
	}
	fmt.Fprintf(&text, "longest wait of a sound majority %s, bound %s; worst stall of the machine %v",
		inTTLs(verdict.LongestWait), inTTLs(bound()), r.worstStall().Round(time.Millisecond))
	return text.String()
}

func inTTLs(d time.Duration) string { return fmt.Sprintf("%.2f TTL", d.Seconds()/ttl.Seconds()) }
