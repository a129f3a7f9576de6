package protocol

import (
	"slices"
	"strings"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
)

// KeyMark ends the name of a shard set. The name of a key's election is that and
// the key. No other election's name has it.
const KeyMark = "="

// splitKey returns an election's set, with its mark, and its key if it has one.
func splitKey(election string) (set, key string) {
	if i := strings.Index(election, KeyMark); i >= 0 {
		return election[:i+1], election[i+1:]
	}
	return election, ""
}

// file is what a voter knows of an election or a shard set that is in use.
type file struct {
	task
	name   string
	stands []*stand
	left   []string // who has withdrawn since the last review

	entry  Entry
	winner Leader         // the grantee, once it has said that it leads
	latest lease.Token    // the highest that it has seen lead
	keys   table[string]  // of a set: the holder of each grant, by election
	owners map[string]int // and how many each holds
}

// stand is one member's part in a file.
type stand struct {
	Candidacy
	file     *file
	peer     *peer
	index    int    // in the file's stands
	number   uint64 // of the status that last gave it
	shown    Bearing
	watching bool // it is told of its colleagues
}

func (f *file) isSet() bool { return strings.HasSuffix(f.name, KeyMark) }

func (m *Member) full() bool { return len(m.files.names)+m.keys >= m.config.Capacity }

func (m *Member) file(name string) *file {
	f := m.files.get(name)
	if f == nil {
		f = &file{name: name}
		f.run = func(now Time) Time { return m.review(now, f) }
		m.files.set(name, f)
	}
	m.stir(&f.task)
	return f
}

func (m *Member) takeStands(now Time, p *peer, status *Status) {
	for _, said := range status.Stands {
		s := p.stands.get(said.Election)
		switch {
		case said.Serial == 0 && s != nil:
			m.withdraw(s)
			continue
		case said.Serial == 0:
			continue
		case s == nil && m.full() && m.files.get(said.Election) == nil:
			m.turnedAway.add(p.name)
			m.stir(&m.council.task)
			continue
		case s == nil:
			s = &stand{file: m.file(said.Election), peer: p}
			s.index, s.file.stands = len(s.file.stands), append(s.file.stands, s)
			s.watching = s.file.isSet()
			p.stands.set(said.Election, s)
		}
		if said.Serial != s.Serial {
			m.brief(s)
			m.urge(p, now)
		}
		s.Candidacy, s.number = said.Candidacy, status.Number
		m.stir(&s.file.task)
	}
	if status.Flags&Fresh != 0 {
		for _, s := range slices.Backward(p.stands.values) {
			if s.number != status.Number {
				m.withdraw(s)
			}
		}
	}
}

func (m *Member) withdraw(s *stand) {
	f, last := s.file, len(s.file.stands)-1
	f.stands[s.index], f.stands[last].index = f.stands[last], s.index
	f.stands[last], f.stands, f.left = nil, f.stands[:last], append(f.left, s.peer.name)
	s.peer.stands.remove(f.name)
	m.stir(&f.task)
}

// brief queues all that a member should know of a file. The docket comes last,
// and so tells it that it has the rest.
func (m *Member) brief(s *stand) {
	news, f := &s.peer.news, s.file
	if s.watching {
		for _, other := range f.stands {
			news.add(topic{f.name, other.peer.name})
		}
	}
	for _, election := range f.keys.names {
		news.add(topic{election: election})
	}
	news.add(topic{election: f.name})
}

func (m *Member) tell(p *peer, about topic, by Time) {
	if p.linked {
		p.news.add(about)
		m.urge(p, by)
	}
}

