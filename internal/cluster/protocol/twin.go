package protocol

import "slices"

// Two live processes under one name are two voters with one vote between them,
// and each could find a majority of its own. A link refuses the second, but they
// need not both dial the same member. So members tell each other which
// incarnation they hear under each name, and all shun the later one.

// contacts lists the voters that this member has heard lately.
func (m *Member) contacts(now Time) []Contact {
	var contacts []Contact
	for _, p := range m.peers[:len(m.config.Voters)] {
		if last := max(p.heard, p.shunned); recent(now, last, m.shortest) && !p.down {
			contacts = append(contacts, Contact{Name: p.name, Incarnation: p.incarnation, Age: now.Sub(p.met)})
		}
	}
	return contacts
}

// twinWitness returns a peer that has heard another process under p's name for
// longer than this member has heard p. On a near tie both processes are shunned.
func (m *Member) twinWitness(now Time, p *peer) (name string, found bool) {
	for _, witness := range m.peers {
		if witness.down || !recent(now, witness.heard, m.shortest) {
			continue
		}
		if slices.ContainsFunc(witness.latest.Contacts, func(c Contact) bool {
			met := witness.heard.Add(-c.Age)
			return c.Name == p.name && c.Incarnation != p.incarnation && c.Incarnation != p.buried && met <= p.met.Add(m.shortest/5)
		}) {
			return witness.name, true
		}
	}
	return "", false
}

// Twin is a name under which two processes are alive.
type Twin struct {
	Name    string
	Witness string // hears the one that this member does not
}

// Twins returns the peers that this member shuns. A peer that has just restarted
// may be shunned for a moment, and is left out.
func (m *Member) Twins(now Time) []Twin {
	var twins []Twin
	for _, p := range m.peers {
		if witness, found := m.twinWitness(now, p); found && recent(now, p.shunned, m.shortest) && now.Sub(p.met) > m.shortest {
			twins = append(twins, Twin{Name: p.name, Witness: witness})
		}
	}
	return twins
}
