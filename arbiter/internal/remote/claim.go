package remote

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"time"

	"github.com/hustings/hustings/driver"
)

// Claim is one call's wish for a tick. It is stored with its ID, so that a call
// whose answer was lost knows its own write when it tries again.
type Claim struct {
	Tick time.Time
	ID   string
}

// Claim makes every seat a [driver.Claimer].
func (m *Member) Claim(ctx context.Context, term *driver.Lease, tick time.Time) error {
	m.mutex.Lock()
	held, claimed := m.tenure, m.era.Claimed
	m.mutex.Unlock()
	switch {
	case held == nil || held.term != term:
		return driver.ErrLost
	case !tick.After(claimed):
		return driver.ErrClaimed
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	go func() {
		select {
		case <-term.Lost():
			cancel(driver.ErrLost)
		case <-ctx.Done():
		}
	}()

	claim := Claim{tick, rand.Text()}
	err := Persist(ctx, func(ctx context.Context) error {
		return m.Attempt(ctx, func(ctx context.Context) error { return held.Claim(ctx, claim) })
	})
	switch {
	case errors.Is(err, ErrGone):
		return fmt.Errorf("%w: %w", driver.ErrLost, err)
	case err != nil && ctx.Err() != nil && !errors.Is(err, driver.ErrClaimed):
		return fmt.Errorf("%w: %w", context.Cause(ctx), err)
	}
	return err
}
