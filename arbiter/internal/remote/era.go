package remote

import (
	"time"

	"github.com/hustings/hustings/driver"
)

// MostOffset bounds an [Era.Offset] that is read from a store, so that no token overflows.
const MostOffset = 1 << 62

// Era is what a member knows of its store's history. A store that is restored or
// emptied forgets its revisions, its leases and its claims. The members that
// notice begin a new era, and make up for all three.
type Era struct {
	Number   int
	Revision uint64 // the highest seen in this era
	// Offset is added to a revision to make a token. It is zero until the store
	// first goes back, only rises, and is passed on through the store.
	Offset uint64
	// Quiet is when a lease from an earlier era must have run out. Nobody who knows
	// of that era leads before then.
	Quiet   driver.Instant
	Claimed time.Time // ticks up to this count as claimed, whatever the store says
}

// Era returns the present era.
func (m *Member) Era() Era {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.era
}

// Observe takes the store's revision from a linearizable answer, with the era as
// it was when the request was sent. It begins a new era if the store has gone
// back, or is known to have been replaced.
func (m *Member) Observe(sent Era, revision uint64, replaced bool) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch era, back := &m.era, revision < sent.Revision; {
	case era.Number != sent.Number: // the answer may be the old store's
	case back || replaced:
		if back {
			era.Offset += era.Revision
		}
		m.log.Warn("the arbiter's store has been restored or replaced", "revision_was", era.Revision, "revision", revision, "token_offset", era.Offset)
		era.Number, era.Revision, era.Quiet, era.Claimed = era.Number+1, revision, m.Now()+m.Settings.TTL, time.Now()
		m.notify()
	default:
		era.Revision = max(era.Revision, revision)
	}
}

// Learn takes what may be old news: a revision seen in an era, and the offset and
// the claim that were on record then.
func (m *Member) Learn(news Era) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if news.Number == m.era.Number {
		m.era.Revision = max(m.era.Revision, news.Revision)
	}
	if news.Offset < MostOffset {
		m.era.Offset = max(m.era.Offset, news.Offset)
	}
	if news.Claimed.After(m.era.Claimed) {
		m.era.Claimed = news.Claimed
	}
}
