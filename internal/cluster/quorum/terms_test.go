package quorum_test

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/hustings/hustings/internal/cluster/memory"
	"github.com/hustings/hustings/status"
)

// relist restarts a member, or starts a new one, with a list of one-letter names.
func (c *trio) relist(t *testing.T, name, letters string, lost ...string) *campaigner {
	config, known := c.configs[name]
	if known {
		_ = c.nodes[name].Close()
	} else {
		config = c.configs["a"]
		config.Name, config.OpenDisk = name, new(memory.Disk).Open
	}
	config.Peers, config.Lost = map[string]string{}, lost
	for voter, address := range memory.Peers("a", "b", "c", "d", "e") {
		if strings.Contains(letters, voter) {
			config.Peers[voter] = address
		}
	}
	c.configs[name] = config
	c.start(t, name)
	running := c.lead(t, name, "job")
	time.Sleep(2 * ttl)
	return running
}

func expectTerms(t *testing.T, report status.Report, agree bool, waitsFor, words string) {
	t.Helper()
	if terms := report.Terms; report.ListsAgree != agree || strings.Join(terms.WaitsFor, "") != waitsFor ||
		!strings.Contains(terms.Note, words) || (words == "") != (terms.Note == "") {
		t.Errorf("lists_agree is %v with %+v; want %v, a wait for %q, and a note with %q", report.ListsAgree, terms, agree, waitsFor, words)
	}
}

func TestStatusFollowsTheReplacementOfAVoter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, nil)
		removed := c.lead(t, "c", "job")
		time.Sleep(2 * ttl)
		expectTerms(t, removed.Status(), true, "", "")

		c.relist(t, "d", "abd")
		a := c.relist(t, "a", "abd")
		expectTerms(t, a.Status(), false, "b", "run b with the settings of a")
		c.relist(t, "b", "abd")
		time.Sleep(ttl)
		report := a.Status()
		expectTerms(t, report, true, "", "")
		if !slices.Equal(report.Terms.Current[0].Voters, []string{"a", "b", "d"}) || !strings.Contains(strings.Join(report.Warnings, ""), "c is no longer a voter") {
			t.Errorf("after the change: %+v, and %q", report.Terms, report.Warnings)
		}
		if removed.Term() == nil {
			t.Error("the leader lost its lease")
		}
	})
}

func TestALostMajorityNeedsTheOperatorsWord(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, nil)
		time.Sleep(2 * ttl)
		c.network.Unplug("b")
		c.network.Unplug("c")
		a := c.relist(t, "a", "a")
		time.Sleep(5 * ttl)
		report := a.Status()
		if expectTerms(t, report, false, "bc", "--lost b,c"); report.Leader != nil || !strings.Contains(report.Reason, "--lost b,c") {
			t.Errorf("without --lost: %+v", report)
		}
		a = c.relist(t, "a", "a", "b", "c")
		time.Sleep(ttl / 2)
		if expectTerms(t, a.Status(), true, "", ""); a.Term() == nil {
			t.Error(a.Status().Reason)
		}
	})
}

func TestAMemberThatJoinsFollowsAChangeOfVoters(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := startTrio(t, nil)
		config := c.configs["a"]
		config.Name, config.Peers, config.DataDir, config.Join = "worker", nil, "", []string{"localhost:1"}
		c.configs["worker"] = config
		c.start(t, "worker")
		worker := c.lead(t, "worker", "job")
		time.Sleep(2 * ttl)
		term := worker.Term()
		for _, name := range []string{"d", "e", "c", "b", "a"} {
			c.relist(t, name, "abcde")
		}
		c.network.Unplug("a")
		c.network.Unplug("b")
		time.Sleep(3 * ttl)
		if report := worker.Status(); term == nil || worker.Term() != term || len(report.Members) != 6 {
			t.Errorf("want one unbroken tenure, among five voters; got %+v", report)
		}
	})
}
