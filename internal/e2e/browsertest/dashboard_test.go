//go:build browser

package browsertest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/dashboard"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

// leaderOtherThan waits for the dashboard to name a new leader.
func (p *page) leaderOtherThan(old string) string {
	p.Helper()
	p.until(`/^[a-e] leads$/.test($("#leader")?.textContent) && (window.leader = $("#leader").textContent[0]) !== %q`, old)
	return eval[string](p, "window.leader")
}

func TestDemoFailsOverAtThePressOfAButton(t *testing.T) {
	demo, p := serve(t, "demo", "--ui"), newPage(t, false)
	p.open(demo)
	for _, fault := range [][2]string{{"Kill", "killed"}, {"Freeze", "frozen"}, {"Cut off", "cut off"}} {
		p.until(`$$(".link").length === 10 && !$(".link.silent, .link.one-way")`)
		old := p.leaderOtherThan("")
		p.click(`[aria-label="` + fault[0] + " " + old + `"]`)
		successor := p.leaderOtherThan(old)
		p.sees("#changes", old+" was "+fault[1])
		p.sees("#changes li", successor+" leads")
		p.until(`$$(".link.silent").length === 4 && $(".seat[data-standing='%s'] .name").textContent === %q`, fault[1], old)
		p.click(`[aria-label="Restore ` + old + `"]`)
	}
	p.until(`!$(".link.silent")`)
}

func TestDashboardFollowsItsNodeAndSaysWhenItIsLost(t *testing.T) {
	cluster, p := testcluster.Start(t, local.Spec{Binary: os.Args[0], Size: 3, TTL: time.Second}), newPage(t, true)
	old := cluster.Elected(0).Member
	others := map[string][2]string{"a": {"b", "c"}, "b": {"a", "c"}, "c": {"a", "b"}}[old]
	watched := cluster.Member(others[1])
	cluster.Until(watched.Name, func(r status.Report) bool { return r.Leader != nil })
	p.open("http://" + watched.HTTP)
	p.sees("#leader", old+" leads")
	p.sees(".lease", "left of a 1 s lease")
	p.sees(".leader", "Next in line"+others[0])

	cluster.Must(cluster.Member(old).Kill())
	p.leaderOtherThan(old)
	p.sees("tbody", "unreachable")

	cluster.Must(watched.Freeze())
	p.sees("#lost", "lost its node: it does not answer")
	p.until(`$(".lease").hidden && !/^. leads$/.test($("#leader").textContent)`)
	cluster.Must(cluster.Member(others[0]).Kill())
	cluster.Must(watched.Wake())
	p.until(`$("#lost").textContent === "" && $("#leader").textContent === "Nobody leads"`)
	p.sees("#reason", "2 of 3 voters unreachable")
}

func TestDashboardOfAnArbiterWithoutMembers(t *testing.T) {
	report := status.Report{Name: "a", Arbiter: "kubernetes", Leader: new(hostile), Token: new(uint64(7)), TTLMs: 15000, Warnings: []string{hostile}}
	routes := http.NewServeMux()
	routes.Handle("GET /behind/a/proxy/{$}", dashboard.Page(dashboard.Data{}))
	routes.HandleFunc("GET /behind/a/proxy/v1/status", func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(report) })
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	p := newPage(t, false)
	p.open(server.URL + "/behind/a/proxy/")
	p.sees("#leader", hostile+" leads")
	p.sees(".leader", "Ratified bykubernetes")
	p.until(`$(".members").hidden && $(".lease").hidden && $(".reach").hidden && !$("img")`)
}
