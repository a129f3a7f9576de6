package main

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/hustings/hustings"
)

// tokenHeader names the tenure that a request was forwarded to. It is forwarded
// again only to a later one, so it cannot go round in circles.
const tokenHeader = "Tenant-Token"

// patience is how long a request waits for an owner. It outlasts a failover.
const patience = 10 * time.Second

// router serves the tenants that this replica owns, and forwards the rest.
type router struct {
	shards *hustings.Shards
	desks  map[string]*desk
	serve  func(w http.ResponseWriter, tenant string, tenure hustings.Tenure)
}

// desk holds a tenant's tenure while this replica owns it. A request holds the lock
// for reading, so a handover waits for it.
type desk struct {
	sync.RWMutex
	tenure hustings.Tenure // the zero value is over
}

func newRouter(shards *hustings.Shards, tenants []string, serve func(http.ResponseWriter, string, hustings.Tenure)) *router {
	desks := map[string]*desk{}
	for _, tenant := range tenants {
		desks[tenant] = new(desk)
	}
	return &router{shards, desks, serve}
}

// own is the work on one tenant, for [hustings.Shards.Lead].
func (t *router) own(ctx context.Context, tenant string, tenure hustings.Tenure) error {
	t.desks[tenant].set(tenure)
	<-ctx.Done()
	t.desks[tenant].set(hustings.Tenure{})
	return nil
}

func (d *desk) set(tenure hustings.Tenure) {
	d.Lock()
	defer d.Unlock()
	d.tenure = tenure
}

func (t *router) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	tenant := r.PathValue("tenant")
	if t.desks[tenant] == nil {
		http.Error(w, "no such tenant", http.StatusNotFound)
		return
	}
	tried, _ := strconv.ParseUint(r.Header.Get(tokenHeader), 10, 64) // zero for a client's own request
	waiting, cancel := context.WithTimeout(r.Context(), patience)
	defer cancel()
	for ; waiting.Err() == nil; time.Sleep(10 * time.Millisecond) {
		if t.serveHere(w, tenant) {
			return
		}
		// Owner is a hint, good for routing. Only a tenure gives the right to serve.
		if owner, err := t.shards.Owner(tenant); err == nil && owner.Token > tried && forward(w, r, owner) {
			return
		}
	}
	w.Header().Set("Retry-After", "1")
	http.Error(w, "the tenant has no owner that can be reached", http.StatusServiceUnavailable)
}

func (t *router) serveHere(w http.ResponseWriter, tenant string) bool {
	d := t.desks[tenant]
	d.RLock()
	defer d.RUnlock()
	if d.tenure.Check() != nil {
		return false
	}
	t.serve(w, tenant, d.tenure)
	return true
}

// forward reports false if it could not connect. Only then is it safe to try again.
func forward(w http.ResponseWriter, r *http.Request, owner hustings.Leader) (answered bool) {
	answered = true
	proxy := httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(&url.URL{Scheme: "http", Host: owner.Address})
			p.Out.Header.Set(tokenHeader, strconv.FormatUint(owner.Token, 10))
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
				answered = false
				return
			}
			http.Error(w, err.Error(), http.StatusBadGateway)
		},
	}
	attempt := r.WithContext(r.Context())
	attempt.Body = io.NopCloser(r.Body) // a failed dial closes it
	proxy.ServeHTTP(w, attempt)
	return answered
}

var transport = &http.Transport{DialContext: (&net.Dialer{Timeout: time.Second}).DialContext, ResponseHeaderTimeout: 2 * patience}
