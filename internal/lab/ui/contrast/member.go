package contrast

import (
	"slices"
	"strconv"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
)

const (
	electionName = "lab"
	// attempt is how long a nominee asks before it tries again with a new token.
	attempt = ttl / 2
)

// member hosts a voter and a holder of the lease.
type member struct {
	world    *world
	id       election.ID
	identity lease.Identity
	started  election.Time
	voter    *lease.Voter
	holder   *lease.Holder
	peers    [size]lease.Peer // as each last spoke
	tenure   *lease.Tenure
	begun    election.Time // the tenure
}

func name(id election.ID) string { return strconv.Itoa(int(id)) }

func newMember(w *world, id election.ID) member {
	m := member{world: w, id: id, identity: lease.Identity{Name: name(id), Incarnation: w.starts << 32}, started: w.now, holder: lease.NewHolder()}
	terms := lease.Terms{TTL: ttl}
	for _, voter := range everyone() {
		terms.Voters = append(terms.Voters, name(voter))
	}
	m.voter = lease.NewVoter(m.clock(), lease.Config{Identity: m.identity, Own: terms})
	return m
}

// clock and wall count from before the launch, as the lease takes zero for no time at all.
func (m *member) clock() lease.Time { return lease.Time(m.world.now.Sub(launch)) + 1000 }
func (m *member) wall() lease.Token { return lease.Token(m.clock()) }

func (m *member) self() lease.Peer { return lease.Peer{Identity: m.identity, Stance: m.voter.Stance()} }

// ratify does a step's work. The member asks for the lease for as long as it is nominated.
func (m *member) ratify(nominated bool) {
	w, now := m.world, m.clock()
	m.voter.Advance(now, m.wall(), slices.DeleteFunc(slices.Clone(m.peers[:]), func(p lease.Peer) bool { return p.Stance == nil }))
	m.holder.Honour(m.voter.Charter())
	if w.beats() {
		from, self := m.id, m.self()
		for _, to := range everyone() {
			if to != from {
				w.send(from, to, nil, "", func(p *process) { p.peers[from-1] = self })
			}
		}
	}

	had := m.tenure
	if had != nil {
		phase := had.Phase(now)
		if !nominated || phase == lease.Over || phase == lease.Acquiring && w.now.Sub(m.begun) >= attempt {
			m.holder.Release(had)
			m.tenure = nil
		}
	}
	if nominated && m.tenure == nil {
		m.tenure, m.begun = m.holder.Begin(electionName, m.wall()+1, ttl), w.now
	}
	if m.tenure != had || m.tenure != nil && w.beats() {
		for _, voter := range everyone() {
			m.ask(voter)
		}
	}
}

// ask sends a voter the holder's request, and has the answer brought back.
func (m *member) ask(voter election.ID) {
	w, request := m.world, m.holder.Request(m.clock(), int(voter-1), ttl, []string{electionName})
	w.send(m.id, voter, &w.Lease, verb(m.tenure, m.clock()), func(p *process) {
		answer, _ := p.voter.Vote(p.clock(), p.wall(), m.identity, request)
		if answer.Epoch == 0 {
			return
		}
		speaker, uptime := p.self(), w.now.Sub(p.started)
		w.send(voter, m.id, &w.Lease, "Answer", func(asker *process) {
			if asker.identity == m.identity { // and not one that has started in its place
				m.count(voter, speaker, uptime, answer)
			}
		})
	})
}

func verb(t *lease.Tenure, now lease.Time) string {
	switch {
	case t == nil:
		return "Release"
	case t.Phase(now) == lease.Leading:
		return "Renew"
	default:
		return "Acquire"
	}
}

func (m *member) count(voter election.ID, speaker lease.Peer, uptime election.Duration, answer lease.Answer) {
	opened := m.holder.Count(m.clock(), int(voter-1), speaker, uptime, answer)
	if m.tenure == nil {
		return
	}
	m.holder.Extend(m.clock(), m.tenure)
	if opened {
		m.ask(voter)
	}
}

// describe gives what the voter and the holder would say if they were asked now, even while frozen.
func (m *member) describe(s *Status) {
	now := m.clock()
	s.Waiting = m.voter.Stance().Waiting()
	if grant := m.voter.Grant(electionName); grant.Expires > now {
		grantee, _ := strconv.Atoi(grant.Holder.Name) // which name wrote
		s.Grantee, s.GrantLeft = election.ID(grantee), grant.Expires.Sub(now)
	}
	if m.tenure == nil {
		return
	}
	switch m.tenure.Phase(now) {
	case lease.Acquiring:
		s.Asking = true
	case lease.Leading:
		s.LeaseLeft, s.Token = m.tenure.Deadline().Sub(now), uint64(m.tenure.Token)
	}
}
