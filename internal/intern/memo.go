package intern

import (
	"iter"
	"maps"
	"sync"
	"sync/atomic"
)

// Memo remembers the results of a function, which it calls once for each
// argument while holding a lock. Goroutines read it through a [Cache] each.
type Memo[K comparable, V any] struct {
	lock    *sync.Mutex
	compute func(K) V
	results map[K]V
	entries atomic.Int64
}

// NewMemo returns an empty memo. Memos whose functions share data share a lock.
func NewMemo[K comparable, V any](lock *sync.Mutex, compute func(K) V) *Memo[K, V] {
	return &Memo[K, V]{lock: lock, compute: compute, results: map[K]V{}}
}

// All yields every result so far. No cache may be in use meanwhile.
func (m *Memo[K, V]) All() iter.Seq2[K, V] { return maps.All(m.results) }

// Bytes estimates the memory that the memo and its caches hold.
func (m *Memo[K, V]) Bytes() int64 { return m.entries.Load() * memoEntryBytes }

const memoEntryBytes = 80

// Cache is one goroutine's view of a [Memo]. A hit takes no lock.
type Cache[K comparable, V any] struct {
	memo    *Memo[K, V]
	results map[K]V
}

// Cache returns a new, empty view.
func (m *Memo[K, V]) Cache() Cache[K, V] { return Cache[K, V]{memo: m, results: map[K]V{}} }

// Get returns the function's result for key.
func (c Cache[K, V]) Get(key K) V {
	result, ok := c.results[key]
	if !ok {
		result = c.memo.get(key)
		c.results[key] = result
	}
	return result
}

func (m *Memo[K, V]) get(key K) V {
	m.lock.Lock()
	defer m.lock.Unlock()
	result, ok := m.results[key]
	if !ok {
		result = m.compute(key)
		m.results[key] = result
		m.entries.Add(1)
	}
	m.entries.Add(1)
	return result
}
