package synchroniser

import (
	"iter"
	"math"
	"slices"

	"github.com/hustings/hustings/election"
)

// Timers are one process's pending timers, the earliest first.
type Timers []pending

type pending struct {
	timer    election.Timer
	deadline election.Time
}

// Set starts a timer, in place of a pending one of that name.
func (t *Timers) Set(timer election.Timer, now election.Time, after election.Duration) {
	t.Stop(timer)
	deadline := now.Add(min(max(after, 0), election.Time(math.MaxInt64).Sub(now)))
	place := slices.IndexFunc(*t, func(p pending) bool { return p.deadline > deadline })
	if place < 0 {
		place = len(*t)
	}
	*t = slices.Insert(*t, place, pending{timer, deadline})
}

// Stop cancels a timer, if it is pending.
func (t *Timers) Stop(timer election.Timer) {
	*t = slices.DeleteFunc(*t, func(p pending) bool { return p.timer == timer })
}

// Due removes and yields the timers that have run out. The loop may set and stop timers.
func (t *Timers) Due(now election.Time) iter.Seq[election.Timer] {
	return func(yield func(election.Timer) bool) {
		for len(*t) > 0 && (*t)[0].deadline <= now {
			timer := (*t)[0].timer
			if t.Stop(timer); !yield(timer) {
				return
			}
		}
	}
}
