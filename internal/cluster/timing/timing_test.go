package timing_test

import (
	"testing"
	"time"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

func TestTheFractionsFitEachOther(t *testing.T) {
	for _, ttl := range []time.Duration{50 * time.Millisecond, 2 * time.Second, time.Hour} {
		valid, beat := time.Duration(lease.Validity(lease.Duration(ttl))), timing.Beat(ttl)
		for claim, holds := range map[string]bool{
			"a member that misses three statuses is still present":      4*beat <= timing.Presence(ttl),
			"a dead leader is missed before its lease ends":             timing.Presence(ttl) < valid,
			"a leader rides out a stall of half a TTL":                  beat+ttl/2+timing.Retry(ttl) < valid-timing.Grace(ttl),
			"the longest grace leaves time for three renewals":          3*beat < valid-timing.MostGrace(ttl),
			"the default grace is allowed":                              timing.Grace(ttl) <= timing.MostGrace(ttl),
			"a leader presses for a renewal before it stops its work":   timing.Urgency(ttl) > timing.Grace(ttl)+timing.Retry(ttl),
			"a healthy leader never presses":                            2*beat < valid-timing.Urgency(ttl),
			"retries are quicker than beats":                            timing.Retry(ttl) < beat,
			"a win at the end of an attempt still has time to work":     timing.Attempt(ttl) < valid-timing.Grace(ttl),
			"a member that answers promptly is never prompted as well":  beat < timing.Stopgap(ttl),
			"two missed stopgaps leave a member present":                2*timing.Stopgap(ttl) < timing.Presence(ttl),
			"a late sweep does not make a healthy leader press":         timing.Sweep(ttl)+2*beat < valid-timing.Urgency(ttl),
			"a member is remembered until its grants have run out":      timing.Memory(ttl) > ttl,
			"an attempt has time for a second token":                    2*timing.Reluctance(ttl) <= timing.Attempt(ttl),
			"an heir has a whole attempt":                               timing.Attempt(ttl) <= timing.Appointment(ttl),
			"the next in line has a whole attempt before the rest ask":  timing.Overtime(ttl)+timing.Attempt(ttl) < timing.OpenTurn(ttl),
			"a member stands aside until the rest have had an attempt":  timing.OpenTurn(ttl)+timing.Attempt(ttl) <= timing.StandAside(ttl),
			"a nominator starts when the leader stops being present":    timing.HeadStart(ttl)+timing.Presence(ttl) == ttl,
			"a member may join a nomination once the leader is quiet":   timing.EarlyStart(ttl)+timing.Quiet(ttl) == ttl,
			"a nomination can be joined before it would be begun":       timing.EarlyStart(ttl) > timing.HeadStart(ttl),
			"one late status does not make a leader quiet":              2*beat <= timing.Quiet(ttl),
			"a nominator has time for twenty messages in a row":         20*timing.MessageDelay(ttl) <= timing.HeadStart(ttl),
			"a stalled disk is reported before an attempt is abandoned": timing.DiskStall(ttl) <= timing.Attempt(ttl),
			"a warning about a peer is seen while the peer is present":  timing.Review(ttl)+beat <= timing.Presence(ttl),
			"an idle loop is not taken for a hung one":                  2*timing.Review(ttl) < timing.Hang(ttl),
		} {
			if !holds {
				t.Errorf("at a TTL of %v it is not so that %s", ttl, claim)
			}
		}
	}
}
