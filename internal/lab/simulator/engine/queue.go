package engine

import (
	"math/bits"
	"slices"

	"github.com/hustings/hustings/election"
)

// parcel is a message on its way. One from NoNode starts its node instead.
type parcel struct {
	message  election.Message
	to, from int32
	port     int32 // on which it arrives
	number   uint32
}

const (
	wheelSize = 64 // one bit each in wheel.occupied
	wheelMask = wheelSize - 1
)

// wheel holds the messages that arrive in the next wheelSize ticks, a slot to a tick.
type wheel struct {
	slots    [wheelSize][]parcel
	occupied uint64
	cursor   int        // how many of the current slot have been delivered
	spare    [][]parcel // emptied slots, so that memory follows what is in flight
}

func (w *wheel) push(tick election.Time, p parcel) {
	slot := &w.slots[tick&wheelMask]
	if len(*slot) == cap(*slot) {
		w.grow(tick)
	}
	*slot = append(*slot, p)
}

// grow makes room in a slot. An empty slot has none, so it also marks it occupied.
func (w *wheel) grow(tick election.Time) {
	w.occupied |= 1 << (tick & wheelMask)
	slot := &w.slots[tick&wheelMask]
	if last := len(w.spare) - 1; last >= 0 && len(*slot) == 0 {
		*slot, w.spare = w.spare[last], w.spare[:last]
	} else {
		*slot = slices.Grow(*slot, len(*slot)+1)
	}
}

func (w *wheel) pending(now election.Time) bool { return w.cursor < len(w.slots[now&wheelMask]) }

// release recycles the current slot, all of which has been delivered.
func (w *wheel) release(now election.Time) {
	slot := &w.slots[now&wheelMask]
	if len(*slot) > 0 {
		clear(*slot)
		w.spare = append(w.spare, (*slot)[:0])
		*slot = nil
	}
	w.occupied &^= 1 << (now & wheelMask)
	w.cursor = 0
}

// next returns the first tick after now at which a message arrives.
func (w *wheel) next(now election.Time) election.Time {
	ahead := bits.RotateLeft64(w.occupied, -int(now&wheelMask)) &^ 1
	if ahead == 0 {
		return Never
	}
	return now + election.Time(bits.TrailingZeros64(ahead))
}

func (w *wheel) len() int {
	total := -w.cursor
	for _, slot := range w.slots {
		total += len(slot)
	}
	return total
}

// taskKind says what a task does, and so when in its tick it comes.
type taskKind uint8

const (
	restartTask taskKind = iota
	callbackTask
	deliveryTask
	timerTask
	callTask
)

// task is anything scheduled that is not on the wheel.
type task struct {
	at       election.Time
	sequence uint64
	kind     taskKind
	parcel          // for a delivery; the others use only its node, to
	version  uint64 // of the timer, or the incarnation that a call is for
	timer    election.Timer
	callback func()
	call     func(election.Env)
}

// precedesArrivals reports whether t comes before the wheel's messages for
// this tick. A delivery does: it was sent before any of them.
func (t *task) precedesArrivals(now election.Time) bool {
	return t.at < now || t.at == now && t.kind <= deliveryTask
}

func (t *task) before(other *task) bool {
	if t.at != other.at {
		return t.at < other.at
	}
	if a, b := min(t.kind, timerTask), min(other.kind, timerTask); a != b {
		return a < b
	}
	return t.sequence < other.sequence
}

// agenda is a binary heap of tasks. It is written out because container/heap
// would allocate for each one.
type agenda struct {
	tasks     []task
	sequence  uint64
	interrupt bool // something may have to precede this tick's other messages
}

func (a *agenda) first() *task {
	if len(a.tasks) == 0 {
		return nil
	}
	return &a.tasks[0]
}

func (a *agenda) add(t task) {
	a.sequence++
	t.sequence = a.sequence
	a.interrupt = a.interrupt || t.kind <= deliveryTask
	i := len(a.tasks)
	a.tasks = append(a.tasks, t)
	for parent := (i - 1) / 2; i > 0 && t.before(&a.tasks[parent]); i, parent = parent, (parent-1)/2 {
		a.tasks[i] = a.tasks[parent]
	}
	a.tasks[i] = t
}

func (a *agenda) pop() task {
	last := len(a.tasks) - 1
	first, moved := a.tasks[0], a.tasks[last]
	a.tasks[last] = task{}
	a.tasks = a.tasks[:last]
	if last == 0 {
		return first
	}
	i := 0
	for child := 1; child < last; i, child = child, 2*child+1 {
		if child+1 < last && a.tasks[child+1].before(&a.tasks[child]) {
			child++
		}
		if !a.tasks[child].before(&moved) {
			break
		}
		a.tasks[i] = a.tasks[child]
	}
	a.tasks[i] = moved
	return first
}
