package pglease

import (
	"maps"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// set is a member's part in a shard set. It is a [driver.Set].
type set struct {
	stake
	host driver.SetHost

	announced string
	asks      map[text]bool     // the keys whose Take is open
	dirty     map[text]bool     // those that the host has yet to hear of; nil until it has heard of all
	notes     map[string]string // by name, as the host was told
}

func (s *set) Announce(note string) {
	s.agent.update(func() { s.announced, s.active = note, note != "" || len(s.asks) > 0 })
}

func (s *set) Take(key string) {
	s.agent.update(func() { s.asks[text(key)], s.active = true, true })
}

func (s *set) Release(_ string, lease *driver.Lease) { s.agent.release(lease) }

func (s *set) Leave() error {
	s.agent.leave(s)
	return nil
}

func (s *set) awaits() bool { return false }

func (s *set) wants(e *entry) bool {
	if e.isLease() {
		return s.asks[e.Key]
	}
	return s.announced != ""
}

func (s *set) note(e *entry) {
	if e.isLease() && s.dirty != nil {
		s.dirty[e.Key] = true
	}
}

func (s *set) plan(t topic, now driver.Instant, next *changes) (change, look driver.Instant) {
	if place := s.place(t); s.announced != "" && (place == nil || string(place.Value) != s.announced) {
		next.Put = append(next.Put, s.put(memberKind, placeKey(s.session), s.announced))
	}
	change = never
	for _, place := range t.places {
		if place.Session != s.session {
			change = min(change, s.agent.mirror.sessions[place.Session].over)
		}
	}
	if len(s.asks) > 0 && now < s.quiet() {
		return min(change, s.quiet()), never
	}
	for key := range s.asks {
		if next.size() >= mostChanges {
			break
		}
		next.Put = append(next.Put, s.put(keyKind, key, ""))
	}
	return change, never
}

func (s *set) settle(t topic, _ driver.Instant, renewed bool) {
	a, host := s.agent, s.host
	notes, owners := s.notes, map[string]driver.View{}
	if a.problem == nil {
		notes, owners = roster(t), s.owners(t)
	}
	told, synced, taken := s.notes, a.problem == nil, s.answer(t, renewed)
	s.notes = notes
	a.calls = append(a.calls, func() {
		remote.TellRoster(host, told, notes)
		for key, view := range owners {
			host.SeeOwner(key, view)
		}
		for key, lease := range taken {
			host.Taken(key, lease)
		}
		host.Synced(synced)
	})
}

// roster returns the notes by name. Of two places with one name, the later speaks for it.
func roster(t topic) map[string]string {
	notes, latest := map[string]string{}, map[text]uint64{}
	for _, e := range t.places {
		if e.Token > latest[e.Member] {
			notes[string(e.Member)], latest[e.Member] = string(e.Value), e.Token
		}
	}
	return notes
}

// owners returns what has changed since it was last called.
func (s *set) owners(t topic) map[string]driver.View {
	keys := maps.Keys(s.dirty)
	if s.dirty == nil {
		keys = maps.Keys(t.leases)
	}
	owners := map[string]driver.View{}
	for key := range keys {
		if owners[string(key)] = (driver.View{}); t.leases[key] != nil {
			owners[string(key)] = driver.View{Leader: string(t.leases[key].Member), Token: t.leases[key].Token}
		}
	}
	s.dirty = map[text]bool{}
	return owners
}

// answer closes each Take that is decided: the key has been won, another has it, or
// the server cannot be reached.
func (s *set) answer(t topic, renewed bool) map[string]*driver.Lease {
	a, settings, taken := s.agent, s.settings, map[string]*driver.Lease{}
	if settings.OnRenew = nil; renewed && s.active && s.settings.OnRenew != nil { // once for the set will do
		s.settings.OnRenew(a.member.Clock() - a.renewed)
	}
	tokens := []uint64{0}
	if place := s.place(t); place != nil {
		tokens = append(tokens, place.Token) // so that a dead member gets no more keys
	}
	for key := range s.asks {
		switch e, won := t.leases[key], s.won(t.leases[key]); {
		case won != nil && renewed:
			tokens[0] = won.Token
			won.lease = driver.NewLease(settings, driver.Grant{Token: won.Token, Sent: a.renewed, Ticket: ticket(tokens...)})
			taken[string(key)] = won.lease
		case a.problem != nil, e != nil && e.Session != s.session:
			taken[string(key)] = nil
		default:
			continue
		}
		delete(s.asks, key)
	}
	s.active = s.announced != "" || len(s.asks) > 0
	return taken
}
