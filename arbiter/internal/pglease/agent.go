// Package pglease elects on PostgreSQL.
//
// A member has one connection, and sends one kind of statement on it. That renews its
// session, which all its leases hang on, makes any changes, and reads what others
// have changed. A lease ends when another member has seen its session stand still
// for a TTL, on that member's own clock.
package pglease

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

const never driver.Instant = math.MaxInt64

// agent keeps the tables as a member wants them. Each request is worked out afresh
// from the mirror, so whatever a lost request or answer left undone, the next one does.
type agent struct {
	member driver.Member
	link   link // belongs to the goroutine
	start  func()
	stop   context.CancelFunc
	done   chan struct{}

	mutex   sync.Mutex
	mirror  mirror
	parts   map[topicID]part
	ids     map[time.Duration]int64 // of the member's sessions, by TTL
	own     map[uint64]*holding     // the entries that name those, by token
	calls   []func()                // to hosts, once the mutex is free
	readers []chan struct{}         // closed after the next read
	rouse   context.CancelFunc      // ends the goroutine's wait

	beat     int64
	renewed  driver.Instant // when the last good renewal was sent
	asked    driver.Instant // when the last request was
	look     driver.Instant // when there is news to read
	calm     driver.Instant // no changes are tried before this
	failures int
	worked   bool  // the server has ever renewed a session
	problem  error // why the mirror may be out of date
}

// holding is an entry of this member's.
type holding struct {
	*entry
	lease *driver.Lease // nil for a place, or until the entry is taken up
	spent bool          // it is only to be freed
}

// part is a member's part in an election or a shard set. The agent's mutex guards it.
type part interface {
	base() *stake
	// wants reports whether an entry of the member's should be kept, though it has no lease.
	wants(*entry) bool
	// plan adds to a request, and returns when it will next have something to add or to read.
	plan(t topic, now driver.Instant, next *changes) (change, look driver.Instant)
	// note takes an entry that has changed.
	note(*entry)
	// settle acts on a mirror that is up to date, or on the agent's problem.
	settle(t topic, now driver.Instant, renewed bool)
	// awaits reports whether a change to the topic's lease needs a read at once.
	awaits() bool
}

// stake is what every part has.
type stake struct {
	agent    *agent
	id       topicID
	settings driver.Settings
	session  int64
	longest  time.Duration // of the TTLs seen in the topic
	active   bool          // it needs its session, though it may have no entry yet
}

func (s *stake) base() *stake { return s }

func (s *stake) see(e *entry) { s.longest = max(s.longest, s.agent.mirror.sessions[e.Session].ttl) }

// quiet is when a lease that the tables have lost must have run out.
func (s *stake) quiet() driver.Instant { return s.agent.mirror.born + s.longest }

// place returns the member's place in the topic, unless it has none that counts.
func (s *stake) place(t topic) *holding {
	if e := t.places[placeKey(s.session)]; e != nil && !s.agent.own[e.Token].spent {
		return s.agent.own[e.Token]
	}
	return nil
}

// won returns an entry that the member may begin a tenure on. One that an era
// brought with it may have been used, or passed, in the history that was lost.
func (s *stake) won(e *entry) *holding {
	if e == nil || e.Session != s.session || e.Token <= s.agent.mirror.floor {
		return nil
	}
	if h := s.agent.own[e.Token]; h.lease == nil && !h.spent {
		return h
	}
	return nil
}

func (s *stake) put(k kind, key text, value string) put {
	return put{Kind: k, Name: text(s.id.name), Key: key, Session: s.session, Value: text(value)}
}

var errUnread = errors.New("no answer yet")

func newAgent(l link, member driver.Member) *agent {
	a := &agent{
		member: member, link: l, done: make(chan struct{}), rouse: func() {}, problem: errUnread,
		mirror: mirror{topics: map[topicID]*topic{}}, parts: map[topicID]part{}, ids: map[time.Duration]int64{}, own: map[uint64]*holding{},
	}
	a.link.notified = a.notified
	var life context.Context
	life, a.stop = context.WithCancel(context.Background())
	a.start = sync.OnceFunc(func() { go a.run(life) })
	return a
}

// update changes what the member wants.
func (a *agent) update(change func()) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	change()
	a.rouse()
}

