package protocol

import (
	"slices"

	"github.com/hustings/hustings/internal/cluster/timing"
)

// Two live processes under one name are two voters with one vote between them,
// and each could find a majority of its own. A link refuses the second, but they
// need not both dial the same member. So members tell each other which
// incarnation they hear under each name, and all shun the later one.

// contacts lists the voters whose statuses arrive.
func (m *Member) contacts() (contacts []Contact) {
	contacts = make([]Contact, 0, len(m.council.named))
	for _, p := range m.council.named {
		if p != m.self && p.presence.contact {
			contacts = append(contacts, Contact{Name: p.name, Incarnation: p.incarnation, Met: p.met})
		}
	}
	return contacts
}

// twinWitness returns a voter that has heard another process under p's name for
// longer than this member has heard p. On a near tie both processes are shunned.
func (m *Member) twinWitness(p *peer) (name string, found bool) {
	if !p.listed || p == m.self {
		return "", false
	}
	for _, witness := range m.council.places {
		if witness == nil || witness == m.self || witness.profile == nil || witness.outdated || !witness.presence.heard {
			continue
		}
		if slices.ContainsFunc(witness.profile.Contacts, func(c Contact) bool {
			met := witness.heard.Add(c.Met.Sub(witness.sent))
			return c.Name == p.name && c.Incarnation != p.incarnation && c.Incarnation != p.buried && met <= p.met.Add(timing.Quiet(m.council.ttl))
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
	for _, contact := range m.council.profile.Contacts {
		p := m.peer(now, contact.Name)
		if witness, found := m.twinWitness(p); found && p.shunned > p.heard && now.Sub(p.met) > m.council.ttl {
			twins = append(twins, Twin{Name: p.name, Witness: witness})
		}
	}
	return twins
}
