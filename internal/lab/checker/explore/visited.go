package explore

import (
	"hash/maphash"
	"math/bits"
	"unsafe"
)

// The seed differs from run to run, so a repeated search does not repeat a collision.
var seed = maphash.MakeSeed()

// fingerprint hashes a state to any number but 0, which marks an empty slot.
func fingerprint(state State) uint64 {
	bytes := unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(state))), 4*len(state))
	return max(1, maphash.Bytes(seed, bytes))
}

// visited is a set of fingerprints. Its shards grow one at a time, so it never
// holds two copies of itself, and different goroutines may fill different shards.
type visited [shardCount]shard

const shardCount = 64

// shard is a hash table with linear probing.
type shard struct {
	slots []uint64
	used  int
	limit int      // how many may be used before it grows
	_     [24]byte // a cache line to itself
}

func (v *visited) shardOf(hash uint64) *shard { return &v[hash%shardCount] }

func (v *visited) bytes() (total int64) {
	for i := range v {
		total += 8 * int64(len(v[i].slots))
	}
	return total
}

// home maps a hash to a slot by its high bits, which works for any table size
// and keeps the order of the entries as the table grows.
func (s *shard) home(hash uint64) uint64 {
	slot, _ := bits.Mul64(hash, uint64(len(s.slots)))
	return slot
}

// add inserts hash and says whether it is new.
func (s *shard) add(hash uint64) bool {
	if s.used >= s.limit {
		s.grow()
	}
	slot := s.find(hash)
	if *slot == hash {
		return false
	}
	*slot = hash
	s.used++
	return true
}

func (s *shard) find(hash uint64) *uint64 {
	i := s.home(hash)
	for s.slots[i] != 0 && s.slots[i] != hash {
		if i++; i == uint64(len(s.slots)) {
			i = 0
		}
	}
	return &s.slots[i]
}

// Up to roomySlots, which is 8 MiB for the set, a shard spends memory to save time:
// it stays half empty and grows in long strides. Beyond that, memory is what ends a search.
const roomySlots = 1 << 14

func (s *shard) grow() {
	old := s.slots
	if len(old) < roomySlots {
		s.slots = make([]uint64, max(16, 4*len(old)))
	} else {
		s.slots = make([]uint64, len(old)+len(old)/2)
	}
	if s.limit = len(s.slots) * 4 / 5; len(s.slots) < roomySlots {
		s.limit = len(s.slots) / 2
	}
	for _, hash := range old {
		if hash != 0 {
			*s.find(hash) = hash
		}
	}
}

// touch reads the slot where a lookup of hash will begin. Touching many in a
// row lets their cache misses overlap, which lookups, with their branches, do not.
func (s *shard) touch(hash uint64) uint64 {
	if len(s.slots) == 0 {
		return 0
	}
	return s.slots[s.home(hash)]
}

// recent is a few of the fingerprints that one worker has lately sent to be looked
// up. Neighbours in a level share most of their successors, and this fits in the
// processor's cache, so it spares the visited set most of its lookups.
type recent [1 << 14]uint64

// repeats remembers hash, and says whether it is known to have come before.
func (r *recent) repeats(hash uint64) bool {
	slot := &r[hash%uint64(len(r))]
	before := *slot
	*slot = hash
	return before == hash
}
