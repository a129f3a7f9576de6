package remote

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/hustings/hustings/driver"
)

// tenancy is a session, and the keys that hang on it. Its set's books guard it.
type tenancy struct {
	Session
	era         Era            // in which it was opened
	renewed     driver.Instant // when its last good renewal was sent
	note        string         // as last written
	overwritten bool
	held        map[string]heldKey
	// owed are the tokens to release. A key is not asked for again until its release
	// is confirmed, so a record of this session's that Take finds has a token that
	// was never used, and that no release in flight can remove.
	owed map[string]uint64
}

type heldKey struct {
	*driver.Lease
	since uint64 // a revision at which the store had it
}

func (t *tenancy) owe(key string, token uint64) { t.owed[key] = max(t.owed[key], token) }

var errOutdatedSession = errors.New("this member's session is from before the arbiter's store went back")

// run keeps a session, from when one is first needed until the member leaves.
func (s *Set) run(ctx context.Context) {
	var retry Backoff
	for s.idle(ctx) {
		s.books.Lock()
		needed := s.note != "" || len(s.asks) > 0
		s.books.Unlock()
		if sight, _ := s.Sight(); !needed || sight.Problem != nil {
			s.answer(nil, s.pending(), nil)
			continue
		}
		t, err := s.open(ctx)
		if err == nil {
			retry = Backoff{}
			err = s.occupy(ctx, t)
		}
		s.answer(nil, s.pending(), nil)
		if ctx.Err() == nil {
			s.Trouble(err)
			retry.Wait(ctx, err)
			s.nudge()
		}
	}
}

