//go:build linux

package runtest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/status"
)

// drainsUntilTold is a command that outlasts its TERM until the file "drained" exists.
const drainsUntilTold = `trap 'echo draining; until [ -e drained ]; do sleep 0.05; done; exit' TERM; work`

// get returns an answer's code and body, or else the error.
func (r *rig) get(url string) string {
	response, err := (&http.Client{Timeout: 5 * time.Second}).Get(url)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body) // a part of it will not match
	return fmt.Sprintf("%d %s", response.StatusCode, body)
}

func (r *rig) answers(url, want string) {
	r.tb.Helper()
	if got := r.get(url); !strings.HasPrefix(got, want) {
		r.tb.Fatalf("%s answered %q, want %q", url, got, want)
	}
}

// serveAs stands in for each member's service, which answers with its name once ready
// is set. It returns their addresses, by name.
func (r *rig) serveAs(ready *atomic.Bool) map[string]string {
	addresses := map[string]string{}
	for _, m := range r.Members() {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
			if request.URL.Path == "/ready" && !ready.Load() {
				w.WriteHeader(http.StatusInternalServerError)
			}
			fmt.Fprint(w, m.Name)
		}))
		r.tb.Cleanup(server.Close)
		addresses[m.Name] = server.Listener.Addr().String()
		m.Flags = append([]string{"--ready-url", server.URL + "/ready", "--health-interval", "100ms"}, m.Flags...)
	}
	return addresses
}

func TestLeaderAnswers200OnlyWhileReadyAndNotDraining(t *testing.T) {
	t.Parallel()
	var ready atomic.Bool
	r := prepare(t, local.Spec{Size: 3}, drainsUntilTold)
	r.serveAs(&ready)
	first := r.begin()
	url := "http://" + first.HTTP + "/leader"
	for range 2 {
		ready.Store(false)
		r.Until(first.Name, func(s status.Report) bool { return strings.Contains(s.NotServing, "500") })
		r.answers(url, "503 leading, but not ready: answered 500")
		ready.Store(true)
		r.Until(first.Name, func(s status.Report) bool { return s.Serving })
		r.answers(url, fmt.Sprintf("200 leading with token %d", first.token))
	}

	r.Must(first.Signal(unix.SIGTERM))
	r.Logged(first.Name, "draining")
	r.answers(url, "503 leading, but draining")
	r.touch("drained")
	r.started(first.token)
}
