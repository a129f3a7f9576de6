package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"time"
)

// maxAttempts is how many dials to one peer may be under way at once.
const maxAttempts = 4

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

func (m *Mesh) isUp(p *peer) bool {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return p.link != nil
}

// keepLinked dials a peer whenever there is no link to it.
func (m *Mesh) keepLinked(p *peer) {
	next := time.NewTimer(0) // outlives connect, to pace links that die at once
	defer next.Stop()
	var hurryUntil time.Time
	for m.closing.Err() == nil {
		m.connect(p, next, hurryUntil)
		if m.isUp(p) {
			select {
			case <-p.lost:
			case <-m.closing.Done():
			}
		}
		hurryUntil = time.Now().Add(2 * m.config.Silence)
	}
}

// An attempt is one dial, up to the acceptor's hello.
type attempt struct {
	began  time.Time
	cancel context.CancelFunc
	conn   *tls.Conn
	theirs hello
	err    error
}

// connect dials until there is a link, whichever end makes it.
//
// No single timeout suits both a busy machine, where a handshake is slow, and a
// healed partition, where TCP would wait seconds to resend. So attempts overlap:
// the oldest gets all the time it needs, while fresh ones keep starting. Only
// the first to succeed is confirmed to the peer.
func (m *Mesh) connect(p *peer, next *time.Timer, hurryUntil time.Time) {
	ctx, cancel := context.WithCancel(m.closing)
	defer cancel()
	finished := make(chan *attempt)
	var running []*attempt
	for !m.isUp(p) {
		select {
		case <-ctx.Done():
			return
		case <-p.lost:
			// The peer made a link and it has gone again.
			hurryUntil = time.Now().Add(2 * m.config.Silence)
			next.Reset(m.quickPace())
		case <-next.C:
			if time.Now().Before(hurryUntil) {
				next.Reset(m.quickPace())
			} else {
				next.Reset(m.slowPace())
			}
			if m.isUp(p) {
				next.Reset(0)
				return
			}
			if len(running) > 0 && time.Since(running[0].began) < m.config.Patience {
				continue
			}
			if len(running) == maxAttempts {
				running[1].cancel()
				running = slices.Delete(running, 1, 2)
			}
			running = append(running, m.startAttempt(ctx, p, finished))
		case a := <-finished:
			running = slices.DeleteFunc(running, func(other *attempt) bool { return other == a })
			if a.err == nil {
				a.err = m.confirm(p, a)
			}
			if a.err == nil {
				next.Reset(m.quickPace())
			} else if !errors.Is(a.err, context.Canceled) {
				m.failed(p.name, a.err)
			}
		}
	}
}

func (m *Mesh) startAttempt(ctx context.Context, p *peer, finished chan<- *attempt) *attempt {
	limited, cancel := context.WithTimeout(ctx, m.config.handshakeLimit())
	a := &attempt{began: time.Now(), cancel: cancel}
	m.goroutines.Go(func() {
		defer cancel()
		a.conn, a.theirs, a.err = m.dial(limited, p)
		if a.err != nil && limited.Err() != nil {
			a.err = limited.Err()
		}
		select {
		case finished <- a:
		case <-ctx.Done():
			if a.err == nil {
				hangUp(a.conn)
			}
		}
	})
	return a
}

func (m *Mesh) dial(ctx context.Context, p *peer) (*tls.Conn, hello, error) {
	raw, err := m.config.Dial(ctx, p.address)
	if err != nil {
		return nil, hello{}, err
	}
	conn := tls.Client(raw, m.tlsConfig())
	stop := context.AfterFunc(ctx, func() { hangUp(conn) })
	own := m.own
	own.To = p.name
	theirs, err := m.config.Credentials.introduce(conn, own, p.address)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		hangUp(conn)
	}
	return conn, theirs, err
}

// confirm ends the handshake of a successful attempt, and opens the link.
func (m *Mesh) confirm(p *peer, a *attempt) error {
	_ = a.conn.SetDeadline(time.Now().Add(m.config.handshakeLimit())) // if it fails, so does the write
	if _, refusal := m.admit(a.conn, a.theirs); refusal != nil {
		sendRefusal(a.conn, refusal)
		hangUp(a.conn)
		return refusal
	}
	m.mutex.Lock()
	up, generation := p.link != nil, p.generation+1
	m.mutex.Unlock()
	if up {
		hangUp(a.conn)
		return nil
	}
	if err := writeGreeting(a.conn, hello{Version: version, Generation: generation}); err != nil {
		hangUp(a.conn)
		return err
	}
	m.open(p, a.conn, a.theirs, m.own.Name, generation)
	return nil
}
