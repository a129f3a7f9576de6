package page

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

const (
	readTimeout     = 10 * time.Second
	idleTimeout     = time.Minute
	mostHeaderBytes = 16 << 10
)

// Listen binds an address, which must be on loopback. An empty host is 127.0.0.1.
func Listen(address string) (net.Listener, error) {
	host, port, err := net.SplitHostPort(address)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%q is not HOST:PORT, such as 127.0.0.1:8080", address)
	case host == "" || strings.EqualFold(host, "localhost"):
		host = "127.0.0.1"
	case !isLoopback(host):
		return nil, fmt.Errorf("%s is not a loopback address: this page has no password, so it is served to this machine alone", host)
	}
	return net.Listen("tcp", net.JoinHostPort(host, port))
}

func isLoopback(host string) bool {
	address, err := netip.ParseAddr(host)
	return err == nil && address.IsLoopback() || strings.EqualFold(host, "localhost")
}

// Serve answers behind [Guard] until ctx ends, which ends every request too.
func Serve(ctx context.Context, listener net.Listener, routes http.Handler) error {
	server := &http.Server{
		Handler:           Guard(routes),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: readTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    mostHeaderBytes,
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// Guard keeps other sites' pages away from a server on loopback. They could
// point a name of their own at it, send it a request, or frame it.
func Guard(routes http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("X-Frame-Options", "DENY")
		switch origin := r.Header.Get("Origin"); {
		case !isLoopback((&url.URL{Host: r.Host}).Hostname()):
			http.Error(w, "the Host header must name localhost or a loopback address: from another machine, forward the port with SSH", http.StatusForbidden)
		case origin != "" && origin != "http://"+r.Host:
			http.Error(w, "the request came from another site's page, or through a proxy that changes the Host header: "+
				"in nginx, add \"proxy_set_header Host $http_host;\"", http.StatusForbidden)
		default:
			routes.ServeHTTP(w, r)
		}
	})
}
