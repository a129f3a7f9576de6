package quorum

import (
	"fmt"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/protocol"
)

// tenant passes a bid's news on to its [driver.Lease], for a seat or for a key.
// The member calls it under the node's mutex.
type tenant struct {
	held *driver.Lease // won and not yet released
}

func (t *tenant) begin(n *Node, election string, settings driver.Settings, win protocol.Win) {
	t.held = driver.NewLease(settings, driver.Grant{
		Token: uint64(win.Token), Sent: time.Duration(win.Sent), TTL: time.Duration(win.TTL), ChosenBy: win.ChosenBy,
		Shared: n.config.Mode == ModeAvailable,
		Ticket: encode(request{Verb: verbRelease, Election: election, Holder: n.identity, Token: win.Token, Voters: n.voters}),
	})
}

func (t *tenant) Renewed(now, sent protocol.Time) bool {
	return t.held.ExtendAt(time.Duration(now), time.Duration(sent))
}

func (t *tenant) Yield(to string) {
	if to == "" {
		t.held.Stop(fmt.Errorf("%w: the voters now allow another TTL", driver.ErrResigned))
	} else {
		t.held.Stop(fmt.Errorf("%w: pre-empted by %s", driver.ErrResigned, to))
	}
}
