package transport

import (
	"context"
	"crypto/tls"
	"slices"
	"time"

	"github.com/hustings/hustings/internal/common/wire"
)

// SetPeers replaces the peers that the mesh keeps links to. It skips this member
// and names that are not valid, and [Mesh.Links] says why an address cannot be
// used. A link to a member that is left out lasts, as a guest's, while it is used.
func (m *Mesh) SetPeers(peers map[string]string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.closing.Err() != nil {
		return
	}
	for name, p := range m.peers {
		if address, kept := peers[name]; p.listed.Load() && (!kept || address != p.address) {
			p.stopDialling()
			p.listed.Store(false)
			p.address = ""
			m.listed--
			m.forgetIfGone(p)
		}
	}
	for name, address := range peers {
		if name == m.own.Name || wire.ValidateName(name) != nil {
			continue
		}
		if p := m.peerCalled(name); !p.listed.Load() {
			m.list(p, address)
		}
	}
}

// list makes a peer one of those that the mesh keeps links to. It needs m.mutex.
func (m *Mesh) list(p *peer, address string) {
	var ctx context.Context
	ctx, p.stopDialling = context.WithCancel(m.closing)
	p.address = address
	p.listed.Store(true)
	m.listed++
	// Nobody checked a guest's claim to its name, which now counts for something.
	if l := p.link.Load(); l != nil && m.vouchFor(p, l.conn) != nil {
		l.ended.Store(true)
		hangUp(l.conn)
	}
	if !slices.Contains(m.config.Awaited, p.name) {
		// Each dialler has its own channel, so that one that is ending takes no signal from the next.
		d := &dialler{mesh: m, peer: p, address: address, wake: make(chan struct{}, 1)}
		p.wake = d.wake
		m.goroutines.Go(func() { d.keepLinked(ctx) })
	}
}

// peerCalled finds or adds a peer. It needs m.mutex.
func (m *Mesh) peerCalled(name string) *peer {
	p := m.peers[name]
	if p == nil {
		p = &peer{name: name}
		m.peers[name] = p
	}
	return p
}

// admit decides whether to link with the member that sent a hello. It holds the
// peer, which is then not forgotten before a release.
func (m *Mesh) admit(conn *tls.Conn, theirs hello, inbound bool) (*peer, *RefusedError) {
	if theirs.Name == m.own.Name {
		return nil, duplicate(theirs.Name)
	}
	if refusal := checkAgreement(m.own, theirs); refusal != nil {
		return nil, refusal
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if limit := m.config.MaxGuests; inbound && m.peers[theirs.Name] == nil && len(m.peers)-m.listed >= limit {
		if limit == 0 {
			return nil, refuse(OtherVoters, "%s is not among the peers of %s", theirs.Name, m.own.Name)
		}
		return nil, refuse(OtherVoters, "%s is full: %d members have joined it, which is its limit", m.own.Name, limit)
	}
	p := m.peerCalled(theirs.Name)
	if refusal := m.checkIdentity(p, conn, theirs); refusal != nil {
		return nil, refusal // p is listed or linked, so it was not added just now
	}
	p.holds++
	return p, nil
}

// checkIdentity checks that the other end may use a peer's name. A new process
// may take it from one that has fallen silent. It needs m.mutex.
func (m *Mesh) checkIdentity(p *peer, conn *tls.Conn, theirs hello) *RefusedError {
	if refusal := m.vouchFor(p, conn); refusal != nil {
		return refusal
	}
	if l := p.liveLink(); l != nil && l.theirs.Incarnation != theirs.Incarnation {
		return duplicate(p.name)
	}
	return nil
}

// vouchFor checks the certificate of a listed peer. A guest may have any name. It needs m.mutex.
func (m *Mesh) vouchFor(p *peer, conn *tls.Conn) *RefusedError {
	if !p.listed.Load() {
		return nil
	}
	return m.config.Credentials.vouchFor(conn, p.name, hostOf(p.address))
}

func (m *Mesh) release(p *peer) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	p.holds--
	m.forgetIfGone(p)
}

// forgetIfGone needs m.mutex.
func (m *Mesh) forgetIfGone(p *peer) {
	if p.holds == 0 && !p.listed.Load() {
		delete(m.peers, p.name)
	}
}

// holdBack makes a guest wait that has only just made a link.
func (m *Mesh) holdBack(p *peer) {
	m.mutex.RLock()
	next := p.linkedAt.Add(guestLinkCost)
	m.mutex.RUnlock()
	if !p.listed.Load() {
		sleep(m.closing, time.Until(next))
	}
}
