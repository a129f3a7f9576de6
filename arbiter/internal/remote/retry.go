package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

const (
	shortestPause = 20 * time.Millisecond
	longestPause  = time.Second
)

// Patience returns how long to wait for any answer but a renewal's.
func (m *Member) Patience() time.Duration {
	return min(max(m.Settings.TTL, 2*time.Second), 5*time.Second)
}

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
		if err == nil || IsFatal(err) || errors.Is(err, ErrGone) || !retry.Wait(ctx, err) {
			return err
		}
	}
}

// Throttled is a failure after which the server asked to be left alone.
type Throttled struct {
	Err   error
	Pause time.Duration
}

func (t Throttled) Error() string { return t.Err.Error() }
func (t Throttled) Unwrap() error { return t.Err }

func askedPause(err error) time.Duration {
	throttled, _ := errors.AsType[Throttled](err)
	return throttled.Pause
}

type fatal struct{ error }

func (f fatal) Unwrap() error { return f.error }

// Fatal marks an error that trying again will not mend. It ends Lead.
func Fatal(err error) error { return fatal{err} }

// IsFatal reports whether err was marked by [Fatal].
func IsFatal(err error) bool {
	return errors.As(err, new(fatal))
}

// Outcome names the request that err came from. A refusal is fatal unless the
// verb has worked before: a server that is starting refuses everybody until it
// has loaded its rules, and that must not stop a whole fleet.
func (m *Member) Outcome(verb, resource string, err error, refused bool) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if err == nil {
		if !slices.Contains(m.allowed, verb) {
			m.allowed = append(m.allowed, verb)
		}
		return nil
	}
	err = fmt.Errorf("%s %s: %w", verb, resource, err)
	if refused && !slices.Contains(m.allowed, verb) {
		return Fatal(err)
	}
	return err
}
