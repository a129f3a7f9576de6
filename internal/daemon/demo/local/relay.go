package local

import (
	"errors"
	"io"
	"net"
	"sync"
)

// route is the connections that one member makes to another.
type route struct{ from, to string }

// relay carries a route. While it is cut, connections stay open and hear
// nothing, as they do when a cable is pulled.
type relay struct {
	listener net.Listener
	target   func() string

	mutex       sync.Mutex
	cut         bool
	connections map[net.Conn]struct{}
}

func (c *Cluster) relay(way route) (*relay, error) {
	if !c.Spec.Relays {
		return nil, errors.New("only a cluster with relays can be cut")
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.closed {
		return nil, errClosed
	}
	if c.relays[way] == nil {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		c.relays[way] = &relay{
			listener: listener, connections: map[net.Conn]struct{}{},
			target: func() string { return c.Peers()[way.to] },
		}
		go c.relays[way].accept()
	}
	return c.relays[way], nil
}

// Cut stops all traffic between two members.
func (c *Cluster) Cut(a, b string) error { return c.setCut(a, b, true) }

// Heal undoes [Cluster.Cut].
func (c *Cluster) Heal(a, b string) error { return c.setCut(a, b, false) }

func (c *Cluster) setCut(a, b string, cut bool) error {
	for _, way := range []route{{a, b}, {b, a}} {
		r, err := c.relay(way)
		if err != nil {
			return err
		}
		r.setCut(cut)
	}
	return nil
}

// Isolate cuts the member off from all the others. Clients still reach it.
func (m *Member) Isolate() error { return m.setCuts(true) }

// Rejoin heals all the member's links.
func (m *Member) Rejoin() error { return m.setCuts(false) }

func (m *Member) setCuts(cut bool) error {
	var problems []error
	for _, other := range m.cluster.Members() {
		if other.Name != m.Name {
			problems = append(problems, m.cluster.setCut(m.Name, other.Name, cut))
		}
	}
	return errors.Join(problems...)
}

// IsCut reports whether the link between two members is cut.
func (c *Cluster) IsCut(a, b string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	r := c.relays[route{a, b}]
	return r != nil && r.isCut()
}

func (r *relay) isCut() bool {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return r.cut
}

func (r *relay) setCut(cut bool) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.cut && !cut {
		r.dropAll() // a stream that has lost bytes cannot go on
	}
	r.cut = cut
}

func (r *relay) close() {
	r.listener.Close()
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.dropAll()
}

func (r *relay) dropAll() {
	for connection := range r.connections {
		connection.Close()
	}
}

func (r *relay) accept() {
	for {
		caller, err := r.listener.Accept()
		if err != nil {
			return
		}
		go r.carry(caller)
	}
}

func (r *relay) carry(caller net.Conn) {
	defer r.hold(caller)()
	if r.isCut() {
		_, _ = io.Copy(io.Discard, caller) // until it gives up, or the cut is healed
		return
	}
	callee, err := net.Dial("tcp", r.target())
	if err != nil {
		return
	}
	defer r.hold(callee)()
	var directions sync.WaitGroup
	directions.Go(func() { r.pump(callee, caller) })
	r.pump(caller, callee)
	directions.Wait()
}

func (r *relay) hold(connection net.Conn) (release func()) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.connections[connection] = struct{}{}
	return func() {
		connection.Close()
		r.mutex.Lock()
		defer r.mutex.Unlock()
		delete(r.connections, connection)
	}
}

// pump passes on what one end sends, its closing included, unless the relay is cut.
func (r *relay) pump(to, from net.Conn) {
	buffer := make([]byte, 16<<10)
	for {
		n, err := from.Read(buffer)
		if !r.isCut() {
			if _, failed := to.Write(buffer[:n]); failed != nil || err != nil {
				to.Close()
			}
		}
		if err != nil {
			return
		}
	}
}
