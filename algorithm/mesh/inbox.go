package mesh

import (
	"slices"

	"github.com/hustings/hustings/election"
)

// inbox makes rounds out of asynchronous FIFO links. If every neighbour sends
// one message a round, a round is complete once every port has one queued.
type inbox struct {
	queues [][]election.ID // by port
	empty  int             // how many of the queues are
}

func newInbox(ports int) inbox {
	return inbox{queues: make([][]election.ID, ports), empty: ports}
}

// put queues an id. If that completes a round, it returns the round's ids by
// port, and otherwise nil.
func (b *inbox) put(from election.Port, id election.ID) []election.ID {
	if len(b.queues[from]) == 0 {
		b.empty--
	}
	b.queues[from] = append(b.queues[from], id)
	if b.empty > 0 {
		return nil
	}
	round := make([]election.ID, len(b.queues))
	for port, queue := range b.queues {
		round[port] = queue[0]
		b.queues[port] = slices.Delete(queue, 0, 1)
		if len(queue) == 1 {
			b.empty++
		}
	}
	return round
}