// vote passes a request to the voter, and notes what that may have changed.
func (m *Member) vote(now Time, p *peer, request lease.Request) {
	if m.full() {
		request.Asks = slices.DeleteFunc(slices.Clone(request.Asks), func(ask lease.Ask) bool {
			return ask.Verb == lease.Acquire && m.files.get(ask.Election) == nil && m.voter.Grant(ask.Election).Token == 0
		})
	}
	answer, verdict := m.voter.Vote(now, m.wall, lease.Identity{Name: p.name, Incarnation: p.incarnation}, request)
	if verdict != lease.Granted {
		m.refusals[verdict]++
	}
	if answer.Epoch == 0 {
		return
	}
	// A later heartbeat's answer says all that an earlier one's did.
	p.answers = append(slices.DeleteFunc(p.answers, func(a lease.Answer) bool {
		return a.TTL == answer.TTL && len(a.Replies) == 0 && len(request.Asks) == 0 && p.urged > now
	}), answer)
	if len(request.Asks) > 0 || answer.Epoch != request.Epoch {
		m.urge(p, now)
	}
	replies := answer.Replies
	for _, ask := range request.Asks {
		m.touch(now, ask.Election)
		if ask.Verb == lease.Release || len(replies) == 0 {
			continue
		}
		switch verdict := replies[0].Verdict; verdict {
		case lease.Granted, lease.Recorded:
		case lease.Unstored:
			p.unstored = true
		case lease.Taken:
			m.tell(p, topic{election: ask.Election}, now) // it asks again once this shows no grant
			fallthrough
		default:
			m.refusals[verdict]++
		}
		replies = replies[1:]
	}
}

// touch follows a change in an election's grant.
func (m *Member) touch(now Time, election string) {
	name, key := splitKey(election)
	f := m.file(name)
	if key == "" {
		return
	}
	m.keys -= len(f.keys.names)
	f.setOwner(election, m.voter.Grant(election).Holder.Name)
	m.keys += len(f.keys.names)
	for _, s := range f.stands {
		if p := s.peer; p.linked {
			p.news.push(topic{election: election}, m.keys)
			m.urge(p, now)
		}
	}
}

// setOwner notes who has a key's grant, which may be nobody.
func (f *file) setOwner(election, owner string) {
	if was := f.keys.get(election); was != "" {
		if f.owners[was]--; f.owners[was] == 0 {
			delete(f.owners, was)
		}
	}
	if owner == "" {
		f.keys.remove(election)
		return
	}
	if f.owners == nil {
		f.owners = map[string]int{}
	}
	f.keys.set(election, owner)
	f.owners[owner]++
}

// bearing returns a stand as the voter sees it now.
func (s *stand) bearing() Bearing {
	switch is := s.peer.presence; {
	case !is.heard:
		return Bearing{}
	case is.stranded:
		return Bearing{Standing: min(s.Standing, CutOff), Priority: s.Priority}
	default:
		return Bearing{Standing: s.Standing, Priority: s.Priority, Note: s.Note}
	}
}

func (s *stand) rank() Rank { return s.Candidacy.rank(s.peer.name, s.bearing().Standing) }

func (s *stand) canBeChosen() bool { return s.bearing().Standing >= Reserve && s.Leads == 0 }

func (s *stand) leader() Leader {
	return Leader{Name: s.peer.name, Token: s.Leads, TTL: s.TTL, Address: s.Address}
}

func (m *Member) standOf(name, election string) *stand {
	if p := m.peers.get(name); p != nil {
		return p.stands.get(election)
	}
	return nil
}

// review tells the members of a file what has changed, and drops one that is out of use.
func (m *Member) review(now Time, f *file) (wake Time) {
	grant := m.voter.Grant(f.name)
	if len(f.stands) == 0 && len(f.keys.names) == 0 && grant.Token == 0 {
		if m.files.remove(f.name); !m.turnedAway.empty() {
			m.stir(&m.council.task)
		}
		return never
	}
	before := f.entry
	if !f.isSet() {
		f.entry = m.enter(now, f, grant)
	}
	changed := f.left
	for _, s := range f.stands {
		if bearing := s.bearing(); bearing != s.shown {
			s.shown, changed = bearing, append(changed, s.peer.name)
		}
	}
	f.left = nil
	for _, s := range f.stands {
		p := s.peer
		acts, by := p.name == f.entry.Next.Name || p.name == f.entry.Grantee.Name, now
		if !acts {
			by = m.soon(now, p, len(f.stands))
		}
		// A voter sees its colleagues for itself. In a crowd, only a leader needs them, to choose an heir.
		if watching := f.isSet() || p.place == noPlace && (acts || len(f.stands) <= crowd); watching != s.watching && p.linked {
			s.watching = watching
			m.brief(s)
			m.urge(p, by)
		}
		if s.watching {
			for _, name := range changed {
				m.tell(p, topic{f.name, name}, m.soon(now, p, len(f.stands)))
			}
		}
		if f.entry != before {
			m.tell(p, topic{election: f.name}, by)
		}
	}
	return never
}

