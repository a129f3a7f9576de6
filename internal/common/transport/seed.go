package transport

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"
)

// A seed is an address at which a member that joins may find some voter.
type seed struct {
	address string
	trouble // guarded by Mesh.mutex
}

// alone reports whether the mesh has no live link. It needs m.mutex.
func (m *Mesh) alone() bool {
	for _, p := range m.peers {
		if p.liveLink() != nil {
			return false
		}
	}
	return true
}

func (m *Mesh) needsSeeds() bool {
	m.mutex.RLock()
	defer m.mutex.RUnlock()
	return m.listed == 0 || m.alone()
}

// seek links with whoever answers at a seed's addresses, while seeds are needed.
func (m *Mesh) seek(s *seed) {
	var busy sync.Map // the addresses that are being tried, or that gave a link
	for began, live := time.Now(), true; live; live = sleep(m.closing, m.pause(began)) {
		if !m.needsSeeds() {
			continue
		}
		m.complain(s)
		ctx, cancel := context.WithTimeout(m.closing, handshakeTimeout)
		addresses, err := m.config.Expand(ctx, s.address)
		cancel()
		if err != nil {
			m.seedFailed(s, err)
		}
		for _, address := range addresses {
			if _, taken := busy.LoadOrStore(address, true); !taken {
				m.goroutines.Go(func() {
					defer busy.Delete(address)
					m.trySeed(s, address)
				})
			}
		}
	}
}

// trySeed returns when the address is worth another try.
func (m *Mesh) trySeed(s *seed, address string) {
	var p *peer
	conn, theirs, err := m.dial(m.closing, "", address, new(atomic.Bool))
	if err == nil {
		p, err = m.confirm(conn, theirs)
	}
	if err != nil {
		m.seedFailed(s, err)
		return
	}
	m.mutex.Lock()
	s.trouble = trouble{}
	m.mutex.Unlock()
	for sleep(m.closing, m.slowPace()) {
		if p.liveLink() == nil || !m.needsSeeds() {
			return
		}
	}
}

func (m *Mesh) seedFailed(s *seed, err error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if refusal, refused := errors.AsType[*RefusedError](err); refused {
		m.refusals[refusal.Kind]++
	}
	s.note(err, m.slowPace())
}

// complain logs why a seed's last try failed, unless some other try gave a link.
func (m *Mesh) complain(s *seed) {
	m.mutex.RLock()
	cause, _ := s.cause(false)
	failed := s.trouble != trouble{} && m.alone()
	m.mutex.RUnlock()
	if failed {
		m.journal.once(s.address, "cannot join", cause)
	}
}
