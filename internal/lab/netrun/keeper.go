package netrun

import (
	"fmt"
	"math/rand/v2"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun/synchroniser"
)

// ticksPerDelay is a keeper's [election.Info.MaxDelay].
const ticksPerDelay election.Duration = 5

// A note is what one keeper sends another: a message, or else a heartbeat.
type note struct {
	Type  string `cbor:"1,keyasint,omitempty"`
	Body  []byte `cbor:"2,keyasint,omitempty"`
	Begun bool   `cbor:"3,keyasint,omitempty"`
	Leads bool   `cbor:"4,keyasint,omitempty"`
}

// A keeper hosts a process through any number of elections, and is its Env. Unlike
// a [node] it cannot tell a slow neighbour from a dead one, so its timeouts are real,
// and a message to a neighbour that is not linked is lost. It does no I/O.
//
// Every keeper sends heartbeats, which say whether it leads. The process is told to
// notice when its leader's stop, or when it has had no leader, or a rival, for longer
// than an election takes.
type keeper struct {
	place
	setup    *instance.Setup
	transmit func(to election.ID, n note)
	linked   map[election.ID]bool
	startBy  election.Time // even if some neighbours are missing
	early    []arrival     // messages that came before the start

	process  election.Process // nil until it starts
	now      election.Time
	timers   synchroniser.Timers
	halted   bool
	failure  error
	decision election.ID

	assured election.Time // when it last decided, noticed, or heard its leader claim to lead
	heard   election.Time // likewise, but for any heartbeat: a winner may be the last to learn of it
	rival   election.Time // when it last heard another claim to lead, while it leads
}

type arrival struct {
	from election.ID
	note note
}

// maxEarly bounds the messages that are held until the start.
const maxEarly = 4 * MaxNodes

func newKeeper(s *instance.Setup, p place, patience election.Duration, transmit func(election.ID, note)) *keeper {
	return &keeper{place: p, setup: s, transmit: transmit, linked: map[election.ID]bool{}, startBy: election.Time(patience)}
}

func (k *keeper) link(neighbour election.ID, up bool) {
	if delete(k.linked, neighbour); up {
		k.linked[neighbour] = true
	}
}

// advance moves the clock on by a tick.
func (k *keeper) advance() {
	k.now++
	if k.process == nil && (len(k.linked) == len(k.neighbours) || k.now >= k.startBy) {
		k.start()
	}
	if k.process != nil {
		k.step(func() {
			for timer := range k.timers.Due(k.now) {
				k.process.Timeout(k, timer)
			}
		})
		k.watch()
	}
	if k.now%election.Time(ticksPerDelay) == 0 {
		for neighbour := range k.linked {
			k.transmit(neighbour, note{Begun: k.process != nil, Leads: k.decision == k.id})
		}
	}
}

func (k *keeper) start() {
	k.step(func() {
		k.process, k.assured = k.setup.Algorithm.New(k.setup.Info(k.position, ticksPerDelay)), k.now
		k.process.Start(k)
	})
	for _, a := range k.early {
		k.receive(a.from, a.note)
	}
	k.early = nil
}

func (k *keeper) watch() {
	// A heartbeat is sent in every delay, and may take another.
	silence := instance.NoticeAfter(ticksPerDelay)
	// No election takes longer than two timeouts for each process.
	patience := 2 * election.Duration(len(k.setup.IDs)+1) * silence
	follows := k.decision != election.None && k.decision != k.id
	switch {
	case k.decision == k.id && k.now.Sub(k.rival) > silence:
		k.assured = k.now
	case k.now.Sub(k.assured) > patience, follows && k.now.Sub(k.heard) > 2*silence:
		k.assured, k.heard = k.now, k.now
		k.step(func() { k.process.(election.Noticer).Notice(k) })
	}
}

func (k *keeper) receive(from election.ID, n note) {
	switch {
	case k.process == nil:
		// The others will not wait. One delay is for the links that are still coming up.
		if n.Begun {
			k.startBy = min(k.startBy, k.now.Add(ticksPerDelay))
		}
		if n.Type != "" && len(k.early) < maxEarly {
			k.early = append(k.early, arrival{from, n})
		}
	case n.Type != "":
		// A message that cannot be decoded is as if lost.
		if message, err := wire.DecodeMessage(k.setup.Algorithm.Messages, n.Type, n.Body); err == nil {
			k.step(func() { k.process.Receive(k, k.in[from], message) })
		}
	case k.decision == from:
		if k.heard = k.now; n.Leads {
			k.assured = k.now
		}
	case n.Leads:
		k.rival = k.now
	}
}

// step runs the algorithm's code, which may panic on a message it did not expect.
func (k *keeper) step(action func()) {
	defer func() {
		if cause := recover(); cause != nil {
			k.failure = fmt.Errorf("node %d: %s failed: %s", k.id, k.setup.Algorithm.Name, legible(fmt.Sprint(cause)))
		}
	}()
	if !k.halted && k.failure == nil {
		action()
	}
}

func (k *keeper) Send(port election.Port, message election.Message) {
	to, it := k.address(port, message), encode(k.setup, message)
	k.transmit(to, note{Type: it.Type, Body: it.Body, Begun: true})
}

func (k *keeper) SetTimer(timer election.Timer, after election.Duration) {
	if !k.halted {
		k.timers.Set(timer, k.now, max(after, 1))
	}
}

func (k *keeper) StopTimer(timer election.Timer) { k.timers.Stop(timer) }

func (k *keeper) Now() election.Time { return k.now }

func (k *keeper) Draw(n int) int { return rand.IntN(n) }

func (k *keeper) Decide(leader election.ID) {
	k.decision, k.assured, k.heard = k.setup.Meaning(k.position, leader), k.now, k.now
}

func (k *keeper) Halt() { k.halted, k.timers = true, nil }
