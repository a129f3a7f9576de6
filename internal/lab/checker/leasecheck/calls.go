package leasecheck

import (
	"reflect"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// verb tells apart the kinds of work that a search remembers.
type verb uint32

const (
	renumbersMember verb = iota
	renumbersContender
	renumbersPacket
	agesMember
	agesContender
	agesPacket
	testifies
	informs
	hears
	starts
	votes
	tends // a member, by the move that is given
	begins
	asks
	counts
	decides // a contender, by the move that is given
)

// onMachine changes a member by some work, which is done only once for each of its states.
func (s *search) onMachine(at *state, place int, c call, work func(*machine) outcome) outcome {
	c.subject = at[atMembers+place]
	result := s.once(c, func() outcome {
		m := clone(s.machines.values[c.subject], unchanged)
		result := work(m)
		if result.subject = c.subject; !reflect.DeepEqual(m, s.machines.values[c.subject]) {
			result.subject = s.machines.add(m, tidyMember(&m.member, s.longest))
		}
		return result
	})
	at[atMembers+place] = result.subject
	return result
}

// onSeeker does the same for a contender.
func (s *search) onSeeker(at *state, index int, c call, work func(*seeker) outcome) outcome {
	c.subject = at[atContenders+index]
	result := s.once(c, func() outcome {
		seeker := clone(s.seekers.values[c.subject], unchanged)
		result := work(seeker)
		result.subject = s.seekers.add(seeker, tidyContender(seeker, s.longest))
		return result
	})
	at[atContenders+index] = result.subject
	return result
}

// settle lets a member act, and store what it must unless the model has slow disks.
// It shows sawAssumed if the run must stop there.
func (s *search) settle(m *machine, heard []witness) (shows sighting) {
	for again := true; again; {
		before := m.voter.Charter()
		seen, assumed := m.advance(now, m.wall, heard)
		shows |= seen | sawAssumed.when(!assumed) | sawLost.when(seen&sawRetired != 0 && slices.ContainsFunc(m.lost, before.Lists))
		again = !s.slowDisks && m.store()
	}
	return shows
}

func (m *machine) store() bool {
	if !m.beginWrite() {
		return false
	}
	m.endWrite(true, true)
	return true
}

// inform adds what a member has honoured to the knowledge of the world.
func (s *search) inform(at *state, place int) {
	at[atWorld] = s.once(call{informs, at[atWorld], [4]uint32{s.witness(at, place)}}, func() outcome {
		world := s.worlds.values[at[atWorld]].with(past{honoured: s.machine(at, place).past.honoured})
		return outcome{subject: s.worlds.add(&world, unchanged)}
	}).subject
}

func (s *search) witness(at *state, place int) uint32 {
	return s.once(call{verb: testifies, subject: at[atMembers+place]}, func() outcome {
		w := witness{past: s.machine(at, place).past}
		if m := s.machine(at, place); m.voter != nil {
			w = m.witness()
		}
		return outcome{product: s.witnesses.add(&w, unchanged)}
	}).product
}

// hear lets a member act on the stances of some others.
func (s *search) hear(at *state, place int, others []int) bool {
	c := call{verb: hears}
	for i, other := range others {
		c.with[i] = s.witness(at, other)
	}
	result := s.onMachine(at, place, c, func(m *machine) outcome {
		var heard []witness
		for i := range others {
			heard = append(heard, *s.witnesses.values[c.with[i]])
		}
		return outcome{shows: s.settle(m, heard)}
	})
	s.inform(at, place)
	return result.shows&sawAssumed == 0
}

func (s *search) passTick(at *state) (assumed bool) {
	age := aged(tick, s.longest)
	for place := range s.settings {
		s.onMachine(at, place, call{verb: agesMember}, func(m *machine) (result outcome) {
			if *m = *clone(m, age); m.voter == nil {
				return result
			}
			if m.voter.Expire(now); !s.anyTokens {
				*m = *clone(m, forgottenTokens)
			}
			// One that could found must be able to hear the same others from tick to tick.
			if m.voter.Stance().Waiting() || len(m.voter.Charter()) > 0 {
				result.shows = s.settle(m, nil)
			}
			return result
		})
		s.inform(at, place)
	}
	for index := range Contenders {
		s.onSeeker(at, index, call{verb: agesContender}, func(c *seeker) outcome {
			worked := c.works(now)
			*c = *clone(c, age)
			lapsed := worked && !c.works(now)
			if lapsed && index >= s.followed {
				*c = seeker{contender: newContender(index, 0), begun: c.begun}
			}
			return outcome{shows: sawLapsed.when(lapsed)}
		})
	}
	for i, number := range at[atLate : atLate+s.late] {
		if number != 0 {
			at[atLate+i] = s.once(call{verb: agesPacket, subject: number}, func() outcome {
				return outcome{subject: s.packets.add(s.packets.values[number], age)}
			}).subject
		}
	}
	return s.shows&sawAssumed == 0
}

func (s *search) begin(at *state, index int, token lease.Token, ttl lease.Duration) bool {
	// Each contender has at least one tenure.
	if s.seeker(at, index).tenure != nil || s.seeker(at, index).begun == s.tenures-1 {
		return false
	}
	at[atTenures]++
	if s.clocks == sane && s.anyTokens {
		at[atHighest] = max(at[atHighest], uint32(token))
	}
	s.onSeeker(at, index, call{verb: begins, with: [4]uint32{at[atTenures], uint32(token), uint32(ttl)}}, func(c *seeker) outcome {
		c.begun++
		c.tenure, c.number = c.holder.Begin(electionName, token, ttl), int(at[atTenures])
		return outcome{}
	})
	return true
}

// ask returns a contender's next request to a voter.
func (s *search) ask(at *state, index, place int) uint32 {
	return s.onSeeker(at, index, call{verb: asks, with: [4]uint32{uint32(place)}}, func(c *seeker) outcome {
		ttl := s.ttls[0]
		if c.tenure != nil {
			ttl = c.tenure.TTL
		}
		request := c.request(now, place, ttl)
		request.Sequence = serial(sequenceLane(index, place), topRank)
		return outcome{product: s.packets.add(&packet{contender: index, place: place, request: &request}, unchanged)}
	}).product
}

// vote delivers a request, and returns the answer or zero.
func (s *search) vote(at *state, request uint32) uint32 {
	p := s.packets.values[request]
	return s.onMachine(at, p.place, call{verb: votes, with: [4]uint32{request}}, func(m *machine) outcome {
		if m.voter == nil {
			return outcome{}
		}
		wall := m.wall
		if s.clocks == wild {
			wall = highToken // for now: it reads low again whenever that is worse
		}
		a, shows := m.vote(now, wall, contenderIdentity(p.contender, 0), *p.request)
		if !s.slowDisks {
			m.store()
		}
		if a.Epoch == 0 {
			return outcome{shows: shows}
		}
		// A holder reads no more of a voter than this.
		a.from.Peer = lease.Peer{Identity: lease.Identity{Name: m.id.Name}, Stance: &lease.Stance{Own: a.from.Own, Honours: a.from.Honours}}
		rank := rankedEpoch(epochLane(p.contender, p.place))
		*m = *clone(m, rank)
		return outcome{shows: shows, product: s.packets.add(&packet{contender: p.contender, place: p.place, answer: &a}, rank)}
	}).product
}

// count delivers an answer, if there is one, and judges what the contender makes of it.
func (s *search) count(at *state, answer uint32) {
	if answer == 0 {
		return
	}
	p := s.packets.values[answer]
	result := s.onSeeker(at, p.contender, call{verb: counts, with: [4]uint32{answer, at[atWorld]}}, func(c *seeker) outcome {
		a := p.answer
		if latest := &c.latest[p.place]; a.Sequence > latest.sequence {
			latest.sequence, c.heard[p.place] = a.Sequence, a.from
		}
		had := c.tenure != nil && c.tenure.Granted().Has(p.place)
		opened := c.holder.Count(now, p.place, a.from.Peer, a.uptime, a.Answer)
		done := c.act(now, knowledge{*s.worlds.values[at[atWorld]], s.clocks == wild})
		return outcome{shows: done.shows | sawNewEpoch.when(opened && had), token: uint16(done.token), claimed: done.claimed}
	})
	if result.token == 0 && !result.claimed || at[atBroken] != 0 {
		return
	}
	c := s.seeker(at, p.contender)
	l := ledger{tenure: int(at[atLastTenure]), token: lease.Token(at[atLastToken]), tick: lease.Token(at[atLastTick])}
	shows, broken := l.enter(c.number, progress{token: lease.Token(result.token), claimed: result.claimed}, c.tick)
	s.shows |= shows
	at[atLastTenure], at[atLastToken], at[atLastTick] = uint32(l.tenure), uint32(l.token), uint32(l.tick)
	if broken == P2 && !s.anyTokens {
		broken = ""
	}
	if result.token != 0 && s.seeker(at, 1-p.contender).works(now) {
		broken = P1
	}
	at[atBroken] = uint32(1 + slices.Index(promises, broken))
}

// exchange is a request and its answer, with nothing in between.
func (s *search) exchange(at *state, index, place int) {
	s.count(at, s.vote(at, s.ask(at, index, place)))
	s.closeGaps(at)
}

// petition repeats an exchange until a tenure has a voter's grant, if it can: to
// open a support, to have the disk cover the token, and to be granted.
func (s *search) petition(at *state, index, place int) bool {
	for try := 0; try < 3 && s.seeker(at, index).tenure != nil; try++ {
		if s.exchange(at, index, place); s.seeker(at, index).tenure.Granted().Has(place) {
			return true
		}
	}
	return false
}
