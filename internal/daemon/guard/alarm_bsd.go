//go:build darwin || freebsd || openbsd

package guard

import (
	"time"

	"github.com/hustings/hustings/internal/cluster/clock"
)

// Go's timers stop while the machine sleeps, so none is trusted for longer.
const longestWait = 50 * time.Millisecond

// alarm rings at a reading of clock.System or before it, and must then be set again.
type alarm struct {
	rings <-chan time.Time
	timer *time.Timer
}

func newAlarm() (*alarm, error) {
	timer := time.NewTimer(never)
	return &alarm{timer.C, timer}, nil
}

func (a *alarm) set(at time.Duration) { a.timer.Reset(min(at-clock.System(), longestWait)) }

func (a *alarm) close() { a.timer.Stop() }
