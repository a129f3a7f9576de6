package guard

import "time"

const (
	firstDelay = 500 * time.Millisecond
	mostDelay  = 30 * time.Second
)

// Backoff spaces the restarts of a command that keeps exiting. The zero value
// is ready to use.
type Backoff struct{ last time.Duration }

// Next returns how long to wait after a run of some length. The wait doubles,
// and starts again after a run that outlasted the longest wait.
func (b *Backoff) Next(ran time.Duration) time.Duration {
	if ran >= mostDelay {
		b.last = 0
	}
	b.last = min(max(2*b.last, firstDelay), mostDelay)
	return b.last
}
