package protocol

import (
	"cmp"
	"maps"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
	"github.com/hustings/hustings/internal/common/wire"
)

// maxNominations bounds a nominator's messages from each peer while they wait,
// and for each voter in one vacancy.
const maxNominations = 64

// vacancy hosts one run of a nominator, to replace one leader. It is the
// process's [election.Env]. The voters are its complete graph, with ids by rank,
// and one that cannot be chosen keeps silent, as if it had crashed.
type vacancy struct {
	seat    *Seat
	after   lease.Token // the leader to be replaced
	opened  Time
	free    Time // when the lease was first seen free, or zero
	spent   bool // the nominee has had its attempt
	info    election.Info
	roster  []string         // the voters by position, the worst rank first
	process election.Process // nil until this member takes part

	now      Time // of the latest event
	timers   []timer
	sent     int
	decision election.ID
	halted   bool
}

type timer struct {
	name election.Timer
	due  Time
}

// arrival is a nominator's message that has yet to be handled. It may come a
// moment before this member sees the vacancy for itself.
type arrival struct {
	from    string
	at      Time
	vacancy lease.Token
	message election.Message
}

// consultNominator reports whether the nominator has chosen this member, and
// whether the choice is still the nominator's to make.
func (s *Seat) consultNominator(now Time, ttl Duration, vacant bool) (chosen, decides bool) {
	if s.settings.Nominator == nil {
		return false, false
	}
	s.inbox = slices.DeleteFunc(s.inbox, func(a arrival) bool { return a.vacancy < s.latest || now.Sub(a.at) > timing.Quiet(ttl) })
	// It starts when the leader has been silent for 0.4 TTL, so that it has its
	// answer before the lease runs out, or sooner if another member has started.
	headStart, left := timing.HeadStart(ttl), s.freeIn(now, vacant)
	soon := left <= timing.EarlyStart(ttl)
	switch {
	case s.hearsLeader(now, ttl), s.leader.Token != 0 && !soon:
		s.vacancy = nil // it was a false alarm, or has been filled
		s.wakeBy(now.Add(max(left-headStart, timing.Beat(ttl))))
		return false, true
	case s.vacancy != nil && s.vacancy.after == s.latest:
	case left <= headStart, soon && len(s.inbox) > 0:
		s.openVacancy(now, ttl)
	default:
		s.wakeBy(now.Add(min(left-headStart, ttl)))
		return false, true
	}
	v := s.vacancy
	if v.run(now); vacant {
		v.free = cmp.Or(v.free, now)
	}
	expires := max(v.free.Add(timing.Overtime(ttl)), v.opened.Add(headStart))
	if v.free != 0 && now < expires {
		s.wakeBy(expires)
	}
	return v.chose(now), !v.spent && (v.free == 0 || now < expires)
}

// freeIn returns about how long the lease has to run.
func (s *Seat) freeIn(now Time, vacant bool) Duration {
	switch grant := s.member.voter.Grant(s.election); {
	case vacant:
		return 0
	case grant.Token != 0:
		return grant.Expires.Sub(now)
	}
	left := s.member.WaitLeft(now)
	for place := range s.part.advisers().All() {
		_, theirs := s.dockets[place].grant(now, s.member.council.places[place], s.settings.TTL)
		left = max(left, theirs)
	}
	return left
}

func (s *Seat) hearsLeader(now Time, ttl Duration) bool {
	return slices.ContainsFunc(s.stands(), func(other *stand) bool {
		return other.Leads != 0 && now.Sub(other.peer.heard) <= timing.Quiet(ttl)
	})
}

func (s *Seat) openVacancy(now Time, ttl Duration) {
	m := s.member
	v := &vacancy{seat: s, after: s.latest, opened: now, roster: slices.Collect(maps.Keys(m.config.Voters))}
	// Standing is left out, as members agree on it less surely than on priority.
	rank := func(name string) Rank {
		if stand := m.standOf(name, s.election); stand != nil {
			return Rank{Priority: stand.Priority, Name: name}
		}
		return Rank{Name: name}
	}
	slices.SortFunc(v.roster, func(a, b string) int { return rank(a).compare(rank(b)) })
	size, position := len(v.roster), slices.Index(v.roster, m.config.Name)
	v.info = election.Info{
		ID: election.ID(position + 1), Initiator: true, Ports: size - 1, InPorts: size - 1,
		N: size, Diameter: 1, Position: position, MaxDelay: timing.MessageDelay(ttl),
	}
	for index := range v.roster {
		v.info.Members = append(v.info.Members, election.ID(index+1))
	}
	s.vacancy = v
}

