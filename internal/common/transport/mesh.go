// Package transport links the members of a cluster by mutually authenticated
// TLS 1.3, and carries frames between them.
//
// Delivery is best effort: a frame arrives whole and at most once, but may be
// lost, or overtaken around a reconnection. A slow or dead peer holds up neither
// the sender nor any other peer. docs/formats.md describes the bytes.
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
	listener net.Listener
	journal  journal

	// closing ends when Close is called, and closed when its flush is over.
	closing, closed         context.Context
	beginClose, finishClose context.CancelFunc
	goroutines              sync.WaitGroup

	// Accepted connections that are not links, by how far they have come.
	silent, handshaking, authenticated lobby

	mutex    sync.Mutex // never held during I/O or a callback
	peers    map[string]*peer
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
	if m.listener == nil {
		var err error
		listen := net.ListenConfig{KeepAlive: -1}
		if m.listener, err = listen.Listen(context.Background(), "tcp", config.listenAddress()); err != nil {
			return nil, fmt.Errorf("cannot open the members' port: %w", err)
		}
	}
	if m.config.Dial == nil {
		m.config.Dial = config.Credentials.dialTCP
	}
	m.journal.logger = cmp.Or(config.Logger, slog.New(slog.DiscardHandler))
	m.closing, m.beginClose = context.WithCancel(context.Background())
	m.closed, m.finishClose = context.WithCancel(context.Background())
	for _, kind := range kinds {
		m.refusals[kind] = 0
	}
	for name, address := range config.Peers {
		if name != config.Name {
			m.peers[name] = newPeer(name, address)
		}
	}
	for _, p := range slices.Collect(maps.Values(m.peers)) {
		if !slices.Contains(config.Awaited, p.name) {
			m.goroutines.Go(func() { m.keepLinked(p) })
		}
	}
	m.goroutines.Go(m.acceptAll)
	return m, nil
}

// Addr returns the address that the mesh listens on.
func (m *Mesh) Addr() net.Addr { return m.listener.Addr() }

// Send queues a copy of a frame, and never blocks. The frame is dropped if the
// link is down; if the queue is full, the oldest frames make room for it.
func (m *Mesh) Send(peer string, frame []byte) {
	if len(frame) > MaxFrame {
		m.journal.once(peer, "frame not sent", fmt.Sprintf("it is over the limit of %d bytes", MaxFrame))
		return
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if p := m.peers[peer]; p != nil && p.link != nil {
		p.link.queue.push(frame)
	}
}

// A Link is the state of the connection to one peer.
type Link struct {
	Name string
	// Address is empty for a peer that is not in this member's list.
	Address string
	Up      bool
	// Cause says why the link is down. While it is up, Cause is empty unless a
	// second process is trying to use the peer's name.
	Cause string
	// Refused says that Cause is a refusal, which waiting will not mend.
	Refused bool
	// Voters is the peer's own list, sorted, as of the last link to it.
	Voters []string
}

// Links describes every other voter, and each linked peer that is not one, by name.
func (m *Mesh) Links() []Link {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	var links []Link
	for _, p := range m.peers {
		if p.address != "" || p.link != nil {
			cause, refused := p.cause()
			links = append(links, Link{p.name, p.address, p.link != nil, cause, refused, slices.Clone(p.voters)})
		}
	}
	slices.SortFunc(links, func(a, b Link) int { return cmp.Compare(a.Name, b.Name) })
	return links
}

// Refusals counts the connections that either end refused or dropped, by kind.
// Every kind is present.
func (m *Mesh) Refusals() map[string]uint64 {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return maps.Clone(m.refusals)
}

// Close gives queued frames a moment to leave, closes every connection and
// waits for callbacks to return. It may be called more than once.
func (m *Mesh) Close() error {
	m.beginClose()
	_ = m.listener.Close() // fails only if it is closed already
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
