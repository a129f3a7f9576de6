//go:build linux && netns

package torture

import (
	"context"
	"crypto/tls"
	"math/rand/v2"
	"net"
	"sync"
	"sync/atomic"
	"time"
)

// floodInterval makes 500 connections a second, which soon outnumber those that a
// member will keep waiting.
const floodInterval = 2 * time.Millisecond

// flood sends garbage to a member's two ports. It is felt if the member hangs up.
func flood(r *rig, b blow) mend {
	m := r.members[b.victim()]
	ctx, stop := context.WithCancel(r.t.Context())
	var callers sync.WaitGroup
	var dismissed atomic.Bool
	callers.Go(func() {
		source := rand.NewChaCha8([32]byte{byte(b.variant), byte(b.strength * 256)})
		random := rand.New(source)
		for again := time.Tick(floodInterval); ctx.Err() == nil; <-again {
			target, junk := m.Address, make([]byte, 1+random.IntN(4096))
			if random.IntN(8) == 0 {
				target = m.HTTP
			}
			_, _ = source.Read(junk) // it never fails
			send := garbage[random.IntN(len(garbage))]
			callers.Go(func() {
				if pester(ctx, target, send, junk) && target == m.Address {
					dismissed.Store(true)
				}
			})
		}
	})
	return func() bool {
		stop()
		callers.Wait()
		return dismissed.Load()
	}
}

// Errors are ignored, as the member should hang up on all of these.
var garbage = []func(conn net.Conn, junk []byte){
	func(net.Conn, []byte) {},
	func(conn net.Conn, junk []byte) { _, _ = conn.Write(junk) },
	func(conn net.Conn, junk []byte) { _, _ = conn.Write(append([]byte("GET /"), junk...)) },
	// The start of a TLS record whose end never comes.
	func(conn net.Conn, junk []byte) { _, _ = conn.Write(append([]byte{22, 3, 1, 0x3f, 0xff}, junk...)) },
	// A true handshake, by a stranger.
	func(conn net.Conn, junk []byte) {
		_, _ = tls.Client(conn, &tls.Config{InsecureSkipVerify: true}).Write(junk)
	},
}

// pester reports whether the other end hung up before the flood was over.
func pester(ctx context.Context, target string, send func(net.Conn, []byte), junk []byte) bool {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return false
	}
	defer conn.Close()
	_ = conn.(*net.TCPConn).SetLinger(0) // or the outsider runs out of ports
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	for send(conn, junk); err == nil; {
		_, err = conn.Read(junk)
	}
	return ctx.Err() == nil
}
