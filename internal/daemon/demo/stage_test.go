//go:build unix

package demo

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/hustings/hustings/internal/common/page"
	"github.com/hustings/hustings/internal/daemon/demo/local"
)

func TestServeRefusesOtherSitesAndCleansUp(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	listener, err := page.Listen("127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- Serve(ctx, local.Spec{Size: 1}, listener, io.Discard) }()
	for _, c := range []struct {
		method, path, origin string
		status               int
	}{
		{http.MethodPost, "a/kill", "http://other.example", http.StatusForbidden},
		{http.MethodGet, "a/kill", "", http.StatusMethodNotAllowed},
		{http.MethodPost, "1/kill", "", http.StatusNotFound},
		{http.MethodPost, "a/explode", "", http.StatusNotFound},
		{http.MethodPost, "a/kill", "", http.StatusNoContent}, // so none of those killed it
		{http.MethodPost, "a/kill", "", http.StatusConflict},
		{http.MethodPost, "a/restore", "", http.StatusNoContent},
		{http.MethodPost, "a/freeze", "", http.StatusNoContent},
	} {
		request, err := http.NewRequestWithContext(ctx, c.method, "http://"+listener.Addr().String()+"/api/members/"+c.path, nil)
		if err != nil {
			t.Fatal(err)
		}
		request.Header.Set("Origin", c.origin)
		response, err := http.DefaultClient.Do(request)
		if err != nil {
			t.Fatal(err)
		}
		if response.Body.Close(); response.StatusCode != c.status {
			t.Errorf("%+v: got %d", c, response.StatusCode)
		}
	}
	stop()
	if err := <-ended; err != nil {
		t.Error(err)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}

func TestRestoringOneMemberLeavesAnotherCutOff(t *testing.T) {
	cluster, err := local.New(local.Spec{Size: 3, Relays: true})
	if err != nil {
		t.Fatal(err)
	}
	defer cluster.Close()
	s := &stage{cluster: cluster, cutOff: map[string]bool{}}
	for _, press := range [][2]string{{"a", "cut"}, {"b", "cut"}, {"a", "restore"}} {
		request := httptest.NewRequest(http.MethodPost, "/", nil)
		request.SetPathValue("name", press[0])
		request.SetPathValue("action", press[1])
		s.act(httptest.NewRecorder(), request)
	}
	if ab, ac, bc := cluster.IsCut("a", "b"), cluster.IsCut("a", "c"), cluster.IsCut("b", "c"); !ab || ac || !bc {
		t.Errorf("cut: a-b %v, a-c %v, b-c %v", ab, ac, bc)
	}
}
