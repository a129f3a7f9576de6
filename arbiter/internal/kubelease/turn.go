package kubelease

import (
	"math"
	"math/rand/v2"
	"slices"
	"time"
)

// If every candidate wrote the moment that the Lease fell free, a handover
// would cost a write for each. So the Lease carries a short line. The first in
// line writes at once, and each of the rest a turn later than the one before,
// by when it has usually seen that it need not. Candidates outside the line draw
// lots for a place in it. All this saves writes; none of it is needed for safety.
const (
	longestLine = 4
	turn        = 250 * time.Millisecond
	lottery     = 2 * time.Second
)

// drawLot returns a delay within the lottery. Late ones are exponentially more
// likely, so the earliest stands clear of the next among three or a thousand.
func drawLot() time.Duration {
	const crowd = 1000
	return time.Duration(float64(lottery) * math.Log(1+rand.Float64()*(crowd-1)) / math.Log(crowd))
}

// move is a write that a candidate can make.
type move int

const (
	acquire move = iota
	adopt        // its acquiring write landed, though no answer came
	enrol
	release  // its last tenure is over, and still on the record
	rehearse // a dry run, to learn whether it could write
)

// bidder decides when one candidate writes. It reads no clock and sends nothing.
type bidder struct {
	identity string
	former   string        // the identity of its last campaign
	yield    time.Duration // after a resignation, it takes no turn before this unless in line
	draw     func() time.Duration

	lot  time.Duration // zero for a newcomer: arrivals are spread out already
	full bool          // the line was full at the last look
	room time.Duration // since when it has not been
}

// plan returns the next move, and when to make it if nothing changes.
func (b *bidder) plan(v view, now time.Duration) (move, time.Duration) {
	switch holder := v.holder(); {
	case holder == b.identity:
		return adopt, now
	case holder != "" && holder == b.former:
		return release, now
	}
	if at := slices.Index(v.note.Line, b.identity); at >= 0 {
		return acquire, v.free + time.Duration(at)*turn
	}

	full := len(v.note.Line) >= longestLine
	if full && !b.full {
		b.lot = b.draw()
	} else if !full && b.full {
		b.room = now
	}
	b.full = full
	if at := b.room + b.lot; !full && v.holder() != "" && max(at, now) < v.free {
		return enrol, at
	}
	return acquire, max(v.free+time.Duration(len(v.note.Line))*turn+b.lot, b.yield)
}

// beaten spreads out the candidates whose writes have just collided.
func (b *bidder) beaten(now time.Duration) { b.lot, b.room = rand.N(turn), now }
