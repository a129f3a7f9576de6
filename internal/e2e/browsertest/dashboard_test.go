//go:build browser

package browsertest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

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

// The page must drop its claim when the lease ends, which is before its request times out.
func TestAFrozenLeadersPageDoesNotVouchPastTheLease(t *testing.T) {
	cluster, p := testcluster.Start(t, local.Spec{Binary: os.Args[0], Size: 3, TTL: time.Second}), newPage(t, true)
	leader := cluster.Member(cluster.Elected(0).Member)
	p.open("http://" + leader.HTTP)
	p.sees("#leader", leader.Name+" leads")
	eval[bool](p, `!new MutationObserver(() => { window.warned ||= $("#pulse").textContent.includes("Waiting") && !$("[data-standing=leader]") }).observe($("#pulse"), {childList: true})`)
	cluster.Must(leader.Freeze())
	p.sees("#pulse", "Lost")
	p.until(`window.warned && $("#leader").textContent === "%s led when last heard"`, leader.Name)
	p.until(`$("#leader .icon").hasAttribute("hidden") && !$(".mesh .crown, [data-standing=leader], [data-led]") && $(".lease").hidden`)
}

func TestADoubleClickIsOneActionAndARefusalMovesNothing(t *testing.T) {
	demo, p := serve(t, "demo", "--ui"), newPage(t, true)
	p.open(demo)
	p.leaderOtherThan("")
	// Both clicks are sent before the page can hear of the first.
	const click = `$('[aria-label="Kill %s"]').dispatchEvent(new MouseEvent("click", {detail: %d}))`
	const places = `$$(".actions button").map(b => (r => [r.x + scrollX, r.y + scrollY])(b.getBoundingClientRect())).join()`
	before := eval[string](p, places)
	eval[bool](p, fmt.Sprintf(click+" && "+click, "e", 1, "e", 2))
	p.sees("#changes", "e was killed")
	p.until(`performance.getEntriesByType("resource").filter(e => e.name.endsWith("/kill")).length === 1 && !$("#refusal").textContent`)
	eval[bool](p, fmt.Sprintf(click+" && "+click, "d", 1, "d", 1))
	p.sees("#refusal", "could not kill d")
	if after := eval[string](p, places); after != before {
		t.Errorf("the buttons moved from %s to %s", before, after)
	}
}

// standIn serves the dashboard under a prefix, with the given answer for its status.
func standIn(t *testing.T, answer http.HandlerFunc) string {
	routes := http.NewServeMux()
	routes.Handle("GET /behind/a/proxy/{$}", dashboard.Page(dashboard.Data{}))
	routes.HandleFunc("GET /behind/a/proxy/v1/status", answer)
	routes.HandleFunc("GET /behind/a/proxy/v1/elections", reply(status.Listing{}.Sorted()))
	server := httptest.NewServer(routes)
	t.Cleanup(server.Close)
	return server.URL + "/behind/a/proxy/"
}

func reply[T status.Report | status.Listing](value T) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(value) }
}

func TestDashboardOfAnArbiter(t *testing.T) {
	report := status.Report{
		Name: "a", Election: "jobs", Arbiter: "kubernetes", Leader: new(hostile), LeaderAddress: hostile, Token: new(uint64(7)),
		TTLMs: 15000, Warnings: []string{hostile},
	}
	p := newPage(t, false)
	p.open(standIn(t, reply(report)))
	p.sees("#leader", hostile+" leads")
	p.sees(".leader", "Serves at"+hostile)
	p.sees(".leader", "Ratified bykubernetes")
	p.until(`$(".members").hidden && $(".lease").hidden && $(".reach").hidden && !$("img")`)

	report.Members = []status.Member{{Name: hostile, Role: status.Leader, Reachable: true}, {Name: "a", Role: status.Candidate, Reachable: true, Healthy: true}}
	p.open(standIn(t, reply(report)))
	p.until(`$(".members thead")?.textContent === "MemberStandingPriorityProblem" && $$(".members tbody tr").length === 2`)
	p.until(`$(".reach").hidden && !$(".terms").checkVisibility() && !/undefined|null|NaN/.test($("body").innerText) && !$("img")`)
}

func TestAnotherServersAnswerIsNotTakenForAReport(t *testing.T) {
	p := newPage(t, true)
	for _, body := range []string{`{"status":"ok"}`, `null`, `[]`, ``, `<html><form>Log in</form></html>`} {
		p.open(standIn(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) }))
		p.sees("#lost", "something else answers in its place")
		p.until(`$("#pulse").textContent.includes("Lost") && $(".board").hidden`)
	}
	p.open(standIn(t, http.RedirectHandler("/login", http.StatusFound).ServeHTTP))
	p.sees("#lost", "a proxy redirects")
}

func TestFifteenLongNamesAreReadableOnAPhone(t *testing.T) {
	report := status.Report{Election: "jobs", Arbiter: "quorum"}
	for i := range 15 {
		report.Members = append(report.Members, status.Member{
			Name: fmt.Sprintf("scheduler-%d.eu-west.production.example-%d", i%3, i), Voter: true, Problem: "connection refused by the other side",
		})
	}
	p := newPage(t, false)
	p.do(chromedp.EmulateViewport(360, 700))
	for _, size := range []int{15, 6, 3} {
		report.Members = report.Members[:size]
		p.open(standIn(t, reply(report)))
		p.until(`new Set($$(".seat .name").map(e => e.textContent)).size === %d`, size)
		p.until(`$$(".legend li").filter((e, i) => e.textContent.includes($$(".members tbody th")[i].textContent)).length === %d`, size)
		p.until(`$$("td, th, .legend li, .mesh text").every(e => (r => r.left >= 0 && r.right <= 360)(e.getBoundingClientRect()))`)
		p.until(`$$("[data-label=Problem]").every(e => e.checkVisibility())`)
		p.until(`(all => all.every((a, i) => all.slice(0, i).every(b => a.right <= b.left || b.right <= a.left || a.bottom <= b.top || b.bottom <= a.top)))(
			$$(".mesh text").map(e => e.getBoundingClientRect()))`)
	}
}

func TestDashboardShowsWhoVotesAndAChangeOfTerms(t *testing.T) {
	cluster, p := testcluster.Start(t, local.Spec{Binary: os.Args[0], Size: 3, TTL: time.Second}), newPage(t, false)
	cluster.Elected(0)
	guest, err := cluster.Add("guest")
	cluster.Must(err)
	guest.Voters, guest.Flags = []string{}, []string{"--join", cluster.Member("a").Address}
	cluster.Must(guest.Start())
	p.open("http://" + cluster.Member("a").HTTP)
	p.until(`$$("[data-label=Votes]").map(e => e.textContent).join() === "yes,yes,yes,no" && $$(".seat").length === 3`)

	restart := func(flags ...string) {
		c := cluster.Member("c")
		cluster.Must(c.Stop(cluster.Context()))
		c.Voters, c.Flags = []string{"a", "b", "c"}, flags
		cluster.Must(c.Start())
	}
	restart("--ttl", "2s")
	p.sees(".terms", "In forcea, b, c, with a TTL of 1 s")
	p.sees(".terms", "Settings of ca, b, c, with a TTL of 2 s")
	p.sees(".terms", "Waits fora, b")
	restart()
	p.until(`!$(".terms").checkVisibility()`)
}