func (a *agent) join(p part, id topicID, settings driver.Settings) {
	a.update(func() {
		if a.ids[settings.TTL] == 0 {
			a.ids[settings.TTL] = 1 + rand.Int64N(math.MaxInt64)
		}
		*p.base() = stake{agent: a, id: id, settings: settings, session: a.ids[settings.TTL], longest: settings.TTL}
		a.parts[id], a.look = p, 0
		for e := range a.mirror.topic(id).entries {
			p.base().see(e)
		}
	})
	a.start()
}

func (a *agent) leave(p part) {
	a.update(func() { delete(a.parts, p.base().id) })
}

// release gives up a lease whose work has ended.
func (a *agent) release(lease *driver.Lease) {
	a.update(func() {
		if h := a.own[lease.Grant().Token]; h != nil {
			h.spent = true
		}
	})
}

// notified takes the name of an election whose lease has changed, or none for other news.
func (a *agent) notified(election string) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.look = min(a.look, max(a.member.Clock()+headStart, a.asked+quickPoll))
	if p := a.parts[topicID{name: election}]; p != nil && p.awaits() {
		a.look = 0
	}
}

func (a *agent) run(life context.Context) {
	defer close(a.done)
	defer a.link.drop()
	for life.Err() == nil {
		a.mutex.Lock()
		now := a.member.Clock()
		next, due := a.plan(now)
		waiting, cancel := context.WithTimeout(life, due-now)
		if a.rouse = cancel; due <= now && a.link.conn != nil {
			a.asked, a.look = now, never // news that comes during the exchange may be later than its read
		}
		a.mutex.Unlock()

		switch {
		case due > now:
			if !a.link.wait(waiting) {
				a.update(func() { a.look = 0 })
			}
		case a.link.conn == nil: // plan again afterwards, as connecting takes time
			if err := a.link.connect(life); err != nil && life.Err() == nil {
				a.conclude(next, now, nil, err)
			}
		default:
			// A member that is closing waits for the answer, as it needs the connection to say so.
			a.link.mayCreate = next.Sessions != nil
			got, err := a.link.exchange(context.WithoutCancel(life), next)
			a.conclude(next, now, got, err)
		}
		cancel()
	}
	a.depart()
}

// plan returns the next request, and when it should go.
func (a *agent) plan(now driver.Instant) (*request, driver.Instant) {
	m, ttl := &a.mirror, a.member.TTL
	next := a.request(now)
	change, look := never, a.look
	active := map[int64]bool{}
	for _, h := range a.own {
		active[h.Session] = true
		if h.spent = h.spent || !a.keeps(h, now); h.spent && next.size() < mostChanges {
			next.Free = append(next.Free, h.Token)
		}
	}
	for id, s := range m.sessions {
		if s.over <= now && !active[id] {
			next.Reap = append(next.Reap, reap{id, s.beat})
		}
	}
	for id, p := range a.parts {
		s := p.base()
		active[s.session], ttl = active[s.session] || s.active, min(ttl, s.settings.TTL)
		if m.era != "" && m.stale == nil {
			c, l := p.plan(m.topic(id), now, &next.changes)
			change, look = min(change, c), min(look, l)
		}
	}
	if next.size() > 0 {
		change = now
	}

	renew := never
	for _, length := range slices.Sorted(maps.Keys(a.ids)) {
		if id := a.ids[length]; active[id] {
			renew = min(renew, a.renewed+remote.RenewalInterval(length))
			next.Sessions = append(next.Sessions, renewal{id, length.Milliseconds() + 1})
		}
	}
	due := min(max(change, a.calm), look, renew, a.asked+min(slowPoll, remote.RenewalInterval(ttl)))
	switch {
	case a.failures > 0:
		due = a.calm
	case m.more:
		due = now
	case next.size() == 0 && renew > now: // a mere read leaves the beats regular
		next.Sessions = nil
	}
	next.PatienceMs = patience(ttl, a.failures).Milliseconds()
	return next, due
}

func (a *agent) request(now driver.Instant) *request {
	m := &a.mirror
	return &request{
		After: m.cursor, Limit: pageSize, Batch: mostChanges, Seen: m.seen, Era: m.era, AgeMs: (now - m.born).Milliseconds(),
		Wall: time.Now().UnixNano(), Member: text(a.member.Name), Beat: a.beat + 1,
	}
}

// keeps reports whether an entry is still of use. A lease that has run out is not,
// whether or not its work has ended: the session may be renewed for others' sake.
func (a *agent) keeps(h *holding, now driver.Instant) bool {
	p := a.parts[h.topic()]
	switch {
	case p == nil || p.base().session != h.Session:
		return false
	case h.lease != nil:
		return h.lease.Deadline() > now
	default:
		return p.wants(h.entry) && (!h.isLease() || h.Token > a.mirror.floor)
	}
}

