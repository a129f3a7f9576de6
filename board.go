package hustings

import (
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
	watchers map[chan Leader]struct{}
}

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
	for hints := range b.watchers {
		select {
		case <-hints: // make room by dropping what a slow reader has not read
		default:
		}
		hints <- leader
	}
	return true
}

func (b *board) subscribe(hints chan Leader) (unsubscribe func()) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	hints <- b.current
	if b.watchers == nil {
		b.watchers = map[chan Leader]struct{}{}
	}
	b.watchers[hints] = struct{}{}
	return func() {
		b.mutex.Lock()
		defer b.mutex.Unlock()
		delete(b.watchers, hints)
	}
}

func (b *board) latest() Leader {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.current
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
