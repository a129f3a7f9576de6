package protocol

import (
	"cmp"
	"slices"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/timing"
	"github.com/hustings/hustings/internal/common/wire"
)

// maxNominations bounds a nominator's messages to one peer in one status, from
// each peer while they wait, and for each voter in one vacancy.
const maxNominations = 64

// vacancy hosts one run of a nominator, to replace one leader. It is the
// process's [election.Env]. The voters are its complete graph, with ids by rank,
// and one that cannot be chosen keeps silent, as if it had crashed.
type vacancy struct {
	seat    *seat
	after   lease.Token // the leader to be replaced
	opened  Time
	free    Time // when the lease was first seen free, or zero
	spent   bool // the nominee has had its attempt
	info    election.Info
	roster  []int            // peers' indexes by position, the worst rank first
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
	from    int
	at      Time
	vacancy lease.Token
	message election.Message
}

// consultNominator reports whether the nominator has chosen this member, and
// whether the choice is still the nominator's to make.
func (s *seat) consultNominator(now, free Time) (chosen, decides bool) {
	if s.settings.Nominator == nil {
		return false, false
	}
	ttl := s.settings.TTL
	s.inbox = slices.DeleteFunc(s.inbox, func(a arrival) bool { return a.vacancy < s.latest || now.Sub(a.at) > timing.Quiet(ttl) })
	// It starts when the leader has been silent for 0.4 TTL, so that it has its
	// answer before the lease runs out, or sooner if another member has started.
	headStart := timing.HeadStart(ttl)
	soon := free.Sub(now) <= timing.EarlyStart(ttl)
	switch {
	case s.hearsLeader(now), s.leader.token != 0 && !soon:
		s.vacancy = nil // it was a false alarm, or has been filled
		return false, true
	case s.vacancy != nil && s.vacancy.after == s.latest:
	case free.Sub(now) <= headStart, soon && len(s.inbox) > 0:
		s.openVacancy(now)
	default:
		s.wakeBy(free.Add(-headStart))
		return false, true
	}
	v := s.vacancy
	v.run(now)
	if now >= free {
		v.free = cmp.Or(v.free, now)
	}
	expired := v.free != 0 && now >= max(v.free.Add(timing.Overtime(ttl)), v.opened.Add(headStart))
	return v.chose(now), !v.spent && !expired
}

func (s *seat) hearsLeader(now Time) bool {
	return slices.ContainsFunc(s.views, func(v view) bool { return v.Leads != 0 && now.Sub(v.heard) <= timing.Quiet(s.settings.TTL) })
}

func (s *seat) openVacancy(now Time) {
	v := &vacancy{seat: s, after: s.latest, opened: now}
	for index := range s.voters() {
		v.roster = append(v.roster, index)
		v.info.Members = append(v.info.Members, election.ID(index+1))
	}
	// Standing is left out, as members agree on it less surely than on priority.
	slices.SortFunc(v.roster, func(a, b int) int {
		first, second := s.rank(a), s.rank(b)
		first.standing = second.standing
		return first.compare(second)
	})
	size, position := len(v.roster), slices.Index(v.roster, s.member.self)
	v.info = election.Info{
		ID: election.ID(position + 1), Initiator: true, Ports: size - 1, InPorts: size - 1,
		N: size, Diameter: 1, Members: v.info.Members, Position: position,
		MaxDelay: timing.MessageDelay(s.settings.TTL),
	}
	s.vacancy = v
}

// run starts the process once this member can be chosen, and then hands it its
// messages and timeouts.
func (v *vacancy) run(now Time) {
	s := v.seat
	best := s.best(now)
	if v.halted || best < 0 || s.standing(now) < s.views[best].Standing {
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
	return !v.seat.settings.Nominator.Model.Revises || len(v.timers) == 0 && now.Sub(v.now) > 2*v.info.MaxDelay
}

func (s *seat) receiveNomination(now Time, from int, nomination Nomination) {
	nominator := s.settings.Nominator
	if nominator == nil || nomination.Nominator != nominator.Name || nomination.Vacancy < s.latest || from >= len(s.voters()) {
		return
	}
	message, err := wire.DecodeMessage(nominator.Messages, nomination.Kind, nomination.Body)
	if err != nil {
		return // as if lost, which the fallback covers
	}
	s.latest = nomination.Vacancy // the sender may know of a leader that this member missed
	s.inbox = append(s.inbox[max(0, len(s.inbox)-maxNominations*len(s.voters())):], arrival{from, now, nomination.Vacancy, message})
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
	if box := v.seat.post(v.roster[v.info.Peer(port)-1]); len(box.nominations) < maxNominations {
		box.nominations = append(box.nominations, Nomination{Nominator: v.seat.settings.Nominator.Name, Vacancy: v.after, Kind: kind, Body: body})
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
