//go:build servers && linux

package conformance

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/status"
)

func init() { maps.Copy(commandSuite, featureSuite) }

// featureSuite runs each command that is built on an election.
var featureSuite = map[string]func(*drivertest.Fleet, remoteBed){
	"CronRunsEachTickOnceAcrossACrash": func(f *drivertest.Fleet, b remoteBed) {
		c, _ := startCommands(f, local.Spec{Flags: b.flags(), Schedule: "@every 1s", Command: []string{"sh", "-c", `echo "ran $HUSTINGS_TICK"`}})
		c.Logged("a", "ran ")
		c.Must(c.Member("a").Kill())
		c.Logged("b", "ran ")
		var ticks []string
		for _, event := range c.Events() {
			if strings.HasPrefix(event.Line, "ran ") {
				ticks = append(ticks, event.Line)
			}
		}
		if !slices.IsSorted(ticks) || len(slices.Compact(slices.Clone(ticks))) != len(ticks) || len(ticks) < 2 {
			f.Errorf("the ticks were %q", ticks)
		}
	},
	"CampaignSpeaksForAProgram": func(f *drivertest.Fleet, b remoteBed) {
		first := f.Elect("a")
		cmd := program(f, append([]string{"campaign", "--name", "b", "--ttl", ttl.String(), "--advertise", "http://b"}, b.flags()...)...)
		input, events := must(cmd.StdinPipe()), json.NewDecoder(must(cmd.StdoutPipe()))
		f.Must(cmd.Start())
		await := func(wanted string) {
			for event := (struct{ Event string }{}); event.Event != wanted; {
				f.Must(events.Decode(&event))
			}
		}
		f.AwaitLine(first, "b")
		first.Resign()
		await("elected")
		f.Until(first.Member, "its address is known", func(report status.Report) bool { return report.LeaderAddress == "http://b" })
		await("renewed")
		must(input.Write([]byte("done\n")))
		f.NextIs("a")
		f.Must(input.Close())
		f.Must(cmd.Wait())
	},
	"ElectionsAreListedBesideShards": func(f *drivertest.Fleet, b remoteBed) {
		first := f.Elect("a", "b")
		f.Hears(f.Members["b"], first)
		fails(f, 0, append([]string{"status", "--all"}, b.flags()[:len(b.flags())-2]...), "1 election, 1 with a leader", fmt.Sprint(subject, "  a       ", first.Token()))
	},
	"RunSpreadsShardsAndTheGuardFreesThem": func(f *drivertest.Fleet, b remoteBed) {
		c := prepareCommands(f, local.Spec{Flags: append(b.flags(), "--shards", "6"), Command: worker})
		c.Must(c.StartAll())
		owns := func(count int) func(status.Report) bool {
			return func(r status.Report) bool {
				return r.ShardSet() != nil && r.ShardSet().Owned == count && r.ShardSet().Free == 0
			}
		}
		for _, m := range c.Members() {
			c.Until(m.Name, owns(2))
		}
		c.Must(c.Member("a").Kill())
		c.Until("b", owns(3))
		c.Until("c", owns(3))
		output, _ := command(f, append([]string{"status", "--all", "--json"}, b.flags()[:len(b.flags())-2]...)...)
		var listing status.Listing
		if err := json.Unmarshal([]byte(output), &listing); err != nil || len(listing.Elections) != 0 || len(listing.ShardSets) != 1 || listing.ShardSets[0].Owners["b"] != 3 {
			f.Errorf("the listing is %s (%v)", output, err)
		}
		fails(f, 0, append([]string{"status"}, b.flags()...), "6 shards")
	},
}

// A browser takes all of a small machine, so this does not run beside the other tests.
func TestTheDashboardFollowsAFailover(t *testing.T) {
	for name, newBed := range map[string]func(testing.TB) remoteBed{
		"postgres":   func(tb testing.TB) remoteBed { return startPostgres(tb).bed(tb) },
		"etcd":       func(tb testing.TB) remoteBed { return startEtcd(tb).bed(tb) },
		"kubernetes": func(tb testing.TB) remoteBed { return startAPIServer(tb).bed(tb) },
	} {
		t.Run(name, func(t *testing.T) { watchFailover(t, newBed(t)) })
	}
}

func watchFailover(t *testing.T, b remoteBed) {
	c, _ := startCommands(t, local.Spec{Flags: b.flags()})
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	browser, quit := chromedp.NewExecAllocator(t.Context(), options...)
	defer quit()
	tab, closeTab := chromedp.NewContext(browser)
	defer closeTab()
	shows := func(wanted string) {
		drivertest.Eventually(t, "the page says that "+wanted, func() bool {
			text := must(chromedp.Run(tab, chromedp.Evaluate[string]("document.body.innerText")))
			return strings.Contains(text, wanted) && !strings.Contains(text, "undefined") && !strings.Contains(text, "NaN")
		})
	}
	c.Must(chromedp.Do(tab, chromedp.Navigate("http://"+c.Member("c").HTTP)))
	shows("a leads")
	c.Must(c.Member("a").Kill())
	shows("b leads")
}
