package transport

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"slices"
	"sync/atomic"
	"time"
)

// maxAttempts is how many dials to one peer may be under way at once.
const maxAttempts = 4

// A dialler keeps a link to one peer at one address.
type dialler struct {
	mesh    *Mesh
	peer    *peer
	address string
	wake    chan struct{}

	next *time.Timer // outlives connect, to pace links that die at once
	lost time.Time
}

// keepLinked dials whenever the peer has no link, or a silent one.
func (d *dialler) keepLinked(ctx context.Context) {
	d.next = time.NewTimer(0)
	defer d.next.Stop()
	for ctx.Err() == nil {
		if l := d.peer.liveLink(); l == nil {
			d.connect(ctx)
		} else {
			d.watch(ctx, l)
			select {
			case <-d.wake: // it told of this loss, and must not put off the first dial
			default:
			}
		}
		d.lost = time.Now()
		if d.mesh.joins() {
			d.next.Reset(d.mesh.pause(d.lost))
		}
	}
}

// connect dials until there is a live link, whichever end makes it.
//
// No single timeout suits both a busy machine, where a handshake is slow, and a
// healed partition, where TCP would wait seconds to resend. So attempts overlap:
// the oldest gets all the time it needs, while fresh ones keep starting. Only
// the first to succeed is confirmed to the peer.
func (d *dialler) connect(ctx context.Context) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	m, finished := d.mesh, make(chan *attempt)
	var running []*attempt
	for d.peer.liveLink() == nil {
		select {
		case <-ctx.Done():
			return
		case <-d.wake:
			// A link may have come and gone again.
			d.lost = time.Now()
			d.next.Reset(m.pause(d.lost))
		case <-d.next.C:
			d.next.Reset(m.pause(d.lost))
			if !m.mayOverlap(running) {
				continue
			}
			if len(running) == maxAttempts {
				running[1].cancel()
				running = slices.Delete(running, 1, 2)
			}
			running = append(running, d.start(ctx, finished))
		case a := <-finished:
			running = slices.DeleteFunc(running, func(other *attempt) bool { return other == a })
			if a.err == nil {
				_, a.err = m.confirm(a.conn, a.theirs)
			}
			if a.err == nil {
				d.next.Reset(m.quickPace())
			} else if !errors.Is(a.err, context.Canceled) {
				m.failed(d.peer.name, a.err)
			}
		}
	}
}

// watch waits while l is the live link. If the peer dialled it, that says nothing
// of our address for the peer, so watch tries the address until it answers.
func (d *dialler) watch(ctx context.Context, l *link) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer d.setFault("")
	finished, probe := make(chan *attempt), time.NewTimer(d.mesh.slowPace())
	defer probe.Stop()
	if !l.inbound {
		probe.Stop()
	}
	for d.peer.liveLink() == l {
		select {
		case <-ctx.Done():
			return
		case <-d.wake:
		case <-probe.C:
			d.start(ctx, finished)
		case a := <-finished:
			if a.err == nil {
				hangUp(a.conn)
				d.setFault("")
			} else {
				d.setFault(Cause(a.err))
				probe.Reset(deadAfter * d.mesh.slowPace())
			}
		}
	}
}

func (d *dialler) setFault(cause string) {
	d.mesh.mutex.Lock()
	defer d.mesh.mutex.Unlock()
	d.peer.addressFault = cause
}

// An attempt is one dial, up to the acceptor's hello.
type attempt struct {
	began     time.Time
	cancel    context.CancelFunc
	connected atomic.Bool // below TLS
	conn      *tls.Conn
	theirs    hello
	err       error
}

func (d *dialler) start(ctx context.Context, finished chan<- *attempt) *attempt {
	own, cancel := context.WithCancel(ctx)
	a := &attempt{began: time.Now(), cancel: cancel}
	d.mesh.goroutines.Go(func() {
		defer cancel()
		a.conn, a.theirs, a.err = d.mesh.dial(own, d.peer.name, d.address, &a.connected)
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

// dial gets as far as the acceptor's hello. An empty name accepts any member.
func (m *Mesh) dial(ctx context.Context, name, address string, connected *atomic.Bool) (*tls.Conn, hello, error) {
	if err := ValidateAddress(address); err != nil {
		return nil, hello{}, err
	}
	ctx, cancel := context.WithTimeout(ctx, m.config.handshakeLimit())
	defer cancel()
	raw, err := m.config.Dial(ctx, address)
	if err != nil {
		return nil, hello{}, cmp.Or(ctx.Err(), err)
	}
	connected.Store(true)
	conn := tls.Client(raw, m.tlsConfig())
	stop := context.AfterFunc(ctx, func() { hangUp(conn) })
	own := m.own
	own.To = name
	theirs, err := m.config.Credentials.introduce(conn, own, address)
	if !stop() {
		err = ctx.Err()
	}
	if errors.Is(err, errOutdated) {
		m.reportOutdated(conn, name, nil)
	}
	if err != nil {
		hangUp(conn)
	}
	return conn, theirs, err
}

// confirm ends the handshake of a successful dial, and opens the link if it is still needed.
func (m *Mesh) confirm(conn *tls.Conn, theirs hello) (*peer, error) {
	_ = conn.SetDeadline(time.Now().Add(m.config.handshakeLimit())) // if it fails, so does the write
	p, refusal := m.admit(conn, theirs, false)
	if refusal != nil {
		sendRefusal(conn, refusal)
		hangUp(conn)
		return nil, refusal
	}
	var err error
	if p.liveLink() == nil {
		m.mutex.Lock()
		p.generation = max(p.generation, theirs.Generation) + 1
		r := rank{p.generation, m.own.Name}
		m.mutex.Unlock()
		if err = writeGreeting(conn, hello{Version: version, Generation: r.generation}); err == nil {
			m.open(p, conn, theirs, r)
			return p, nil
		}
	}
	hangUp(conn)
	m.release(p)
	return p, err
}
