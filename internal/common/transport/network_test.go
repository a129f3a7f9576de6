package transport

import (
	"context"
	"net"
	"sync"
	"syscall"
	"testing"
	"time"
)

// A network is an in-memory one with faults, for tests on synctest's clock.
type network struct {
	mutex     sync.Mutex
	listeners map[string]*pipeListener
	conns     []net.Conn
	dials     int
	latency   time.Duration
	// Bytes and dials sent before lostUntil vanish, with their connection: TCP's
	// back-off outlasts the test. Bytes sent before heldUntil arrive then.
	lostUntil, heldUntil time.Time
}

type pipeListener struct {
	conns  chan net.Conn
	closed context.Context
	close  context.CancelFunc
}

func (l *pipeListener) Addr() net.Addr { return &net.UnixAddr{Name: "memory"} }
func (l *pipeListener) Close() error   { l.close(); return nil }

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.closed.Done():
		return nil, net.ErrClosed
	}
}

const silence = 120 * time.Millisecond // of a TTL of 300 ms

// config puts a member of the cluster {a, b} at an address.
func (n *network) config(t *testing.T, name, address string) Config {
	listener := &pipeListener{conns: make(chan net.Conn)}
	listener.closed, listener.close = context.WithCancel(context.Background())
	n.set(func() {
		if n.listeners == nil {
			n.listeners = map[string]*pipeListener{}
			t.Cleanup(func() {
				n.reset()
				time.Sleep(time.Minute) // lets what is in flight land
			})
		}
		n.listeners[address] = listener
	})
	return Config{
		Cluster: "test", Name: name, Peers: map[string]string{"a": "a:1", "b": "b:1"},
		Listener: listener, Dial: n.dial, Silence: silence,
	}
}

func (n *network) set(change func()) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	change()
}

func (n *network) reset() {
	n.set(func() {
		for _, conn := range n.conns {
			_ = conn.Close()
		}
	})
}

func (n *network) dial(ctx context.Context, address string) (net.Conn, error) {
	n.mutex.Lock()
	n.dials++
	listener, lost := n.listeners[address], time.Now().Before(n.lostUntil)
	n.mutex.Unlock()
	if lost {
		return unreachable(ctx, address)
	}
	if listener == nil {
		return nil, &net.DNSError{Name: hostOf(address), IsNotFound: true}
	}
	dialler, near := net.Pipe()
	far, acceptor := net.Pipe()
	select {
	case listener.conns <- acceptor:
	case <-listener.closed.Done():
		return nil, syscall.ECONNREFUSED
	}
	n.set(func() { n.conns = append(n.conns, near, far) })
	go n.carry(near, far)
	go n.carry(far, near)
	return dialler, nil
}

func (n *network) carry(from, to net.Conn) {
	type packet struct {
		data []byte // nil closes
		due  time.Time
	}
	packets := make(chan packet, 1024)
	defer close(packets)
	go func() {
		for p := range packets {
			time.Sleep(time.Until(p.due))
			if p.data == nil {
				_ = to.Close()
			}
			_, _ = to.Write(p.data)
		}
	}()
	var err error
	for lost := false; err == nil; {
		var size int
		p := packet{data: make([]byte, 4096)}
		size, err = from.Read(p.data)
		if p.data = p.data[:size]; err != nil {
			p.data = nil
		}
		n.set(func() {
			lost = lost || time.Now().Before(n.lostUntil)
			p.due = time.Now().Add(max(n.latency, time.Until(n.heldUntil)))
		})
		if !lost {
			packets <- p
		}
	}
}

// startBeating starts a member that sends as often as a caller must.
func startBeating(t *testing.T, config Config) *member {
	m := start(t, config)
	go func() {
		for {
			select {
			case <-m.closing.Done():
				return
			case <-time.After(silence / 4):
				for _, l := range m.Links() {
					m.Send(l.Name, nil)
				}
			}
		}
	}()
	return m
}
