package hustingsprom_test

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/hustingsprom"
	"github.com/hustings/hustings/hustingstest"
	"github.com/hustings/hustings/status"
)

const settle = 5 * driver.DefaultTTL

// series are values by name and labels' values, as in "token jobs".
type series map[string]float64

// scrape also checks that the series are consistent, and in the reference.
func scrape(t *testing.T, node *hustings.Node) series {
	t.Helper()
	registry := prometheus.NewPedanticRegistry()
	registry.MustRegister(hustingsprom.Collector(node))
	families, err := registry.Gather()
	must(t, err)
	var manual []byte
	for _, page := range []string{"reference", "cron"} {
		text, err := os.ReadFile("../docs/cluster/" + page + ".md")
		must(t, err)
		manual = append(manual, text...)
	}
	all := series{}
	for _, family := range families {
		if !strings.Contains(string(manual), "`"+family.GetName()+"`") {
			t.Errorf("%s is not in the manual", family.GetName())
		}
		for _, metric := range family.GetMetric() {
			name := strings.TrimPrefix(family.GetName(), "hustings_")
			for _, label := range metric.GetLabel() {
				name += " " + label.GetValue()
			}
			all[name] = metric.GetGauge().GetValue() + metric.GetCounter().GetValue()
		}
	}
	return all
}

func expect(t *testing.T, node *hustings.Node, want series) {
	t.Helper()
	got := scrape(t, node)
	for name, value := range want {
		if have, ok := got[name]; !ok || have != value {
			t.Errorf("%s is %v (present: %v), want %v", name, have, ok, value)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func inCluster(t *testing.T, test func(*testing.T, *hustingstest.Cluster)) {
	synctest.Test(t, func(t *testing.T) {
		c := hustingstest.New(hustingstest.Config{})
		defer c.Close()
		test(t, c)
	})
}

func TestSeriesFollowEachElection(t *testing.T) {
	inCluster(t, func(t *testing.T, c *hustingstest.Cluster) {
		const odd = `"}\<é`
		a := c.Node("a")
		jobs, err := a.Election("jobs")
		must(t, err)
		idle, err := a.Election(odd)
		must(t, err)
		idle.SetHealth(errors.New("sick"))
		jobs.Annotate(func(r *status.Report) {
			r.Cron = &status.Cron{NextTick: time.Unix(120, 0), LastTick: &status.Tick{Time: time.Unix(60, 0), Outcome: status.Failed}}
		})
		go func() {
			_ = jobs.Lead(t.Context(), func(ctx context.Context, _ hustings.Tenure) error { <-ctx.Done(); return nil })
		}()
		time.Sleep(settle)
		expect(t, a, series{
			"is_leader jobs": 1, "serving jobs": 1, "token jobs": float64(*jobs.Status().Token), "leader_changes_total jobs": 1,
			"peers_reachable jobs": 2, "is_leader " + odd: 0, "healthy " + odd: 0,
			"cron_last_outcome jobs failed": 1, "cron_next_tick_timestamp_seconds jobs": 120, "cron_last_success_timestamp_seconds jobs": 0,
		})
		expect(t, c.Node("b"), series{"ready ": 1, "peers ": 2}) // it has joined none

		c.Partition("a")
		time.Sleep(settle)
		expect(t, a, series{"is_leader jobs": 0, "has_leader jobs": 0, "token jobs": 0, "peers_reachable jobs": 0})
		must(t, jobs.Close())
		if _, ok := scrape(t, a)["is_leader jobs"]; ok {
			t.Error("a closed election still has series")
		}
	})
}

func TestAShardSetHasNoSeriesForItsKeys(t *testing.T) {
	inCluster(t, func(t *testing.T, c *hustingstest.Cluster) {
		var sets []*hustings.Shards
		for _, name := range []string{"a", "b"} {
			set, err := c.Node(name).Shards("tenants")
			must(t, err)
			sets = append(sets, set)
			go func() {
				_ = set.Lead(t.Context(), func(ctx context.Context, _ string, _ hustings.Tenure) error { <-ctx.Done(); return nil })
			}()
		}
		var counts []int
		for _, size := range []int{2, 1000} {
			keys := make([]string, size)
			for i := range keys {
				keys[i] = strconv.Itoa(i)
			}
			for _, set := range sets {
				must(t, set.Set(keys))
			}
			time.Sleep(settle)
			expect(t, c.Node("a"), series{
				"shard_keys tenants": float64(size), "shard_keys_owned tenants": float64(size / 2), "shard_keys_free tenants": 0,
				"shard_members tenants": 2, "shard_synced tenants": 1,
			})
			counts = append(counts, len(scrape(t, c.Node("a"))))
		}
		if counts[0] != counts[1] {
			t.Errorf("the numbers of series were %v", counts)
		}
		c.Partition("a")
		time.Sleep(settle)
		expect(t, c.Node("a"), series{"shard_synced tenants": 0, "shard_keys_owned tenants": 0})
	})
}
