package cluster

import (
	"strings"
	"testing"

	"github.com/hustings/hustings/status"
)

func TestPrintReport(t *testing.T) {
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
	} {
		var got strings.Builder
		if err := printReport(&got, report); err != nil || got.String() != want {
			t.Errorf("got %v and\n%s\nwant\n%s", err, &got, want)
		}
	}
}
