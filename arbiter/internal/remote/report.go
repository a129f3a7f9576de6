package remote

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/status"
)

// leader returns who leads, or why nobody is known to. It needs the mutex.
func (m *Member) leader() (leader driver.View, reason string) {
	sight := m.sight
	switch {
	case m.tenure != nil && !m.tenure.over && m.tenure.term.Remaining() > 0:
		return driver.View{Leader: m.Name, Token: m.tenure.term.Grant().Token, Address: m.Settings.Advertise}, ""
	case sight.Problem != nil:
		reason = fmt.Sprintf("%s cannot be read: %v", m.kind, sight.Problem)
	case (sight.Holder.ID == "" || sight.Doubt != "") && m.Now() < m.era.Quiet:
		reason = errQuiet.Error()
	case sight.Holder.ID == "" && len(sight.Line) == 0 && !m.campaigning:
		reason = "nobody is campaigning"
	case sight.Holder.ID == "":
		reason = "the lease is free, and no candidate has taken it yet"
	case m.tenure != nil && m.tenure.ID == sight.Holder.ID:
		reason = "this member's tenure is over"
	case sight.Expires != 0 && sight.Expires <= m.Now():
		reason = fmt.Sprintf("the lease of %s has run out", sight.Holder.Name)
	case sight.Doubt != "":
		reason = sight.Doubt
	default:
		return driver.View{Leader: sight.Holder.Name, Token: sight.Token, Address: sight.Holder.Address}, ""
	}
	if sight.Problem == nil && m.trouble != nil {
		reason += fmt.Sprintf(": %v", m.trouble)
	}
	return driver.View{}, reason
}

var errQuiet = errors.New("the arbiter's store has been restored or replaced, so its old leases must first run out")

// obstacle returns why the member could not take over. It needs the mutex.
func (m *Member) obstacle() error {
	if m.sight.Problem == nil && m.Now() < m.era.Quiet {
		return errQuiet
	}
	return cmp.Or(m.sight.Problem, m.trouble)
}

// Report describes the election as the member sees it.
func (m *Member) Report() status.Report {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	leader, reason := m.leader()
	report := status.Report{
		Reason: reason, Mode: "quorum", Exclusive: true, Nominator: election.NextInLine,
		Ready: true, ListsAgree: true, Warnings: m.warnings(), Members: m.members(leader),
	}
	if err := m.obstacle(); err != nil {
		report.Ready, report.NotReady = false, err.Error()
	}
	if m.sight.Problem == nil && len(m.sight.Line) > 0 {
		report.NextInLine = new(m.sight.Line[0].Name)
	}
	if leader.Leader != "" {
		report.Leader, report.LeaderAddress = &leader.Leader, leader.Address
		report.LeaseLeftMs = status.Milliseconds(max(0, m.sight.Expires-m.Now()))
	}
	if leader.Token != 0 {
		report.Token = &leader.Token
	}
	return report
}

func (m *Member) warnings() []string {
	warnings := []string{m.warning, m.sight.Warning}
	if m.trouble != nil {
		warnings = append(warnings, m.trouble.Error())
	}
	namesakes := 0
	for _, candidate := range append([]Candidate{m.sight.Holder}, m.sight.Line...) {
		if candidate.Name == m.Name {
			namesakes++
		}
	}
	if namesakes > 1 {
		warnings = append(warnings, fmt.Sprintf("%d candidates are named %q: that is safe, but the status cannot tell them apart", namesakes, m.Name))
	}
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}

// members lists the leader, those in line, and this member.
func (m *Member) members(leader driver.View) []status.Member {
	var members []status.Member
	at := map[string]int{}
	add := func(name string, role status.Role) {
		if _, listed := at[name]; !listed && name != "" {
			at[name] = len(members)
			members = append(members, status.Member{
				Name: name, Role: role, Healthy: true, Eligible: role != status.Voter, Reachable: true, Hears: []string{},
			})
		}
	}
	add(leader.Leader, status.Leader)
	if m.sight.Problem == nil {
		for _, candidate := range m.sight.Line {
			add(candidate.Name, status.Candidate)
		}
	}
	if m.campaigning {
		add(m.Name, status.Candidate)
	}
	add(m.Name, status.Voter)
	return members
}
