package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"os"
	"sync/atomic"
	"time"
)

// A link is a connection between two members that have accepted each other. It
// costs two goroutines, and a frame that crosses it sets no timer.
type link struct {
	rank
	peer    *peer
	conn    *tls.Conn
	theirs  hello
	inbound bool
	since   time.Time
	queue   queue

	silent, ended atomic.Bool
	// unechoed counts our gaps that the peer has yet to read. Until it has, its frames
	// are dropped, so that a gap starts both directions afresh, as a new connection does.
	unechoed atomic.Int32
}

// A rank orders the connections between two processes, alike at both ends. A
// dialler numbers its connection above all that either end has known, so a new
// one replaces one whose death the acceptor has yet to notice. Equal numbers mean
// that both dialled at once.
type rank struct {
	generation uint64
	dialler    string
}

func (r rank) above(other rank) bool {
	if r.generation != other.generation {
		return r.generation > other.generation
	}
	return r.dialler < other.dialler
}

// open starts to use a connection whose handshake is complete. It takes over the
// caller's hold on the peer.
func (m *Mesh) open(p *peer, conn *tls.Conn, theirs hello, r rank) {
	l := &link{
		rank: r, peer: p, conn: conn, theirs: theirs, inbound: r.dialler != m.own.Name,
		since: time.Now(), queue: queue{ready: make(chan struct{}, 1)},
	}
	_ = conn.SetWriteDeadline(time.Time{}) // if either fails, so does the first read
	_ = conn.SetReadDeadline(l.since.Add(m.config.Silence))
	if !m.install(l) {
		hangUp(conn)
		m.release(p)
		return
	}
	m.goroutines.Go(func() { m.write(l) })
	m.goroutines.Go(func() {
		defer context.AfterFunc(m.closing, func() { signal(l.queue.ready) })()
		defer context.AfterFunc(m.closed, func() { hangUp(conn) })()
		m.uninstall(l, m.read(l))
		l.ended.Store(true)
		signal(l.queue.ready)
		hangUp(conn)
		// A guest is remembered for just long enough to slow it if it comes straight back.
		sleep(m.closing, time.Until(l.since.Add(guestLinkCost)))
		m.release(p)
	})
}

// hangUp closes a connection without the farewell of TLS, which can block.
func hangUp(conn *tls.Conn) { _ = conn.NetConn().Close() }

func (m *Mesh) read(l *link) error {
	source := &watchfulReader{m, l}
	var allowance throttle
	for {
		frame, err := readFrame(source, MaxFrame)
		cost := guestFrameCost + time.Duration(len(frame))*guestByteCost
		switch {
		case errors.Is(err, errGap):
			cost, err = guestLinkCost, nil
			m.reportGap(l, echoMark)
		case errors.Is(err, errEcho) && l.unechoed.Add(-1) >= 0:
			err = nil
		case err == nil:
			err = m.deliver(l, frame)
		}
		if err != nil {
			return err
		}
		// Not to read is to push back: TCP slows the guest, and no frame is lost.
		if l.inbound && !l.peer.listed.Load() {
			sleep(m.closing, allowance.spend(time.Now(), cost))
		}
	}
}

// write leaves it to the reader to notice and report a broken connection.
func (m *Mesh) write(l *link) {
	var lastGap time.Time
	for range l.queue.ready {
		if l.ended.Load() {
			return
		}
		last := m.closing.Err() != nil
		batch, gap := l.queue.take()
		if len(batch) > 0 {
			if _, err := l.conn.Write(batch); err != nil {
				return
			}
		}
		l.queue.written(batch)
		if last {
			// The peer closes once it has read this far. If we closed first, with input
			// unread, the kernel would reset the connection and discard our last frames.
			_ = l.conn.CloseWrite()
			return
		}
		if gap {
			// The pause keeps a caller that answers each gap with another from spinning.
			sleep(m.closing, time.Until(lastGap.Add(m.quickPace())))
			lastGap = time.Now()
			m.reportGap(l, gapMark)
		}
	}
}

// A watchfulReader notes when a link falls silent and when it speaks again, and
// fails once it is dead. Only time spent waiting for bytes counts, so neither a
// long frame on a slow path nor a slow caller is silence. The connection's
// deadline is an alarm, which is moved only when it rings.
type watchfulReader struct {
	mesh *Mesh
	link *link
}

func (r *watchfulReader) Read(buffer []byte) (int, error) {
	m, l, began := r.mesh, r.link, time.Now()
	for {
		n, err := l.conn.Read(buffer)
		limit := m.config.Silence
		switch {
		case n > 0:
			if l.silent.Load() {
				_ = l.conn.SetReadDeadline(time.Now().Add(limit))
				m.setSilent(l, false)
			}
			return n, nil // an error comes again with the next read
		case !errors.Is(err, os.ErrDeadlineExceeded), time.Since(began) >= deadAfter*limit:
			return 0, err
		case time.Since(began) >= limit:
			m.setSilent(l, true)
			limit *= deadAfter
		}
		if err := l.conn.SetReadDeadline(began.Add(limit)); err != nil {
			return 0, err
		}
	}
}
