package hustings

import (
	"sync"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/clock"
)

const (
	// patrolInterval is how long work may run on after its machine has woken.
	patrolInterval = 100 * time.Millisecond
	// leastSuspend is how far the lease clock must gain on the timers to be noticed.
	leastSuspend = 10 * time.Millisecond
)

// sentry declares each of a node's leases lost one grace period before its
// deadline. Each has an alarm, but Go's timers stand still while the machine is
// suspended. So one patrol compares the two clocks, and rings every alarm when
// they have parted.
type sentry struct {
	clock func() driver.Instant

	mutex  sync.Mutex
	alarms map[*driver.Lease]*time.Timer
	patrol *time.Timer // nil while there is no alarm
	// The two clocks, as read together when they were last known to agree.
	timers time.Time
	leases driver.Instant
}

// untilLost returns how long the work may go on with no further renewal.
func untilLost(lease *driver.Lease) time.Duration {
	select {
	case <-lease.Lost():
		return 0
	default:
		return lease.Remaining() - lease.Grace()
	}
}

// watch watches a lease until stop is called.
func (s *sentry) watch(lease *driver.Lease) (stop func()) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.patrol == nil {
		s.alarms, s.patrol = map[*driver.Lease]*time.Timer{}, time.AfterFunc(patrolInterval, s.compare)
		s.leases, s.timers = s.clock(), time.Now()
	}
	s.alarms[lease] = time.AfterFunc(clock.Early(untilLost(lease)), func() { s.ring(lease) })
	return func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		s.alarms[lease].Stop()
		if delete(s.alarms, lease); len(s.alarms) == 0 {
			s.patrol.Stop()
			s.alarms, s.patrol = nil, nil
		}
	}
}

func (s *sentry) ring(lease *driver.Lease) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if left := untilLost(lease); left <= 0 {
		lease.Lose()
	} else if alarm := s.alarms[lease]; alarm != nil {
		alarm.Reset(clock.Early(left))
	}
}

func (s *sentry) compare() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.patrol == nil {
		return
	}
	if leases, timers := s.clock(), time.Now(); (leases - s.leases - timers.Sub(s.timers)).Abs() > leastSuspend {
		s.leases, s.timers = leases, timers
		for _, alarm := range s.alarms {
			alarm.Reset(0)
		}
	}
	s.patrol.Reset(patrolInterval)
}
