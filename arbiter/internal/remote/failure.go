package remote

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

// ErrGone means that the arbiter no longer knows a bid.
var ErrGone = errors.New("the arbiter has dropped this member's lease")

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
