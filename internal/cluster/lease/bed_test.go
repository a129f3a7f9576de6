package lease_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/cluster/lease"
)

const (
	second   lease.Duration = 1000
	step                    = second / 10
	ttl                     = 2 * second
	long                    = 10 * second
	election                = "e"
)

// bed is a cluster on a perfect clock. Members are single letters, so "abc" is
// three of them. It fails its test at any breach of P1 or P2.
type bed struct {
	*testing.T
	now     lease.Time
	members map[string]*member
	sides   []string // of a partition, if there is one
	seats   []*seat
	starts  uint64
	token   lease.Token // of the last tenure
}

type member struct {
	*lease.Voter // nil while it is stopped
	id           lease.Identity
	started      lease.Time
	disk         lease.State
	full         bool        // its disk
	ahead        lease.Token // its wall clock
}

func newBed(t *testing.T) *bed {
	b := &bed{T: t, now: 1, members: map[string]*member{}}
	for _, name := range each("abcdex") {
		b.members[name] = &member{}
	}
	return b
}

// founded returns a bed whose voters have founded some terms.
func founded(t *testing.T, voters string, maxTTL lease.Duration) *bed {
	b := newBed(t)
	b.start(voters, voters, maxTTL)
	b.run(maxTTL + second)
	b.wantTerms(voters, fmt.Sprint(voters, "/", maxTTL/second))
	return b
}

func each(names string) []string { return strings.Split(names, "") }

// start starts or restarts some members, on their directories as they are.
func (b *bed) start(names, voters string, maxTTL lease.Duration, lost ...string) {
	for _, name := range each(names) {
		m := b.members[name]
		b.starts++
		m.id, m.started = lease.Identity{Name: name, Incarnation: b.starts << 32}, b.now
		m.Voter = lease.NewVoter(b.now, lease.Config{
			Identity: m.id, Own: lease.Terms{Voters: each(voters), TTL: maxTTL}, Lost: lost, Durable: true, Stored: m.disk, Reserve: 20,
		})
	}
}

func (b *bed) stop(names string) {
	for _, name := range each(names) {
		b.members[name].Voter = nil
	}
}

func (b *bed) empty(name string)   { b.members[name].disk = lease.State{} }
func (b *bed) cut(sides ...string) { b.sides = sides }
func (b *bed) heal()               { b.sides = nil }

func (b *bed) wall(m *member) lease.Token { return lease.Token(b.now) + m.ahead }

func (m *member) peer() lease.Peer { return lease.Peer{Identity: m.id, Stance: m.Stance()} }

func (m *member) store() {
	if state, due := m.BeginWrite(); due {
		if m.EndWrite(!m.full); !m.full {
			m.disk = state
		}
	}
}

// hear lets one member act on the stances of some others.
func (b *bed) hear(name, others string) {
	m := b.members[name]
	var heard []lease.Peer
	for _, other := range each(others) {
		if other != name && b.members[other].Voter != nil {
			heard = append(heard, b.members[other].peer())
		}
	}
	m.Advance(b.now, b.wall(m), heard)
	m.store()
	m.Advance(b.now, b.wall(m), heard)
}

// run lets time pass, while members hear their own side and seats contend.
func (b *bed) run(d lease.Duration) {
	b.Helper()
	sides := b.sides
	if sides == nil {
		sides = []string{"abcdex"}
	}
	for end := b.now.Add(d); b.now < end; {
		b.now = b.now.Add(step)
		for _, side := range sides {
			for _, name := range each(side) {
				if b.members[name].Voter != nil {
					b.hear(name, side)
				}
			}
		}
		for _, s := range b.seats {
			s.contend()
		}
	}
}

// terms describes what a member honours, such as "abc/2>abd/2" during a change.
func (b *bed) terms(name string) string {
	generation := func(all []lease.Terms) string {
		var texts []string
		for _, t := range all {
			texts = append(texts, fmt.Sprint(strings.Join(t.Voters, ""), "/", t.TTL/second))
		}
		return strings.Join(texts, "+")
	}
	var lines []string
	for _, line := range b.members[name].Stance().Honours {
		lines = append(lines, strings.TrimSuffix(generation(line.Current)+">"+generation(line.Next), ">"))
	}
	slices.Sort(lines)
	return strings.Join(slices.Compact(lines), " ")
}

