package transport

import (
	"cmp"
	"crypto/tls"
	"errors"
	"sync"
	"time"
)

const (
	// After this many short-lived links in a row, the log waits for one that lasts.
	maxFlaps = 3
)

type peer struct {
	name, address string
	lost          chan struct{} // wakes the dialler

	// events orders the changes of link and the callbacks. It is taken before
	// Mesh.mutex, and alone guards flaps.
	events sync.Mutex
	flaps  int

	// Guarded by Mesh.mutex. To write link, hold events too.
	link       *link
	generation uint64 // the highest of any link so far
	voters     []string
	failure    string
	// A refusal says more than a failure, so it is shown for as long as it recurs.
	refusal      string
	refusedUntil time.Time
}

func newPeer(name, address string) *peer {
	return &peer{name: name, address: address, lost: make(chan struct{}, 1), failure: "no answer"}
}

func (p *peer) cause() (cause string, refused bool) {
	if time.Now().Before(p.refusedUntil) {
		return p.refusal, true
	}
	return p.failure, false
}

// admit decides whether to link with the member that sent a hello.
func (m *Mesh) admit(conn *tls.Conn, theirs hello) (*peer, *RefusedError) {
	if theirs.Name == m.own.Name {
		return nil, duplicate(theirs.Name)
	}
	if refusal := checkAgreement(m.own, theirs); refusal != nil {
		return nil, refusal
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	p, known := m.peers[theirs.Name]
	if !known {
		if len(m.peers) >= len(m.config.Peers)-1+m.config.MaxGuests {
			return nil, refuse(OtherVoters, "%s is not among the peers of %s", theirs.Name, m.own.Name)
		}
		p = newPeer(theirs.Name, "")
	}
	// Of a voter that is being added, we know only the host that it claims.
	if refusal := m.config.Credentials.vouchFor(conn, p.name, cmp.Or(hostOf(p.address), theirs.Host)); refusal != nil {
		return nil, refusal
	}
	if p.link != nil && p.link.incarnation != theirs.Incarnation {
		return nil, duplicate(p.name)
	}
	m.peers[p.name] = p
	return p, nil
}

// install makes l the link to its peer, unless a better one is there. It fails
// if another process has taken the peer's name since admit.
func (m *Mesh) install(l *link, voters []string) bool {
	p := l.peer
	p.events.Lock()
	defer p.events.Unlock()
	old := p.link
	if old != nil && old.incarnation != l.incarnation {
		return false
	}
	m.mutex.Lock()
	p.generation = max(p.generation, l.generation)
	if old == nil || l.outranks(old) {
		p.link, p.voters, p.failure, p.refusedUntil = l, voters, "", time.Time{}
	}
	m.mutex.Unlock()
	if old == nil {
		if p.flaps < maxFlaps {
			m.journal.up(p.name)
		}
		m.changed(p, true)
	}
	// A connection that lost is not closed but left to fall silent, so that the
	// other end changes over without a moment of being down.
	return true
}

// uninstall takes a failed connection out of use.
func (m *Mesh) uninstall(l *link, err error) {
	p := l.peer
	p.events.Lock()
	defer p.events.Unlock()
	if p.link != l {
		return
	}
	m.mutex.Lock()
	p.link, p.failure, p.refusedUntil = nil, Cause(err), time.Time{}
	m.mutex.Unlock()
	if m.closing.Err() != nil {
		return
	}
	m.failed(p.name, err)
	if time.Since(l.since) < m.config.Silence {
		if p.flaps++; p.flaps == maxFlaps {
			m.journal.once(p.name, "link keeps dropping", Cause(err))
		}
	}
	m.changed(p, false)
	signal(p.lost)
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
	if p.link == nil || p.link.incarnation != l.incarnation || m.closing.Err() != nil {
		return nil
	}
	if p.flaps > 0 && time.Since(p.link.since) >= m.config.Silence {
		if p.flaps >= maxFlaps {
			m.journal.up(p.name)
		}
		p.flaps = 0
	}
	if m.config.Receive == nil {
		return nil
	}
	if err := m.config.Receive(p.name, l.incarnation, frame); err != nil {
		return refuse(Malformed, "bad message from %s: %v", p.name, err)
	}
	return nil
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
	up := p != nil && p.link != nil
	relevant := p != nil && (!up || refused && refusal.Kind == Duplicate)
	switch {
	case relevant && refused:
		p.refusal, p.refusedUntil = refusal.Message, time.Now().Add(max(time.Second, 4*m.slowPace()))
	case relevant:
		p.failure = Cause(err)
	}
	m.mutex.Unlock()
	switch {
	case relevant && up:
		m.journal.once(name, "second process refused", Cause(err))
	case relevant:
		m.journal.once(name, "link down", Cause(err))
	}
	return relevant
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
