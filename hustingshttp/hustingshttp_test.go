package hustingshttp_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/hustingshttp"
	"github.com/hustings/hustings/status"
)

func get(node *hustings.Node, path string) *httptest.ResponseRecorder {
	mux, answer := http.NewServeMux(), httptest.NewRecorder()
	mux.Handle("/h/", http.StripPrefix("/h", hustingshttp.Handler(node)))
	mux.Handle("/slash/", http.StripPrefix("/slash/", hustingshttp.Handler(node)))
	mux.Handle("/whole/", hustingshttp.Handler(node))
	mux.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	return answer
}

func expect(t *testing.T, node *hustings.Node, path string, code int, text string) {
	t.Helper()
	if answer := get(node, path); answer.Code != code || !strings.Contains(answer.Body.String(), text) {
		t.Errorf("%s answered %d %.200s, want %d %s", path, answer.Code, answer.Body, code, text)
	}
}

func TestTheRoutesAnswerForTheElectionThatIsNamed(t *testing.T) {
	inWeb(t, ownName, func(t *testing.T, w *web) {
		time.Sleep(2 * driver.DefaultTTL)
		a := w.Node("a")
		expect(t, a, "/h/leader", 200, "leading")
		expect(t, a, "/slash/leader", 200, "leading")
		expect(t, a, "/whole/leader", 404, "http.StripPrefix")
		for _, route := range []string{"/h/", "/h/leader", "/h/v1/status", "/h/v1/watch"} {
			expect(t, a, route+"?election=other", 404, `no such election: "other"`)
			for _, query := range []string{"election=", "election=api&election=other", "election=%zz", "election=x;y"} {
				expect(t, a, route+"?"+query, 400, "name one election")
			}
		}
		if _, err := a.Election("other"); err != nil {
			t.Fatal(err)
		}
		expect(t, a, "/h/leader", 400, "add ?election=NAME")
		expect(t, a, "/h/leader?election=api", 200, "leading")
		expect(t, a, "/h/leader?election=other", 503, "not leading")
		expect(t, a, "/h/readyz", 200, "ready")
	})
}

func TestLeaderAnswers503OnceADrainBegins(t *testing.T) {
	inWeb(t, ownName, func(t *testing.T, w *web) {
		time.Sleep(2 * driver.DefaultTTL)
		_, done, _ := w.elections["a"].Hold()
		defer done()
		w.elections["a"].Resign()
		expect(t, w.Node("a"), "/h/leader", 503, "leading, but draining: leadership resigned")
	})
}

func TestPagesAddUpToTheListing(t *testing.T) {
	inWeb(t, ownName, func(t *testing.T, w *web) {
		for _, name := range []string{"b1", "B2", "c", "d"} {
			election, err := w.Node("b").Election(name)
			if err != nil {
				t.Fatal(err)
			}
			go election.Lead(t.Context(), func(ctx context.Context, _ hustings.Tenure) error { //nolint:errcheck // it ends with the test
				<-ctx.Done()
				return ctx.Err()
			})
		}
		for _, name := range []string{"b1", "bz"} {
			if _, err := w.Node("b").Shards(name); err != nil {
				t.Fatal(err)
			}
		}
		time.Sleep(2 * driver.DefaultTTL)
		for query, want := range map[string][]string{
			"limit=2":          {"B2 api", "b1 b1= bz=", "c d"},
			"limit=2&filter=b": {"B2 b1 b1=", "bz="},
			"filter=none":      {""},
		} {
			var pages []string
			for after := new(""); after != nil; {
				var page struct {
					status.Listing
					Next *string
				}
				if err := json.Unmarshal(get(w.Node("c"), "/h/v1/elections?after="+*after+"&"+query).Body.Bytes(), &page); err != nil {
					t.Fatal(err)
				}
				var names []string
				for _, election := range page.Elections {
					names = append(names, election.Election)
				}
				for _, set := range page.ShardSets {
					names = append(names, set.Set+"=")
				}
				pages, after = append(pages, strings.Join(names, " ")), page.Next
			}
			if !slices.Equal(pages, want) {
				t.Errorf("%s gave %q, want %q", query, pages, want)
			}
		}
		expect(t, w.Node("c"), "/h/v1/elections?limit=1001", 400, "from 1 to 1000")
	})
}

// hanging is an arbiter that has no elections.
type hanging struct {
	driver.Arbiter
	hung atomic.Bool
}

func (*hanging) Member() driver.Member       { return driver.Member{Name: "a"} }
func (*hanging) Close() error                { return nil }
func (*hanging) Refusals() map[string]uint64 { return nil }
func (h *hanging) Alive() bool               { return !h.hung.Load() }

func TestHealthFailsWhenTheMemberHangs(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var arbiter hanging
		node, err := hustings.Open(&arbiter)
		if err != nil {
			t.Fatal(err)
		}
		defer node.Close()
		expect(t, node, "/h/healthz", 200, "alive")
		arbiter.hung.Store(true)
		expect(t, node, "/h/healthz", 503, "stalled")
	})
}
