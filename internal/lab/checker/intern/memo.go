package intern

import (
	"iter"
	"maps"
	"sync"
	"sync/atomic"
)

// Memo remembers the results of a function, which it calls once for each
// argument while holding a lock. Goroutines read it through a [Cache] each.
type Memo[K ~uint64, V any] struct {
	lock    *sync.Mutex
	compute func(K) V
	results map[K]V
	entries atomic.Int64
}

// NewMemo returns an empty memo. Memos whose functions share data share a lock.
func NewMemo[K ~uint64, V any](lock *sync.Mutex, compute func(K) V) *Memo[K, V] {
	return &Memo[K, V]{lock: lock, compute: compute, results: map[K]V{}}
}

// All yields every result so far. No cache may be in use meanwhile.
func (m *Memo[K, V]) All() iter.Seq2[K, V] { return maps.All(m.results) }

// Bytes estimates the memory that the memo and its caches hold.
func (m *Memo[K, V]) Bytes() int64 { return m.entries.Load() * memoEntryBytes }

const memoEntryBytes = 80

func (m *Memo[K, V]) get(key K) V {
	m.lock.Lock()
	defer m.lock.Unlock()
	result, ok := m.results[key]
	if !ok {
		result = m.compute(key)
		m.results[key] = result
		m.entries.Add(1)
	}
	return result
}

// Cache is one goroutine's view of a [Memo]. Each key has one slot, which it
// takes from whatever was there, so a hit is a multiplication and a comparison.
// That is several times quicker than a map, and a search does little else.
type Cache[K ~uint64, V any] struct {
	memo   *Memo[K, V]
	slots  []slot[K, V] // 1<<(64-shift) of them
	shift  uint8
	misses int // since it last grew
}

type slot[K ~uint64, V any] struct {
	inverse K // of the key, so that an empty slot does not match the key 0
	result  V
}

// Cache returns a new, empty view.
func (m *Memo[K, V]) Cache() Cache[K, V] {
	return Cache[K, V]{memo: m, slots: make([]slot[K, V], 1<<6), shift: 64 - 6}
}

// Get returns the function's result for key, which must not be the largest K.
func (c *Cache[K, V]) Get(key K) V {
	s := &c.slots[uint64(key)*goldenRatio>>(c.shift%64)]
	if s.inverse != ^key {
		return c.fill(s, key)
	}
	return s.result
}

const goldenRatio = 0x9e3779b97f4a7c15 // Fibonacci hashing

// maxSlots bounds a cache, whose misses the memo can always answer.
const maxSlots = 1 << 20

func (c *Cache[K, V]) fill(s *slot[K, V], key K) V {
	*s = slot[K, V]{^key, c.memo.get(key)}
	// Growing costs about as much as the misses that led to it.
	if c.misses++; c.misses > len(c.slots) && len(c.slots) < maxSlots {
		c.memo.entries.Add(int64(len(c.slots) / 4))
		c.slots, c.shift, c.misses = make([]slot[K, V], 2*len(c.slots)), c.shift-1, 0
	}
	return s.result
}
