package remote

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/hustings/hustings/driver"
)

// Candidate is one bid for one tenure.
type Candidate struct {
	ID      string // never used again
	Name    string
	Address string // what it advertises; known at least of a holder
}

// Sight is what a member last saw of its election.
type Sight struct {
	Revision uint64        // of the arbiter's store
	Holder   Candidate     // zero if there is none
	Token    uint64        // zero if the holder has none
	Expires  time.Duration // when the holder's lease runs out unless renewed; zero if the arbiter decides
	Resign   bool          // the holder has been asked to
	Doubt    string        // why the holder may not be leading, if there is a reason
	Line     []Candidate   // those known to be waiting, the next first
	Warning  string

	Problem error // why the rest may be out of date
}

// Queued reports whether a bid is the holder's or is waiting.
func (s Sight) Queued(id string) bool {
	return s.Holder.ID == id || slices.ContainsFunc(s.Line, func(c Candidate) bool { return c.ID == id })
}

var errConnecting = errors.New("no answer yet")

// Member is one member's state in one election, whichever the arbiter.
type Member struct {
	Name     string
	Election string
	Settings driver.Settings
	Now      func() driver.Instant

	kind   string
	log    *slog.Logger
	looked sync.Once

	group      *Group
	life       context.Context // ends when the member leaves
	stop       context.CancelFunc
	background sync.WaitGroup

	mutex       sync.Mutex
	sight       Sight
	era         Era
	changed     chan struct{} // closed and replaced at each change
	tenure      *tenure       // the latest, which may be over
	campaigning bool
	trouble     error // why the campaign's last request failed
	warning     string
	allowed     []string // the verbs that have worked
}

// Outsider returns a member of no election, for a request from outside one.
func Outsider() *Member {
	member, _ := driver.Member{Name: "outsider", Logger: slog.New(slog.DiscardHandler)}.Complete() // these are valid
	return newMember("", driver.Settings{Member: member})
}

func newMember(election string, settings driver.Settings) *Member {
	return &Member{
		Name: settings.Name, Election: election, Settings: settings, Now: settings.Clock,
		log: settings.Logger.With("election", election), sight: Sight{Problem: errConnecting}, changed: make(chan struct{}),
	}
}

// Show replaces what the member sees, and tells its work if that concerns it.
func (m *Member) Show(sight Sight) {
	m.mutex.Lock()
	before := m.sight.Problem
	m.sight = sight
	m.notify()
	m.mutex.Unlock()
	if sight.Problem == nil && before != nil && !errors.Is(before, errConnecting) {
		m.log.Info("the arbiter can be read again")
	}
}

// notify needs the mutex.
func (m *Member) notify() {
	if m.tenure != nil {
		m.tenure.heed(m.sight)
	}
	close(m.changed)
	m.changed = make(chan struct{})
}

// Sight returns what the member sees, and a channel that is closed when that changes.
func (m *Member) Sight() (Sight, <-chan struct{}) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.sight, m.changed
}

// AwaitSight waits until the member can see the election, or never will.
func (m *Member) AwaitSight(ctx context.Context) error {
	sight, err := m.await(ctx, func(sight Sight) bool { return sight.Problem == nil || IsFatal(sight.Problem) })
	return cmp.Or(err, sight.Problem)
}

func (m *Member) await(ctx context.Context, wanted func(Sight) bool) (Sight, error) {
	for ctx.Err() == nil {
		sight, changed := m.Sight()
		if wanted(sight) {
			return sight, nil
		}
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
	return Sight{}, ctx.Err()
}

func (m *Member) follow(ctx context.Context, follow func(context.Context) error) {
	var retry Backoff
	for {
		began := m.Now()
		err := follow(ctx)
		if ctx.Err() != nil {
			return
		}
		if err != nil {
			m.blind(err)
		} else if m.Now()-began > longestPause {
			retry = Backoff{}
		}
		retry.Wait(ctx, err)
	}
}

func (m *Member) blind(problem error) {
	m.mutex.Lock()
	before := m.sight.Problem
	m.sight.Problem = problem
	m.notify()
	m.mutex.Unlock()
	if before == nil || errors.Is(before, errConnecting) {
		m.log.Warn("the arbiter cannot be read", "error", problem)
	}
}

// announce keeps the election's hint up to date.
func (m *Member) announce(ctx context.Context, host driver.Host) {
	for ctx.Err() == nil {
		m.mutex.Lock()
		leader, _ := m.leader()
		expires, changed := m.sight.Expires, m.changed
		m.mutex.Unlock()
		host.See(leader)

		var expiry <-chan time.Time
		if leader != (driver.View{}) && expires != 0 {
			expiry = time.After(expires - m.Now())
		}
		select {
		case <-changed:
		case <-expiry:
		case <-ctx.Done():
		}
	}
}

// Campaign shows the member as a candidate until done is called.
func (m *Member) Campaign() (done func()) {
	set := func(campaigning bool) {
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.campaigning, m.trouble = campaigning, nil
	}
	set(true)
	return func() { set(false) }
}

// Trouble records how a campaign's latest request went, for the status and the log.
func (m *Member) Trouble(err error) {
	m.mutex.Lock()
	before := m.trouble
	m.trouble = err
	m.mutex.Unlock()
	if err != nil && before == nil {
		m.log.Warn("the campaign is held up", "error", err)
	}
}

// Warn puts a lasting warning in the status, and logs it once.
func (m *Member) Warn(warning string) {
	m.mutex.Lock()
	before := m.warning
	m.warning = warning
	m.mutex.Unlock()
	if warning != before {
		m.log.Warn(warning)
	}
}
