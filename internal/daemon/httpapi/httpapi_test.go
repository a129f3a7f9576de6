package httpapi

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/http"
	"os"
	"reflect"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/status"
)

// fixture is the API of a member that is alone in its cluster.
type fixture struct {
	*testing.T
	election *hustings.Election
	url      string
	tasks    sync.WaitGroup
}

func start(t *testing.T, ttl time.Duration) *fixture {
	t.Parallel()
	f := &fixture{T: t}
	members, web, log := f.listen(), f.listen(), slog.New(slog.DiscardHandler)
	node, err := hustings.Start(hustings.Config{
		Name: "a", Peers: map[string]string{"a": members.Addr().String()}, Listener: members, TTL: ttl, Logger: log,
	})
	f.must(err)
	f.election, err = node.Election("jobs")
	f.must(err)
	routes := New(node)
	f.url = "http://" + web.Addr().String()
	f.tasks.Go(func() { Serve(t.Context(), web, routes, log) })
	t.Cleanup(func() {
		f.must(node.Close())
		f.tasks.Wait()
	})
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) listen() net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	f.must(err)
	return listener
}

// lead returns once the member leads and has renewed its lease.
func (f *fixture) lead() {
	renewed := make(chan struct{})
	announce := sync.OnceFunc(func() { close(renewed) })
	f.tasks.Go(func() {
		_ = f.election.Lead(f.Context(), func(ctx context.Context, tenure hustings.Tenure) error {
			for range 2 { // the first is counted by the time of the second
				select {
				case <-tenure.Lease().Extended():
				case <-ctx.Done():
				}
			}
			announce()
			<-ctx.Done()
			return nil
		})
	})
	<-renewed
}

func (f *fixture) open(method, path string) (code int, body io.Reader) {
	f.Helper()
	request, err := http.NewRequestWithContext(f.Context(), method, f.url+path, nil)
	f.must(err)
	response, err := (&http.Client{Timeout: 30 * time.Second}).Do(request)
	f.must(err)
	f.Cleanup(func() { response.Body.Close() })
	return response.StatusCode, response.Body
}

func (f *fixture) expect(method, path string, wantCode int, wantParts ...string) string {
	f.Helper()
	code, reader := f.open(method, path)
	body, err := io.ReadAll(reader)
	f.must(err)
	if code != wantCode {
		f.Errorf("%s %.40s: got %d, want %d", method, path, code, wantCode)
	}
	for _, part := range wantParts {
		if !strings.Contains(string(body), part) {
			f.Errorf("%s %s: no %q in:\n%s", method, path, part, body)
		}
	}
	return string(body)
}

func TestAMemberThatMayNotVoteYet(t *testing.T) {
	f := start(t, time.Hour)
	for _, method := range []string{"GET", "HEAD", "OPTIONS"} {
		f.expect(method, "/leader", 503)
	}
	f.expect("GET", "/v1/status", 200, `"is_leader":false,"leader":null,"token":null`)
	f.expect("GET", "/readyz", 503, "may not vote")
	f.expect("GET", "/metrics", 200, `hustings_is_leader{election="jobs"} 0`)
	f.expect("GET", "/", 200, `import "#dashboard/main.js"`, `{"demo":false}`)
	f.expect("GET", "/healthz", 200)
}

func TestALeader(t *testing.T) {
	f := start(t, time.Second)
	f.lead()
	for _, method := range []string{"GET", "HEAD", "OPTIONS"} {
		f.expect(method, "/leader", 200)
	}
	f.expect("GET", "/readyz", 200)
	f.expect("GET", "/v1/status", 200, `"name":"a"`, `"election":"jobs"`, `"is_leader":true,"leader":"a"`, `"chosen_by":"next-in-line"`)
	metrics := f.expect("GET", "/metrics", 200, `hustings_is_leader{election="jobs"} 1`, `hustings_leader_changes_total{election="jobs"} 1`)
	if !regexp.MustCompile(`hustings_renewal_duration_seconds_count{election="jobs"} [1-9]`).MatchString(metrics) {
		t.Errorf("no renewal is counted in:\n%s", metrics)
	}

	reference, err := os.ReadFile("../../../docs/cluster/reference.md")
	f.must(err)
	var names []string
	for _, match := range regexp.MustCompile(`# TYPE (hustings_\w+)`).FindAllStringSubmatch(metrics, -1) {
		names = append(names, match[1])
	}
	for _, object := range []reflect.Type{reflect.TypeFor[status.Report](), reflect.TypeFor[status.Member](), reflect.TypeFor[status.Change]()} {
		for field := range object.Fields() {
			names = append(names, strings.TrimSuffix(field.Tag.Get("json"), ",omitempty"))
		}
	}
	for _, name := range names {
		if !strings.Contains(string(reference), "`"+name+"`") {
			t.Errorf("%s is not in the reference", name)
		}
	}
}

func TestWatchGivesThePresentStateAndThenEachChange(t *testing.T) {
	f := start(t, time.Second)
	_, stream := f.open("GET", "/v1/watch")
	events := bufio.NewScanner(stream)
	next := func() (report status.Report) {
		t.Helper()
		for events.Scan() {
			if data, ok := strings.CutPrefix(events.Text(), "data: "); ok {
				f.must(json.Unmarshal([]byte(data), &report))
				return report
			}
		}
		t.Fatalf("the stream ended: %v", events.Err())
		return report
	}
	if first := next(); first.Name != "a" || first.Leader != nil {
		t.Errorf("got %+v", first)
	}
	f.lead()
	for !next().IsLeader {
		continue
	}
	f.election.SetHealth(errors.New("line one\n\ndata: line two"))
	for next().Members[0].Problem != "line one\n\ndata: line two" {
		continue
	}
}

func TestTheServerOnlyReadsAndHasLimits(t *testing.T) {
	f := start(t, time.Hour)
	for _, path := range []string{"/leader", "/v1/status", "/v1/watch", "/metrics"} {
		f.expect("POST", path, 405)
	}
	if code, _ := f.open("GET", "/v1/status?"+strings.Repeat("x", 2*mostHeaderBytes)); code != 431 {
		t.Errorf("a long request got %d", code)
	}
	for range mostConnections / 2 {
		if code, _ := f.open("GET", "/v1/watch"); code != 200 {
			t.Fatalf("got %d", code)
		}
	}
	f.expect("GET", "/v1/watch", 503, "already 128 watchers")
	f.expect("GET", "/healthz", 200)
}
