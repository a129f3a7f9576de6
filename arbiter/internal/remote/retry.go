package remote

import (
	"context"
	"errors"
	"math/rand/v2"
	"time"

	"github.com/hustings/hustings/driver"
)

const (
	shortestPause = 20 * time.Millisecond
	longestPause  = time.Second
)

// Sleep reports whether the pause ended before ctx did.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// Backoff spaces out retries. Its zero value is ready.
type Backoff struct{ limit time.Duration }

// Wait pauses after a failure, for longer each time and for at least as long as
// the server asked. It reports false if ctx ends first.
func (b *Backoff) Wait(ctx context.Context, failure error) bool {
	b.limit = min(max(2*b.limit, shortestPause), longestPause)
	return Sleep(ctx, askedPause(failure)+b.limit/2+rand.N(b.limit/2))
}

// Persist calls request until it succeeds, cannot succeed, or ctx ends.
func Persist(ctx context.Context, request func(context.Context) error) error {
	var retry Backoff
	for {
		err := request(ctx)
		if err == nil || IsFatal(err) || errors.Is(err, ErrGone) || errors.Is(err, driver.ErrClaimed) || !retry.Wait(ctx, err) {
			return err
		}
	}
}
