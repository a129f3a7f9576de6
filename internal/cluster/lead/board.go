package lead

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/hustings/hustings/status"
)

const keptChanges = 20

// board holds the latest hint of who leads, for any number of readers.
type board struct {
	mutex    sync.Mutex
	current  Leader
	last     Leader // the latest that was somebody
	count    uint64 // how often last has changed
	changes  []status.Change
	watchers map[*watcher]struct{}
}

// watcher passes a hint to one reader, without waiting for it.
type watcher func(Leader)

// post reports whether leader is news.
func (b *board) post(leader Leader) bool {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if leader == b.current {
		return false
	}
	b.current = leader
	change := status.Change{Time: time.Now().UTC()}
	if leader != (Leader{}) {
		change.Leader, change.Token = &leader.Name, &leader.Token
		if leader != b.last {
			b.last = leader
			b.count++
		}
	}
	b.changes = append(b.changes[max(0, len(b.changes)-keptChanges+1):], change)
	for tell := range b.watchers {
		(*tell)(leader)
	}
	return true
}

func (b *board) subscribe(tell watcher) (unsubscribe func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	tell(b.current)
	if b.watchers == nil {
		b.watchers = map[*watcher]struct{}{}
	}
	b.watchers[&tell] = struct{}{}
	return func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		delete(b.watchers, &tell)
	}
}

func (b *board) history() []status.Change {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return append([]status.Change{}, b.changes...)
}

func (b *board) leaders() uint64 {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.count
}

// Announce takes the arbiter's latest hint of who leads. Repeats are ignored.
// Call it from one goroutine, with no lock held that Report needs.
func (e *Election) Announce(leader Leader) {
	if e.board.post(leader) && leader != (Leader{}) {
		e.log.Info("new leader", "leader", leader.Name, "token", leader.Token)
	}
}

// Leader returns who leads, or an error that says why nobody is known to.
func (e *Election) Leader() (Leader, error) {
	if err := context.Cause(e.open); err != nil {
		return Leader{}, err
	}
	report := e.arbiter.Report()
	if report.Leader == nil {
		return Leader{}, fmt.Errorf("%w: %s", ErrNoLeader, report.Reason)
	}
	leader := Leader{Name: *report.Leader}
	if report.Token != nil {
		leader.Token = *report.Token
	}
	return leader, nil
}

// Hint is [Leader], or the root package's type of the same shape.
type Hint interface {
	~struct {
		Name  string
		Token uint64
	}
}

// Watch delivers the current hint and then each change, keeping only the
// latest for a slow reader, until ctx ends or the election is shut.
func Watch[H Hint](ctx context.Context, e *Election) <-chan H {
	hints := make(chan H, 1)
	unsubscribe := e.board.subscribe(func(leader Leader) {
		select {
		case <-hints: // make room by dropping what was not read
		default:
		}
		hints <- H(leader)
	})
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
