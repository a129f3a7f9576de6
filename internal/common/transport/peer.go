package transport

import (
	"cmp"
	"context"
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

// After this many short-lived links in a row, the log waits for one that lasts.
const maxFlaps = 3

// A peer is a member that is listed, or a guest: one that is linked all the same.
type peer struct {
	name string

	// To write listed, hold Mesh.mutex. To write link, hold events too.
	listed atomic.Bool
	link   atomic.Pointer[link]

	// events orders the changes of link and the callbacks. It is taken before
	// Mesh.mutex, and guards the fields beside it.
	events      sync.Mutex
	flaps       int
	incarnation uint64 // of the last link
	rank        rank   // of the last link

	// Guarded by Mesh.mutex.
	address      string
	stopDialling context.CancelFunc
	wake         chan struct{} // tells the dialler that the link has changed
	holds        int           // handshakes and connections that refer to the peer
	generation   uint64        // the highest of any link so far
	linkedAt     time.Time
	addressFault string
	trouble
}

// liveLink returns the peer's link, unless it is silent.
func (p *peer) liveLink() *link {
	if l := p.link.Load(); l != nil && !l.silent.Load() {
		return l
	}
	return nil
}

// trouble is why a member cannot be reached.
type trouble struct {
	failure string
	// A refusal says more than a failure, so it is shown for as long as it recurs.
	refusal      string
	refusedUntil time.Time
}

func (t *trouble) note(err error, pace time.Duration) {
	if refusal, refused := errors.AsType[*RefusedError](err); refused {
		t.refusal, t.refusedUntil = refusal.Message, time.Now().Add(max(time.Second, 4*pace))
	} else {
		t.failure = Cause(err)
	}
}

func (t *trouble) cause(up bool) (cause string, refused bool) {
	switch {
	case time.Now().Before(t.refusedUntil):
		return t.refusal, true
	case up:
		return "", false
	default:
		return cmp.Or(t.failure, "no answer"), false
	}
}

// install makes l the link to its peer, unless a better one has been. It reports
// whether to keep the connection open.
func (m *Mesh) install(l *link) bool {
	p := l.peer
	p.events.Lock()
	defer p.events.Unlock()
	old, sameProcess := p.link.Load(), p.rank != rank{} && p.incarnation == l.theirs.Incarnation
	m.mutex.Lock()
	p.generation = max(p.generation, l.generation)
	allowed := m.checkIdentity(p, l.conn, l.theirs) == nil // things may have changed since admit
	wins := allowed && (!sameProcess || l.above(p.rank))
	if wins {
		p.link.Store(l)
		p.incarnation, p.rank, p.linkedAt, p.trouble = l.theirs.Incarnation, l.rank, l.since, trouble{}
		signal(p.wake)
	}
	m.mutex.Unlock()
	if !wins {
		m.retire(l)
		return allowed && old != nil
	}
	if old != nil {
		m.retire(old)
		if !sameProcess {
			m.changed(p, false)
		}
	}
	if p.flaps < maxFlaps && (old == nil || old.silent.Load()) {
		m.logUp(p)
	}
	m.changed(p, true)
	return true
}

// retire closes a connection that has lost, but only once the other end has had
// time to change over without a moment of being down.
func (m *Mesh) retire(l *link) {
	time.AfterFunc(m.config.Silence, func() { hangUp(l.conn) })
}

// uninstall takes a failed connection out of use.
func (m *Mesh) uninstall(l *link, err error) {
	p := l.peer
	p.events.Lock()
	defer p.events.Unlock()
	if p.link.Load() != l {
		return
	}
	m.mutex.Lock()
	p.link.Store(nil)
	p.trouble = trouble{failure: Cause(err)}
	wake := p.wake
	m.mutex.Unlock()
	if m.closing.Err() != nil {
		return
	}
	m.failed(p.name, err)
	if time.Since(l.since) < m.config.Silence && p.listed.Load() {
		if p.flaps++; p.flaps == maxFlaps {
			m.journal.once(p.name, "link keeps dropping", Cause(err))
		}
	}
	m.changed(p, false)
	signal(wake)
}

// setSilent notes that a link has fallen silent, or has spoken again. The caller
// is not told, as nothing has been lost.
func (m *Mesh) setSilent(l *link, silent bool) {
	p := l.peer
	if l.silent.Swap(silent) == silent || p.link.Load() != l || m.closing.Err() != nil {
		return
	}
	if silent {
		m.failed(p.name, os.ErrDeadlineExceeded)
	} else {
		m.logUp(p)
	}
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	signal(p.wake)
}

// reportGap tells the caller that frames were lost on a link that carries on. The
// mark shows the peer where the frames that follow the report begin.
func (m *Mesh) reportGap(l *link, mark uint32) {
	l.peer.events.Lock()
	defer l.peer.events.Unlock()
	if mark == gapMark {
		l.unechoed.Add(1)
	}
	if l.peer.link.Load() == l {
		l.queue.mark(mark)
		m.changed(l.peer, true)
	}
}

func (m *Mesh) changed(p *peer, up bool) {
	if m.config.Changed != nil && m.closing.Err() == nil {
		m.config.Changed(p.name, up)
	}
}

// deliver hands a frame to the caller.
func (m *Mesh) deliver(l *link, frame []byte) error {
	p := l.peer
	p.events.Lock()
	defer p.events.Unlock()
	if p.link.Load() != l || l.ended.Load() || l.unechoed.Load() > 0 || m.closing.Err() != nil {
		return nil
	}
	if p.flaps > 0 && time.Since(l.since) >= m.config.Silence {
		if p.flaps >= maxFlaps {
			m.logUp(p)
		}
		p.flaps = 0
	}
	if m.config.Receive == nil {
		return nil
	}
	if err := m.config.Receive(p.name, l.theirs.Incarnation, frame); err != nil {
		return refuse(Malformed, "bad message from %s: %v", p.name, err)
	}
	return nil
}

// logUp keeps guests out of the ordinary log, as they come and go by the hundred.
func (m *Mesh) logUp(p *peer) {
	if p.listed.Load() {
		m.journal.up(p.name)
	} else {
		m.journal.logger.Debug("link up", "guest", p.name)
	}
}

// failed counts, shows and logs why a connection with the named member failed.
// It reports whether that has told the operator; the name may be nobody's.
func (m *Mesh) failed(name string, err error) bool {
	refusal, refused := errors.AsType[*RefusedError](err)
	m.mutex.Lock()
	if refused {
		m.refusals[refusal.Kind]++
	}
	p := m.peers[name]
	up := p != nil && p.liveLink() != nil
	relevant := p != nil && (!up || refused && refusal.Kind == Duplicate)
	if relevant {
		p.note(err, m.slowPace())
	}
	m.mutex.Unlock()
	switch {
	case !relevant:
	case p.listed.Load() && up:
		m.journal.once(name, "second process refused", Cause(err))
	case p.listed.Load():
		m.journal.once(name, "link down", Cause(err))
	case refused:
		m.journal.refused(name, refusal.Message)
	default:
		m.journal.logger.Debug("link down", "guest", name, "cause", Cause(err))
	}
	return relevant
}