var errWentBack = errors.New("the tables have gone back")

// conclude takes the outcome of a request that was sent at a clock reading.
func (a *agent) conclude(sent *request, at driver.Instant, got *reply, err error) {
	if err == nil && got.Era != "" && got.Revision < sent.Seen {
		err = errWentBack // between the write and the read; the next request begins an era
	}
	if err != nil {
		a.link.drop()
	}
	a.mutex.Lock()
	now := a.member.Clock()
	a.beat = sent.Beat
	if err != nil {
		a.fail(err, now)
	} else {
		a.accept(sent, at, got, now)
	}
	if err != nil || !a.mirror.more {
		for id, p := range a.parts {
			p.settle(a.mirror.topic(id), now, err == nil && sent.Sessions != nil)
		}
		for _, read := range a.readers {
			close(read)
		}
		a.readers = nil
	}
	calls := a.calls
	a.calls = nil
	a.mutex.Unlock()
	for _, call := range calls {
		call()
	}
}

func (a *agent) fail(err error, now driver.Instant) {
	ttl := a.member.TTL
	for length := range a.ids {
		ttl = min(ttl, length)
	}
	a.failures++
	a.calm = now + retryPause(ttl, a.failures)
	if a.problem = err; lasting(err) && !a.worked {
		a.problem, a.calm = remote.Fatal(err), now+slowPoll
	}
	if a.failures == 1 {
		a.member.Logger.Warn("the arbiter cannot be read", "error", err)
	}
}

func (a *agent) accept(sent *request, at driver.Instant, got *reply, now driver.Instant) {
	m, before := &a.mirror, a.mirror.cursor
	if m.era != "" && m.era != got.Era {
		a.member.Logger.Warn("the database has been restarted, restored or replaced")
	}
	m.read(got, now, a.changed)
	a.failures, a.problem, a.calm = 0, nil, 0
	if moved := m.cursor != before; !moved && sent.size() > 0 && len(got.Claims) == 0 {
		a.calm = at + quickPoll // they all came to nothing
	} else if moved && !a.link.listening {
		a.look = min(a.look, at+quickPoll) // more may follow
	}
	for _, p := range a.parts {
		if s, ok := p.(*seat); ok {
			s.judge(got.Claims)
		}
	}
	if sent.Sessions == nil {
		return
	}
	if a.renewed, a.worked = at, true; m.stale != nil {
		return // the leases may not be in these tables
	}
	for _, h := range a.own {
		if h.lease != nil && !h.spent {
			h.lease.ExtendAt(now, at)
		}
	}
}

// changed follows an entry of the mirror.
func (a *agent) changed(was, is *entry) {
	var kept *holding
	if was != nil && a.own[was.Token] != nil {
		h := a.own[was.Token]
		if delete(a.own, was.Token); is != nil && is.Token == was.Token {
			kept = h
		} else if h.lease != nil && !h.spent {
			h.lease.End() // no grace: a successor may be at work already
		}
	}
	e := cmp.Or(is, was)
	for _, id := range a.ids {
		if is != nil && is.Session == id {
			kept = cmp.Or(kept, new(holding))
			kept.entry, a.own[is.Token] = is, kept
		}
	}
	if p := a.parts[e.topic()]; p != nil {
		p.base().see(e)
		p.note(e)
	}
}

// depart ends the member's sessions, which frees all that is left on them. If the
// server cannot be told, they run out.
func (a *agent) depart() {
	for left := a.worked; left && a.link.conn != nil; {
		last := a.request(a.member.Clock())
		last.Limit, last.PatienceMs = 0, patience(a.member.TTL, 0).Milliseconds()
		for _, id := range a.ids {
			last.Reap = append(last.Reap, reap{id, last.Beat})
		}
		got, err := a.link.exchange(context.Background(), last)
		left = err == nil && got.Era == last.Era && got.Revision > a.mirror.seen && slices.ContainsFunc(got.Sessions, func(row [4]int64) bool {
			return slices.Contains(last.Reap, reap{row[0], last.Beat})
		})
		if left {
			a.mirror.seen = got.Revision
		}
	}
}

func (a *agent) close() error {
	a.stop()
	a.start()
	<-a.done
	return nil
}
