package engine

import (
	"math/bits"
	"slices"

	"github.com/hustings/hustings/election"
)

// Rate is how many ticks a clock counts in a million true ones.
type Rate int64

// TrueRate is the rate of a clock that does not drift.
const TrueRate Rate = 1_000_000

// clock is a node's two clocks. It belongs to the machine, so it runs through
// pauses, crashes and restarts. The arithmetic is exact, and so portable.
type clock struct {
	since    election.Time // the true time at which the rate last changed
	reading  election.Time // the clock at that time
	fraction uint64        // and its millionths of a tick
	rate     Rate
	wallSkew election.Duration
}

func (c *clock) read(now election.Time) (reading election.Time, fraction uint64) {
	if c.rate == TrueRate {
		return later(c.reading, now.Sub(c.since)), c.fraction
	}
	ticks, fraction := scale(uint64(now-c.since), uint64(c.rate), c.fraction, uint64(TrueRate))
	return later(c.reading, ticks), fraction
}

// reaches returns the first true time at which the clock shows deadline.
func (c *clock) reaches(deadline election.Time) election.Time {
	switch {
	case deadline == Never:
		return Never
	case deadline <= c.reading:
		return c.since
	}
	// One whole tick is set aside to absorb the fraction; adding rate-1 rounds up.
	rest := uint64(TrueRate) - c.fraction + uint64(c.rate) - 1
	ticks, _ := scale(uint64(deadline-c.reading)-1, uint64(TrueRate), rest, uint64(c.rate))
	return later(c.since, ticks)
}

// scale divides a*b+c by d without overflow. The quotient saturates.
func scale(a, b, c, d uint64) (quotient election.Duration, remainder uint64) {
	high, low := bits.Mul64(a, b)
	low, carry := bits.Add64(low, c, 0)
	if high += carry; high >= d {
		return election.Duration(Never), 0
	}
	q, remainder := bits.Div64(high, low, d)
	return election.Duration(min(q, uint64(Never))), remainder
}

// Clock reads a node's own clock: the one behind its Env's Now and its timers.
func (e *Engine) Clock(node int) election.Time {
	extra := e.extras[node]
	if extra == nil {
		return e.now
	}
	reading, _ := extra.clock.read(e.now)
	return reading
}

// SetRate makes a node's clock run at a positive rate from now on. Its pending
// timers follow the clock.
func (e *Engine) SetRate(node int, rate Rate) {
	c := e.rebase(node)
	c.rate = max(rate, 1)
	e.reschedule(node)
}

// ShiftClock moves a node's own clock, so that it disagrees with the others'.
// Its pending timers follow the clock.
func (e *Engine) ShiftClock(node int, by election.Duration) {
	c := e.rebase(node)
	c.reading = c.reading.Add(by)
	e.reschedule(node)
}

// Wall reads a node's wall clock: the true time plus the node's skew.
func (e *Engine) Wall(node int) election.Time { return e.now.Add(e.extra(node).clock.wallSkew) }

// SetWallSkew steps a node's wall clock to that far ahead of the true time.
func (e *Engine) SetWallSkew(node int, skew election.Duration) { e.extra(node).clock.wallSkew = skew }

func (e *Engine) rebase(node int) *clock {
	c := &e.extra(node).clock
	c.reading, c.fraction = c.read(e.now)
	c.since = e.now
	return c
}

// timer is a pending timer. The agenda's tasks of any other version are stale.
type timer struct {
	name     election.Timer
	deadline election.Time // on the node's own clock
	version  uint64
}

func (e *Engine) timer(node int, name election.Timer) *timer {
	extra := e.extras[node]
	if extra == nil {
		return nil
	}
	for i := range extra.timers {
		if extra.timers[i].name == name {
			return &extra.timers[i]
		}
	}
	return nil
}

func (e *Engine) stopTimer(node int, name election.Timer) {
	if extra := e.extras[node]; extra != nil {
		extra.timers = slices.DeleteFunc(extra.timers, func(t timer) bool { return t.name == name })
	}
}

func (e *Engine) schedule(node int, t *timer) {
	t.version = e.agenda.sequence + 1
	e.agenda.add(task{
		at:   max(e.now, e.extra(node).clock.reaches(t.deadline)),
		kind: timerTask, parcel: parcel{to: int32(node)}, timer: t.name, version: t.version,
	})
}

func (e *Engine) reschedule(node int) {
	timers := e.extra(node).timers
	for i := range timers {
		e.schedule(node, &timers[i])
	}
}
