package protocol

import (
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// maxEntries keeps a status far below the size of a frame.
const maxEntries = 512

// flush turns the seats' mail into statuses.
func (m *Member) flush(now Time, beat bool) []Envelope {
	var sends []Envelope
	for index, p := range m.peers {
		if index == m.self {
			continue
		}
		if p.greet {
			m.greet(now, index)
		}
		quiet := beat && now.Sub(p.lastSent) >= timing.Beat(m.pace(now))
		if len(p.due) == 0 && !p.greet && !quiet {
			continue
		}
		for first := 0; first == 0 || first < len(p.due); first += maxEntries {
			seats := p.due[first:min(first+maxEntries, len(p.due))]
			sends = append(sends, Envelope{To: p.name, Status: m.status(now, index, seats)})
		}
		p.due, p.greet, p.lastSent = p.due[:0], false, now
	}
	return sends
}

func (m *Member) greet(now Time, index int) {
	for _, s := range m.seats {
		if s.active(now) {
			s.post(index)
		}
	}
}

func (m *Member) status(now Time, to int, seats []*seat) *Status {
	status := &Status{
		Sent: now, Shortest: m.shortest, Longest: m.longest, MaxTTL: m.config.MaxTTL, Witness: m.config.Witness,
		Contacts: m.contacts(now), Entries: make([]Entry, len(seats)),
	}
	if p := m.peers[to]; p.heard != 0 {
		status.Echo, status.EchoAge = p.latest.Sent, now.Sub(p.heard)
	}
	for i, s := range seats {
		status.Entries[i] = s.entry(now, to)
	}
	return status
}

// mail is what a seat has for one peer, until the next flush.
type mail struct {
	due      bool
	answered bool // an answer has carried this seat's state since the last beat

	releases    []lease.Tenure
	request     *lease.Request
	answer      *lease.Answer
	nominations []Nomination
}

// post makes sure that a peer gets this seat's entry, and returns its mail.
func (s *seat) post(to int) *mail {
	box := &s.mail[to]
	if p := s.member.peers[to]; !box.due && to != s.member.self {
		box.due, p.due = true, append(p.due, s)
	}
	return box
}

func (s *seat) entry(now Time, to int) Entry {
	box, own := s.mail[to], &s.views[s.member.self]
	s.mail[to] = mail{answered: box.answered || box.answer != nil}
	return Entry{
		Election: s.name, State: own.State, GrantLeft: max(0, own.grantUntil.Sub(now)),
		Releases: box.releases, Request: box.request, Answer: box.answer, Nominations: box.nominations,
	}
}
