//go:build linux && slow

package runtest

import "testing"

// The command starts a chain whose every link forks and exits, once its guard is
// stopped. Nobody reaps the links, so the one that lives is hidden among the dead.
func TestAChainOfForksEndsBeforeTheLeaseThoughTheGuardIsFrozen(t *testing.T) {
	endsBeforeTheLease(t, `export HOP='[ $0 -lt 5000 ] && setsid sh -c "$HOP" $(($0 + 1)) &'
		announce; until grep -q stopped /proc/$PPID/status; do sleep 0.05; done; sh -c "$HOP" 0; sleep 60`, freezeGuard)
}
