package transport

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"time"
)

const (
	// lobbySize is how many accepted connections may be at each stage, in a mesh without guests.
	lobbySize = 128
	// maxUnauthenticated is how many bytes are read before TLS has vouched for them.
	maxUnauthenticated = 64 << 10
)

// A lobby holds a bounded number of connections. When it is full the newcomer is
// still let in, and the oldest from the busiest host is closed. To turn
// newcomers away would let idle connections lock members out.
type lobby struct {
	size     int
	mutex    sync.Mutex
	visitors []*visitor // oldest first
}

// A visitor is an accepted connection that is not yet a link.
type visitor struct {
	net.Conn
	host          string
	lobby         *lobby
	authenticated bool
	bytesRead     int
}

func (v *visitor) Read(buffer []byte) (int, error) {
	if v.authenticated {
		return v.Conn.Read(buffer)
	}
	if v.bytesRead >= maxUnauthenticated {
		return 0, refuse(Oversized, "more than %d bytes before authentication", maxUnauthenticated)
	}
	n, err := v.Conn.Read(buffer)
	v.bytesRead += n
	return n, err
}

func (v *visitor) enter(l *lobby) {
	v.leave()
	v.lobby = l
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if len(l.visitors) == l.size {
		counts, most := map[string]int{}, 0
		for _, other := range l.visitors {
			counts[other.host]++
			most = max(most, counts[other.host])
		}
		i := slices.IndexFunc(l.visitors, func(other *visitor) bool { return counts[other.host] == most })
		_ = l.visitors[i].Close()
		l.visitors = slices.Delete(l.visitors, i, i+1)
	}
	l.visitors = append(l.visitors, v)
}

func (v *visitor) leave() {
	if l := v.lobby; l != nil {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.visitors = slices.DeleteFunc(l.visitors, func(other *visitor) bool { return other == v })
	}
}

func (m *Mesh) acceptAll() {
	for {
		raw, err := m.listener.Accept()
		if err == nil {
			v := &visitor{Conn: raw, host: hostOf(raw.RemoteAddr().String())}
			v.enter(&m.silent)
			m.goroutines.Go(func() { m.accept(v) })
			continue
		}
		if m.closing.Err() != nil {
			return
		}
		// Most likely the process is out of descriptors, which passes.
		m.journal.once("", "cannot accept connections", Cause(err))
		sleep(m.closing, m.quickPace())
	}
}

func (m *Mesh) accept(v *visitor) {
	defer v.leave()
	stop := context.AfterFunc(m.closing, func() { _ = v.Close() })
	defer stop()
	conn, theirs, err := m.greet(v)
	switch {
	case err != nil:
	case theirs.Name == "":
		stop()
		err = m.serve(conn)
	default:
		var p *peer
		var generation uint64
		if p, generation, err = m.welcome(conn, theirs); err == nil {
			stop()
			v.leave()
			m.open(p, conn, theirs, rank{generation, theirs.Name})
			return
		}
	}
	m.turnAway(v, theirs.Name, err)
}

// greet runs TLS, and reads the dialler's hello.
func (m *Mesh) greet(v *visitor) (*tls.Conn, hello, error) {
	_ = v.SetDeadline(time.Now().Add(m.config.handshakeLimit())) // if it fails, so does the read
	conn := tls.Server(v, &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		v.enter(&m.handshaking)
		return m.tlsConfig(), nil
	}})
	if err := conn.Handshake(); err != nil {
		err = m.config.Credentials.explain(err)
		if _, refused := errors.AsType[*RefusedError](err); !refused && !isNetworkError(err) {
			err = refuse(Malformed, "the other side does not speak the Hustings protocol")
		}
		return nil, hello{}, err
	}
	v.authenticated = true
	v.enter(&m.authenticated)
	theirs, err := readGreeting(conn)
	if errors.Is(err, errOutdated) {
		if theirs.Cluster != m.own.Cluster {
			theirs = hello{}
		}
		m.reportOutdated(conn, theirs.Name, theirs.outdatedVoters)
		refuseOutdated(conn)
		return nil, theirs, err
	}
	if err == nil {
		if refusal := checkDestination(theirs, m.own); refusal != nil {
			err = refusal
		}
	}
	if refusal, refused := errors.AsType[*RefusedError](err); refused {
		sendRefusal(conn, refusal)
		return nil, hello{}, err // whatever its name, it is not our peer of that name
	}
	return conn, theirs, err
}

func isNetworkError(err error) bool {
	operation, ok := errors.AsType[*net.OpError](err)
	return ok && operation.Op != "local error" || errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF)
}

// welcome answers a member's hello and waits for its confirmation. If it succeeds,
// the peer is held.
func (m *Mesh) welcome(conn *tls.Conn, theirs hello) (*peer, uint64, error) {
	p, refusal := m.admit(conn, theirs, true)
	if refusal != nil {
		sendRefusal(conn, refusal)
		return nil, 0, refusal
	}
	m.holdBack(p)
	own := m.own
	m.mutex.RLock()
	own.Generation = p.generation
	m.mutex.RUnlock()
	var confirmation hello
	err := writeGreeting(conn, own)
	if err == nil {
		confirmation, err = readGreeting(conn)
	}
	if err != nil {
		m.release(p)
	}
	return p, confirmation.Generation, err
}

// turnAway closes a connection, and records why if that is of interest: a probe
// of the port, or a spare attempt that its dialler dropped, is not.
func (m *Mesh) turnAway(v *visitor, name string, err error) {
	defer v.Close()
	if m.closing.Err() != nil {
		return
	}
	if errors.Is(err, os.ErrDeadlineExceeded) || errors.Is(err, net.ErrClosed) {
		m.failed("", &RefusedError{Kind: Abandoned})
	}
	refusal, refused := errors.AsType[*RefusedError](err)
	if !refused {
		return
	}
	if !m.failed(name, refusal) {
		m.journal.refused(v.host, refusal.Message)
	}
	if refusal.Kind == BadCredentials {
		// The dialler's hello is on its way. To close on it would reset the
		// connection, and could destroy the alert that tells the dialler why.
		_, _ = io.CopyN(io.Discard, v, maxUnauthenticated)
	}
}

// serve answers the one request of a client.
func (m *Mesh) serve(conn *tls.Conn) error {
	// An answer that is being written when the mesh closes may still get out.
	defer context.AfterFunc(m.closed, func() { hangUp(conn) })()
	if m.config.Serve == nil {
		sendRefusal(conn, refuse(WrongMember, "%s takes no requests", m.own.Name))
		return nil
	}
	if err := writeGreeting(conn, hello{Version: version, Cluster: m.own.Cluster, Name: m.own.Name}); err != nil {
		return err
	}
	request, err := readFrame(conn, MaxFrame)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(m.closing)
	defer cancel()
	_ = conn.SetDeadline(time.Time{})
	m.goroutines.Go(func() {
		defer cancel()
		_, _ = conn.Read(make([]byte, 1)) // returns when either end hangs up
	})
	answer := m.config.Serve(ctx, request)
	_ = conn.SetWriteDeadline(time.Now().Add(handshakeTimeout))
	return writeFrame(conn, answer, MaxFrame)
}
