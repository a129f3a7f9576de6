//go:build browser

package browsertest

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"os"
	"strconv"
	"testing"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/hustingshttp"
	"github.com/hustings/hustings/hustingstest"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

// crowd starts a cluster where a and b share the keys of "tenants", and b leads 200
// elections and one with an odd name. It returns the addresses of a's dashboard and c's.
func crowd(tb testing.TB, keys int, ttl time.Duration) (a, c string) {
	cluster := hustingstest.New(hustingstest.Config{TTL: ttl})
	tb.Cleanup(cluster.Close)
	must := func(err error) {
		if err != nil {
			tb.Fatal(err)
		}
	}
	names := []string{oddName}
	for i := range 200 {
		names = append(names, fmt.Sprintf("job-%03d", i))
	}
	for _, name := range names {
		election, err := cluster.Node("b").Election(name, hustings.WithAdvertise(hostile))
		must(err)
		go func() {
			_ = election.Lead(tb.Context(), func(ctx context.Context, _ hustings.Tenure) error { <-ctx.Done(); return nil })
		}()
	}
	list := make([]string, keys)
	for i := range list {
		list[i] = strconv.Itoa(i)
	}
	var sets []*hustings.Shards
	for _, name := range []string{"a", "b"} {
		set, err := cluster.Node(name).Shards("tenants")
		must(err)
		sets = append(sets, set)
		go func() {
			_ = set.Lead(tb.Context(), func(ctx context.Context, _ string, _ hustings.Tenure) error { <-ctx.Done(); return nil })
		}()
	}
	// The keys come in steps, as three members and a browser share this machine.
	for listed := 0; listed < keys; {
		listed = min(listed+10_000, keys)
		must(errors.Join(sets[0].Set(list[:listed]), sets[1].Set(list[:listed])))
		again, deadline := time.Tick(20*time.Millisecond), time.After(testcluster.Patience)
		for sets[0].Status().Owned+sets[1].Status().Owned < listed {
			select {
			case <-again:
			case <-deadline:
				tb.Fatalf("the keys found no owners: %+v", sets[0].Status())
			}
		}
	}
	address := func(name string) string {
		server := httptest.NewServer(hustingshttp.Handler(cluster.Node(name)))
		tb.Cleanup(server.Close)
		return server.URL
	}
	return address("a"), address("c")
}

const oddName = `<img/src>&#?%+é`

func TestDashboardListsAndSearchesElectionsAndShardSets(t *testing.T) {
	a, c := crowd(t, 1000, 2*time.Second)
	p := newPage(t, false)
	p.open(a)
	p.sees(".shards", "tenants: 1,000 of 1,000 keys owned")
	p.sees(".shards .spread", "a500b500")

	p.open(c)
	p.sees("#leader", "201 of 201 elections led")
	p.sees(".listing tbody", "job-018b")
	p.click("#on")
	p.until(`$(".listing a").textContent === "job-019" && $$(".listing a").length === 20`)
	p.click("#back")
	p.sees(".listing a", oddName)

	p.retype("search", "TEN")
	p.sees("#totals", "0 elections, 0 with a leader, and 1 shard set match “TEN”")
	p.sees(".set", "1,000 keys owned by 2 membersa500b500")
	p.sees("#leader", "201 of 201")
	p.retype("search", "&#")
	p.until(`$$(".listing a").length === 1 && $("#on").disabled && $(".listing td:last-child").textContent === %q && !$("img")`, hostile)
	p.open(eval[string](p, `$(".listing a").href`))
	p.sees(".masthead", "Election "+oddName)
	p.sees("#leader", "b leads")
}

func TestDashboardOfRunWithShards(t *testing.T) {
	spec := local.Spec{Binary: os.Args[0], Size: 3, TTL: time.Second, Flags: []string{"--shards", "6"}, Command: []string{"sleep", "600"}}
	cluster, p := testcluster.Start(t, spec), newPage(t, false)
	cluster.Until("a", func(status.Report) bool { return true })
	p.open("http://" + cluster.Member("a").HTTP)
	p.sees("#leader", "6 of 6 keys owned")
	p.sees(".shards", "a2b2c2")
	cluster.Must(cluster.Member("b").Kill())
	cluster.Must(cluster.Member("c").Kill())
	p.sees("#leader", "The owners are not known")
	p.until(`!$(".shards .spread")`)
}

// BenchmarkDashboard measures, beside 100,000 keys, from asking for the page until it
// has drawn its list, and from a change of the search until it has drawn the answer.
func BenchmarkDashboard(b *testing.B) {
	a, _ := crowd(b, 100_000, 10*time.Second)
	p := newPage(b, false)
	p.open(a)
	p.sees(".shards", "100,000 of 100,000 keys owned")
	var times []float64
	for b.Loop() {
		p.open(a)
		p.until(`$(".shards") && $(".listing a")`)
		opened := eval[float64](p, painted+`.then(() => performance.now())`)
		eval[bool](p, `(f => (f.value = "tenants", window.typed = performance.now(), f.dispatchEvent(new Event("input"))))($("[name=search]"))`)
		p.sees(".set", "100,000 keys")
		times = append(times, opened, eval[float64](p, painted+`.then(() => performance.now() - window.typed)`))
	}
	report(b, times, time.Second)
}
