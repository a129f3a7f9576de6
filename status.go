package hustings

import (
	"maps"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// Status describes the election as this member sees it now. It is what
// /v1/status gives.
func (e *Election) Status() status.Report {
	e.mutex.Lock() // which also makes an arbiter that asks early wait for its own Join
	seat, problem, left := e.seat, e.problem, e.left
	e.mutex.Unlock()

	const closed = "this member has left the election"
	report := status.Report{Reason: closed, NotReady: closed, Warnings: []string{}, Members: []status.Member{}}
	if !left {
		report = seat.Report()
	}
	report.Name, report.Arbiter, report.Election = e.node.member.Name, e.node.arbiter.Kind(), e.name
	if report.Changes = e.board.history(); report.Leader == nil || report.TTLMs == 0 {
		report.TTLMs = status.Milliseconds(e.ttl) // or else it is the leader's
	}
	report.Shards = e.node.sets.status()
	for i := range report.Members {
		if self := &report.Members[i]; self.Name == report.Name && problem != nil {
			self.Healthy, self.Eligible, self.Problem = false, false, problem.Error()
		}
	}
	if lease := e.held(); lease != nil {
		// The clock has the last word, and is read last.
		if grant, left := lease.Grant(), lease.Remaining(); left > 0 {
			report.IsLeader, report.ChosenBy = true, grant.ChosenBy
			report.TTLMs, report.LeaseLeftMs = status.Milliseconds(grant.TTL), status.Milliseconds(left)
			report.Leader, report.Token, report.LeaderAddress, report.Reason = new(report.Name), new(grant.Token), e.advertise, ""
			return report
		}
	}
	if report.Leader != nil && *report.Leader == report.Name {
		report.Leader, report.Token, report.LeaderAddress, report.LeaseLeftMs = nil, nil, "", 0
		report.Reason = "this member is between tenures"
	}
	return report
}

// Counters returns the running totals, for metrics.
func (e *Election) Counters() status.Counters {
	counters := status.Counters{LeaderChanges: e.board.leaders(), LostLogLines: e.node.log.Lost()}
	if monitor, ok := e.node.arbiter.(driver.Monitor); ok {
		counters.Refusals = monitor.Refusals()
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	counters.Tenures = maps.Clone(e.tenures)
	return counters
}

// Alive reports false if this member has hung, for a watchdog or a liveness
// probe. A member that cannot reach its peers or its arbiter is still alive.
func (n *Node) Alive() bool {
	monitor, ok := n.arbiter.(driver.Monitor)
	return !ok || monitor.Alive()
}
