package drivertest

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/hustings/hustings"
	"github.com/hustings/hustings/status"
)

const (
	// Subject is the election that every scenario holds.
	Subject = "scheduler"
	// TTL is the TTL that a [Bed] must give its members.
	TTL = 2 * time.Second
	// Patience bounds every wait. Only a test that fails waits so long.
	Patience = 30 * time.Second
)

// Bed is a fresh place to hold an election, with room for members a, b and c.
type Bed interface {
	// Start returns the named member's node, which the scenario closes.
	Start(name string, log *slog.Logger) *hustings.Node
	// Cut makes all that the member sends or is sent vanish, until Heal.
	Cut(name string)
	Heal(name string)
}

// Fleet runs members, and fails the test if their tenures ever overlap or their
// tokens do not rise. Use it for scenarios that are particular to your arbiter.
type Fleet struct {
	testing.TB
	Bed
	Members map[string]*Member
	Began   chan *Spell  // each tenure, as it begins
	Logger  *slog.Logger // for members that join from now on

	mutex sync.Mutex
	last  *Spell
}

// Member is one member's part in the election.
type Member struct {
	*hustings.Election
	Name     string
	Address  string // what it advertises, for [Fleet.Hears] to expect
	Node     *hustings.Node
	Withdraw context.CancelFunc // ends its campaign
	Returned chan error         // what Lead did
}

// Spell is one run of the work. It ends when it is told to, unless it lingers.
type Spell struct {
	*Member
	hustings.Tenure
	Context context.Context // the work's
	Linger  sync.WaitGroup  // the work waits for this before it returns
	Since   time.Time

	ended chan struct{}
	until time.Time
}

// NewFleet returns a fleet with no members yet.
func NewFleet(tb testing.TB, bed Bed) *Fleet {
	return &Fleet{
		TB: tb, Bed: bed, Members: map[string]*Member{}, Began: make(chan *Spell, 1000),
		Logger: slog.New(slog.NewTextHandler(tb.Output(), nil)),
	}
}

// Join adds a member that only follows.
func (f *Fleet) Join(name string, options ...hustings.Option) *Member {
	f.Helper()
	started := f.Start(name, f.Logger.With("member", name))
	f.Cleanup(func() { f.Must(started.Close()) })
	return f.enter(name, started, options...)
}

func (f *Fleet) enter(name string, node *hustings.Node, options ...hustings.Option) *Member {
	f.Helper()
	election, err := node.Election(Subject, options...)
	f.Must(err)
	f.Members[name] = &Member{Election: election, Name: name, Node: node}
	return f.Members[name]
}

// Campaign has a member call Lead, until it withdraws.
func (f *Fleet) Campaign(m *Member) *Member {
	ctx, withdraw := context.WithCancel(context.Background())
	returned := make(chan error, 1)
	m.Withdraw, m.Returned = withdraw, returned
	go func() {
		defer withdraw()
		returned <- m.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
			s := &Spell{Member: m, Tenure: tenure, Context: ctx, ended: make(chan struct{}), Since: time.Now()}
			defer close(s.ended)
			f.admit(s)
			<-ctx.Done()
			s.Linger.Wait()
			s.until = time.Now()
			return context.Cause(ctx)
		})
	}()
	return m
}

func (f *Fleet) admit(s *Spell) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if last := f.last; last != nil {
		if last.Check() == nil || !last.over() {
			f.Errorf("%s began while %s still led", s.Name, last.Name)
		}
		if s.Token() <= last.Token() {
			f.Errorf("the token of %s, %d, is not above %d", s.Name, s.Token(), last.Token())
		}
	}
	f.last = s
	f.Began <- s
}

// Excuse lets the next tenure overlap the last, after a fault that is said to break exclusion.
func (f *Fleet) Excuse() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.last = nil
}

func (s *Spell) over() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// Elect has the first name lead, and the rest wait in that order.
func (f *Fleet) Elect(names ...string) *Spell {
	f.Helper()
	f.Campaign(f.Join(names[0]))
	first := f.Next()
	for _, name := range names[1:] {
		f.Campaign(f.Join(name))
		f.AwaitLine(first, name)
	}
	return first
}

// AwaitLine waits until a leader knows that the named member is waiting.
func (f *Fleet) AwaitLine(s *Spell, name string) {
	f.Helper()
	f.Until(s.Member, name+" is in line", func(report status.Report) bool {
		return slices.ContainsFunc(report.Members, func(m status.Member) bool { return m.Name == name && m.Role == status.Candidate })
	})
}

// AwaitNext waits until a leader knows that the named member is next in line.
func (f *Fleet) AwaitNext(s *Spell, name string) {
	f.Helper()
	f.Until(s.Member, name+" is next", func(report status.Report) bool { return report.NextInLine != nil && *report.NextInLine == name })
}

// Receive waits for a value, and ends the test if none comes.
func Receive[T any](tb testing.TB, what string, from <-chan T) T {
	tb.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(Patience):
		tb.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

// Next waits for the next tenure.
func (f *Fleet) Next() *Spell {
	f.Helper()
	return Receive(f, "a leader", f.Began)
}

// NextIs waits for the next tenure, which must be the named member's.
func (f *Fleet) NextIs(name string) *Spell {
	f.Helper()
	s := f.Next()
	if s.Name != name {
		f.Fatalf("%s leads, and not %s", s.Name, name)
	}
	return s
}

// Lasts checks that nothing disturbs a tenure for a while.
func (f *Fleet) Lasts(s *Spell, while time.Duration) {
	f.Helper()
	select {
	case next := <-f.Began:
		f.Fatalf("%s took over from %s", next.Name, s.Name)
	case <-s.ended:
		f.Fatalf("the work of %s ended: %v", s.Name, context.Cause(s.Context))
	case <-time.After(while):
	}
	f.Must(s.Check())
}

// Stopped waits until the work is told to stop, and checks the cause.
func (f *Fleet) Stopped(s *Spell, cause error) {
	f.Helper()
	Receive(f, "the work to be stopped", s.Context.Done())
	f.Is(context.Cause(s.Context), cause)
}

// Hears waits until a member's watch names a tenure, or nobody for nil.
func (f *Fleet) Hears(m *Member, s *Spell) {
	f.Helper()
	var want hustings.Leader
	if s != nil {
		want = hustings.Leader{Name: s.Name, Token: s.Token(), Address: s.Address}
	}
	ctx, cancel := context.WithTimeout(context.Background(), Patience)
	defer cancel()
	var got hustings.Leader
	for got = range m.Watch(ctx) {
		if got == want {
			return
		}
	}
	f.Fatalf("%s hears of %v, and not %v", m.Name, got, want)
}

// Until waits until a member's status is as wanted.
func (f *Fleet) Until(m *Member, what string, wanted func(status.Report) bool) {
	f.Helper()
	Eventually(f, what, func() bool { return wanted(m.Status()) })
}

// Eventually polls for what no event announces.
func Eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline, again := time.Now().Add(2*Patience), time.Tick(20*time.Millisecond); !holds(); <-again {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

// Must ends the test if there is an error.
func (f *Fleet) Must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

// Is ends the test unless err is, or wraps, want.
func (f *Fleet) Is(err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Fatalf("got the error %v, want %v", err, want)
	}
}
