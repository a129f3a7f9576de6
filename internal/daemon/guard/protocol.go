//go:build linux || darwin || freebsd || openbsd

package guard

import (
	"encoding/gob"
	"syscall"
	"time"
)

// Node and guard talk over two pipes, in gob, which unlike JSON and CBOR leaves
// alone an argument that is not UTF-8. Times are readings of clock.System.
const (
	version = 2

	ordersDescriptor  = 3
	reportsDescriptor = 4
)

// order is what the node tells the guard. Each moves the deadline.
type order struct {
	Deadline time.Duration
	Start    *launch
	Stop     bool
	KillAt   time.Duration  // with Stop; the deadline may bring it forward
	Signal   syscall.Signal // to pass to the command
}

// launch is a command to run for one tenure.
type launch struct {
	Path   string
	Args   []string
	Env    []string // beside the guard's own
	Grace  time.Duration
	Ticket []byte
}

// report is what the guard tells the node: first its version, then an answer to
// each order that finds a tree, and an outcome for each start.
type report struct {
	Version int
	Command int           // its process id
	Held    time.Duration // the deadline that the guard is keeping
	Stuck   bool          // said once, if KILL has not been enough
	Outcome *outcome
}

// outcome says that the tree is gone, and why.
type outcome struct {
	Exit   *Exit // if the command ended by itself
	Lapsed bool  // the deadline came too near
	Killed bool  // TERM was not enough
}

// killMargin is how long before the deadline KILL is sent.
func killMargin(grace time.Duration) time.Duration { return max(grace/4, 10*time.Millisecond) }

// receive passes messages on until there are no more, and returns why.
func receive[Message order | report](from *gob.Decoder, to chan<- Message) error {
	for {
		var message Message
		if err := from.Decode(&message); err != nil {
			return err
		}
		to <- message
	}
}
