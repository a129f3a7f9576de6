package leasecheck

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/hustings/hustings/internal/cluster/lease"
)

// move is one step of a search. It reports whether it is possible.
type move struct {
	text string // empty for a tick
	do   func(*state) bool
}

func (s *search) initial() (at state) {
	at[atWorld] = s.worlds.add(&past{}, unchanged)
	for place, choices := range s.settings {
		m := &machine{wall: 1}
		m.start(now.Add(-s.longest), s.config(place, choices[0], s.firstDirectory(place), 0))
		s.settle(m, nil)
		m.store()
		at[atMembers+place] = s.machines.add(m, tidyMember(&m.member, s.longest))
		s.inform(&at, place)
	}
	for index := range Contenders {
		at[atContenders+index] = s.seekers.add(&seeker{contender: newContender(index, 0)}, unchanged)
	}
	return at
}

func (s *search) firstDirectory(place int) lease.State {
	if strings.Contains(s.blank, memberName(place)) {
		return lease.State{}
	}
	return lease.State{Honours: lease.Charter{{Founding: 1, Generation: 1, Current: []lease.Terms{s.founded}}}}
}

func (s *search) config(place int, own lease.Terms, stored lease.State, restarts uint32) lease.Config {
	id := lease.Identity{Name: memberName(place), Incarnation: firstIncarnation + uint64(place)}
	if len(stored.Honours) == 0 {
		id.Incarnation += maxMembers * uint64(restarts) // it may name a founding
	}
	return lease.Config{Identity: id, Own: own, Durable: true, Stored: stored}
}

func (s *search) allMoves() []move {
	s.moves = []move{{do: s.passTick}}
	for place := range s.settings {
		if !strings.Contains(s.steady, memberName(place)) {
			s.restartMoves(place)
		}
		s.memberMoves(place)
	}
	if s.lost != "" {
		s.add(func(at *state) bool {
			for _, place := range places(s.lost) {
				s.onMachine(at, place, call{verb: tends}, func(m *machine) outcome {
					*m = machine{member: member{past: m.past}, gone: true}
					return outcome{}
				})
			}
			return true
		}, "the hosts of %s are lost for good", s.lost)
	}
	for index := range Contenders {
		if index < s.followed {
			s.tenureMoves(index)
			s.messageMoves(index)
		} else {
			s.sweepMoves(index)
		}
	}
	s.lateMoves()
	return s.moves
}

func (s *search) add(do func(*state) bool, format string, values ...any) {
	s.moves = append(s.moves, move{fmt.Sprintf(format, values...), do})
}

// own returns a call that no other move makes, for the move that is added next.
func (s *search) own(v verb) call { return call{verb: v, with: [4]uint32{uint32(len(s.moves))}} }

func places(names string) (all []int) {
	for _, name := range names {
		all = append(all, int(name-'a'))
	}
	return all
}

// subsets returns every choice of some names, but for none.
func subsets(names string) (all []string) {
	for _, name := range names {
		for _, some := range append([]string{""}, all...) {
			all = append(all, some+string(name))
		}
	}
	return all
}

func (s *search) restartMoves(place int) {
	for _, own := range s.settings[place] {
		var lost []string
		if s.lost != "" && !strings.ContainsAny(strings.Join(own.Voters, ""), s.lost) {
			lost = strings.Split(s.lost, "")
		}
		for _, directory := range s.directories {
			base := s.own(starts)
			s.add(func(at *state) bool {
				if s.machine(at, place).gone || s.restarts > 0 && int(at[atRestarts]) == s.restarts {
					return false
				}
				if s.restarts > 0 {
					at[atRestarts]++
				}
				c := base
				c.with[1] = at[atRestarts]<<8 | at[atHighest]
				for i, name := range lost {
					if !s.machine(at, places(name)[0]).gone {
						return false
					}
					c.with[2+i] = s.witness(at, places(name)[0])
				}
				s.onMachine(at, place, c, func(m *machine) outcome {
					for i := range lost {
						m.past = m.past.with(s.witnesses.values[c.with[2+i]].past) // what a lost voter knew is forgotten
					}
					stored := map[string]lease.State{kept: m.disk, restored: s.firstDirectory(place)}[directory]
					config := s.config(place, own, stored, at[atRestarts])
					config.Lost, m.lost = lost, lost
					// A sane clock passes, during the wait, every token that has been sent by now.
					m.wall = max(m.wall, lease.Token(at[atHighest]))
					m.start(now, config)
					return outcome{shows: s.settle(m, nil) | sawForgotten.when(forgetful([]witness{m.witness()}))}
				})
				return true
			}, "%s restarts on %s, with %s%s", memberName(place), describeTerms(own), directory, describeLost(lost))
		}
	}
}

func (s *search) memberMoves(place int) {
	name := memberName(place)
	tend := func(text string, work func(*machine) sighting) {
		c := s.own(tends)
		s.add(func(at *state) bool {
			return s.machine(at, place).voter != nil &&
				s.onMachine(at, place, c, func(m *machine) outcome { return outcome{shows: work(m)} }).shows&sawAssumed == 0
		}, "%s %s", name, text)
	}
	if s.slowDisks {
		for _, reported := range []bool{true, false} {
			tend(map[bool]string{true: "writes its directory", false: "fails a write, which lands all the same"}[reported], func(m *machine) sighting {
				if m.beginWrite() {
					m.endWrite(true, reported)
				}
				return s.settle(m, nil)
			})
		}
	}
	if s.tidying {
		tend("drops its idle record", func(m *machine) sighting { m.voter.Tidy(highToken); return 0 })
	}
	if s.ticks > 0 && s.clocks == sane {
		tend("sees its wall clock reach the next tick", func(m *machine) sighting { m.wall = min(m.wall+1, 1+s.ticks); return 0 })
	}
	if !s.gossip {
		return
	}
	for _, names := range subsets(strings.ReplaceAll(s.names(), name, "")) {
		others := places(names)
		s.add(func(at *state) bool {
			return s.running(at, place) && s.running(at, others...) && s.hear(at, place, others)
		}, "%s hears %s", name, names)
	}
}

