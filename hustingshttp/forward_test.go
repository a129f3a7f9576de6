package hustingshttp_test

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingshttp"
	"github.com/hustings/hustings/hustingstest"
)

// web is three members in a bubble, and the network between their servers.
type web struct {
	*hustingstest.Cluster
	elections map[string]*hustings.Election
	servers   map[string]http.Handler
	faults    map[string]error // by host
	served    int
}

func inWeb(t *testing.T, advertise func(name string) string, test func(*testing.T, *web)) {
	synctest.Test(t, func(t *testing.T) {
		w := &web{
			Cluster:   hustingstest.New(hustingstest.Config{}),
			elections: map[string]*hustings.Election{}, servers: map[string]http.Handler{}, faults: map[string]error{},
		}
		defer w.Close()
		for _, name := range []string{"a", "b", "c"} {
			election, err := w.Node(name).Election("api", hustings.WithAdvertise(advertise(name)))
			if err != nil {
				t.Fatal(err)
			}
			w.elections[name] = election
			w.servers[name] = http.StripPrefix("/api", hustingshttp.Forward(election, w, func(out http.ResponseWriter, r *http.Request, _ hustings.Tenure) {
				w.served++
				body, _ := io.ReadAll(r.Body)
				fmt.Fprintf(out, "%s did %s%s with %s", name, r.Host, r.URL.RequestURI(), body)
			}))
			go func() {
				_ = election.Lead(t.Context(), func(ctx context.Context, _ hustings.Tenure) error { <-ctx.Done(); return nil })
			}()
		}
		test(t, w)
	})
}

func (w *web) RoundTrip(r *http.Request) (*http.Response, error) {
	if fault := w.faults[r.URL.Host]; fault != nil {
		r.Body.Close()
		return nil, fault
	}
	arrived, answer := httptest.NewRequestWithContext(r.Context(), r.Method, r.URL.RequestURI(), r.Body), httptest.NewRecorder()
	arrived.Header, arrived.Host = r.Header, r.Host
	w.servers[r.URL.Host].ServeHTTP(answer, arrived)
	return answer.Result(), nil
}

func (w *web) expect(t *testing.T, member string, code int, text string) {
	t.Helper()
	answer := httptest.NewRecorder()
	w.servers[member].ServeHTTP(answer, httptest.NewRequest(http.MethodPost, "/api/x%2Fy?z=1", strings.NewReader("this")))
	if answer.Code != code || !strings.Contains(answer.Body.String(), text) {
		t.Errorf("%s answered %d %s, want %d %s", member, answer.Code, answer.Body, code, text)
	}
}

func ownName(name string) string { return name }

func TestARequestWaitsOutAFailoverAndArrivesUnchanged(t *testing.T) {
	inWeb(t, ownName, func(t *testing.T, w *web) {
		w.expect(t, "c", 200, "a did example.com/x%2Fy?z=1 with this")
		w.faults["a"] = &net.OpError{Op: "dial", Err: syscall.ECONNREFUSED}
		w.Partition("a")
		w.expect(t, "c", 200, "b did example.com/x%2Fy?z=1 with this")
		w.expect(t, "a", 503, "no leader: 2 of 3 voters unreachable")
		if w.served != 2 {
			t.Errorf("%d requests were served", w.served)
		}
	})
}

func TestARequestThatMayHaveArrivedIsNotSentAgain(t *testing.T) {
	inWeb(t, ownName, func(t *testing.T, w *web) {
		w.faults["a"] = io.ErrUnexpectedEOF
		time.AfterFunc(3*time.Second, w.elections["a"].Resign)
		w.expect(t, "c", 502, "the leader, a, did not answer")
	})
}

func TestAWrongAddressDoesNotSendARequestRoundInCircles(t *testing.T) {
	inWeb(t, func(string) string { return "http://c" }, func(t *testing.T, w *web) {
		w.expect(t, "b", 503, "advertises")
	})
}

func TestAnAddressThatIsNoURLIsNamed(t *testing.T) {
	for _, address := range []string{"", "<b>a b</b>"} {
		inWeb(t, func(string) string { return address }, func(t *testing.T, w *web) {
			w.expect(t, "b", 502, fmt.Sprintf("advertises %q, which is not a URL", address))
		})
	}
}
