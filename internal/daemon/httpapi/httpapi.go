// Package httpapi is the server behind --http: packages hustingshttp and hustingsprom,
// within limits.
package httpapi

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingshttp"
	"github.com/hustings/hustings/hustingsprom"
	"github.com/hustings/hustings/internal/daemon/dashboard"
)

const (
	requestTimeout  = 10 * time.Second // to read a request, and to write an answer
	idleTimeout     = time.Minute
	mostHeaderBytes = 16 << 10
	// The cap keeps descriptors free for the cluster's own links. Watchers may take
	// only half of it, so that probes are still answered.
	mostConnections = 256
)

// New returns the routes for one member.
func New(node *hustings.Node) http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(hustingsprom.Collector(node), collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	// A compressor would cost more memory than the few kilobytes are worth.
	metrics := http.NewServeMux()
	metrics.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{DisableCompression: true}))
	routes := http.NewServeMux()
	routes.Handle("/metrics", metrics)
	routes.Handle("/", hustingshttp.Handler(node))
	return dashboard.Mount(routes)
}

// Serve answers on listener, within limits of time and size, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, routes http.Handler, log *slog.Logger) {
	server := &http.Server{
		Handler:        routes,
		ReadTimeout:    requestTimeout,
		WriteTimeout:   requestTimeout,
		IdleTimeout:    idleTimeout,
		MaxHeaderBytes: mostHeaderBytes,
		ErrorLog:       slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	defer context.AfterFunc(ctx, func() { server.Close() })()
	if err := server.Serve(netutil.LimitListener(listener, mostConnections)); !errors.Is(err, http.ErrServerClosed) {
		log.Error("the HTTP API has stopped", "error", err)
	}
}
