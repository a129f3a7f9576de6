package protocol

import (
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// Join takes part in an election beyond voting, and reports false if there is no
// room for another. It must come, once, before the other commands for that election.
func (m *Member) Join(election string, settings Settings) bool {
	s := m.seat(election)
	if s == nil {
		return false
	}
	m.stir(s).join(settings)
	m.shortest, m.longest = min(m.shortest, settings.TTL), max(m.longest, settings.TTL)
	return true
}

// Campaign starts or stops seeking the lease. It has no effect on one that is held.
func (m *Member) Campaign(election string, on bool) { m.stir(m.byName[election]).campaigning = on }

// SetPriority changes the member's rank.
func (m *Member) SetPriority(election string, priority int) {
	m.stir(m.byName[election]).settings.Priority = priority
}

// SetHealthy says whether the member may seek the lease.
func (m *Member) SetHealthy(election string, healthy bool) {
	m.stir(m.byName[election]).unhealthy = !healthy
}

// Appoint has a peer succeed this leader, and reports false if it cannot.
func (m *Member) Appoint(now Time, election, heir string) bool {
	s := m.stir(m.byName[election])
	index := m.indexOf(heir)
	if !s.working || index < 0 || index == m.self || !s.canBeChosen(now, index) {
		return false
	}
	s.appointment = appointment{heir: heir, after: max(s.newest(), s.holder.Tenure().Token), until: never}
	return true
}

// Abandon stops renewing a tenure whose work has been told that it is lost.
func (m *Member) Abandon(election string) { m.stir(m.byName[election]).holder.GiveUp() }

// Release reports that the work of the tenure last [Elected] has ended. A member
// that resigned then stands aside.
func (m *Member) Release(now Time, election string, resigned bool) {
	s := m.stir(m.byName[election])
	s.release()
	s.appointment.until = now.Add(timing.Appointment(s.settings.TTL))
	if resigned {
		s.standAside(now)
	}
}

// Bury takes a guard's word that a tenure's work has ended and its member is
// dead, which ends that incarnation's part in every election.
func (m *Member) Bury(election string, tenure lease.Tenure) {
	if s := m.seat(election); s != nil {
		m.stir(s).voter.Release(tenure)
	}
	index := m.indexOf(tenure.Member)
	if index < 0 || index == m.self {
		return
	}
	p := m.peers[index]
	p.buried = tenure.Incarnation
	if p.incarnation == tenure.Incarnation {
		m.forget(index)
	}
}
