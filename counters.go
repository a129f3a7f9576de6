package hustings

import (
	"maps"
	"sync/atomic"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/status"
)

// Counters returns the running totals that belong to no one election, for metrics.
func (n *Node) Counters() status.Counters {
	counters := status.Counters{LostLogLines: n.log.Lost(), Renewals: n.renewals.read()}
	if monitor, ok := n.arbiter.(driver.Monitor); ok {
		counters.Refusals = monitor.Refusals()
	}
	return counters
}

// Counters returns the election's running totals, and its node's.
func (e *Election) Counters() status.Counters {
	counters := e.node.Counters()
	counters.LeaderChanges = e.board.leaders()
	e.mutex.Lock()
	defer e.mutex.Unlock()
	counters.Tenures = maps.Clone(e.tenures)
	return counters
}

// The bounds of a histogram double from the least, and so end at about four seconds.
const (
	leastBound = 250 * time.Microsecond
	bounds     = 15
)

// histogram counts durations, without a lock.
type histogram struct {
	counts [bounds + 1]atomic.Uint64 // the last has no bound
	sum    atomic.Int64
}

// around returns an observer that counts, and then calls next unless that is nil.
func (h *histogram) around(next func(time.Duration)) func(time.Duration) {
	return func(took time.Duration) {
		bucket := 0
		for bucket < bounds && took > leastBound<<bucket {
			bucket++
		}
		h.counts[bucket].Add(1)
		h.sum.Add(int64(took))
		if next != nil {
			next(took)
		}
	}
}

func (h *histogram) read() status.Histogram {
	result := status.Histogram{Sum: time.Duration(h.sum.Load()), AtMost: make(map[time.Duration]uint64, bounds)}
	for bucket := range h.counts {
		if result.Count += h.counts[bucket].Load(); bucket < bounds {
			result.AtMost[leastBound<<bucket] = result.Count
		}
	}
	return result
}