// run starts the process once this member can be chosen, and then hands it its
// messages and timeouts.
func (v *vacancy) run(now Time) {
	s := v.seat
	if best := s.nextInLine(); v.halted || best.Name == "" || s.member.council.stranded || s.candidacy(now).Standing < best.Standing {
		return
	}
	if v.process == nil {
		v.now, v.process = now, s.settings.Nominator.New(v.info)
		v.process.Start(v)
	}
	for _, a := range s.inbox {
		if !v.halted {
			v.now = now
			v.process.Receive(v, v.info.PortTo(election.ID(slices.Index(v.roster, a.from)+1)), a.message)
		}
	}
	s.inbox = nil
	for _, t := range slices.Clone(v.timers) {
		if t.due <= now && !v.halted && slices.Contains(v.timers, t) {
			v.now = now
			v.StopTimer(t.name)
			v.process.Timeout(v, t.name)
		}
	}
	for _, t := range v.timers {
		s.wakeBy(t.due)
	}
}

// chose reports whether the process has named this member. One that may revise
// its decision must first have been quiet for a round trip.
func (v *vacancy) chose(now Time) bool {
	if v.decision != v.info.ID {
		return false
	}
	settled := v.now.Add(2*v.info.MaxDelay + 1)
	if now < settled {
		v.seat.wakeBy(settled)
	}
	return !v.seat.settings.Nominator.Model.Revises || len(v.timers) == 0 && now >= settled
}

func (s *Seat) receiveNomination(now Time, from string, nomination Nomination) {
	nominator, voters := s.settings.Nominator, s.member.config.Voters
	if _, listed := voters[from]; !listed || nominator == nil || nomination.Nominator != nominator.Name || nomination.Vacancy < s.latest {
		return
	}
	message, err := wire.DecodeMessage(nominator.Messages, nomination.Kind, nomination.Body)
	if err != nil {
		return // as if lost, which the fallback covers
	}
	s.latest = nomination.Vacancy // the sender may know of a leader that this member missed
	s.inbox = append(s.inbox[max(0, len(s.inbox)-maxNominations*len(voters)):], arrival{from, now, nomination.Vacancy, message})
	s.member.stir(s.task)
}

func (v *vacancy) Send(port election.Port, message election.Message) {
	// Members that differ on ranks give the same ids to different voters, and even
	// a sound algorithm may then pass a message round for ever.
	if v.sent++; v.sent > maxNominations*v.info.N {
		v.Halt()
		return
	}
	kind, body, err := wire.EncodeMessage(message)
	if err != nil || port < 0 || int(port) >= v.info.Ports {
		return // as if lost
	}
	s := v.seat
	if p := s.member.peers.get(v.roster[v.info.Peer(port)-1]); p != nil && p.linked {
		p.nominations = append(p.nominations, Nomination{Election: s.election, Nominator: s.settings.Nominator.Name, Vacancy: v.after, Kind: kind, Body: body})
		s.member.urge(p, v.now)
	}
}

func (v *vacancy) SetTimer(name election.Timer, after Duration) {
	v.StopTimer(name)
	v.timers = append(v.timers, timer{name, v.now.Add(min(max(1, after), never.Sub(v.now)))})
}

func (v *vacancy) StopTimer(name election.Timer) {
	v.timers = slices.DeleteFunc(v.timers, func(t timer) bool { return t.name == name })
}

func (v *vacancy) Now() Time                 { return v.now }
func (v *vacancy) Decide(leader election.ID) { v.decision = leader }
func (v *vacancy) Halt()                     { v.halted, v.timers = true, nil }
