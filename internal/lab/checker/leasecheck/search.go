package leasecheck

import (
	"context"
	"fmt"
	"slices"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/lab/checker/explore"
)

// A state holds the number of each party and late message in its table, and a few counts.
const (
	atMembers    = 0
	atContenders = atMembers + maxMembers
	atWorld      = atContenders + Contenders + iota - 2
	atTenures    // begun
	atRestarts
	atHighest // token begun
	atLastTenure
	atLastToken
	atLastTick
	atBroken // 1 + an index into promises
	atLate   // one for each message that may be late
)

type state [atLate + maxRequests - 1]uint32

var promises = []Property{P1, P2, P3}

// seeker is a contender in a search.
type seeker struct {
	contender
	begun  int // its own tenures
	number int // of its tenure among all
	tick   lease.Token
	latest [maxMembers]struct{ sequence uint64 }
}

// machine is a member in a search. It has no voter while it is stopped.
type machine struct {
	member
	wall lease.Token
	lost []string // in its settings
	gone bool
}

// packet is a request, or else an answer, between a contender and a voter.
type packet struct {
	contender, place int
	request          *lease.Request
	answer           *answer
}

// search is the states of one model. Each call of the lease's code is made once
// for each state of the one party that it concerns, and remembered.
type search struct {
	*model
	machines  table[machine]
	seekers   table[seeker]
	packets   table[packet]
	witnesses table[witness]
	worlds    table[past]
	memo      map[call]outcome
	moves     []move
	seen      sighting
	shows     sighting // by the move under way
}

// call names a piece of work: what is done, to which entry of a table, and with what.
type call struct {
	verb    verb
	subject uint32
	with    [maxMembers - 1]uint32
}

type outcome struct {
	subject, product uint32
	shows            sighting
	token            uint16 // of a lease that was won or extended
	claimed          bool
}

func (s *search) once(c call, work func() outcome) outcome {
	result, known := s.memo[c]
	if !known {
		result = work()
		s.memo[c] = result
	}
	s.shows |= result.shows
	return result
}

func (m *model) search(ctx context.Context, limits explore.Limits) result {
	s := &search{
		model: m, memo: map[call]outcome{}, machines: newTable[machine](), seekers: newTable[seeker](),
		packets: newTable[packet](), witnesses: newTable[witness](), worlds: newTable[past](),
	}
	s.moves = s.allMoves()
	initial := s.initial()
	const memoBytes = 80
	found, _ := explore.Search(ctx, explore.System{ // its expander returns no error
		Initial:     initial[:atLate+m.late],
		NewExpander: func() explore.Expander { return s.expand },
		Bytes: func() int64 {
			return s.machines.bytes + s.seekers.bytes + s.packets.bytes + int64(memoBytes*len(s.memo))
		},
	}, limits)
	r := result{Stats: found.Stats, cutOff: found.CutOff, seen: s.seen}
	if found.Found {
		r.violation = s.tell(initial, found.Path)
	}
	return r.demanding(m.must, m.name)
}

func (s *search) expand(words explore.State, next *explore.Successors) (bool, error) {
	var from state
	copy(from[:], words)
	s.successors(from, func(_ *move, after *state) { next.Add(after[:len(words)]) })
	return from[atBroken] != 0, nil
}

func (s *search) successors(from state, yield func(*move, *state)) {
	if from[atBroken] != 0 {
		return
	}
	after := new(state)
	for i := range s.moves {
		*after, s.shows = from, 0
		possible := s.moves[i].do(after)
		if s.seen |= s.shows & sawAssumed; possible {
			s.seen |= s.shows
			if s.closeGaps(after); *after != from && (after[atBroken] != 0 || !s.spent(after)) {
				yield(&s.moves[i], after)
			}
		}
	}
}

// spent reports that no breach can follow, as only the last tenure to lead is left.
func (s *search) spent(at *state) bool {
	if int(at[atTenures]) < s.tenures {
		return false
	}
	for index := range Contenders {
		if c := s.seeker(at, index); c.tenure != nil && (c.number != int(at[atLastTenure]) || s.ticks > 0 && index < s.followed) {
			return false
		}
	}
	return true
}

func (s *search) machine(at *state, place int) *machine {
	return s.machines.values[at[atMembers+place]]
}
func (s *search) seeker(at *state, index int) *seeker {
	return s.seekers.values[at[atContenders+index]]
}

// closeGaps renumbers the serials, so that states which differ only in those are one.
func (s *search) closeGaps(at *state) {
	var used serials
	include := func(held *serials) {
		for i := range used {
			used[i] |= held[i]
		}
	}
	late := at[atLate : atLate+s.late]
	for place := range s.settings {
		include(&s.machines.serials[at[atMembers+place]])
	}
	for index := range Contenders {
		include(&s.seekers.serials[at[atContenders+index]])
	}
	for _, number := range late {
		include(&s.packets.serials[number])
	}
	for lane := range lanes {
		if ranks := used.ranks(lane); ranks&(ranks+1) != 0 {
			renumber(s, &s.machines, renumbersMember, &at[atMembers+lane/2%maxMembers], lane, ranks)
			renumber(s, &s.seekers, renumbersContender, &at[atContenders+lane/2/maxMembers], lane, ranks)
			for i := range late {
				renumber(s, &s.packets, renumbersPacket, &late[i], lane, ranks)
			}
		}
	}
	slices.Sort(late)
}

func renumber[T any](s *search, t *table[T], v verb, number *uint32, lane int, ranks uint16) {
	if t.serials[*number].ranks(lane) != 0 {
		*number = s.once(call{v, *number, [4]uint32{uint32(lane), uint32(ranks)}}, func() outcome {
			return outcome{subject: t.add(t.values[*number], closedGaps(lane, ranks))}
		}).subject
	}
}

// tell turns the path to a bad state into the steps of a run.
func (s *search) tell(at state, path []int) *Violation {
	steps, ticks := []Step{{Text: "the model is " + s.name}}, 0
	for _, choice := range path {
		before := at
		s.successors(before, func(m *move, after *state) {
			if choice--; choice != -1 {
				return
			}
			if at = *after; m.text == "" {
				ticks++
			} else {
				steps = append(steps, Step{ticks, m.text})
			}
		})
		for _, text := range s.changes(&before, &at) {
			steps = append(steps, Step{ticks, text})
		}
	}
	return newViolation(promises[at[atBroken]-1], steps)
}

// changes describes what a step has led to.
func (s *search) changes(before, after *state) (texts []string) {
	for place := range s.settings {
		was, is := s.machine(before, place).voter, s.machine(after, place).voter
		if is != nil && len(is.Charter()) > 0 && (was == nil || !was.Charter().Equal(is.Charter())) {
			texts = append(texts, memberName(place)+" honours "+describeCharter(is.Charter()))
		}
	}
	for index := range Contenders {
		was, is := s.seeker(before, index), s.seeker(after, index)
		if is.works(now) && !was.works(now) {
			texts = append(texts, fmt.Sprintf("%s leads, with token %d", contenderName(index), is.tenure.Token))
		}
	}
	if after[atLastTick] != before[atLastTick] || after[atBroken] != 0 && promises[after[atBroken]-1] == P3 {
		texts = append(texts, fmt.Sprintf("the claim of tick %d succeeds", after[atLastTick]))
	}
	return texts
}