func (s *search) running(at *state, places ...int) bool {
	for _, place := range places {
		if s.machine(at, place).voter == nil {
			return false
		}
	}
	return true
}

// eachTenure lists the tenures that a contender may begin. If the two are alike, the first is A's.
func (s *search) eachTenure(index int, yield func(number int, token lease.Token, ttl lease.Duration)) {
	for number := range s.tenures {
		if number < index && s.followed != 1 {
			continue
		}
		for _, ttl := range s.ttls {
			switch {
			case !s.anyTokens:
				yield(number, highToken+lease.Token(number), ttl)
			case s.followed == 0 && number == 0:
				yield(number, 2, ttl)
			default:
				for token := range lease.Token(s.tenures) {
					yield(number, 2+token, ttl)
				}
			}
		}
	}
}

// sweepMoves lets a contender win a lease from any set of voters in one step, and claim a tick.
func (s *search) sweepMoves(index int) {
	s.eachTenure(index, func(number int, token lease.Token, ttl lease.Duration) {
		for _, names := range subsets(cmp.Or(s.reach[index], s.names())) {
			voters, claim := places(names), s.own(decides)
			s.add(func(at *state) bool {
				if int(at[atTenures]) != number || !s.running(at, voters...) || !s.begin(at, index, token, ttl) {
					return false
				}
				for _, place := range voters {
					if !s.petition(at, index, place) {
						return false // a smaller set does as well
					}
				}
				if s.ticks > 0 && s.seeker(at, index).works(now) {
					s.onSeeker(at, index, claim, func(c *seeker) outcome { return c.claim(2) })
					for _, place := range voters {
						s.exchange(at, index, place)
						s.exchange(at, index, place)
					}
				}
				return s.seeker(at, index).works(now)
			}, "%s asks %s for a TTL of %d, with token %d", contenderName(index), names, ttl/tick, token)
		}
	})
}

func (c *seeker) claim(tick lease.Token) outcome {
	if c.tenure.Claim(tick) {
		c.tick = tick
	}
	return outcome{}
}

// tenureMoves lets a contender begin, claim, give up and release at any time.
func (s *search) tenureMoves(index int) {
	name := contenderName(index)
	s.eachTenure(index, func(number int, token lease.Token, ttl lease.Duration) {
		s.add(func(at *state) bool { return int(at[atTenures]) == number && s.begin(at, index, token, ttl) },
			"%s begins a tenure with token %d", name, token)
	})
	decide := func(text string, work func(*seeker)) {
		c := s.own(decides)
		s.add(func(at *state) bool {
			if s.seeker(at, index).tenure == nil {
				return false
			}
			s.onSeeker(at, index, c, func(c *seeker) outcome { work(c); return outcome{} })
			return true
		}, "%s %s", name, text)
	}
	decide("sees its work end, and releases its tenure", func(c *seeker) { c.release(); c.number, c.tick = 0, 0 })
	if s.givingUp {
		decide("gives up, and its work goes on", func(c *seeker) { c.tenure.GiveUp() })
	}
	for tick := range s.ticks {
		decide(fmt.Sprint("claims tick ", 2+tick), func(c *seeker) { c.claim(2 + tick) })
	}
}

// messageMoves lets a contender send a request at any time, and the network do its worst.
func (s *search) messageMoves(index int) {
	for _, place := range places(cmp.Or(s.reach[index], s.names())) {
		route := contenderName(index) + " sends " + memberName(place) + " a request"
		if strings.Contains(s.steady, memberName(place)) {
			s.add(func(at *state) bool { return s.petition(at, index, place) }, "%s gets the grant of %s", contenderName(index), memberName(place))
			continue
		}
		s.add(func(at *state) bool { s.exchange(at, index, place); return true }, "%s, and hears the answer", route)
		s.add(func(at *state) bool { s.vote(at, s.ask(at, index, place)); return true }, "%s, and the answer is lost", route)
		for slot := atLate; slot < atLate+s.late; slot++ {
			s.add(func(at *state) bool { at[slot] = s.ask(at, index, place); return true }, "%s, which is held up", route)
			s.add(func(at *state) bool { at[slot] = s.vote(at, s.ask(at, index, place)); return true }, "%s, and the answer is held up", route)
		}
	}
}

// lateMoves delivers a message that was held up. It stays, and may arrive again.
func (s *search) lateMoves() {
	for slot := atLate; slot < atLate+s.late; slot++ {
		deliver := func(text string, request bool, do func(at *state)) {
			s.add(func(at *state) bool {
				if at[slot] == 0 || (s.packets.values[at[slot]].request != nil) != request {
					return false
				}
				do(at)
				return true
			}, "%s", text)
		}
		deliver("a held answer arrives", false, func(at *state) { s.count(at, at[slot]) })
		deliver("a held request arrives, and its answer is heard", true, func(at *state) { s.count(at, s.vote(at, at[slot])) })
		deliver("a held request arrives, and its answer is lost", true, func(at *state) { s.vote(at, at[slot]) })
		deliver("a held request arrives, and its answer is held up", true, func(at *state) { at[slot] = s.vote(at, at[slot]) })
	}
}
