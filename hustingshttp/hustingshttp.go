// Package hustingshttp puts a member on your own HTTP server: its status, probes and
// dashboard with [Handler], and requests that only the leader may serve with [Forward].
package hustingshttp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/dashboard"
	"github.com/hustings/hustings/status"
)

const (
	askTimeout   = 5 * time.Second  // for the arbiter to list its elections
	writeTimeout = 10 * time.Second // for a watcher to take an event
	mostWatchers = 128
)

type api struct {
	node     *hustings.Node
	watchers chan struct{} // holds a token for each
}

// Handler returns the routes that "hustings node --http" serves, but for /metrics,
// which package hustingsprom has. They only read, and ask for no password.
//
//	GET /              the dashboard
//	GET /leader        200 on a leader that is not draining, and 503 elsewhere
//	GET /v1/status     a [status.Report]
//	GET /v1/watch      the same, as server-sent events
//	GET /v1/elections  a page of the cluster's elections and shard sets
//	GET /healthz       200 unless the member has hung
//	GET /readyz        200 once it can vote
//
// The first four take ?election=NAME, whose default is that of [hustings.Node.Status].
// To serve them under a prefix, use [http.StripPrefix].
func Handler(node *hustings.Node) http.Handler {
	a := &api{node: node, watchers: make(chan struct{}, mostWatchers)}
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", a.about(func(w http.ResponseWriter, r *http.Request, _ status.Report) {
		dashboard.Page(dashboard.Data{}).ServeHTTP(w, r)
	}))
	routes.Handle("GET /v1/status", a.about(func(w http.ResponseWriter, _ *http.Request, report status.Report) {
		writeJSON(w, report)
	}))
	routes.Handle("GET /v1/watch", a.about(a.watch))
	routes.HandleFunc("GET /v1/elections", a.elections)
	routes.Handle("GET /leader", a.about(leader))
	routes.Handle("OPTIONS /leader", a.about(leader)) // HAProxy's default check
	routes.HandleFunc("GET /healthz", a.health)
	routes.Handle("GET /readyz", a.about(readiness))
	return dashboard.Mount(routes)
}

// about finds the election that a request is about.
func (a *api) about(serve func(http.ResponseWriter, *http.Request, status.Report)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// A name that cannot be read must not pass for the default election.
		query, err := url.ParseQuery(r.URL.RawQuery)
		if names, given := query["election"]; err != nil || given && (len(names) > 1 || names[0] == "") {
			http.Error(w, "name one election, as in ?election=NAME, with its special characters escaped", http.StatusBadRequest)
			return
		}
		ctx, cancel := context.WithTimeout(r.Context(), askTimeout)
		defer cancel()
		switch report, err := a.node.Status(ctx, query.Get("election")); {
		case errors.Is(err, hustings.ErrNoElection):
			http.Error(w, err.Error(), http.StatusNotFound)
		case err != nil:
			answer(w, false, err.Error())
		default:
			serve(w, r, report)
		}
	}
}

func leader(w http.ResponseWriter, _ *http.Request, report status.Report) {
	switch {
	case report.Election == "":
		http.Error(w, report.Reason+": add ?election=NAME", http.StatusBadRequest)
	case report.Serving:
		answer(w, true, fmt.Sprintf("leading with token %d", *report.Token))
	case report.IsLeader:
		answer(w, false, "leading, but "+report.NotServing)
	case report.Leader != nil:
		answer(w, false, "not leading: "+*report.Leader+" leads")
	default:
		answer(w, false, "not leading: "+report.Reason)
	}
}

func (a *api) health(w http.ResponseWriter, _ *http.Request) {
	if !a.node.Alive() {
		answer(w, false, "the protocol has stalled")
		return
	}
	answer(w, true, "alive")
}

func readiness(w http.ResponseWriter, _ *http.Request, report status.Report) {
	if !report.Ready {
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

func writeJSON[T status.Report | page](w http.ResponseWriter, value T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(value) // fails only if the client has gone
}
