package conformance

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
	subject  = "scheduler" // the Lease that the shipped Role names
	ttl      = 2 * time.Second
	patience = 30 * time.Second // only a test that fails waits so long
)

// arbiter is what a node, an etcd arbiter and a Kubernetes one have in common.
type arbiter interface {
	Election(string, ...hustings.Option) (*hustings.Election, error)
	Close() error
}

// bed is somewhere to hold an election.
type bed interface {
	start(name string, log *slog.Logger) arbiter
	cut(name string)
	heal(name string)
}

// fleet runs members, and fails the test if their tenures ever overlap or their
// tokens do not rise.
type fleet struct {
	testing.TB
	bed
	members map[string]*member
	began   chan *spell
	log     *slog.Logger

	mutex sync.Mutex
	last  *spell
}

type member struct {
	*hustings.Election
	name     string
	arbiter  arbiter
	withdraw context.CancelFunc
	returned chan error // what Lead did
}

// spell is one run of the work. It ends when it is told to, unless it is held.
type spell struct {
	*member
	hustings.Tenure
	ctx          context.Context
	hold         sync.WaitGroup
	ended        chan struct{}
	since, until time.Time
}

func newFleet(tb testing.TB, b bed) *fleet {
	return &fleet{
		TB: tb, bed: b, members: map[string]*member{}, began: make(chan *spell, 1000),
		log: slog.New(slog.NewTextHandler(tb.Output(), nil)),
	}
}

// join adds a member that only follows.
func (f *fleet) join(name string, options ...hustings.Option) *member {
	f.Helper()
	started := f.start(name, f.log.With("member", name))
	f.Cleanup(func() { f.check(started.Close()) })
	election, err := started.Election(subject, options...)
	f.check(err)
	f.members[name] = &member{Election: election, name: name, arbiter: started}
	return f.members[name]
}

func (f *fleet) campaign(m *member) *member {
	ctx, withdraw := context.WithCancel(context.Background())
	returned := make(chan error, 1)
	m.withdraw, m.returned = withdraw, returned
	go func() {
		defer withdraw()
		returned <- m.Lead(ctx, func(ctx context.Context, tenure hustings.Tenure) error {
			s := &spell{member: m, Tenure: tenure, ctx: ctx, ended: make(chan struct{}), since: time.Now()}
			defer close(s.ended)
			f.admit(s)
			<-ctx.Done()
			s.hold.Wait()
			s.until = time.Now()
			return context.Cause(ctx)
		})
	}()
	return m
}

func (f *fleet) admit(s *spell) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if last := f.last; last != nil {
		if last.Check() == nil || !last.over() {
			f.Errorf("%s began while %s still led", s.name, last.name)
		}
		if s.Token() <= last.Token() {
			f.Errorf("the token of %s, %d, is not above %d", s.name, s.Token(), last.Token())
		}
	}
	f.last = s
	f.began <- s
}

// excuse lets the next tenure overlap the last, after a fault that is said to break exclusion.
func (f *fleet) excuse() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.last = nil
}

func (s *spell) over() bool {
	select {
	case <-s.ended:
		return true
	default:
		return false
	}
}

// elect has the first name lead, and the rest wait in that order.
func (f *fleet) elect(names ...string) *spell {
	f.Helper()
	f.campaign(f.join(names[0]))
	first := f.next()
	for _, name := range names[1:] {
		f.campaign(f.join(name))
		f.awaitLine(first, name)
	}
	return first
}

// awaitLine waits until a leader knows that the named member is waiting.
func (f *fleet) awaitLine(s *spell, name string) {
	f.Helper()
	f.until(s.member, name+" is in line", func(report status.Report) bool {
		return slices.ContainsFunc(report.Members, func(m status.Member) bool { return m.Name == name && m.Role == status.Candidate })
	})
}

func (f *fleet) awaitNext(s *spell, name string) {
	f.Helper()
	f.until(s.member, name+" is next", func(report status.Report) bool { return report.NextInLine != nil && *report.NextInLine == name })
}

func receive[T any](tb testing.TB, what string, from <-chan T) T {
	tb.Helper()
	select {
	case value := <-from:
		return value
	case <-time.After(patience):
		tb.Fatalf("gave up waiting for %s", what)
		panic("unreachable")
	}
}

func (f *fleet) next() *spell {
	f.Helper()
	return receive(f, "a leader", f.began)
}

func (f *fleet) nextIs(name string) *spell {
	f.Helper()
	s := f.next()
	if s.name != name {
		f.Fatalf("%s leads, and not %s", s.name, name)
	}
	return s
}

// lasts checks that nothing disturbs a tenure for a while.
func (f *fleet) lasts(s *spell, while time.Duration) {
	f.Helper()
	select {
	case next := <-f.began:
		f.Fatalf("%s took over from %s", next.name, s.name)
	case <-s.ended:
		f.Fatalf("the work of %s ended: %v", s.name, context.Cause(s.ctx))
	case <-time.After(while):
	}
	f.check(s.Check())
}

func (f *fleet) stopped(s *spell, cause error) {
	f.Helper()
	receive(f, "the work to be stopped", s.ctx.Done())
	f.is(context.Cause(s.ctx), cause)
}

// hears waits until a member's watch names a tenure, or nobody for nil.
func (f *fleet) hears(m *member, s *spell) {
	f.Helper()
	var want hustings.Leader
	if s != nil {
		want = hustings.Leader{Name: s.name, Token: s.Token()}
	}
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	var got hustings.Leader
	for got = range m.Watch(ctx) {
		if got == want {
			return
		}
	}
	f.Fatalf("%s hears of %v, and not %v", m.name, got, want)
}

func (m *member) report() status.Report { return m.Status() }

func (f *fleet) until(m *member, what string, wanted func(status.Report) bool) {
	f.Helper()
	eventually(f, what, func() bool { return wanted(m.report()) })
}

// eventually polls for what no event announces.
func eventually(tb testing.TB, what string, holds func() bool) {
	tb.Helper()
	for deadline, again := time.Now().Add(2*patience), time.Tick(20*time.Millisecond); !holds(); <-again {
		if time.Now().After(deadline) {
			tb.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (f *fleet) check(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fleet) is(err, want error) {
	f.Helper()
	if !errors.Is(err, want) {
		f.Fatalf("got the error %v, want %v", err, want)
	}
}
