package intern

import "sync/atomic"

// Table numbers values by key, from 0 in order of arrival. Calls to Add must
// not overlap, but Get and Bytes may be called at any time without a lock.
// The zero value is empty.
type Table[V any] struct {
	numbers map[string]uint32
	values  atomic.Pointer[[]V]
	bytes   atomic.Int64
}

// An entry is reckoned to cost a fixed amount for its headers and its place in
// the map, and some bytes of value for each byte of its compact key.
const entryBytes, bytesPerKeyByte = 200, 8

// Add returns the number of the value with this key, storing value if there is none.
func (t *Table[V]) Add(key string, value V) uint32 {
	if number, ok := t.numbers[key]; ok {
		return number
	}
	if t.numbers == nil {
		t.numbers = map[string]uint32{}
		t.values.Store(new([]V))
	}
	values := append(*t.values.Load(), value)
	t.values.Store(&values)
	number := uint32(len(values) - 1)
	t.numbers[key] = number
	t.bytes.Add(int64(entryBytes + bytesPerKeyByte*len(key)))
	return number
}

// Get returns the value with a number. The caller must not change it.
func (t *Table[V]) Get(number uint32) *V { return &(*t.values.Load())[number] }

// Bytes estimates the memory that the table holds.
func (t *Table[V]) Bytes() int64 { return t.bytes.Load() }
