// Package httpapi serves a member's status, probes, metrics and dashboard. It only reads.
package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"golang.org/x/net/netutil"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/dashboard"
)

const (
	requestTimeout  = 10 * time.Second // to read a request, and to write an answer or an event
	idleTimeout     = time.Minute
	mostHeaderBytes = 16 << 10
	// The cap keeps descriptors free for the cluster's own links, and watchers
	// get only half of it, so that probes are still answered.
	mostConnections = 256
	mostWatchers    = mostConnections / 2
)

type api struct {
	election *hustings.Election
	alive    func() bool
	watchers chan struct{} // holds a token for each
}

// New returns the routes for one member of an election.
func New(election *hustings.Election, alive func() bool, renewals *Renewals) *http.ServeMux {
	a := &api{election: election, alive: alive, watchers: make(chan struct{}, mostWatchers)}
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", dashboard.Page(dashboard.Data{}))
	routes.HandleFunc("GET /v1/status", a.status)
	routes.HandleFunc("GET /v1/watch", a.watch)
	routes.HandleFunc("GET /leader", a.leader)
	routes.HandleFunc("OPTIONS /leader", a.leader) // HAProxy's default check
	routes.HandleFunc("GET /healthz", a.health)
	routes.HandleFunc("GET /readyz", a.readiness)
	routes.Handle("GET /metrics", metricsHandler(election, renewals))
	return routes
}

// Serve answers on listener, within limits of time and size, until ctx ends.
func Serve(ctx context.Context, listener net.Listener, routes http.Handler, log *slog.Logger) {
	server := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			routes.ServeHTTP(w, r)
		}),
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

func (a *api) status(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(a.election.Status()) // fails only if the client has gone
}

func (a *api) leader(w http.ResponseWriter, _ *http.Request) {
	switch report := a.election.Status(); {
	case report.IsLeader:
		answer(w, true, fmt.Sprintf("leading with token %d", *report.Token))
	case report.Leader != nil:
		answer(w, false, "not leading: "+*report.Leader+" leads")
	default:
		answer(w, false, "not leading: "+report.Reason)
	}
}

func (a *api) health(w http.ResponseWriter, _ *http.Request) {
	if !a.alive() {
		answer(w, false, "the protocol has stalled")
		return
	}
	answer(w, true, "alive")
}

func (a *api) readiness(w http.ResponseWriter, _ *http.Request) {
	if report := a.election.Status(); !report.Ready {
		answer(w, false, "not ready: "+report.NotReady)
		return
	}
	answer(w, true, "ready")
}

func answer(w http.ResponseWriter, yes bool, text string) {
	w.Header().Set("Content-Type", "text/plain; charset=utf-8")
	if !yes {
		w.WriteHeader(http.StatusServiceUnavailable)
	}
	fmt.Fprintln(w, text)
}
