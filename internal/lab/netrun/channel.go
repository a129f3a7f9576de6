package netrun

import (
	"fmt"

	"github.com/hustings/hustings/election"
)

// With these limits a frame stays below the transport's, whatever it holds.
const (
	maxMessage    = 256 << 10
	maxFrameItems = 1024
)

type kind uint8

const (
	kindMessage kind = iota + 1 // the algorithm's, as Type and Body; with no Type, a pulse
	kindCredit                  // pays for one message: see node
	kindHurry                   // the sender has waited long enough for absentees
	kindBegin                   // the election is among the Living
	kindPoll                    // all is quiet: what did you decide?
	kindVote                    // the sender's whole subtree decided on Leader, or has a Problem
	kindEnd                     // the outcome: a Leader, or a Problem
)

// An item is what one node tells another.
type item struct {
	Kind    kind          `cbor:"1,keyasint"`
	Type    string        `cbor:"2,keyasint,omitempty"`
	Body    []byte        `cbor:"3,keyasint,omitempty"`
	Living  []election.ID `cbor:"4,keyasint,omitempty"`
	Leader  election.ID   `cbor:"5,keyasint,omitempty"`
	Problem string        `cbor:"6,keyasint,omitempty"`
}

// A frame carries part of a stream of items. One with no items is a heartbeat,
// and its First still shows whether any went missing.
type frame struct {
	First    uint64 `cbor:"1,keyasint"` // how many items come before these
	Items    []item `cbor:"2,keyasint,omitempty"`
	Received uint64 `cbor:"3,keyasint"`           // how many items the sender has had
	Resend   bool   `cbor:"4,keyasint,omitempty"` // it has seen a gap after those
}

// A channel is one end of a stream in which nothing is lost, repeated or
// reordered, over frames that may be all three. It is go-back-N, and relies on
// heartbeats in place of a timer.
type channel struct {
	unconfirmed []item
	confirmed   uint64 // how many items come before unconfirmed
	next        int    // the first of unconfirmed that is still to be sent
	received    uint64
	gap         bool
}

func (c *channel) push(it item) { c.unconfirmed = append(c.unconfirmed, it) }

// rewind sends everything unconfirmed again.
func (c *channel) rewind() { c.next = 0 }

// due reports whether there is more to say than a heartbeat.
func (c *channel) due() bool { return c.gap || c.next < len(c.unconfirmed) }

func (c *channel) nextFrame() frame {
	f := frame{First: c.confirmed + uint64(c.next), Received: c.received, Resend: c.gap}
	for size := 0; c.next < len(c.unconfirmed) && size < maxMessage && len(f.Items) < maxFrameItems; c.next++ {
		f.Items = append(f.Items, c.unconfirmed[c.next])
		size += len(c.unconfirmed[c.next].Body)
	}
	c.gap = false
	return f
}

// accept returns those of a frame's items that come next.
func (c *channel) accept(f frame) ([]item, error) {
	if sent := c.confirmed + uint64(len(c.unconfirmed)); f.Received > sent {
		return nil, fmt.Errorf("it confirms %d items, and %d were sent", f.Received, sent)
	}
	if f.Received > c.confirmed {
		count := int(f.Received - c.confirmed)
		c.unconfirmed, c.confirmed, c.next = c.unconfirmed[count:], f.Received, max(c.next-count, 0)
	}
	if f.Resend {
		c.rewind()
	}
	if f.First > c.received {
		c.gap = true
		return nil, nil
	}
	fresh := f.Items[min(c.received-f.First, uint64(len(f.Items))):]
	c.received += uint64(len(fresh))
	return fresh, nil
}
