// Package ui computes what the lab's page draws, on request or ahead of
// time for an export. It keeps nothing between requests, and opens no file.
package ui

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"github.com/hustings/hustings/internal/lab/ui/contrast"
)

// The limits of a request.
const (
	maxUpload    = 1 << 20       // bytes of a topology file
	maxBody      = 2 * maxUpload // a file that does not compress, in base64, and the rest
	maxNodes     = 20_000
	maxEdges     = 250_000
	maxSweepSize = 4_096 // nodes, in all its sizes together
	maxSweepRuns = 5_000
	sceneMemory  = 128 << 20 // what drawing a run may hold
	checkMemory  = 512 << 20
	checkTime    = 15 * time.Second
	workTime     = 30 * time.Second
	mostAtOnce   = 4 // more requests wait their turn
)

// New returns the lab's routes.
func New() (http.Handler, error) {
	offered, err := newCatalogue()
	if err != nil {
		return nil, err
	}
	turns := make(chan struct{}, mostAtOnce)
	routes := http.NewServeMux()
	routes.Handle("GET /{$}", labPage("Hustings lab", opening{Catalogue: offered}))
	routes.Handle("POST /api/network", endpoint(turns, describeUpload))
	routes.Handle("POST /api/run", endpoint(turns, run))
	routes.Handle("POST /api/compare", endpoint(turns, chart))
	routes.Handle("POST /api/check", endpoint(turns, check))
	routes.Handle("POST /api/lease", endpoint(turns, func(_ context.Context, f contrast.Fault) (*contrast.Run, error) { return contrast.Play(f) }))
	return routes, nil
}

var errTooSlow = fmt.Errorf("this takes more than the lab's limit of %v: choose something smaller, or use the command line", workTime)

// endpoint serves a function as JSON. The function's context ends when the
// client goes away or the time is up, and its errors are sent as plain text.
func endpoint[Request, Answer any](turns chan struct{}, work func(context.Context, Request) (Answer, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The server notices that a client has gone only once the body has been read.
		body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBody))
		if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
			http.Error(w, fmt.Sprintf("the request is past the lab's limit of %d MiB", maxBody>>20), http.StatusRequestEntityTooLarge)
			return
		}
		var request Request
		if err == nil {
			decoder := json.NewDecoder(bytes.NewReader(body))
			decoder.DisallowUnknownFields()
			err = decoder.Decode(&request)
		}
		if err != nil {
			http.Error(w, "the request cannot be read: "+err.Error(), http.StatusBadRequest)
			return
		}
		select {
		case turns <- struct{}{}:
		case <-r.Context().Done():
			return
		}
		ctx, cancel := context.WithTimeoutCause(r.Context(), workTime, errTooSlow)
		defer cancel()
		answer, err := func() (Answer, error) {
			defer func() { <-turns }()
			return work(ctx, request)
		}()
		if err != nil {
			http.Error(w, err.Error(), http.StatusUnprocessableEntity)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer) // fails only if the client has gone
	}
}
