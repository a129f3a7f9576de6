package remote

import (
	"context"
	"time"
)

// DefaultTTL lets a leader ride out a change of etcd's own leader, which can stall
// etcd, and so Kubernetes, for three seconds.
const DefaultTTL = 10 * time.Second

// The fractions of the TTL that a member keeps to on a server.

// RenewalInterval lets a stall of half a TTL end before the default grace begins.
func RenewalInterval(ttl time.Duration) time.Duration { return ttl / 5 }

// renewalRetry is the least time from a renewal that failed to the next.
func renewalRetry(ttl time.Duration) time.Duration { return RenewalInterval(ttl) / 4 }

// RenewalTimeout is when a renewal is better begun again. Two in a row must fit
// between a send and the grace period.
func RenewalTimeout(ttl time.Duration) time.Duration { return ttl / 3 }

// StandbyInterval is how often a candidate renews its place in a queue. The place
// survives one renewal that times out.
func StandbyInterval(ttl time.Duration) time.Duration { return ttl / 4 }

// HedgeDelay is how long a request waits before it also goes to the next server.
// Three servers are tried within one RenewalTimeout.
func HedgeDelay(ttl time.Duration) time.Duration { return min(ttl/12, 250*time.Millisecond) }

// silence is how long a connection may leave a request unanswered before it is
// replaced. A leader then has time for one more renewal.
func silence(ttl time.Duration) time.Duration {
	return min(max(RenewalTimeout(ttl), 500*time.Millisecond), 4*time.Second)
}

// RehearsalInterval is how often a candidate that has no other cause to write
// makes sure that it still could.
func RehearsalInterval(ttl time.Duration) time.Duration { return max(3*ttl, 5*time.Second) }

// Patience returns how long to wait for any answer but a renewal's.
func (m *Member) Patience() time.Duration {
	return min(max(m.Settings.TTL, 2*time.Second), 5*time.Second)
}

// Patiently runs a request that is no renewal.
func (m *Member) Patiently(ctx context.Context, request func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, m.Patience())
	defer cancel()
	return request(ctx)
}
