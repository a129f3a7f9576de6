package hustings

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/timing"
	"github.com/hustings/hustings/status"
)

// Election is one member's part in one named election. Its methods are safe
// for concurrent use. Get one from [Node.Election].
type Election struct {
	node      *Node
	name      string
	ttl       time.Duration
	advertise string
	board     board
	news      news                    // of any change in the status
	vacancy   atomic.Pointer[vacancy] // nil after any news
	leave     func() error

	open  context.Context // done once closed
	close context.CancelCauseFunc

	mutex   sync.Mutex
	seat    driver.Seat          // set once, before anybody but the arbiter has the election
	ranked  driver.RankedSeat    // the same seat, or nil if the arbiter has no ranks
	leading chan struct{}        // closed when Lead returns; nil outside Lead
	spell   *spell               // nil unless work is running, or holds are open
	notes   func(*status.Report) // from Annotate
	problem error                // nil while healthy
	wake    context.CancelFunc   // interrupts a campaign, or a wait for health
	tenures map[string]uint64    // by who chose them
	left    bool                 // the seat has left, and its name may be another's
}

// host is an election as its arbiter sees it.
type host struct{ *Election }

func (h host) See(view driver.View) {
	defer h.news.tell()
	defer h.vacancy.Store(nil)
	if leader := (Leader{view.Leader, view.Token, view.Address}); h.board.post(leader) && leader != (Leader{}) {
		h.node.member.Logger.Info("new leader", "election", h.name, "leader", leader.Name, "token", leader.Token)
	}
}

func (h host) Resign(heir string, only uint64) (uint64, error) { return h.resign(heir, only) }

// Name returns the election's name.
func (e *Election) Name() string { return e.name }

// Leader is a hint of who leads, good for routing and display but never for
// deciding to act: only a [Tenure] can say that. The zero value means that no
// leader is known.
type Leader struct {
	Name    string
	Token   uint64
	Address string // what it gave to [WithAdvertise], if anything
}

// Leader returns who leads, as far as this member knows. Without a leader, the
// error wraps [ErrNoLeader] and says why, in words for an operator. It is cheap
// enough to call for every request.
func (e *Election) Leader() (Leader, error) {
	if err := context.Cause(e.open); err != nil {
		return Leader{}, err
	}
	if leader, _ := e.hint(); leader.Name != "" {
		return leader, nil
	}
	now := e.node.member.Clock()
	if known := e.vacancy.Load(); known != nil && now < known.until {
		return Leader{}, known.err
	}
	report := e.seat.Report()
	if report.Leader != nil && *report.Leader == e.node.member.Name {
		report.Leader, report.Reason = nil, betweenTenures
	}
	if report.Leader == nil {
		err := fmt.Errorf("%w: %s", ErrNoLeader, report.Reason)
		e.vacancy.Store(&vacancy{err, now + timing.Retry(e.ttl)})
		return Leader{}, err
	}
	return Leader{*report.Leader, *cmp.Or(report.Token, new(uint64)), report.LeaderAddress}, nil
}

// vacancy is the latest reason why nobody leads. It is kept for a moment, so that
// a busy service does not ask its arbiter for a report at every request.
type vacancy struct {
	err   error
	until driver.Instant
}

// Watch returns a channel that gives the current leader and then each change.
// A slow reader holds nothing up: it skips to the latest. The channel is closed
// when ctx ends, or the election or its node closes.
func (e *Election) Watch(ctx context.Context) <-chan Leader {
	hints := make(chan Leader, 1)
	unsubscribe := e.board.subscribe(hints)
	go func() {
		select {
		case <-ctx.Done():
		case <-e.open.Done():
		}
		unsubscribe()
		close(hints)
	}()
	return hints
}

// Resign hands leadership over, if this member has it. It returns at once: the
// lease is kept until the work returns. For two TTLs afterwards, this member is
// chosen only if no other can be.
func (e *Election) Resign() {
	_, _ = e.resign("", 0) // only an heir can be refused
}

// ResignTo is like [Election.Resign], and asks that the named member succeed.
// If that member is not eligible, it returns an error and nothing changes.
func (e *Election) ResignTo(name string) error {
	if token, err := e.resign(name, 0); token != 0 || err != nil || name == "" {
		return err
	}
	// There is nothing to hand over, but a mistake should show before there is.
	if e.ranked == nil {
		return e.node.unranked("a named successor")
	}
	if !slices.ContainsFunc(e.Status().Members, func(m status.Member) bool { return m.Name == name && m.Eligible }) {
		return fmt.Errorf("%s cannot take over: no eligible member has that name", name)
	}
	return nil
}

func (e *Election) resign(heir string, only uint64) (token uint64, err error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	switch {
	case e.spell == nil, only != 0 && only != e.spell.lease.Grant().Token:
		return 0, nil
	case heir == "":
	case e.ranked == nil:
		return 0, e.node.unranked("a named successor")
	default:
		if err := e.ranked.Appoint(heir); err != nil {
			return 0, err
		}
	}
	e.spell.lease.Stop(ErrResigned)
	return e.spell.lease.Grant().Token, nil
}

// SetPriority changes this member's rank, without blocking. The higher is chosen
// at the next vacancy; a sitting leader yields only under [WithPreemption]. It
// fails, with [errors.ErrUnsupported], only on an arbiter that has no ranks.
func (e *Election) SetPriority(priority int) error {
	defer e.news.tell()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.ranked != nil && !e.left {
		e.ranked.SetPriority(priority)
	} else if e.ranked == nil && priority != 0 {
		return e.node.unranked("a priority")
	}
	return nil
}

// SetHealth reports a problem with this member, or nil for none, without
// blocking. An unhealthy member votes but does not campaign, and an unhealthy
// leader hands over.
func (e *Election) SetHealth(problem error) {
	defer e.news.tell()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if (problem == nil) != (e.problem == nil) {
		e.wake()
	}
	e.problem = problem
	if e.ranked != nil && !e.left {
		e.ranked.SetHealthy(problem == nil)
	}
	if problem != nil && e.spell != nil {
		e.spell.lease.Stop(fmt.Errorf("%w: unhealthy: %w", ErrResigned, problem))
	}
}

// Close leaves the election. It tells the work to stop, with [ErrClosed], waits for
// it to return and hands the lease over, so it must not be called from that work.
// Afterwards the election costs nothing, and [Node.Election] can join its name
// afresh. It may be called more than once.
func (e *Election) Close() error {
	<-e.shut()
	return e.leave()
}
