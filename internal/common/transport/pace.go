package transport

import (
	"context"
	"math/rand/v2"
	"slices"
	"time"
)

// deadAfter is how many times the limit on silence a link may stay silent before
// it is closed. Until then TCP may yet deliver, and sooner than a new handshake.
const deadAfter = 8

// What a guest may ask of a member, as the time for which each act holds up its
// next. A guest may run guestBurst ahead of that pace.
const (
	guestFrameCost = 250 * time.Microsecond // 4,000 frames a second
	guestByteCost  = 60 * time.Nanosecond   // 16 MiB a second
	guestLinkCost  = 100 * time.Millisecond // of a new connection or a gap, after which all is said again
	guestBurst     = time.Second
)

// quickPace is the time between dials just after a link is lost, while a lease
// may depend on getting it back.
func (m *Mesh) quickPace() time.Duration {
	return min(max(m.config.Silence/16, 5*time.Millisecond), time.Second)
}

// slowPace is the time between dials to a peer that has been away for a while.
// One that restarts does not wait for it, since it dials us.
func (m *Mesh) slowPace() time.Duration {
	return min(max(m.config.Silence/2, 5*time.Millisecond), time.Second)
}

// pause is the time until the next dial to a peer that was lost at the given time.
// Members that listen are few, and dial at a steady pace. Those that join are many
// and lose a voter all at once, so they spread out and back off.
func (m *Mesh) pause(lost time.Time) time.Duration {
	away := time.Since(lost)
	switch {
	case m.joins():
		return rand.N(min(max(away, 4*m.quickPace()), 2*m.slowPace()))
	case away < 2*m.config.Silence:
		return m.quickPace()
	default:
		return m.slowPace()
	}
}

// mayOverlap reports whether to start a dial beside those that are running. Once a
// voter has taken the connection of a member that joins, a slow handshake means that
// it is busy with the crowd, and more dials would make that worse.
func (m *Mesh) mayOverlap(running []*attempt) bool {
	if m.joins() && slices.ContainsFunc(running, func(a *attempt) bool { return a.connected.Load() }) {
		return false
	}
	return len(running) == 0 || time.Since(running[len(running)-1].began) >= m.config.Patience
}

// A throttle is a token bucket that counts in time.
type throttle struct{ paidUntil time.Time }

// spend returns how long to wait before the next act.
func (t *throttle) spend(now time.Time, cost time.Duration) time.Duration {
	if t.paidUntil.Before(now) {
		t.paidUntil = now
	}
	t.paidUntil = t.paidUntil.Add(cost)
	if debt := t.paidUntil.Sub(now) - guestBurst; debt > 10*time.Millisecond { // not a timer for each frame
		return debt
	}
	return 0
}

// sleep reports whether ctx is still live afterwards.
func sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-ctx.Done():
		case <-time.After(d):
		}
	}
	return ctx.Err() == nil
}
