package remote

import (
	"errors"
	"io"
	"sync"
	"time"
)

// ErrSilent is why a [Watchdog] closed a connection.
var ErrSilent = errors.New("no answer came, so the connection was dropped")

// Watchdog closes connections that have stopped answering. A balancer or a NAT can
// forget a connection and tell neither end, and clients keep to such a one for
// longer than a lease. The zero value is ready.
type Watchdog struct {
	mutex   sync.Mutex
	waiting map[io.Closer]*time.Timer
	strikes int // connections closed since any answered
}

// Sent notes a request from an election with some TTL. The connection is closed
// unless it is heard from in time. That time grows while nothing answers, so that
// a server that is only slow is reached in the end.
func (w *Watchdog) Sent(connection io.Closer, ttl time.Duration) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.waiting[connection] != nil {
		return
	}
	if w.waiting == nil {
		w.waiting = map[io.Closer]*time.Timer{}
	}
	var timer *time.Timer
	timer = time.AfterFunc(silence(ttl)<<min(w.strikes, 2), func() {
		w.mutex.Lock()
		silent := w.waiting[connection] == timer
		if silent {
			delete(w.waiting, connection)
			w.strikes++
		}
		w.mutex.Unlock()
		if silent {
			_ = connection.Close() // it is of no more use either way
		}
	})
	w.waiting[connection] = timer
}

// Heard notes any answer on a connection.
func (w *Watchdog) Heard(connection io.Closer) {
	w.Forget(connection)
	w.mutex.Lock()
	defer w.mutex.Unlock()
	w.strikes = 0
}

// Forget notes that no answer is expected on a connection after all.
func (w *Watchdog) Forget(connection io.Closer) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if timer := w.waiting[connection]; timer != nil {
		timer.Stop()
		delete(w.waiting, connection)
	}
}
