package transport

import (
	"context"
	"crypto/tls"
	"net"
	"sync"
	"time"
)

// The most that may wait for one peer, besides a batch that is being written.
const (
	maxQueuedFrames = 256
	maxQueuedBytes  = 2 * MaxFrame
)

// A link is a connection between two members that have accepted each other.
type link struct {
	peer        *peer
	conn        *tls.Conn
	incarnation uint64
	generation  uint64
	dialler     string
	since       time.Time
	queue       queue
}

// outranks picks one of two connections between the same processes, alike at
// both ends. A dialler numbers its connection above all that it has known, so
// a new one replaces one whose death the acceptor has yet to notice. Equal
// numbers mean that both dialled at once.
func (l *link) outranks(other *link) bool {
	if l.generation != other.generation {
		return l.generation > other.generation
	}
	return l.dialler < other.dialler
}

// open starts to use a connection whose handshake is complete.
func (m *Mesh) open(p *peer, conn *tls.Conn, theirs hello, dialler string, generation uint64) {
	l := &link{
		peer: p, conn: conn, incarnation: theirs.Incarnation, generation: generation, dialler: dialler,
		since: time.Now(), queue: queue{ready: make(chan struct{}, 1)},
	}
	if conn.SetDeadline(time.Time{}) != nil || !m.install(l, theirs.Voters) {
		hangUp(conn)
		return
	}
	ctx, stop := context.WithCancel(m.closed)
	m.goroutines.Go(func() {
		<-ctx.Done()
		hangUp(conn)
	})
	m.goroutines.Go(func() { m.write(ctx, l) })
	m.goroutines.Go(func() {
		defer stop()
		m.uninstall(l, m.read(l))
	})
}

// hangUp closes a connection without the farewell of TLS, which can block.
func hangUp(conn *tls.Conn) { _ = conn.NetConn().Close() }

func (m *Mesh) read(l *link) error {
	source := impatientReader{l.conn, m.config.Silence}
	for {
		frame, err := readFrame(source, MaxFrame)
		if err != nil {
			return err
		}
		if err := m.deliver(l, frame); err != nil {
			return err
		}
	}
}

// write leaves it to the reader to notice and report a broken connection.
func (m *Mesh) write(ctx context.Context, l *link) {
	for last := false; !last; {
		select {
		case <-ctx.Done():
			return
		case <-l.queue.ready:
		case <-m.closing.Done():
			last = true
		}
		if batch := l.queue.take(); len(batch) > 0 {
			if _, err := l.conn.Write(batch); err != nil {
				return
			}
		}
	}
	// The peer closes once it has read this far. If we closed first, with input
	// unread, the kernel would reset the connection and discard our last frames.
	_ = l.conn.CloseWrite()
}

// An impatientReader fails if no byte arrives in time. A long frame on a slow
// path is not silence.
type impatientReader struct {
	conn  net.Conn
	limit time.Duration
}

func (r impatientReader) Read(buffer []byte) (int, error) {
	if err := r.conn.SetReadDeadline(time.Now().Add(r.limit)); err != nil {
		return 0, err
	}
	return r.conn.Read(buffer)
}

// A queue holds frames in the form in which they are written.
type queue struct {
	ready chan struct{}

	mutex  sync.Mutex
	buffer []byte
	sizes  []int
}

// push makes room by dropping the oldest frames, as they are the stalest.
func (q *queue) push(frame []byte) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.buffer, q.sizes = appendFrame(q.buffer, frame), append(q.sizes, headerSize+len(frame))
	for len(q.sizes) > maxQueuedFrames || len(q.buffer) > maxQueuedBytes {
		q.buffer, q.sizes = q.buffer[q.sizes[0]:], q.sizes[1:]
	}
	signal(q.ready)
}

func (q *queue) take() []byte {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	batch := q.buffer
	q.buffer, q.sizes = nil, q.sizes[:0]
	return batch
}
