package protocol

import "github.com/hustings/hustings/internal/cluster/lease"

// In the available mode nobody votes. A member is its own majority, so any group
// that can talk has a leader, and tenures in different groups overlap. The holder
// still runs, so that a leader that was frozen knows that its time is up.

func (s *seat) grantOwn(now Time, request lease.Request) {
	s.count(now, s.member.self, lease.Answer{Tenure: request.Tenure, Sequence: request.Sequence, Verdict: lease.Granted})
}

// unclaimedAt returns when every leader that this member knows of will have been
// silent for a TTL. The wait after a start is its time to listen for one.
func (s *seat) unclaimedAt() Time {
	at := s.member.floor.Until
	for index := range s.views {
		if v := &s.views[index]; v.Leads != 0 {
			at = max(at, v.heard.Add(s.settings.TTL))
		}
	}
	return at
}

// yieldToRival merges groups that meet: of two leaders, the lesser stops.
func (s *seat) yieldToRival(now Time) {
	for index := range s.views {
		if s.views[index].Leads != 0 && s.present(now, index) && s.rank(index).compare(s.rank(s.member.self)) > 0 {
			s.holder.GiveUp()
		}
	}
}
