// Package wave builds elections out of simpler algorithms that have a single
// root: [Extinction] out of any [Wave], and [KKM] out of any [Traversal]. The
// classic ones are here, and your own plug in the same way.
//
// In the costs, N is the number of processes, E the number of edges, k the number
// of initiators, and log is to base 2. They leave out the messages that announce
// the winner.
package wave

import "github.com/hustings/hustings/election"

// Wave describes an algorithm that begins at a root, and finishes there only when
// every process has taken part.
type Wave struct {
	Name    string
	Network election.Network
	// New builds one process's part.
	New func(election.Info) Participant
	// Messages holds one value of each message type.
	Messages []Message
	// AnyOrder says that links need not be FIFO.
	AnyOrder bool

	MessageBound election.Bound // of one wave; optional
	TimeBound    election.Bound // until one wave finishes; optional
}

// Participant is one process's part in a [Wave]. Like the state of a process, it
// is plain data. Its methods report whether the wave has finished, which happens
// only at the root.
type Participant interface {
	// Join forgets any earlier wave and enters a new one, all of whose messages must
	// carry tag. At the root, parent is [election.NoPort]. Elsewhere it is the port
	// of the wave's first message, which Receive is given next.
	Join(env election.Env, tag Tag, parent election.Port) (finished bool)
	// Receive handles a message of the wave last joined.
	Receive(env election.Env, from election.Port, m election.Message) (finished bool)
}

// Tag says whose wave a message belongs to. Every message of a wave embeds it.
type Tag struct{ Root election.ID }

func (t Tag) tag() Tag { return t }

// Message is an [election.Message] that embeds a [Tag].
type Message interface{ tag() Tag }

// Token is the message of a wave that carries nothing but its tag.
type Token struct{ Tag }
