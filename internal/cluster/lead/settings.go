package lead

import (
	"fmt"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// The limits on a TTL. Below the least, scheduling noise alone loses leases.
const (
	DefaultTTL = 2 * time.Second
	LeastTTL   = 50 * time.Millisecond
	MostTTL    = time.Hour
)

// Settings are one member's choices for one election.
type Settings struct {
	Priority  int
	TTL       time.Duration
	Grace     time.Duration
	Preempt   bool
	PreemptIn time.Duration
	Nominator *election.Algorithm // nil for next-in-line
	Unhealthy error               // the health to start with

	// OnRenew, if set, is told how long each renewal took. It must not block.
	OnRenew func(time.Duration)
}

// Resolve applies options over the defaults for a TTL, and checks the result.
func Resolve[Option ~func(*Settings)](ttl time.Duration, options []Option) (Settings, error) {
	settings := Settings{TTL: ttl}
	for _, option := range options {
		option(&settings)
	}
	if err := CheckTTL("TTL", settings.TTL); err != nil {
		return Settings{}, err
	}
	if settings.Grace == 0 {
		settings.Grace = timing.Grace(settings.TTL)
	}
	// Renewals need the other half, or a healthy leader would be told to stop.
	if most := timing.MostGrace(settings.TTL); settings.Grace < 0 || settings.Grace > most {
		return Settings{}, fmt.Errorf("%w: a grace of %v does not fit a TTL of %v: it must be positive and at most %v",
			ErrConfig, settings.Grace, settings.TTL, most)
	}
	if settings.PreemptIn < 0 {
		return Settings{}, fmt.Errorf("%w: the pre-emption delay %v is negative", ErrConfig, settings.PreemptIn)
	}
	return settings, nil
}

// CheckTTL refuses a TTL outside the limits, calling it what.
func CheckTTL(what string, ttl time.Duration) error {
	if ttl < LeastTTL || ttl > MostTTL {
		return fmt.Errorf("%w: a %s of %v is outside %v to %v", ErrConfig, what, ttl, LeastTTL, MostTTL)
	}
	return nil
}
