package service

import (
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/internal/daemon/config"
)

func TestHealthChangesOnlyAfterEnoughResultsInARow(t *testing.T) {
	for results, want := range map[string]string{
		"+--+--+": "+++++++",
		"+---+++": "+++---+",
		"-++-+++": "------+",
	} {
		v, got := verdict{problem: errNotProbed}, ""
		for _, result := range results {
			v.take(map[rune]error{'-': errors.New("down")}[result], 3)
			got += map[bool]string{true: "+", false: "-"}[v.problem == nil]
		}
		if got != want {
			t.Errorf("results %s gave %s, want %s", results, got, want)
		}
	}
}

func TestAHealthURLMustAnswer2xxItselfAndInTime(t *testing.T) {
	routes := http.NewServeMux()
	routes.HandleFunc("/well", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNoContent) })
	routes.Handle("/moved", http.RedirectHandler("/well", http.StatusFound))
	routes.HandleFunc("/hung", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	server := httptest.NewServer(routes)
	defer server.Close()

	if err := fetch(t.Context(), server.URL+"/well", time.Minute); err != nil {
		t.Error(err)
	}
	if err := fetch(t.Context(), server.URL+"/moved", time.Minute); err == nil || err.Error() != "answered 302 Found" {
		t.Errorf("got %v", err)
	}
	err := fetch(t.Context(), server.URL+"/hung?key=private", 50*time.Millisecond)
	if err == nil || !strings.Contains(err.Error(), "timed out after 50ms") || strings.Contains(err.Error(), "private") {
		t.Errorf("got %v", err)
	}
}

func TestAFloodOfHooksDropsTheOldestAndNeverBlocks(t *testing.T) {
	h := newHooks(&config.Config{}, slog.New(slog.DiscardHandler))
	const extra = 10
	for token := range uint64(mostWaitingHooks + extra) {
		h.add(hookCall{line: "true", leader: hustings.Leader{Token: token}})
	}
	for want := range uint64(mostWaitingHooks) {
		if got := (<-h.waiting).leader.Token; got != want+extra {
			t.Fatalf("got call %d, want %d", got, want+extra)
		}
	}
}