// enter works out who has an election's grant, who leads and who is next.
func (m *Member) enter(now Time, f *file, grant lease.Grant) Entry {
	entry := Entry{Promise: m.voter.Promise(f.name), Grantee: Rank{Name: grant.Holder.Name}, Silent: grant.Token != 0}
	if f.winner.Token != grant.Token || f.winner.Name != grant.Holder.Name {
		f.winner = Leader{}
	}
	if s := m.standOf(grant.Holder.Name, f.name); s != nil && s.peer.incarnation == grant.Holder.Incarnation {
		entry.Grantee.Priority, entry.Silent, f.winner = s.Priority, !s.peer.presence.heard, Leader{}
		if s.Leads == grant.Token {
			f.winner = s.leader()
		}
	}
	entry.Leader = f.winner
	for _, s := range f.stands {
		if s.Leads > entry.Leader.Token && s.peer.presence.heard && now.Sub(s.peer.heard) <= timing.Presence(s.TTL) {
			entry.Leader = s.leader()
		}
		if f.latest = max(f.latest, s.Leads); s.canBeChosen() && s.rank().compare(entry.Next) > 0 {
			entry.Next = s.rank()
		}
	}
	// An appointment holds for one vacancy, or the heir could not hand over in its turn.
	for _, s := range f.stands {
		if s.Heir == "" || s.Aside < f.latest || now.Sub(s.peer.heard) > m.patience(s.peer) {
			continue
		}
		if heir := m.standOf(s.Heir, f.name); heir != nil && heir.canBeChosen() {
			entry.Next = heir.rank()
			entry.Next.Appointed = true
		}
	}
	return entry
}

// addNews fills a status from this voter's queue for a peer, and returns the room that is left.
func (m *Member) addNews(now Time, p *peer, status *Status, room int) int {
	for room > 0 && !p.news.empty() {
		about := p.news.pop()
		name, key := splitKey(about.election)
		s := p.stands.get(name)
		room -= overhead + len(about.election) + len(about.colleague)
		switch grant := m.voter.Grant(about.election); {
		case s == nil:
		case key != "":
			status.Owners = append(status.Owners, Owner{Election: about.election, Name: grant.Holder.Name, Token: grant.Token})
			room -= len(grant.Holder.Name)
		case about.colleague != "":
			colleague := Colleague{Election: name, Name: about.colleague}
			if other := m.standOf(about.colleague, name); other != nil {
				colleague.Bearing = other.shown
			}
			status.Colleagues = append(status.Colleagues, colleague)
			room -= len(colleague.Bearing.Note)
		default:
			docket := Docket{Election: name, Entry: s.file.entry, Roster: s.watching}
			docket.Yours = grant.Holder == lease.Identity{Name: p.name, Incarnation: p.incarnation}
			if docket.Silent {
				docket.Left = max(0, grant.Expires.Sub(now))
			}
			status.Dockets = append(status.Dockets, docket)
			room -= overhead + len(docket.Grantee.Name) + len(docket.Next.Name) + len(docket.Leader.Name) + len(docket.Leader.Address)
		}
	}
	return room
}

// PassResignation asks the leader of an election to hand over, by way of this
// voter. It returns that leader, or nobody if it hears none with the token only, which is zero for any.
func (m *Member) PassResignation(now Time, election, heir string, only lease.Token) Leader {
	f := m.files.get(election)
	if f == nil {
		return Leader{}
	}
	s := m.standOf(f.entry.Leader.Name, election)
	if s == nil || !s.peer.presence.heard || only != 0 && only != s.Leads {
		return Leader{}
	}
	s.peer.resignations = append(s.peer.resignations, Resignation{Election: election, Heir: heir, Token: s.Leads})
	m.urge(s.peer, now)
	return f.entry.Leader
}
