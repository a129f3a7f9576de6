//go:build linux

package runtest

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

// shardScript holds its shard's lock, as the prelude does the election's, and exits
// once a file is named after its token and shard.
const shardScript = `cd "$0"
exec 9>>lock$HUSTINGS_SHARD
flock -n 9 || echo "overlap $HUSTINGS_SHARD"
echo "copy $HUSTINGS_SHARD $HUSTINGS_TOKEN"
while [ ! -e exit$HUSTINGS_SHARD-$HUSTINGS_TOKEN ]; do sleep 0.2 & wait $!; done; exit 7`

// witnessed prepares three witnesses and starts them, for members to join.
func witnessed(t *testing.T) *rig {
	r := &rig{testcluster.New(t, local.Spec{Size: 3, TTL: ttl, Flags: []string{"--witness"}}), t, t.TempDir()}
	for _, m := range r.Members() {
		m.Voters = []string{"a", "b", "c"}
	}
	r.Must(r.StartAll())
	return r
}

// join starts a member that knows only the address of voter a.
func (r *rig) join(name string, flags ...string) *local.Member {
	r.tb.Helper()
	m, err := r.Add(name)
	r.Must(err)
	m.Voters, m.Command = []string{}, []string{"sh", "-c", shardScript, r.shared}
	m.Flags = append([]string{"--join", r.Member("a").Address, "--grace", grace.String()}, flags...)
	r.Must(m.Start())
	return m
}

// copyOf is the latest start of a shard's command.
type copyOf struct {
	member string
	token  uint64
}

// copies checks all that the commands have said, and returns the latest copies by shard.
func (r *rig) copies() map[int]copyOf {
	r.tb.Helper()
	latest, seen := map[int]copyOf{}, map[[2]uint64]bool{}
	for _, e := range r.Events() {
		var shard int
		var token uint64
		if strings.HasPrefix(e.Line, "overlap") {
			r.tb.Fatalf("%s said %s", e.Member, e.Line)
		} else if _, err := fmt.Sscanf(e.Line, "copy %d %d", &shard, &token); err != nil {
			continue
		}
		id := [2]uint64{uint64(shard), token}
		if seen[id] {
			r.tb.Fatalf("shard %d ran twice with token %d", shard, token)
		}
		if seen[id] = true; token > latest[shard].token {
			latest[shard] = copyOf{e.Member, token}
		}
	}
	return latest
}

// spread waits until each member runs so many copies.
func (r *rig) spread(want map[string]int) (copies map[int]copyOf) {
	r.tb.Helper()
	r.eventually(fmt.Sprint("the copies lay as ", want), func() bool {
		counts := map[string]int{}
		copies = r.copies()
		for _, c := range copies {
			counts[c.member]++
		}
		return maps.Equal(counts, want)
	})
	return copies
}

func moved(before, after map[int]copyOf) (shards []int) {
	for shard := range after {
		if before[shard] != after[shard] {
			shards = append(shards, shard)
		}
	}
	return shards
}

func TestShardsFollowTheMembers(t *testing.T) {
	t.Parallel()
	r := witnessed(t)
	flags := func(name string) []string {
		return []string{
			"--shards", "6", "--health-command", "test ! -e " + r.path("ill-"+name), "--health-interval", "100ms",
			"--on-elected", "echo $HUSTINGS_NAME $HUSTINGS_SHARD $HUSTINGS_TOKEN >>" + r.path("ledger"),
		}
	}
	r.touch("ledger")
	r.join("x", flags("x")...)
	r.join("y", flags("y")...)
	last := r.spread(map[string]int{"x": 3, "y": 3})
	if shards := slices.Sorted(maps.Keys(last)); !slices.Equal(shards, []int{0, 1, 2, 3, 4, 5}) {
		t.Fatalf("the shards are %v", shards)
	}
	r.eventually("the hook ran for shard 4", func() bool {
		return strings.Contains(r.ledger(), fmt.Sprintf("%s 4 %d\n", last[4].member, last[4].token))
	})
	step := func(what string, moves int, want map[string]int) {
		t.Helper()
		next := r.spread(want)
		if got := moved(last, next); len(got) != moves {
			t.Fatalf("when %s, shards %v moved, and not %d of them", what, got, moves)
		}
		last = next
	}

	z := r.join("z", flags("z")...)
	step("z came", 2, map[string]int{"x": 2, "y": 2, "z": 2})
	r.Until("b", func(report status.Report) bool {
		return len(report.Shards) == 1 && report.Shards[0].Keys == 6 && report.Shards[0].Free == 0 && len(report.Shards[0].Members) == 3
	})
	if said, code := r.Run("status"); code != 0 || !strings.HasPrefix(said, `All 6 shards of "default" have owners.`) {
		t.Errorf("status exited with %d:\n%s", code, said)
	}
	if said, code := r.Run("status", "--all"); code != 0 || !strings.HasPrefix(said, "0 elections, 0 with a leader, and 1 shard set.") {
		t.Errorf("status --all exited with %d:\n%s", code, said)
	}
	if said, code := r.Run("resign"); code != 2 || !strings.Contains(said, "shard set") {
		t.Errorf("resign exited with %d:\n%s", code, said)
	}

	r.touch(fmt.Sprintf("exit3-%d", last[3].token))
	r.eventually("shard 3 ran again", func() bool { return r.copies()[3] != last[3] })
	step("one copy failed", 1, map[string]int{"x": 2, "y": 2, "z": 2})

	r.touch("ill-x")
	step("x fell ill", 2, map[string]int{"y": 3, "z": 3})
	r.Must(os.Remove(r.path("ill-x")))
	step("x recovered", 2, map[string]int{"x": 2, "y": 2, "z": 2})

	r.Must(z.Kill())
	step("z was killed", 2, map[string]int{"x": 3, "y": 3})
	r.Must(r.Member("y").Stop(r.Context()))
	step("y was stopped", 3, map[string]int{"x": 6})
	if code := r.exitCode(r.Member("y")); code != 0 {
		t.Errorf("y exited with %d", code)
	}
}

func TestACopyThatExitsCanEndItsMember(t *testing.T) {
	t.Parallel()
	r := witnessed(t)
	x := r.join("x", "--shards", "2", "--on-exit", "exit")
	r.touch(fmt.Sprintf("exit1-%d", r.spread(map[string]int{"x": 2})[1].token))
	if code := r.exitCode(x); code != 7 {
		t.Errorf("x exited with %d", code)
	}
}

func TestShardsRefuseWhatTheyWouldIgnore(t *testing.T) {
	t.Parallel()
	r := prepare(t, local.Spec{Size: 1}, "work")
	for flags, want := range map[string]string{
		"--shards 0":                     "from 1 to 1024",
		"--shards 1025":                  "from 1 to 1024",
		"--shards many":                  "--shards",
		"--shards 2 --priority 1":        "equal shares",
		"--shards 2 --on-new-leader :":   "no single leader",
		"--shards 2 --mode available":    "no exclusion",
		"--shards 2 --nominator=bully":   "equal shares",
		"--shards 2 --ready-url http://": "--ready-url",
	} {
		if said, code := r.Run(slices.Concat([]string{"run", "--name", "a"}, strings.Fields(flags), []string{"--", "true"})...); code != 2 || !strings.Contains(said, want) {
			t.Errorf("with %s, run exited with %d: %s", flags, code, said)
		}
	}
}
