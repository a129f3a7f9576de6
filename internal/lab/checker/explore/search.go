package explore

import (
	"cmp"
	"context"
	"encoding/binary"
	"runtime"
	"slices"
	"sync"

	"github.com/hustings/hustings/internal/lab/budget"
)

// Search looks for a bad state breadth first, so the path to it is a shortest
// one. An error is one that the system's expander returned.
//
// Workers take consecutive stretches of a level and pass three barriers: they
// expand their states, look up the successors (each worker in its own shards
// of the visited set, in the order of the level), and pack the new ones. So
// nothing is locked, and states are found in the same order by any number of workers.
func Search(ctx context.Context, system System, limits Limits) (Result, error) {
	width := max(len(system.Initial), 8)
	// One state's successors may fill a worker's buffer, which doubles and leaves garbage.
	roomFor := int(max(1, min(budget.Capacity()/4/(16*max(1<<19, int64(width)*int64(width))), shardCount)))
	s := &search{
		meter:      meter{Limits: limits, system: system},
		maxWorkers: min(cmp.Or(limits.Workers, runtime.GOMAXPROCS(0)), roomFor),
		// A state has about as many successors as words, and a worker's should fit in its cache.
		stretch: max(1, 1<<19/(width*width)),
	}
	hash := fingerprint(system.Initial)
	s.visited.shardOf(hash).add(hash)
	s.Stats.States = 1
	level := []piece{{states: 1, packed: pack(nil, system.Initial)}}
	for {
		next, result, err := s.expandLevel(ctx, level)
		if len(next) > 0 && limits.AfterLevel != nil {
			result.CutOff = limits.AfterLevel(s.Stats)
		}
		if err != nil || result.Found || result.CutOff != nil || len(next) == 0 {
			result.Stats = s.Stats
			return result, err
		}
		level = next
		s.Depth++
	}
}

type search struct {
	meter
	visited    visited
	workers    []*worker
	maxWorkers int
	stretch    int   // how many states a worker takes at a time
	held       int64 // bytes in pieces and trails
	// trails holds, for each level, where the states of the next came from: for
	// each of its states in turn, 1 + the index of each successor that was new, then 0.
	trails [][]byte
}

// piece is a run of states that wait to be expanded.
type piece struct {
	states int
	packed []byte
}

func (s *search) expandLevel(ctx context.Context, level []piece) (next []piece, result Result, err error) {
	var trail []byte
	before, expanded := s.Stats, 0
	for len(level) > 0 {
		if result.CutOff = s.check(ctx, s.held+s.visited.bytes(), s.visited.bytes()/2); result.CutOff != nil {
			return nil, result, nil
		}
		var busy []*worker
		busy, level = s.assign(level)
		together(busy, func(_ int, w *worker) { w.expand(len(busy)) })
		for _, w := range busy {
			if expanded += len(w.counts); w.next.full != nil {
				return nil, Result{CutOff: w.next.full}, nil
			}
			if w.bad || w.err != nil {
				// How much of this level was done depends on the number of workers.
				s.Stats.States, s.Transitions = before.States, before.Transitions
				return nil, Result{Found: w.bad, Path: s.pathTo(expanded)}, w.err
			}
		}
		together(busy, func(i int, w *worker) { w.lookUp(&s.visited, busy, i) })
		together(busy, func(_ int, w *worker) { w.keepNew(max(1, s.stretch/4)) })
		for _, w := range busy {
			s.Transitions += int64(w.next.Len())
			s.held += int64(len(w.trail))
			trail = append(trail, w.trail...)
			next = append(next, w.output...)
			for _, p := range w.output {
				s.Stats.States += int64(p.states)
				s.held += int64(len(p.packed))
			}
		}
	}
	s.trails = append(s.trails, trail)
	return next, result, nil
}

// assign hands out the start of a level and returns the rest.
func (s *search) assign(level []piece) (busy []*worker, rest []piece) {
	for i := range s.maxWorkers {
		if len(level) == 0 {
			return s.workers[:i], nil
		}
		if i == len(s.workers) {
			s.workers = append(s.workers, &worker{expander: s.system.NewExpander(), state: Scratch[uint32](0), probes: Scratch[[]probe](0)})
		}
		w := s.workers[i]
		w.input = w.input[:0]
		for states := 0; states < s.stretch && len(level) > 0; level = level[1:] {
			w.input = append(w.input, level[0])
			states += level[0].states
			s.held -= int64(len(level[0].packed))
			level[0] = piece{}
		}
	}
	return s.workers, level
}