// idle waits for something to do, and reports false if ctx ends first.
func (s *Set) idle(ctx context.Context) bool {
	select {
	case <-s.wake:
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}

// pending takes the requests that have yet to be sent.
func (s *Set) pending() (keys []string) {
	s.books.Lock()
	defer s.books.Unlock()
	keys, s.asks = s.asks, nil
	return keys
}

func (s *Set) open(ctx context.Context) (*tenancy, error) {
	t := &tenancy{era: s.Era(), renewed: s.Now(), held: map[string]heldKey{}, owed: map[string]uint64{}}
	err := s.Patiently(ctx, func(ctx context.Context) (err error) {
		t.Session, err = s.store.Open(ctx, t.era)
		return err
	})
	if err != nil {
		return nil, err
	}
	s.books.Lock()
	defer s.books.Unlock()
	s.tenancy = t
	return t, nil
}

// occupy works under a session until it is over, and returns why. Only one that the
// member leaves is closed. Any other may have work that has yet to end, and runs out.
func (s *Set) occupy(life context.Context, t *tenancy) error {
	ctx, end := context.WithCancelCause(life)
	var renewing sync.WaitGroup
	renewing.Go(func() { end(s.keep(ctx, t)) })
	var retry Backoff
	for s.nudge(); s.idle(ctx); {
		err := s.round(ctx, t)
		switch {
		case errors.Is(err, ErrGone), errors.Is(err, errOutdatedSession):
			end(err)
		case ctx.Err() != nil:
		case err != nil:
			s.Trouble(err)
			retry.Wait(ctx, err)
			s.nudge()
		default:
			s.Trouble(nil)
			retry = Backoff{}
		}
	}
	renewing.Wait()

	cause := context.Cause(ctx)
	s.books.Lock()
	for _, held := range t.held {
		if held.Lose(); errors.Is(cause, ErrGone) {
			held.End()
		}
	}
	s.books.Unlock()
	if life.Err() != nil {
		_ = s.Patiently(context.WithoutCancel(life), t.Close) // or else it runs out
	}
	return cause
}

func (s *Set) outdated(t *tenancy) bool {
	era := s.Era()
	return era.Number != t.era.Number || era.Offset != t.era.Offset
}

// keep renews a session, and with it every lease, until it is over or ctx ends.
func (s *Set) keep(ctx context.Context, t *tenancy) error {
	ttl, failing := s.Settings.TTL, false
	for due := t.renewed + RenewalInterval(ttl); Sleep(ctx, due-s.Now()); {
		sent := s.Now()
		err := s.Attempt(ctx, t.Renew)
		switch {
		case errors.Is(err, ErrGone), ctx.Err() != nil:
			return err
		case s.outdated(t):
			return errOutdatedSession
		case err != nil:
			if !failing {
				s.log.Warn("the leases were not renewed", "error", err)
			}
			failing, due = true, max(sent+renewalRetry(ttl), s.Now()+askedPause(err))
			continue
		}
		failing, due = false, sent+RenewalInterval(ttl)
		s.books.Lock()
		now := s.Now()
		t.renewed = sent
		for key, held := range t.held {
			// Work that hangs must not keep a key for as long as the session lasts.
			if !held.ExtendAt(now, sent) && held.Remaining() == 0 {
				delete(t.held, key)
				t.owe(key, held.Grant().Token)
				s.nudge()
			}
		}
		s.books.Unlock()
		if s.Settings.OnRenew != nil {
			s.Settings.OnRenew(now - sent)
		}
	}
	return nil
}

// round sends the note, the releases and the requests for keys, in that order. It
// answers every request that it takes up.
func (s *Set) round(ctx context.Context, t *tenancy) error {
	s.books.Lock()
	asks, owed := s.asks, slices.Collect(maps.Keys(t.owed))
	s.asks = nil
	s.books.Unlock()

	err := s.announceNote(ctx, t)
	for _, batch := range s.store.Batches(owed) {
		if err == nil {
			err = s.release(ctx, t, batch)
		}
	}
	for _, batch := range s.store.Batches(asks) {
		var won map[string]Holding
		if err == nil && s.Now() >= s.Era().Quiet {
			err = s.Patiently(ctx, func(ctx context.Context) (err error) {
				won, err = t.Take(ctx, batch)
				return err
			})
		}
		if s.outdated(t) {
			won, err = nil, errOutdatedSession
		}
		if s.answer(t, batch, won); err == nil {
			err = s.announceNote(ctx, t)
		}
	}
	return err
}

func (s *Set) announceNote(ctx context.Context, t *tenancy) error {
	if s.outdated(t) {
		return errOutdatedSession
	}
	s.books.Lock()
	note, due := s.note, t.overwritten || s.note != t.note
	t.note, t.overwritten = note, false
	s.books.Unlock()
	if !due {
		return nil
	}
	err := s.Patiently(ctx, func(ctx context.Context) error { return t.Announce(ctx, note) })
	s.books.Lock()
	defer s.books.Unlock()
	t.overwritten = t.overwritten || err != nil
	return err
}

func (s *Set) release(ctx context.Context, t *tenancy, keys []string) error {
	tokens := make(map[string]uint64, len(keys))
	s.books.Lock()
	for _, key := range keys {
		tokens[key] = t.owed[key]
	}
	s.books.Unlock()
	err := s.Patiently(ctx, func(ctx context.Context) error { return t.Release(ctx, tokens) })
	s.books.Lock()
	defer s.books.Unlock()
	for key, token := range tokens {
		if err == nil && t.owed[key] == token {
			delete(t.owed, key)
		}
	}
	return err
}

// answer starts a lease on each key that was won, and tells the host of them all.
func (s *Set) answer(t *tenancy, keys []string, won map[string]Holding) {
	if len(keys) == 0 {
		return
	}
	settings, since := s.Settings, s.Era().Revision
	settings.OnRenew = nil // once for the session will do
	leases := make([]*driver.Lease, len(keys))
	s.telling.Lock()
	defer s.telling.Unlock()
	s.books.Lock()
	for i, key := range keys {
		delete(s.asking, key)
		if record, ok := won[key]; ok {
			leases[i] = driver.NewLease(settings, driver.Grant{Token: record.Token, Sent: t.renewed, Ticket: t.Ticket(key, record.Token)})
			t.held[key] = heldKey{leases[i], since}
		}
		s.reconcile(key)
	}
	s.books.Unlock()
	s.nudge()
	for i, key := range keys {
		s.host.Taken(key, leases[i])
	}
}
