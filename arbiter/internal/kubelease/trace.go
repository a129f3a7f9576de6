package kubelease

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
	"net/http/httptrace"
	"sync/atomic"
)

// traced returns the context for one request, under which the watchdog learns of
// the request's connection. That reaches through any client built on net/http, which
// on its own keeps to a dead connection for 45 seconds. Call done when it returns.
func (s store) traced(ctx context.Context) (_ context.Context, done func()) {
	var used atomic.Pointer[net.Conn]
	trace := &httptrace.ClientTrace{
		GotConn: func(got httptrace.GotConnInfo) {
			connection := got.Conn
			if secure, ok := connection.(*tls.Conn); ok {
				connection = secure.NetConn() // whose Close sends nothing
			}
			used.Store(&connection)
			s.watchdog.Sent(connection, s.member.Settings.TTL)
		},
		GotFirstResponseByte: func() {
			if connection := used.Load(); connection != nil {
				s.watchdog.Heard(*connection)
			}
		},
	}
	return httptrace.WithClientTrace(ctx, trace), func() {
		// A request that was called off says nothing of a connection, which may be shared.
		if connection := used.Load(); connection != nil && errors.Is(ctx.Err(), context.Canceled) {
			s.watchdog.Forget(*connection)
		}
	}
}