func together(workers []*worker, job func(int, *worker)) {
	if len(workers) == 1 {
		job(0, workers[0])
		return
	}
	var group sync.WaitGroup
	for i, w := range workers {
		group.Go(func() { job(i, w) })
	}
	group.Wait()
}

// pathTo returns the steps to the state with an index in the current level.
func (s *search) pathTo(index int) []int {
	path := make([]int, len(s.trails))
	for depth, trail := range slices.Backward(s.trails) {
		parent := 0
		for index >= 0 {
			entry, size := binary.Uvarint(trail)
			trail = trail[size:]
			if entry == 0 {
				parent++
			} else {
				path[depth] = int(entry - 1)
				index--
			}
		}
		index = parent
	}
	return path
}

type worker struct {
	expander Expander
	input    []piece
	state    State

	next   Successors
	counts []int // how many successors each state of the input has
	recent recent
	probes [][]probe // by the worker that will look them up
	isNew  []bool    // by successor
	bad    bool      // the state after those in counts is bad
	err    error

	packed []byte
	output []piece
	trail  []byte
	sink   uint64 // keeps the reads of touch from being optimised away
}

type probe struct {
	hash      uint64
	successor int32
	isNew     bool
}

func (w *worker) expand(workers int) {
	w.next.Truncate(0)
	w.counts = w.counts[:0]
	w.probes = slices.Grow(w.probes[:0], workers)[:workers]
	for i := range w.probes {
		w.probes[i] = w.probes[i][:0]
	}
	for _, p := range w.input {
		for packed := p.packed; len(packed) > 0; {
			w.state, packed = unpack(w.state, packed)
			first := w.next.Len()
			if w.bad, w.err = w.expander(w.state, &w.next); w.bad || w.err != nil || w.next.full != nil {
				return
			}
			w.counts = append(w.counts, w.next.Len()-first)
			for i := first; i < w.next.Len(); i++ {
				hash := fingerprint(w.next.At(i))
				if w.recent.repeats(hash) {
					continue
				}
				owner := hash % shardCount * uint64(workers) / shardCount
				w.probes[owner] = append(w.probes[owner], probe{hash: hash, successor: int32(i)})
			}
		}
	}
}

// lookUp adds to the set every worker's successors that fall in this one's shards.
func (w *worker) lookUp(set *visited, workers []*worker, self int) {
	var sink uint64
	for _, other := range workers {
		for batch := range slices.Chunk(other.probes[self], 64) {
			for _, p := range batch {
				sink += set.shardOf(p.hash).touch(p.hash)
			}
			for i, p := range batch {
				batch[i].isNew = set.shardOf(p.hash).add(p.hash)
			}
		}
	}
	w.sink = sink
}

func (w *worker) keepNew(pieceSize int) {
	w.isNew = slices.Grow(w.isNew[:0], w.next.Len())[:w.next.Len()]
	clear(w.isNew)
	for _, probes := range w.probes {
		for _, p := range probes {
			w.isNew[p.successor] = p.isNew
		}
	}
	w.output, w.trail = w.output[:0], w.trail[:0]
	first, states := 0, 0
	flush := func() {
		w.output = append(w.output, piece{states, slices.Clone(w.packed)})
		w.packed, states = w.packed[:0], 0
	}
	for _, count := range w.counts {
		for i, isNew := range w.isNew[first : first+count] {
			if !isNew {
				continue
			}
			w.trail = binary.AppendUvarint(w.trail, uint64(i+1))
			w.packed = pack(w.packed, w.next.At(first+i))
			if states++; states == pieceSize {
				flush()
			}
		}
		w.trail = append(w.trail, 0)
		first += count
	}
	if states > 0 {
		flush()
	}
}

func pack(packed []byte, state State) []byte {
	packed = binary.AppendUvarint(packed, uint64(len(state)))
	for _, word := range state {
		packed = binary.AppendUvarint(packed, uint64(word))
	}
	return packed
}

// unpack reads one state into the storage of buffer.
func unpack(buffer State, packed []byte) (state State, rest []byte) {
	length, at := binary.Uvarint(packed)
	state = slices.Grow(buffer[:0], int(length))[:length]
	for i := range state {
		if packed[at] < 0x80 {
			state[i] = uint32(packed[at])
			at++
			continue
		}
		word, size := binary.Uvarint(packed[at:])
		state[i] = uint32(word)
		at += size
	}
	return state, packed[at:]
}
