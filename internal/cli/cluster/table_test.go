package cluster

import (
	"testing"

	"github.com/hustings/hustings/status"
)

func TestReportText(t *testing.T) {
	for want, report := range map[string]status.Report{
		`a leads.
Election "jobs", as etcd sees it.
`: {Election: "jobs", Arbiter: "etcd", Leader: new("a")},

		`No leader: b is missing.
Election "jobs" of cluster "east", with a TTL of 2s, as a sees it.

MEMBER  ADDRESS  ROLE     PRIORITY  HEALTHY  REACHABLE  ROUND TRIP  NOTE
a       x:1      voter    7         no       yes        -           one two  [2J
b       y:2      unknown  -         -        no         -           silent

Warning: add a third.
`: {
			Name: "a", Cluster: "east", Election: "jobs", TTLMs: 2000, Reason: "b is missing", Warnings: []string{"add a third"},
			Members: []status.Member{
				{Name: "a", Address: "x:1", Role: status.Voter, Priority: 7, Reachable: true, Problem: "one\ttwo\n\x1b[2J"},
				{Name: "b", Address: "y:2", Role: status.Unknown, Problem: "silent"},
			},
		},

		`j leads.
Election "jobs", as a sees it.
The leader advertises x ]0;y 

MEMBER  ADDRESS  ROLE    PRIORITY  HEALTHY  REACHABLE  ROUND TRIP  NOTE
j       -        leader  0         yes      yes        -           does not vote

A change of terms is unfinished: from abc to abd.
It waits for b, d.
`: {
			Name: "a", Election: "jobs", Leader: new("j"), LeaderAddress: "x\x1b]0;y\u202e", Warnings: []string{"from abc to abd"},
			Members: []status.Member{{Name: "j", Role: status.Leader, Healthy: true, Reachable: true}},
			Terms:   &status.Terms{Note: "from abc to abd", WaitsFor: []string{"b", "d"}},
		},
	} {
		if got := reportText(report); got != want {
			t.Errorf("got\n%s\nwant\n%s", got, want)
		}
	}
}
