// Package election is the contract between an election algorithm and whatever
// runs it: the simulator, the model checker or a real network.
//
// An algorithm is a [Process], a state machine that is told of three kinds of
// event and acts only through its [Env]. It has no goroutine, clock, random
// source or I/O, and it never ranges over a map to send, so the same events
// always give the same run. Its state is plain data (no functions or channels),
// which the checker clones and compares.
//
// A process may also replace a dead leader ([Noticer]), keep something through a
// crash ([Durable]), count terms ([Termed]) and draw random numbers ([Draw]).
//
// An [Algorithm] tells a host how to build the processes, what they may assume
// and what they promise.
package election

// ID names a process. Ids are distinct and positive.
type ID int64

// None is the id of no process.
const None ID = 0

// A process of an [Model.Anonymous] algorithm knows no id, and decides on one of these.
const (
	Another ID = -1 // some other process leads
	Self    ID = -2 // this process leads; it is also every process's [Info.ID]
)

// Port numbers a process's links from 0. On an undirected network a port both
// sends and receives. On a directed one, the ports that send and the ports that
// receive are numbered separately.
type Port int

// NoPort stands for "no link", such as the parent of a root.
const NoPort Port = -1

// Timer names one of a process's timers. Use small constants from 0.
type Timer int

// Time is a reading of a process's own clock, in ticks.
type Time int64

// Duration is a number of ticks.
type Duration int64

// Add returns the time d after t.
func (t Time) Add(d Duration) Time { return t + Time(d) }

// Sub returns how long after u the time t is.
func (t Time) Sub(u Time) Duration { return Duration(t - u) }

// Process is one participant. Its host calls one method at a time.
type Process interface {
	// Start is called once on every process, before any other method.
	// [Info.Initiator] says whether it should begin an election.
	Start(Env)
	// Receive handles a message that arrived on a port.
	Receive(Env, Port, Message)
	// Timeout handles a timer that has run out.
	Timeout(Env, Timer)
}

// Env is all that a process can do. It is valid only during the call that
// received it.
type Env interface {
	// Send puts a message on a link.
	Send(Port, Message)
	// SetTimer starts a timer, replacing a pending one of the same name.
	SetTimer(Timer, Duration)
	// StopTimer cancels a timer, if it is pending.
	StopTimer(Timer)
	// Now reads this process's clock.
	Now() Time
	// Decide records whom this process takes to be the leader. A process that
	// decides on its own id claims to lead.
	Decide(leader ID)
	// Halt ends this process: it handles no further message or timer.
	Halt()
}

// NoTimers is embedded by a process that sets no timers, to complete [Process].
type NoTimers struct{}

// Timeout does nothing.
func (NoTimers) Timeout(Env, Timer) {}
