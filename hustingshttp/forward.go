package hustingshttp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/hustings/hustings"
)

// tokenHeader names the tenure that a request was forwarded to. It is forwarded
// again only to a later one, so it cannot go round in circles.
const tokenHeader = "Hustings-Token"

const (
	// A request waits for a leader for patienceTTLs, and at least leastPatience.
	patienceTTLs  = 5
	leastPatience = 10 * time.Second
	dialTimeout   = time.Second
	retryPause    = 10 * time.Millisecond
	idlePerLeader = 64
)

// Forward returns a handler that calls serve on the leader, under
// [hustings.Election.Hold], and on any other member passes the request to the leader.
// Every member serves it at the same path, and gives [hustings.WithAdvertise] its
// base URL, such as http://10.0.0.1:8080.
//
// A request waits out a handover or a failover, for five TTLs and at least ten
// seconds, and is then answered with 503. It is sent again only if it cannot have
// arrived. If the leader fails in mid-request the answer is 502, and nobody can say
// whether the request took effect.
//
// The transport may be nil, for one that uses no proxy and the system's authorities.
func Forward(election *hustings.Election, transport http.RoundTripper, serve func(http.ResponseWriter, *http.Request, hustings.Tenure)) http.Handler {
	if transport == nil {
		transport = &http.Transport{
			DialContext:         (&net.Dialer{Timeout: dialTimeout}).DialContext,
			MaxIdleConnsPerHost: idlePerLeader, IdleConnTimeout: 30 * time.Second, DisableCompression: true,
		}
	}
	patience := max(leastPatience, patienceTTLs*time.Duration(election.Status().TTLMs)*time.Millisecond)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		waiting, cancel := context.WithTimeout(r.Context(), patience)
		defer cancel()
		tried, _ := strconv.ParseUint(r.Header.Get(tokenHeader), 10, 64) // zero for a client's own request
		for {
			leader, err := election.Await(waiting)
			if tenure, done, ok := election.Hold(); ok {
				defer done()
				serve(w, r, tenure)
				return
			}
			switch {
			case err != nil:
			case leader.Token <= tried:
				err = fmt.Errorf("this member is not the leader, %s, which is handing over or advertises a wrong address, %q", leader.Name, leader.Address)
			default:
				if err = pass(w, r, leader, transport); err == nil {
					return
				}
			}
			if waiting.Err() != nil || errors.Is(err, hustings.ErrClosed) {
				w.Header().Set("Retry-After", "1")
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
			time.Sleep(retryPause)
		}
	})
}

// pass answers a request by way of the leader, unless it returns why it could not
// connect. Then the request is untouched.
func pass(w http.ResponseWriter, r *http.Request, leader hustings.Leader, transport http.RoundTripper) (undialled error) {
	address := leader.Address
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	base, err := url.Parse(address)
	if err != nil || base.Host == "" {
		http.Error(w, fmt.Sprintf("the leader, %s, advertises %q, which is not a URL", leader.Name, leader.Address), http.StatusBadGateway)
		return nil
	}
	proxy := httputil.ReverseProxy{
		Transport: transport,
		Rewrite: func(p *httputil.ProxyRequest) {
			// The leader's own mux must see the path as it was before any prefix was stripped.
			asked, _ := url.ParseRequestURI(r.RequestURI)
			asked = cmp.Or(asked, r.URL)
			p.Out.URL.Path, p.Out.URL.RawPath = asked.Path, asked.RawPath
			p.SetURL(base)
			p.Out.Host, p.Out.Header["X-Forwarded-For"] = r.Host, r.Header["X-Forwarded-For"]
			p.SetXForwarded()
			p.Out.Header.Set(tokenHeader, strconv.FormatUint(leader.Token, 10))
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
				undialled = fmt.Errorf("the leader, %s, cannot be reached: %w", leader.Name, err)
				return
			}
			http.Error(w, fmt.Sprintf("the leader, %s, did not answer: %v", leader.Name, err), http.StatusBadGateway)
		},
	}
	attempt := r.WithContext(r.Context())
	attempt.Body = io.NopCloser(r.Body) // a failed dial closes it
	proxy.ServeHTTP(w, attempt)
	return undialled
}
