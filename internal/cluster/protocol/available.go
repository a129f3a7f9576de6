package protocol

import "github.com/hustings/hustings/internal/cluster/timing"

// In the available mode a member's terms list only itself, so any group that can
// talk has a leader, and tenures in different groups overlap. The holder still
// runs, so that a leader that was frozen knows that its time is up. The wait after
// a start is the member's time to listen for a leader.

// stands returns what the member's own voter knows of the candidates.
func (s *Seat) stands() []*stand {
	if f := s.member.files.get(s.election); f != nil {
		return f.stands
	}
	return nil
}

// unopposed reports whether every other leader has been silent for its TTL.
func (s *Seat) unopposed(now Time) bool {
	for _, rival := range s.stands() {
		if rival.Leads != 0 && rival.peer != s.member.self && now < rival.peer.heard.Add(rival.TTL) {
			s.wakeBy(min(rival.peer.heard.Add(rival.TTL), now.Add(timing.Beat(rival.TTL))))
			return false
		}
	}
	return true
}

// yieldToRival merges groups that meet: of two leaders, the lesser stops.
func (s *Seat) yieldToRival(now Time) {
	m := s.member
	own := s.candidacy(now)
	s.wakeBy(now.Add(timing.Beat(s.tenure.TTL)))
	for _, rival := range s.stands() {
		if rival.Leads != 0 && rival.peer != m.self && rival.peer.presence.heard && rival.rank().compare(own.rank(m.config.Name, own.Standing)) > 0 {
			s.tenure.GiveUp()
			s.extend(now)
			return
		}
	}
}
