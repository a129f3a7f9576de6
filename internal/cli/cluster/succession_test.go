package cluster_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/config"
	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

func TestAfterAPlainCrashTheNominatorChoosesAndNotTheFallback(t *testing.T) {
	for _, nominator := range config.Nominators {
		t.Run(nominator, func(t *testing.T) {
			t.Parallel()
			// A nominator assumes that a message takes at most TTL/40.
			c := testcluster.Start(t, local.Spec{Size: 3, TTL: time.Second, Evidence: true, Flags: []string{"--nominator", nominator}})
			first := c.Elected(0)
			for _, m := range c.Members() {
				c.Until(m.Name, func(r status.Report) bool { return r.Ready && follows(first)(r) && eligible("a", "b", "c")(r) })
			}
			c.Must(c.Member(first.Member).Kill())
			second := c.Elected(first.Token)
			if report := c.Until(second.Member, leads); report.ChosenBy != nominator {
				t.Errorf("the status says that %s was chosen by %q", second.Member, report.ChosenBy)
			}
			want := fmt.Sprintf(`hustings_tenures_total{chosen_by=%q,election="default"} 1`, nominator)
			if got := metrics(t, c.Member(second.Member)); !strings.Contains(got, want) {
				t.Errorf("no %s in:\n%s", want, got)
			}
			neverTwoLeaders(t, c)
		})
	}
}

func TestTheAvailableModeLeadsInEachGroupAndMerges(t *testing.T) {
	t.Parallel()
	c := testcluster.Start(t, local.Spec{
		Size: 4, TTL: time.Second, Relays: true, Flags: []string{"--mode", "available"},
		Command: []string{"sh", "-c", `trap 'echo stopped $HUSTINGS_TOKEN; exit' TERM; echo working $HUSTINGS_TOKEN; sleep 600 & wait`},
	})
	// works waits until a member leads, its command runs and the others follow.
	works := func(leader string, followers ...string) (token uint64) {
		t.Helper()
		report := c.Until(leader, leads)
		if report.Exclusive || !strings.Contains(strings.Join(report.Warnings, "\n"), "tokens fence nothing") {
			t.Errorf("the status does not own up to the mode: %+v", report)
		}
		c.Logged(leader, fmt.Sprint("working ", *report.Token))
		for _, name := range followers {
			c.Until(name, follows(local.Event{Token: *report.Token}))
		}
		return *report.Token
	}
	between := func(change func(a, b string) error) {
		for _, pair := range []string{"ac", "ad", "bc", "bd"} {
			c.Must(change(pair[:1], pair[1:]))
		}
	}
	greater := works("a", "b", "c", "d")
	c.Until("d", eligible("c"))

	between(c.Cut) // neither half is a majority
	lesser := works("c", "d")
	if works("a", "b") != greater {
		t.Error("the partition cost a its tenure")
	}

	between(c.Heal)
	c.Logged("c", fmt.Sprint("stopped ", lesser))
	if works("a", "b", "c", "d") != greater {
		t.Error("the merger cost a its tenure")
	}

	for _, name := range []string{"b", "c", "a"} {
		c.Must(c.Member(name).Kill())
	}
	works("d")
}

func TestMembersInDifferentModesRefuseEachOther(t *testing.T) {
	t.Parallel()
	c := testcluster.New(t, local.Spec{Size: 2, TTL: shortTTL})
	c.Member("a").Flags = []string{"--mode", "available"}
	c.Must(c.StartAll())
	const difference = `mode is "available" on a but "quorum" on b`
	c.Until("a", func(r status.Report) bool {
		return r.IsLeader && !r.Members[1].Reachable && r.Members[1].Problem == difference
	})
	// With a's vote, b would have its majority.
	report := c.Until("b", func(r status.Report) bool { return r.Ready && strings.Contains(r.Reason, difference) })
	if report.Leader != nil || report.Members[0].Reachable {
		t.Errorf("b has heard from a: %+v", report)
	}
}
