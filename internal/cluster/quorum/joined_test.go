package quorum_test

import (
	"context"
	"fmt"
	"net"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/quorum"
	"github.com/hustings/hustings/internal/common/transport"
)

// socket is a listener whose connections are pipes. They have no buffer, so a reader
// that stalls stops its writer at once.
type socket struct {
	conns chan net.Conn
	open  context.Context
	close func()
}

func (s socket) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }
func (s socket) Close() error   { s.close(); return nil }

func (s socket) Accept() (net.Conn, error) {
	select {
	case conn := <-s.conns:
		return conn, nil
	case <-s.open.Done():
		return nil, net.ErrClosed
	}
}

// hall is a trio on the real transport, for members to join.
type hall struct {
	*trio
	sockets map[string]socket // by address
	room    int
}

func startHall(t *testing.T, room int) *hall {
	h := &hall{sockets: map[string]socket{}, room: room}
	for i := range 3 {
		open, cancel := context.WithCancel(t.Context())
		h.sockets[fmt.Sprint("localhost:", i+1)] = socket{make(chan net.Conn), open, cancel}
	}
	h.trio = startTrio(t, func(config *quorum.Config) {
		config.Listener, config.Security.Insecure, config.Connect = h.sockets[config.Peers[config.Name]], true, h.connect(mischief{})
	})
	return h
}

// mischief is what a member does to its own links.
type mischief struct {
	conn    func(net.Conn) net.Conn
	network func(quorum.Network) quorum.Network
}

func (h *hall) connect(m mischief) func(transport.Config) (quorum.Network, error) {
	return func(config transport.Config) (quorum.Network, error) {
		config.MaxGuests = h.room
		config.Expand = func(_ context.Context, address string) ([]string, error) { return []string{address}, nil }
		config.Dial = func(ctx context.Context, address string) (net.Conn, error) {
			ours, theirs := net.Pipe()
			select {
			case h.sockets[address].conns <- theirs:
			case <-ctx.Done():
				return nil, ctx.Err()
			}
			if m.conn != nil {
				ours = m.conn(ours)
			}
			return ours, nil
		}
		mesh, err := transport.Start(config)
		if m.network != nil {
			return m.network(mesh), err
		}
		return mesh, err
	}
}

func (h *hall) join(t *testing.T, name string, m mischief) {
	h.configs[name] = quorum.Config{
		Member: driver.Member{Name: name, Logger: h.configs["a"].Logger, Clock: h.configs["a"].Clock},
		Join:   []string{"localhost:1"}, Security: transport.Security{Insecure: true}, Connect: h.connect(m),
	}
	h.start(t, name)
}

// holding returns a check that a campaigner has led since this call, under one lease.
func holding(t *testing.T, c *campaigner) (check func()) {
	t.Helper()
	term := c.Term()
	if term == nil {
		t.Fatalf("it does not lead: %+v", c.Status())
	}
	return func() {
		if t.Helper(); term.Cause() != nil || term.Remaining() < ttl*8/10 {
			t.Fatalf("its lease has %v left (%v)", term.Remaining(), term.Cause())
		}
	}
}

type slowConn struct {
	net.Conn
	pause *atomic.Int64
	acts  *atomic.Int64
}

func (c slowConn) Read(buffer []byte) (int, error) {
	if pause := time.Duration(c.pause.Load()); pause > 0 {
		c.acts.Add(1)
		time.Sleep(pause)
	}
	return c.Conn.Read(buffer)
}

// stammerer sends each frame many times.
type stammerer struct {
	quorum.Network
	acts *atomic.Int64
}

func (s stammerer) Send(peer string, frame []byte) {
	for range 2000 {
		s.Network.Send(peer, frame)
	}
	s.acts.Add(1)
}

func TestAnUnrulyMemberThatJoinsCostsNobodyALease(t *testing.T) {
	var acts, pause atomic.Int64
	for name, m := range map[string]mischief{
		"slow":   {conn: func(conn net.Conn) net.Conn { return slowConn{conn, &pause, &acts} }},
		"floods": {network: func(n quorum.Network) quorum.Network { return stammerer{n, &acts} }},
		"reconnects": {conn: func(conn net.Conn) net.Conn {
			time.AfterFunc(ttl/10, func() { acts.Add(1); _ = conn.Close() })
			return conn
		}},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				h := startHall(t, transport.DefaultMaxGuests)
				h.join(t, "calm", mischief{})
				voter, joined := h.lead(t, "a", "voting"), h.lead(t, "calm", "joined")
				time.Sleep(2 * ttl)
				checks := []func(){holding(t, voter), holding(t, joined)}

				acts.Store(0)
				h.join(t, "unruly", m)
				for _, election := range []string{"voting", "joined", "its-own"} {
					h.lead(t, "unruly", election)
				}
				time.Sleep(ttl / 10)
				pause.Store(int64(ttl))
				for range 60 {
					time.Sleep(ttl / 20)
					for _, check := range checks {
						check()
					}
				}
				if pause.Store(0); acts.Load() < 6 {
					t.Errorf("it misbehaved only %d times", acts.Load())
				}
				time.Sleep(ttl) // for the last slow read
			})
		})
	}
}

func TestAMemberPastTheLimitIsToldWhyAndJoinsOnceThereIsRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := startHall(t, 2)
		h.join(t, "first", mischief{})
		h.join(t, "second", mischief{})
		sitting := h.lead(t, "first", "job")
		time.Sleep(2 * ttl)
		check := holding(t, sitting)

		h.join(t, "late", mischief{})
		late := h.lead(t, "late", "other")
		time.Sleep(2 * ttl)
		if report := late.Status(); report.Ready || !strings.Contains(report.Reason, "a is full: 2 members have joined it, which is its limit") {
			t.Errorf("the newcomer reports %+v", report)
		}
		check()
		_ = h.nodes["second"].Close()
		time.Sleep(2 * ttl)
		holding(t, late)()
		check()
	})
}

func TestKeysPastTheLimitWaitWithAWarningAndCostNobodyALease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = 1000
		c := startTrio(t, func(config *quorum.Config) { config.Capacity = room })
		sitting := c.lead(t, "a", "job")
		var begun, ended atomic.Int64
		serve := func(member, name string, count int) *hustings.Shards {
			set, err := c.nodes[member].Shards(name)
			if err != nil {
				t.Fatal(err)
			}
			keys := make([]string, count)
			for i := range keys {
				keys[i] = fmt.Sprint(i)
			}
			if err := set.Set(keys); err != nil {
				t.Fatal(err)
			}
			go func() {
				_ = set.Lead(t.Context(), func(ctx context.Context, _ string, _ hustings.Tenure) error {
					begun.Add(1)
					<-ctx.Done()
					ended.Add(1)
					return nil
				})
			}()
			time.Sleep(3 * ttl)
			return set
		}
		early := serve("b", "early", 900)
		check := holding(t, sitting)
		late := serve("c", "late", 900)
		if check(); ended.Load() != 0 || late.Status().Free == 0 || !strings.Contains(fmt.Sprint(sitting.Status().Warnings), "which is the limit") {
			t.Errorf("%d keys were won and %d lost: %+v, %q", begun.Load(), ended.Load(), late.Status(), sitting.Status().Warnings)
		}
		_ = early.Close()
		if time.Sleep(2 * ttl); late.Status().Owned != 900 {
			t.Errorf("once there is room: %+v", late.Status())
		}
	})
}
