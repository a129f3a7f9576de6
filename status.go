package hustings

import (
	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

const betweenTenures = "this member is between tenures"

// Status describes the election as this member sees it now. It is what
// /v1/status gives.
func (e *Election) Status() status.Report {
	report := e.describe()
	e.mutex.Lock()
	notes := e.notes
	e.mutex.Unlock()
	if notes != nil {
		notes(&report)
	}
	return report
}

// Annotate has amend add to each status report from now on, in place of an earlier
// function. It is for a supervisor that knows more than the election does, such as
// that the leader's work cannot serve yet. Call it again to tell watchers of a change.
// Amend must not block.
func (e *Election) Annotate(amend func(*status.Report)) {
	defer e.news.tell()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.notes = amend
}

func (e *Election) describe() status.Report {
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
	report.Shards = e.node.sets.status(report.Shards)
	for i := range report.Members {
		if self := &report.Members[i]; self.Name == report.Name && problem != nil {
			self.Healthy, self.Eligible, self.Problem = false, false, problem.Error()
		}
	}
	if problem != nil && report.Ready && e.ranked == nil { // it has no vote, so it is of use only if it could lead
		report.Ready, report.NotReady = false, "unhealthy: "+problem.Error()
	}
	if s := e.current(); s != nil {
		// The clock has the last word, and is read last.
		if grant, left := s.lease.Grant(), s.lease.Remaining(); left > 0 {
			cause := s.draining()
			if report.Serving = cause == nil; cause != nil {
				report.NotServing = "draining: " + cause.Error()
			}
			report.IsLeader, report.ChosenBy = true, grant.ChosenBy
			report.TTLMs, report.LeaseLeftMs = status.Milliseconds(grant.TTL), status.Milliseconds(left)
			report.Leader, report.Token, report.LeaderAddress, report.Reason = new(report.Name), new(grant.Token), e.advertise, ""
			return report
		}
	}
	if report.Leader != nil && *report.Leader == report.Name {
		report.Leader, report.Token, report.LeaderAddress, report.LeaseLeftMs = nil, nil, "", 0
		report.Reason = betweenTenures
	}
	return report
}

// Alive reports false if this member has hung, for a watchdog or a liveness
// probe. A member that cannot reach its peers or its arbiter is still alive.
func (n *Node) Alive() bool {
	monitor, ok := n.arbiter.(driver.Monitor)
	return !ok || monitor.Alive()
}
