// Package explore searches every state of a system for a bad one, or for a
// cycle. It knows nothing of what the states mean.
package explore

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/hustings/hustings/internal/lab/budget"
)

// State is a state of a system. Small numbers take the least room.
type State = []uint32

// System is a graph of states.
type System struct {
	Initial State
	// NewExpander is called once for each goroutine of a search.
	NewExpander func() Expander
	// Bytes estimates the memory that the system itself holds. It may be nil.
	Bytes func() int64
}

// Expander adds the successors of a state to next, always in the same order,
// and says whether the state is bad. It must not change or keep the state.
type Expander func(state State, next *Successors) (bad bool, err error)

// Scratch returns a slice for one goroutine to write to at every step. The room
// after it keeps another's from sharing its cache line, which would stall both.
func Scratch[T any](length int) []T { return make([]T, length, length+128) }

// Successors is a list of states.
type Successors struct {
	words []uint32
	ends  []int
	full  error // the budget refused it more room, so the states in it are not to be trusted
}

// Add appends a copy of state and returns it, to be changed until the next Add.
func (s *Successors) Add(state State) State {
	if len(s.words)+len(state) > cap(s.words) {
		s.grow(len(state))
	}
	start := len(s.words)
	s.words = append(s.words, state...)
	s.ends = append(s.ends, len(s.words))
	return s.words[start:]
}

// growing makes each worker's look at the budget see what the others have taken.
var growing sync.Mutex

// grow doubles the room, which leaves less garbage than append does. Random draws
// can give one state a gigabyte of successors, so it asks first.
func (s *Successors) grow(width int) {
	growing.Lock()
	defer growing.Unlock()
	more := len(s.words) + width
	if s.full == nil {
		s.full = budget.Reserve("the search", 3*4*int64(more))
	}
	if s.full != nil {
		s.Truncate(0)
	} else {
		s.words = slices.Grow(s.words, more)
	}
}

// Len returns the number of states.
func (s *Successors) Len() int { return len(s.ends) }

// At returns the state with index i.
func (s *Successors) At(i int) State { return s.words[s.start(i):s.ends[i]] }

// Truncate keeps the first n states.
func (s *Successors) Truncate(n int) { s.words, s.ends = s.words[:s.start(n)], s.ends[:n] }

func (s *Successors) start(i int) int {
	if i == 0 {
		return 0
	}
	return s.ends[i-1]
}

// DefaultMemory is the memory limit of a search that is given none.
const DefaultMemory = 2 << 30

// Limits bounds a search and watches it.
type Limits struct {
	Memory   int64 // in bytes; 0 means DefaultMemory
	States   int64 // 0 means no limit
	Workers  int   // 0 means GOMAXPROCS; the result does not depend on it
	Progress func(Stats)
	// AfterLevel, unless it is nil, is called as [Search] goes a step deeper. An error cuts it off.
	AfterLevel func(Stats) error
}

// Stats says how far a search has got.
type Stats struct {
	States      int64 // distinct states found
	Transitions int64
	Depth       int   // steps from the initial state to the furthest one expanded
	Bytes       int64 // the most memory held, estimated
}

// Plus returns the figures for two searches together.
func (s Stats) Plus(other Stats) Stats {
	return Stats{s.States + other.States, s.Transitions + other.Transitions, max(s.Depth, other.Depth), max(s.Bytes, other.Bytes)}
}

// The limits that can cut a search off, besides its context.
var (
	ErrMemory = errors.New("the memory limit was reached")
	ErrStates = errors.New("the limit on states was reached")
)

// Result is the outcome of a search.
type Result struct {
	Stats
	Found bool
	// Path leads to what was found. Each step is an index into the successors
	// of the state reached so far.
	Path []int
	// Loop, from [FindCycle], leads from the end of Path back to it.
	Loop []int
	// CutOff says why the search ended early. If it is set, not Found proves nothing.
	CutOff error
}

const progressInterval = 100 * time.Millisecond

// meter enforces the limits of one search.
type meter struct {
	Limits
	Stats
	system   System
	reported time.Time
	weighed  time.Time // when the process was last held against its budget
}

// check returns a reason to stop, if any. It takes the bytes that the search now
// holds, and those that it may allocate at one stroke.
func (m *meter) check(ctx context.Context, bytes, next int64) error {
	if m.system.Bytes != nil {
		bytes += m.system.Bytes()
	}
	m.Bytes = max(m.Bytes, bytes)
	if m.Progress != nil && time.Since(m.reported) >= progressInterval {
		m.reported = time.Now()
		m.Progress(m.Stats)
	}
	switch {
	case m.Memory == 0 && bytes > DefaultMemory, m.Memory > 0 && bytes > m.Memory:
		return ErrMemory
	case m.Limits.States > 0 && m.Stats.States > m.Limits.States:
		return ErrStates
	case next > 1<<24 || time.Since(m.weighed) > time.Millisecond:
		m.weighed = time.Now()
		if err := budget.Check(next); err != nil {
			return fmt.Errorf("the search went %w", err)
		}
	}
	return context.Cause(ctx)
}
