//go:build linux && slow

package runtest

import (
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// These follow the steps in CHANGELOG.md, against a build of the first release.

// runs makes a member start another binary in place of this one.
func runs(binary string) func(*local.Member) {
	return func(m *local.Member) { m.Prefix = []string{"sh", "-c", `shift; exec "$0" "$@"`, binary} }
}

func upgraded(m *local.Member) { m.Prefix = nil }

// swap restarts every running member, the first leader at the given place in the order.
// The two versions cannot speak, so there is no status to wait for: it waits until each
// member has been up for the pause, and at the end for the work to go on.
func (r *rig) swap(leaderAt int, pause time.Duration, edit func(*local.Member)) {
	r.tb.Helper()
	leader := r.latest()
	order := slices.DeleteFunc(r.running(), func(m *local.Member) bool { return m == leader.Member })
	for _, m := range slices.Insert(order, leaderAt, leader.Member) {
		r.Must(m.Stop(r.Context()))
		edit(m)
		r.Must(m.Start())
		over := time.Now().Add(pause)
		r.eventually("the pause was over", func() bool { return time.Now().After(over) })
	}
	r.started(leader.token)
}

// latest returns the run with the highest token so far.
func (r *rig) latest() run {
	var highest uint64
	for _, event := range r.Events() {
		var token uint64
		if _, err := fmt.Sscanf(event.Line, "started %d", &token); err == nil {
			highest = max(highest, token)
		}
	}
	return r.started(highest - 1)
}

func TestUpgradeFromTheFirstRelease(t *testing.T) {
	t.Parallel()
	released := runs(testcluster.BuildFirstRelease(t))
	begin := func(t *testing.T, spec local.Spec) *rig {
		r := listed(t, spec)
		for _, m := range r.Members() {
			released(m)
		}
		r.Must(r.StartAll())
		r.started(0)
		return r
	}

	for leaderAt := range 3 {
		for _, disk := range []bool{false, true} {
			t.Run(fmt.Sprintf("and back/leader restarts at %d/disk=%t", leaderAt, disk), func(t *testing.T) {
				r := begin(t, local.Spec{Size: 3, Disk: disk})
				pauses := r.pauses(func() { r.swap(leaderAt, 3*ttl/2, upgraded) })
				t.Logf("the upgrade paused the work for %v", pauses)
				if len(pauses) > 1 || slices.ContainsFunc(pauses, func(pause time.Duration) bool { return pause > 3*ttl/2 }) {
					t.Errorf("want at most one pause of about a TTL, %v", ttl)
				}
				r.expectVoters([]string{"a", "b", "c"})
				r.swap(leaderAt, 3*ttl/2, func(m *local.Member) {
					released(m)
					r.Must(os.RemoveAll(m.DataDir))
				})
				r.judge()
			})
		}
	}

	t.Run("with no pause between restarts", func(t *testing.T) {
		r := begin(t, local.Spec{Size: 3, Disk: true})
		r.swap(2, 0, upgraded)
		r.judge()
	})

	t.Run("and shorten the TTL in the same roll", func(t *testing.T) {
		r := begin(t, local.Spec{Size: 3, Disk: true, Flags: []string{"--ttl", (4 * ttl).String()}})
		r.swap(2, 0, func(m *local.Member) {
			upgraded(m)
			m.Flags = append(m.Flags, "--ttl", ttl.String())
		})
		r.judge()
	})

	t.Run("and grow to five in the same roll", func(t *testing.T) {
		r := begin(t, local.Spec{Size: 3, Disk: true})
		five := []string{"a", "b", "c", "d", "e"}
		var newcomers []*local.Member
		for _, name := range five[3:] {
			m, err := r.Add(name)
			r.Must(err)
			m.Voters, newcomers = five, append(newcomers, m)
		}
		r.swap(2, 2*ttl, func(m *local.Member) {
			for _, newcomer := range newcomers {
				r.Must(newcomer.Start())
			}
			newcomers = nil
			upgraded(m)
			m.Voters = five
		})
		r.expectVoters(five)
		r.judge()
	})
}
