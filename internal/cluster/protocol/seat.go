package protocol

import (
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// Settings are the member's choices for an election that it joins.
type Settings struct {
	TTL       Duration
	Priority  int
	Preempt   bool
	PreemptIn Duration
	Address   string
	Nominator *election.Algorithm // nil for next-in-line
}

// Watcher is the user of a [Seat]. Like a [Worker], it must not call the member back.
type Watcher interface {
	Worker
	// See takes a change in the hint of who leads.
	See(Leader)
	// Resign passes on an operator's request.
	Resign(heir string)
}

// Seat is a member's part in one election. This file has what its user can do and
// see; succession.go decides when to ask for the lease.
type Seat struct {
	Bid
	part     part
	settings Settings
	watcher  Watcher
	dockets  []docket // by place

	campaigning bool
	unhealthy   bool

	unclaimed Time // since when the lease has been free for this member to take, or zero
	aside     aside
	heir      string // for the tenure that is ending
	outranked Time   // since when a higher priority has been eligible, or zero
	vacancy   *vacancy
	inbox     []arrival

	leader Leader      // as last reported
	latest lease.Token // the highest token known to have led
	wake   Time
}

type docket struct {
	Entry
	yours bool
	ends  Time // when the grant does, if its grantee is silent
}

// aside is a spell in which the member lets the others go first.
type aside struct {
	since Time
	ttl   Duration
	after lease.Token
	heir  string
}

// Join takes part in an election beyond voting, and returns nil if there is no
// room for another. The member must not be in it already.
func (m *Member) Join(name string, settings Settings, watcher Watcher) *Seat {
	s := &Seat{settings: settings, watcher: watcher}
	s.Bid = Bid{member: m, task: &s.part.task, election: name, wanted: settings.TTL, worker: watcher}
	s.part.seat, s.part.run = s, s.advance
	if !m.addPart(&s.part, name, settings.TTL) {
		return nil
	}
	return s
}

// Leave ends the member's part in the election. Its work must have ended.
func (s *Seat) Leave(now Time) {
	s.part.leave(now)
	s.giveUp(now)
}

// Campaign starts or stops seeking the lease. It has no effect on one that is held.
func (s *Seat) Campaign(on bool) {
	s.campaigning = on
	s.member.stir(s.task)
}

// SetPriority changes the member's rank.
func (s *Seat) SetPriority(priority int) {
	s.settings.Priority = priority
	s.member.stir(s.task)
}

// SetHealthy says whether the member may seek the lease.
func (s *Seat) SetHealthy(healthy bool) {
	s.unhealthy = !healthy
	s.member.stir(s.task)
}

// Appoint has another member succeed this leader, and reports false if it cannot.
func (s *Seat) Appoint(heir string) bool {
	m := s.member
	bearing := s.part.bearingOf(heir)
	if own := m.standOf(heir, s.election); own != nil {
		bearing = own.bearing()
	}
	if !s.working || heir == m.config.Name || bearing.Standing < Reserve {
		return false
	}
	s.heir = heir
	return true
}

// Release reports that the work of the last tenure has ended. A member that
// resigned then stands aside.
func (s *Seat) Release(now Time, resigned bool) {
	if resigned {
		s.aside = aside{since: now, ttl: s.group.ttl, after: s.latest, heir: s.heir}
	}
	s.heir, s.outranked = "", 0
	s.Bid.Release(now)
}

func (s *Seat) wakeBy(t Time) { s.wake = min(s.wake, t) }

func (s *Seat) takeDocket(now Time, place int, d Docket) {
	s.dockets = append(s.dockets, make([]docket, max(0, place+1-len(s.dockets)))...)
	if s.dockets[place] = (docket{d.Entry, d.Yours, now.Add(d.Left)}); d.Grantee.Name == "" {
		s.seeFree(now, place)
	}
}

func (s *Seat) advance(now Time) Time {
	s.wake = never
	s.latest = max(s.latest, s.hint(now).Token)
	s.contend(now)
	leader := s.hint(now)
	if s.latest = max(s.latest, leader.Token); leader != s.leader {
		s.leader = leader
		s.watcher.See(leader)
	}
	s.part.say(now, s.candidacy(now))
	return s.wake
}

// candidacy returns where the member stands now.
func (s *Seat) candidacy(now Time) Candidacy {
	c := Candidacy{Standing: Eligible, Priority: s.settings.Priority}
	if until := s.aside.since.Add(timing.StandAside(s.aside.ttl)); now < until {
		c.Standing, c.Aside = Reserve, s.aside.after
		s.wakeBy(until)
	}
	if until := s.aside.since.Add(timing.Appointment(s.aside.ttl)); now < until && s.aside.heir != "" {
		c.Heir = s.aside.heir
		s.wakeBy(until)
	}
	leads := s.Leads(now)
	if leads {
		c.Leads, c.TTL, c.Address = s.tenure.Token, s.tenure.TTL, s.settings.Address
	}
	if s.unhealthy {
		c.Standing = Unhealthy
	} else if !s.campaigning || s.working && !leads {
		c.Standing = Idle
	}
	return c
}

// hint returns who leads. It takes a leader's own word, or else a voter's, but the
// latter only while it hears a quorum: on the small side of a partition, what a
// voter last heard may be long dead.
func (s *Seat) hint(now Time) (leader Leader) {
	m := s.member
	if s.Leads(now) {
		return Leader{Name: m.config.Name, Token: s.tenure.Token, TTL: s.tenure.TTL, Address: s.settings.Address}
	}
	quorate := m.council.roll.Quorum(m.council.heard)
	for place := range s.part.advisers().All() {
		d := &s.dockets[place]
		if d.Leader.Token > leader.Token && d.Leader.Name != m.config.Name && (quorate || !d.Silent) {
			leader = d.Leader
		}
	}
	return leader
}