func (b *bed) wantTerms(names, want string) {
	b.Helper()
	for _, name := range each(names) {
		if got := b.terms(name); got != want {
			b.Fatalf("at %d, %s honours %q, want %q", b.now, name, got, want)
		}
	}
}

// seat is a holder that wants to lead, and reaches some voters.
type seat struct {
	*lease.Holder
	bed    *bed
	id     lease.Identity
	reach  string
	ttl    lease.Duration
	tenure *lease.Tenure
	won    int // tenures
}

// holder returns a seat that does only what its test tells it to.
func (b *bed) holder(reach string, ttl lease.Duration) *seat {
	b.starts++
	return &seat{Holder: lease.NewHolder(), bed: b, id: lease.Identity{Name: "holder", Incarnation: b.starts}, reach: reach, ttl: ttl}
}

// seat returns one that contends from now on.
func (b *bed) seat(reach string, ttl lease.Duration) *seat {
	b.Helper()
	s := b.holder(reach, ttl)
	b.seats = append(b.seats, s)
	s.contend()
	return s
}

func (s *seat) leads() bool { return s.tenure != nil && s.bed.now < s.tenure.Deadline() }

func (s *seat) want(leads bool) {
	if s.bed.Helper(); s.leads() != leads {
		s.bed.Fatalf("at %d, the holder that reaches %q leads: %t", s.bed.now, s.reach, !leads)
	}
}

func (s *seat) contend() {
	b := s.bed
	b.Helper()
	if s.tenure != nil && !s.leads() {
		s.release()
	}
	if s.tenure == nil {
		var promise lease.Token
		for _, name := range each(s.reach) {
			if m := b.members[name]; m.Voter != nil {
				promise = max(promise, m.Promise(election))
			}
		}
		s.tenure = s.Begin(election, promise+1, s.ttl)
	}
	led := s.leads()
	s.exchange(s.reach)
	if !s.Extend(b.now, s.tenure) {
		if !led {
			s.release()
		}
		return
	}
	if slices.ContainsFunc(b.seats, func(other *seat) bool { return other != s && other.leads() }) {
		b.Fatalf("P1: at %d, two lead", b.now)
	}
	if !led {
		if s.tenure.Token <= b.token {
			b.Fatalf("P2: at %d, token %d follows %d", b.now, s.tenure.Token, b.token)
		}
		b.token = s.tenure.Token
		s.won++
	}
}

func (s *seat) release() {
	s.Release(s.tenure)
	s.tenure = nil
	s.exchange(s.reach)
}

// exchange has enough round trips to open a support, wait for a disk, and be granted.
func (s *seat) exchange(names string) {
	for _, name := range each(strings.Repeat(names, 3)) {
		if s.bed.members[name].Voter != nil {
			s.count(name, s.deliver(name, s.request(name)))
		}
	}
}

func place(name string) int { return strings.Index("abcdex", name) }

func (s *seat) request(name string) lease.Request {
	return s.Request(s.bed.now, place(name), s.ttl, []string{election})
}

// letter is an answer on its way.
type letter struct {
	lease.Answer
	from   lease.Peer
	uptime lease.Duration
}

func (s *seat) deliver(name string, request lease.Request) letter {
	m := s.bed.members[name]
	answer, _ := m.Vote(s.bed.now, s.bed.wall(m), s.id, request)
	m.store()
	return letter{answer, m.peer(), s.bed.now.Sub(m.started)}
}

func (s *seat) count(name string, l letter) {
	if l.Epoch != 0 {
		s.Count(s.bed.now, place(name), l.from, l.uptime, l.Answer)
	}
}

func (s *seat) claim(tick lease.Token) lease.Verdict {
	if !s.tenure.Claim(tick) {
		return lease.Claimed
	}
	s.exchange(s.reach)
	return s.Settle(s.bed.now, s.tenure)
}
