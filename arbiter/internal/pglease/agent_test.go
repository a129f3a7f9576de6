package pglease

import (
	"testing"
	"time"

	"github.com/hustings/hustings/driver"
)

func TestALostLeaseIsWaitedOutThoughItWasSeenBeforeJoining(t *testing.T) {
	const theirs, ours = time.Minute, time.Second
	a := newAgent(link{}, driver.Member{})
	a.start = func() {}
	held := &entry{put: put{Kind: keyKind, Name: "tenants", Key: "k", Session: 7}, Token: 1, Revision: 1}
	a.mirror.read(&reply{Era: "old", Revision: 1, Sessions: [][4]int64{{7, 1, theirs.Milliseconds(), 0}}, Entries: []*entry{held}}, time.Hour, a.changed)

	s := &set{}
	a.join(s, held.topic(), driver.Settings{Member: driver.Member{TTL: ours}})
	const promoted = time.Hour + time.Second
	for range 2 { // the first read of an era starts the copy afresh
		a.mirror.read(&reply{Era: "new", Revision: 1_000_000}, promoted, a.changed)
	}
	if wait := s.quiet() - promoted; wait != theirs {
		t.Errorf("it waits %v for a lease of %v", wait, theirs)
	}
}
