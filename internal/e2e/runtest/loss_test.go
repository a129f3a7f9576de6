//go:build linux

package runtest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/cluster/clock"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/status"
)

// multiplying answers TERM by forking into new sessions as fast as it can: in
// breadth, and in a chain whose every link exits at once. Both have a limit.
const multiplying = `export HOP='[ $0 -lt 2000 ] && setsid sh -c "$HOP" $(($0 + 1)) &'
trap 'trap "" TERM; sh -c "$HOP" 0; for i in $(seq 300); do setsid sleep 60 & done' TERM; work`

func TestTheWholeTreeEndsBeforeTheLease(t *testing.T) {
	cutOff := func(leader run) error { return leader.Isolate() }
	// As Ctrl-Z does.
	freezeGroup := func(leader run) error { return unix.Kill(-leader.PID(), unix.SIGSTOP) }
	for name, test := range map[string]struct {
		script string
		fault  func(run) error
	}{
		"children that ignore TERM, the node cut off": {stubborn, cutOff},
		"children that ignore TERM, the node frozen":  {stubborn, freezeGroup},
		"children that ignore TERM, the guard frozen": {stubborn, freezeGuard},
		"children that multiply, the node frozen":     {multiplying, freezeGroup},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			endsBeforeTheLease(t, test.script, test.fault)
		})
	}
}

func freezeGuard(leader run) error {
	if err := unix.Kill(leader.guard, unix.SIGSTOP); err != nil {
		return err
	}
	return leader.Isolate()
}

func endsBeforeTheLease(t *testing.T, script string, fault func(run) error) {
	t.Helper()
	// With no other candidate, the lock is free from the moment the tree is gone.
	r := prepare(t, local.Spec{Size: 2, TTL: 3 * time.Second, Flags: []string{"--grace", "1200ms"}, Relays: true, Evidence: true}, script)
	r.Member("b").Command, r.Member("b").Flags = nil, []string{"--witness"}
	r.Must(r.StartAll())
	leader := r.started(0)
	r.Must(fault(leader))
	var deadline time.Duration
	r.eventually("the tree ended", func() bool {
		deadline = max(deadline, r.Tenures()[0].Until) // the account is cut short once the work has ended
		return r.idle()
	})
	if late := clock.System() - deadline; late >= 0 {
		t.Errorf("the tree outlived the lease by %v", late)
	}
	r.judge()
}

func TestOnALossEveryProcessGetsOneTERMAndTheMemberCampaignsAgain(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 2, Relays: true}, `
		export CHILD='trap "echo $HUSTINGS_TOKEN $HUSTINGS_NAME child warned >>ledger" TERM; touch ready; while :; do sleep 1 & wait $!; done'
		rm -f ready; (setsid sh -c "$CHILD" &); until [ -e ready ]; do sleep 0.01; done
		trap 'note warned' TERM; work`)
	r.Must(first.Isolate())
	r.Logged(first.Name, "leadership lost")
	if got := strings.Count(r.ledger(), "warned"); got != 2 || !r.noted(first, "warned") || !r.noted(first, "child warned") {
		t.Errorf("%d warnings in:\n%s", got, r.ledger())
	}
	r.Must(first.Rejoin())
	r.started(first.token)
	r.Until(first.Name, allEligible)
	r.judge()
}

func TestANodeThatWakesFromAFreezeKeepsItsGuardAndLeadsAgain(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 3}, "work")
	r.Must(first.Freeze())
	second := r.started(first.token)
	r.Must(first.Wake())
	r.Logged(first.Name, "leadership lost")
	for _, m := range r.Members() { // one that has no link to the heir would stand itself
		r.Until(m.Name, allEligible)
	}
	r.Must(second.Resign(r.Context(), first.Name))
	if third := r.started(second.token); third.Name != first.Name || third.guard != first.guard {
		t.Errorf("%s runs under guard %d, after %s under %d", third.Name, third.guard, first.Name, first.guard)
	}
	r.judge()
}

func TestAKilledNodeIsSucceededWithoutWaitingForItsLease(t *testing.T) {
	for name, frozenGuard := range map[string]bool{"its guard awake": false, "its guard stopped": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r, first := launch(t, local.Spec{Size: 3, Evidence: true}, stubborn)
			if frozenGuard {
				r.Must(unix.Kill(first.guard, unix.SIGSTOP))
			}
			r.Must(first.Kill())
			r.started(first.token)
			if tenures := r.Tenures(); tenures[1].Since >= tenures[0].Until {
				t.Errorf("the lease was not released, but ran out: %+v", tenures)
			}
			_, err := first.Said(r.Context(), local.Ended) // the guard has gone too
			r.Must(err)
			r.judge()
		})
	}
}

func TestAKilledGuardCostsTheTenureAndNothingElse(t *testing.T) {
	t.Parallel()
	// The hook is running when the guard dies, and must be neither killed nor reaped.
	r := prepare(t, local.Spec{Size: 1}, stubborn)
	hook := fmt.Sprintf("cd %s; touch hooked; until [ -e go ]; do sleep 0.05; done; exit 7", r.shared)
	r.Member("a").Flags = append(r.Member("a").Flags, "--on-elected", hook)
	first := r.begin()
	r.eventually("the hook began", func() bool { return unix.Access(r.path("hooked"), unix.F_OK) == nil })
	r.Must(unix.Kill(first.guard, unix.SIGKILL))
	r.Logged("a", "the guard died")
	if second := r.started(first.token); second.guard == first.guard || exists(first.guard) || exists(first.command) {
		t.Errorf("the first run, %+v, is not gone at the second, %+v", first, second)
	}
	r.touch("go")
	r.Logged("a", "exit status 7")
	r.judge()
}

func TestAGuardThatHangsIsReplaced(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 1}, stubborn)
	r.Must(unix.Kill(first.guard, unix.SIGSTOP))
	r.started(first.token)
	if exists(first.guard) {
		t.Error("the first guard is still there")
	}
	r.judge()
}

func TestAStandbyWhoseGuardWasKilledCanStillLead(t *testing.T) {
	t.Parallel()
	r, first := launch(t, local.Spec{Size: 2}, "work")
	r.Must(first.Resign(r.Context(), ""))
	second := r.started(first.token)
	r.Must(unix.Kill(first.guard, unix.SIGKILL))
	r.eventually("the guard was reaped", func() bool { return !exists(first.guard) })
	r.Until(second.Name, func(report status.Report) bool { return report.IsLeader })
	r.Must(second.Resign(r.Context(), first.Name))
	if third := r.started(second.token); third.Name != first.Name {
		t.Errorf("%s took over", third.Name)
	}
	r.judge()
}
