// Package transport links the members of a cluster by mutually authenticated
// TLS 1.3, and carries frames between them.
//
// The frames on a link arrive whole, in order and with none missing, until
// [Config.Changed] says otherwise. A slow or dead peer holds up neither the sender
// nor any other peer. docs/internals/formats.md describes the bytes.
package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"slices"
	"sync"
	"time"
)

// flushTimeout is how long Close waits for peers to take the last frames.
const flushTimeout = 250 * time.Millisecond

// A Mesh keeps a link to each peer. Its methods are safe for concurrent use.
type Mesh struct {
	config   Config
	own      hello
	listener net.Listener // nil in a member that joins
	journal  journal

	// closing ends when Close is called, and closed when its flush is over.
	closing, closed         context.Context
	beginClose, finishClose context.CancelFunc
	goroutines              sync.WaitGroup

	// Accepted connections that are not links, by how far they have come.
	silent, handshaking, authenticated lobby

	// mutex is never held while waiting or during a callback. A frame that is
	// received does not take it, and one that is sent only reads.
	mutex    sync.RWMutex
	peers    map[string]*peer
	listed   int // how many of the peers are not guests
	seeds    []*seed
	refusals map[string]uint64
}

// Start binds the port and begins to dial. It does not wait for any peer.
func Start(config Config) (*Mesh, error) {
	if err := config.Validate(); err != nil {
		if config.Listener != nil {
			_ = config.Listener.Close()
		}
		return nil, err
	}
	m := &Mesh{
		config: config, own: config.hello(), listener: config.Listener,
		peers: map[string]*peer{}, refusals: map[string]uint64{},
	}
	if m.listener == nil && !config.joins() {
		var err error
		listen := net.ListenConfig{KeepAlive: -1}
		if m.listener, err = listen.Listen(context.Background(), "tcp", config.listenAddress()); err != nil {
			return nil, fmt.Errorf("cannot open the members' port: %w", err)
		}
	}
	if m.config.Dial == nil {
		m.config.Dial = config.Credentials.dialTCP
	}
	if m.config.Expand == nil {
		m.config.Expand = Expand
	}
	for _, l := range []*lobby{&m.silent, &m.handshaking, &m.authenticated} {
		l.size = lobbySize + config.MaxGuests/4 // guests may all come back at once
	}
	m.journal.logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	m.closing, m.beginClose = context.WithCancel(context.Background())
	m.closed, m.finishClose = context.WithCancel(context.Background())
	for _, kind := range kinds {
		m.refusals[kind] = 0
	}
	for _, address := range config.Seeds {
		m.seeds = append(m.seeds, &seed{address: address})
	}
	m.SetPeers(config.Peers)
	for _, s := range m.seeds {
		m.goroutines.Go(func() { m.seek(s) })
	}
	if !m.joins() {
		m.goroutines.Go(m.acceptAll)
	}
	return m, nil
}

func (m *Mesh) joins() bool { return m.listener == nil }

// Addr returns the address that the mesh listens on, or nil if it joins.
func (m *Mesh) Addr() net.Addr {
	if m.joins() {
		return nil
	}
	return m.listener.Addr()
}

func (m *Mesh) linkTo(name string) *link {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	if p := m.peers[name]; p != nil {
		return p.link.Load()
	}
	return nil
}

// Send queues a copy of a frame, and never blocks. The frame is lost if there is
// no link. If it is over [MaxFrame] or the queue is full, it and those after it
// are lost until the queue has drained, which [Config.Changed] reports at both ends.
func (m *Mesh) Send(peer string, frame []byte) {
	if len(frame) > MaxFrame {
		m.journal.once(peer, "frame not sent", fmt.Sprintf("it is over the limit of %d bytes", MaxFrame))
	}
	if l := m.linkTo(peer); l != nil {
		l.queue.push(frame)
	}
}

// A Link is the state of the connection to one peer.
type Link struct {
	// Name is empty for a seed.
	Name string
	// Address is the one that this member has for the peer. A guest has none.
	Address string
	// Guest says that the peer is linked, but is not among this member's peers.
	Guest bool
	// Up says that there is a connection, and that it is not silent.
	Up bool
	// Cause says why the link is down. While it is up, Cause is empty unless a
	// second process is trying to use the peer's name.
	Cause string
	// Refused says that Cause is a refusal, which waiting will not mend.
	Refused bool
	// AddressFault is set if the peer is up only because it dialled this member.
	// It says why a dial to Address failed.
	AddressFault string
	// OwnAddress is the one that the peer has for itself, while there is a
	// connection. A member that joins has none.
	OwnAddress string
}

// Links describes every peer and linked guest, by name. While no link is up, the
// seeds come first.
func (m *Mesh) Links() []Link {
	m.mutex.RLock()
	links := make([]Link, 0, len(m.peers))
	if m.alone() {
		for _, s := range m.seeds {
			cause, refused := s.cause(false)
			links = append(links, Link{Address: s.address, Cause: cause, Refused: refused})
		}
	}
	for _, p := range m.peers {
		link, l := Link{Name: p.name, Address: p.address, Guest: !p.listed.Load()}, p.link.Load()
		if l != nil {
			link.Up, link.OwnAddress = !l.silent.Load(), l.theirs.Address
		}
		if link.Up {
			link.AddressFault = p.addressFault
		}
		if link.Cause, link.Refused = p.cause(link.Up); l != nil || !link.Guest {
			links = append(links, link)
		}
	}
	m.mutex.RUnlock()
	slices.SortStableFunc(links, func(a, b Link) int { return cmp.Compare(a.Name, b.Name) })
	return links
}

// Refusals counts the connections that either end refused or dropped, by kind.
// Every kind is present.
func (m *Mesh) Refusals() map[string]uint64 {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return maps.Clone(m.refusals)
}

// Close gives queued frames a moment to leave, closes every connection and
// waits for callbacks to return. It may be called more than once.
func (m *Mesh) Close() error {
	m.mutex.Lock() // so that SetPeers starts no goroutine during the wait
	m.beginClose()
	m.mutex.Unlock()
	if !m.joins() {
		_ = m.listener.Close() // fails only if it is closed already
	}
	defer time.AfterFunc(flushTimeout, m.finishClose).Stop()
	m.goroutines.Wait()
	m.finishClose()
	return nil
}

func (m *Mesh) tlsConfig() *tls.Config {
	config, stale := m.config.Credentials.tlsConfig()
	if stale != nil {
		m.journal.once("", "keeping the previous certificates", stale.Error())
	}
	return config
}
