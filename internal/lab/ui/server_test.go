package ui

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/hustings/hustings/internal/lab/ui/scene"
)

func post(ctx context.Context, routes http.Handler, route, body string) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	routes.ServeHTTP(answer, httptest.NewRequestWithContext(ctx, http.MethodPost, "/api/"+route, strings.NewReader(body)))
	return answer
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// packed returns a file as the page sends it.
func packed(name, text string) string {
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return string(must(json.Marshal(upload{Name: name, Gzip: zipped.Bytes()})))
}

func TestEverythingOfferedRuns(t *testing.T) {
	routes, c := must(New()), must(newCatalogue())
	for _, f := range c.Families {
		for _, a := range c.Algorithms {
			offer, offered := f.Offers[a.Name]
			if f.Name == a.Family && !offered {
				t.Errorf("%s is not offered on its own family, %s", a.Name, f.Name)
			}
			for _, traversal := range append(offer.Traversals, "") {
				body := fmt.Sprintf(`{"setup": {"algorithm": %q, "topology": "%s:%s", "traversal": %q}}`, a.Name, f.Name, f.Size, traversal)
				answer := post(t.Context(), routes, "run", body)
				var run scene.Scene
				if ran := json.Unmarshal(answer.Body.Bytes(), &run) == nil && run.Result.OK; ran != offered {
					t.Errorf("%s: offered %v, answered %.200s", body, offered, answer.Body)
				}
			}
		}
	}
}

func TestUploadIsOfferedWhatFitsIt(t *testing.T) {
	var file described
	answer := post(t.Context(), must(New()), "network", packed("parts.dot", "digraph { a -> b -> c; d -> e }"))
	must(0, json.Unmarshal(answer.Body.Bytes(), &file))
	if tree := file.Offers["tree"]; file.Nodes != 5 || !tree.Undirected || !tree.LargestComponent || slices.Contains(slices.Collect(maps.Keys(file.Offers)), "hs") {
		t.Errorf("described as %+v", file)
	}
}

func TestRefusals(t *testing.T) {
	path := filepath.Join(t.TempDir(), "ring.edgelist")
	must(0, os.WriteFile(path, []byte("1 2\n2 3\n3 1\n"), 0o600))
	on := func(topology string) string {
		return fmt.Sprintf(`{"setup": {"algorithm": "ghs", "topology": %q}}`, topology)
	}
	routes := must(New())
	for _, c := range []struct {
		name, route, body string
		status            int
		cause             string
	}{
		{"a path to run on", "run", on(path), 422, "ring:N"},
		{"a path to check on", "check", on(path), 422, "ring:N"},
		{"a path to compare on", "compare", fmt.Sprintf(`{"family": %q}`, path), 422, "ring:N"},
		{"a path as a file's name", "network", fmt.Sprintf(`{"name": %q}`, path), 422, "damaged"},
		{"many nodes", "run", on("grid:1000x1000"), 422, "20000 nodes"},
		{"many dimensions", "check", on("hypercube:20"), 422, "20000 nodes"},
		{"many edges", "run", on("complete:1000"), 422, "250000 edges"},
		{"a large request", "run", strings.Repeat(" ", maxBody+1), 413, "2 MiB"},
		{"a file that unpacks to too much", "network", packed("bomb.csv", strings.Repeat("a", maxUpload+1)), 422, "1 MiB"},
		{"a malformed file", "network", packed("bad.gml", "graph [ node ["), 422, "bad.gml"},
		{"a large sweep", "compare", `{"sizes": [2048, 2049]}`, 422, "limit of 4096 nodes"},
		{"a long sweep", "compare", `{"sizes": [4], "seeds": 5000}`, 422, "limit is 5000"},
		{"an unknown key", "run", `{"trace": "x"}`, 400, `"trace"`},
		{"no JSON", "run", `{`, 400, "cannot be read"},
		{"a bad fault", "run", `{"setup": {"algorithm": "hs", "crash": ["99@0"]}}`, 422, "no process has id 99"},
	} {
		if answer := post(t.Context(), routes, c.route, c.body); answer.Code != c.status || !strings.Contains(answer.Body.String(), c.cause) {
			t.Errorf("%s: got %d %.300q, want %d and %q", c.name, answer.Code, answer.Body, c.status, c.cause)
		}
	}
}

func TestDroppedRequestEndsItsContext(t *testing.T) {
	ctx, drop := context.WithCancel(t.Context())
	ended := make(chan error)
	server := httptest.NewServer(endpoint(make(chan struct{}, 1), func(ctx context.Context, _ int) (int, error) {
		drop()
		<-ctx.Done()
		ended <- context.Cause(ctx)
		return 0, nil
	}))
	defer server.Close()
	if response, err := server.Client().Do(must(http.NewRequestWithContext(ctx, http.MethodPost, server.URL, strings.NewReader("1")))); err == nil {
		response.Body.Close()
	}
	if cause := <-ended; cause != context.Canceled { //nolint:errorlint // nothing wraps it
		t.Errorf("the work ended because %v", cause)
	}
}

func TestWorkStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var long request
	long.Setup.Algorithm, long.Setup.Topology = "lelann", "ring:20000"
	if _, err := run(ctx, long); err == nil {
		t.Error("a run of 400 million messages went on")
	}
	long.Setup.Topology, long.Check.NoReduction = "ring:12", true
	if checked, err := check(ctx, long); err != nil || checked.Report.Verdict != "unknown" {
		t.Errorf("a check went on: %+v, %v", checked, err)
	}
}

func TestRequestsTakeTurnsAndRunOutOfTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		working := make(chan struct{}, 3)
		slow := endpoint(make(chan struct{}, 2), func(ctx context.Context, _ int) (int, error) {
			working <- struct{}{}
			<-ctx.Done()
			return 0, context.Cause(ctx)
		})
		answers := make(chan string)
		for range 3 {
			go func() { answers <- post(t.Context(), slow, "run", "1").Body.String() }()
		}
		if synctest.Wait(); len(working) != 2 {
			t.Errorf("%d requests are at work, with 2 turns", len(working))
		}
		for range 3 {
			if answer := <-answers; !strings.Contains(answer, "limit of 30s") {
				t.Errorf("answered %q", answer)
			}
		}
	})
}
