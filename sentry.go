package hustings

import (
	"math"
	"sync"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/clock"
)

// patrolInterval is how long work may run on after its machine has woken.
const patrolInterval = 100 * time.Millisecond

// sentry declares each of a node's leases lost one grace period before its
// deadline. Deadlines only move later, so it looks at the leases only when the
// earliest that it last saw has come. Go's timers stand still while the machine is
// suspended, so it reads the clock at every patrol, however far off that is.
type sentry struct {
	clock func() driver.Instant

	mutex  sync.Mutex
	posts  []*post
	due    driver.Instant // no lease is lost before this
	patrol *time.Timer    // nil while there are no posts
}

// post is a lease that is being watched, and its place in the sentry's list.
type post struct {
	lease *driver.Lease
	index int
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
	p := &post{lease, len(s.posts)}
	s.posts = append(s.posts, p)
	if s.patrol == nil {
		s.due, s.patrol = math.MaxInt64, time.AfterFunc(patrolInterval, s.look)
	}
	if due := lease.Deadline() - lease.Grace(); due < s.due {
		s.due = due
		s.rest(s.clock())
	}
	return func() {
		s.mutex.Lock()
		defer s.mutex.Unlock()
		last := len(s.posts) - 1
		s.posts[p.index], s.posts[last].index = s.posts[last], p.index
		s.posts[last] = nil
		if s.posts = s.posts[:last]; last == 0 {
			s.patrol.Stop()
			s.posts, s.patrol = nil, nil
		}
	}
}

func (s *sentry) look() {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.patrol == nil {
		return
	}
	now := s.clock()
	if now >= s.due {
		s.due = math.MaxInt64
		for _, p := range s.posts {
			if due := p.lease.Deadline() - p.lease.Grace(); due <= now {
				p.lease.Lose()
			} else {
				s.due = min(s.due, due)
			}
		}
		now = s.clock() // a long list takes a while
	}
	s.rest(now)
}

func (s *sentry) rest(now driver.Instant) {
	s.patrol.Reset(min(patrolInterval, clock.Early(s.due-now)))
}
