package transport

import (
	"encoding/binary"
	"sync"
)

const (
	// maxQueued is how many bytes may wait for one peer, at 4 more than the size
	// of each frame. Frames past it are lost, and both ends are told.
	maxQueued = 2 * (headerSize + MaxFrame)
	// maxSpare is the largest buffer that a link keeps between writes.
	maxSpare = 4 << 10
)

// A queue holds frames in the form in which they are written. Once it has lost a
// frame it takes no more until it has marked the gap, so that no gap goes unreported.
type queue struct {
	ready chan struct{} // wakes the writer

	mutex         sync.Mutex
	buffer, spare []byte
	broken        bool
}

func (q *queue) push(frame []byte) {
	q.mutex.Lock()
	q.broken = q.broken || len(frame) > MaxFrame || len(q.buffer)+headerSize+len(frame) > maxQueued
	if !q.broken {
		q.buffer = appendFrame(q.buffer, frame)
	}
	q.mutex.Unlock()
	signal(q.ready)
}

// take returns all that is queued, and whether a gap follows it.
func (q *queue) take() (batch []byte, gap bool) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	batch, q.buffer, q.spare = q.buffer, q.spare, nil
	return batch, q.broken
}

// written gives back a batch.
func (q *queue) written(batch []byte) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if cap(batch) <= maxSpare {
		q.spare = batch[:0]
	}
}

// mark queues a gapMark, after which the queue takes frames again, or an echoMark.
func (q *queue) mark(mark uint32) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	q.buffer, q.broken = binary.BigEndian.AppendUint32(q.buffer, mark), q.broken && mark != gapMark
	signal(q.ready)
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
