package protocol

import (
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// part is what a [Seat] and a [Set] have in common: a stand with each voter, and
// the voters' news in return.
type part struct {
	task
	member *Member
	name   string
	ttl    Duration // as wanted
	stand  Candidacy

	known      lease.Set // the voters whose dockets have come
	colleagues table[[]sighting]
	seat       *Seat
	set        *Set
}

// sighting is one voter's news of a colleague.
type sighting struct {
	Bearing
	place int
}

func (m *Member) addPart(p *part, name string, ttl Duration) bool {
	if len(m.parts.names) >= m.config.Capacity {
		return false
	}
	m.serial++
	p.member, p.name, p.ttl, p.stand.Serial = m, name, ttl, m.serial
	m.parts.set(name, p)
	if m.wanted[ttl]++; m.wanted[ttl] == 1 {
		m.stir(&m.council.task)
	}
	m.stir(&p.task)
	return true
}

func (p *part) leave(now Time) {
	m := p.member
	m.parts.remove(p.name)
	if m.wanted[p.ttl]--; m.wanted[p.ttl] == 0 {
		delete(m.wanted, p.ttl)
	}
	p.run = func(Time) Time { return never }
	m.stir(&p.task)
	p.post(now)
}

// say tells the voters of a change in the member's stand.
func (p *part) say(now Time, stand Candidacy) {
	if stand.Serial = p.stand.Serial; stand != p.stand {
		p.stand = stand
		p.post(now)
	}
}

func (p *part) post(now Time) {
	for _, voter := range p.member.council.places {
		if voter != nil && voter.linked {
			voter.own.add(p.name)
			p.member.urge(voter, now)
		}
	}
}

// standAll queues all of the member's stands for a voter. The sets go first, so
// that the member never seems to have left one.
func (m *Member) standAll(now Time, voter *peer) {
	if voter.place == noPlace {
		return
	}
	for _, sets := range [...]bool{true, false} {
		for _, p := range m.parts.values {
			if sets == (p.set != nil) {
				voter.own.add(p.name)
			}
		}
	}
	m.urge(voter, now)
}

// addStands fills a status from the member's queue for a voter, and returns the room that is left.
func (m *Member) addStands(voter *peer, status *Status, room int) int {
	for room > 0 && !voter.own.empty() {
		stand := Stand{Election: voter.own.pop()}
		if p := m.parts.get(stand.Election); p != nil {
			stand.Candidacy = p.stand
		}
		status.Stands = append(status.Stands, stand)
		room -= overhead + len(stand.Election) + len(stand.Heir) + len(stand.Address) + len(stand.Note)
	}
	return room
}

// stirParts has every part look again at the voters.
func (m *Member) stirParts() {
	for _, p := range m.parts.values {
		m.stir(&p.task)
	}
	for _, g := range m.groups {
		for _, b := range g.bids.values {
			if b.attempt != nil || g.ttl != b.wanted || g.ttl > m.council.allowed {
				m.stir(b.task)
			}
		}
	}
}

// forgetNews drops what a voter has said. The parts are stirred only as its new
// dockets come, so that a long account does not make their hints flicker.
func (m *Member) forgetNews(voter *peer) {
	if voter.place == noPlace {
		return
	}
	for _, p := range m.parts.values {
		p.known &^= lease.One(voter.place)
		p.forgetColleagues(voter.place)
		if p.set != nil {
			p.set.forget(voter.place)
		}
	}
}

func (p *part) forgetColleagues(place int) {
	for _, name := range slices.Backward(p.colleagues.names) {
		p.sight(place, name, Bearing{})
	}
}

func (p *part) sight(place int, name string, bearing Bearing) {
	sightings := slices.DeleteFunc(p.colleagues.get(name), func(s sighting) bool { return s.place == place })
	if bearing.Standing != Passive {
		sightings = append(sightings, sighting{bearing, place})
	}
	if len(sightings) == 0 {
		p.colleagues.remove(name)
	} else {
		p.colleagues.set(name, sightings)
	}
}

// advisers returns the voters whose news is whole and fresh.
func (p *part) advisers() lease.Set {
	return p.known & p.member.council.heard & p.member.council.listed
}

// bearingOf returns what the member knows of a colleague. It asks the same voter
// each time while it can, as another's news may be older.
func (p *part) bearingOf(name string) (bearing Bearing) {
	first, advisers := lease.MaxRoll, p.advisers()
	for _, s := range p.colleagues.get(name) {
		if advisers.Has(s.place) && s.place < first {
			first, bearing = s.place, s.Bearing
		}
	}
	return bearing
}

func (m *Member) takeNews(now Time, voter *peer, status *Status) {
	for _, colleague := range status.Colleagues {
		if p := m.parts.get(colleague.Election); p != nil {
			if p.sight(voter.place, colleague.Name, colleague.Bearing); p.set != nil {
				p.set.sighted.add(colleague.Name)
				m.stir(&p.task)
			}
		}
	}
	for _, owner := range status.Owners {
		name, key := splitKey(owner.Election)
		if p := m.parts.get(name); p != nil && p.set != nil {
			p.set.takeOwner(now, voter.place, key, owner)
			m.stir(&p.task)
		}
	}
	for _, docket := range status.Dockets {
		if p := m.parts.get(docket.Election); p != nil {
			p.known |= lease.One(voter.place)
			if !docket.Roster {
				p.forgetColleagues(voter.place)
			}
			if m.stir(&p.task); p.seat != nil {
				p.seat.takeDocket(now, voter.place, docket)
			}
		}
	}
	for _, nomination := range status.Nominations {
		if s := m.seat(nomination.Election); s != nil {
			s.receiveNomination(now, voter.name, nomination)
		}
	}
	for _, asked := range status.Resignations {
		if s := m.seat(asked.Election); s != nil && s.Leads(now) && s.tenure.Token == asked.Token {
			s.watcher.Resign(asked.Heir)
		}
	}
}

func (m *Member) seat(election string) *Seat {
	if p := m.parts.get(election); p != nil {
		return p.seat
	}
	return nil
}
