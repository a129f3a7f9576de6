package quorum

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/common/wire"
)

// A frame is a status in CBOR, or a short frame. Between idle members a status is
// a few numbers, each near to its value in the last, and a short frame gives
// only the differences.
const (
	shortMark   = 0 // its first byte, which begins no CBOR map
	numberMask  = 1<<14 - 1
	headNumbers = 7 // of a status, before its heartbeats
	beatNumbers = 4 // of each request or answer
	maxNumbers  = 64
)

var (
	errMissed    = errors.New("the short frame follows one that did not come")
	errMalformed = errors.New("the short frame is malformed")
)

// codec is one direction of a link. It holds the numbers of the last status.
type codec struct{ last []int64 }

// numbers returns what a short frame can say of a status, and whether that is all of it.
func numbers(s *protocol.Status) (all []int64, whole bool) {
	all = append(make([]int64, 0, headNumbers+2*beatNumbers),
		int64(s.Number), int64(s.Sent), int64(s.Echo), int64(s.EchoAge), int64(s.Flags), int64(s.Edition), int64(len(s.Requests)))
	items := len(s.Stands) + len(s.Dockets) + len(s.Colleagues) + len(s.Owners) + len(s.Nominations) + len(s.Resignations)
	for _, r := range s.Requests {
		all, items = append(all, int64(r.TTL), int64(r.Epoch), int64(r.Sequence), int64(r.Sent-s.Sent)), items+len(r.Asks)
	}
	for _, a := range s.Answers {
		all, items = append(all, int64(a.TTL), int64(a.Epoch), int64(a.Sequence), int64(a.Sent-s.Echo)), items+len(a.Replies)
	}
	return all, items == 0 && s.Profile == nil && len(all) <= maxNumbers
}

func fromNumbers(n []int64) *protocol.Status {
	s := &protocol.Status{
		Number: uint64(n[0]), Sent: lease.Time(n[1]), Echo: lease.Time(n[2]), EchoAge: lease.Duration(n[3]),
		Flags: protocol.Flags(n[4]), Edition: uint64(n[5]),
	}
	for b := range slices.Chunk(n[headNumbers:], beatNumbers) {
		if ttl, epoch, sequence := lease.Duration(b[0]), uint64(b[1]), uint64(b[2]); int64(len(s.Requests)) < n[6] {
			s.Requests = append(s.Requests, lease.Request{TTL: ttl, Epoch: epoch, Sequence: sequence, Sent: s.Sent + lease.Time(b[3])})
		} else {
			s.Answers = append(s.Answers, lease.Answer{TTL: ttl, Epoch: epoch, Sequence: sequence, Sent: s.Echo + lease.Time(b[3])})
		}
	}
	return s
}

func (c *codec) encode(send protocol.Envelope) []byte {
	next, short := numbers(send.Status)
	last := c.last
	if c.last = next; !short || send.Whole || len(last) != len(next) || last[0]+1 != next[0] {
		return encode(send.Status)
	}
	var changed uint64
	differences := make([]byte, 0, 64)
	for i := 1; i < len(next); i++ {
		if next[i] != last[i] {
			changed, differences = changed|1<<(i-1), binary.AppendVarint(differences, next[i]-last[i])
		}
	}
	frame := binary.AppendUvarint(append(make([]byte, 0, 8+len(differences)), shortMark), uint64(next[0])&numberMask)
	return append(binary.AppendUvarint(frame, changed), differences...)
}

func (c *codec) decode(frame []byte) (*protocol.Status, error) {
	status := new(protocol.Status)
	if len(frame) > 0 && frame[0] == shortMark {
		if err := c.advance(frame[1:]); err != nil {
			c.last = nil
			return nil, err
		}
		status = fromNumbers(c.last)
	} else if err := wire.Unmarshal(frame, status); err != nil {
		return nil, err
	} else {
		c.last, _ = numbers(status)
	}
	return status, check(status)
}

// advance adds a short frame's differences to the last numbers.
func (c *codec) advance(data []byte) error {
	number, size := binary.Uvarint(data)
	changed, more := binary.Uvarint(data[max(0, size):])
	if size <= 0 || more <= 0 {
		return errMalformed
	}
	if c.last == nil || number != uint64(c.last[0]+1)&numberMask {
		return errMissed
	}
	c.last[0]++
	for data = data[size+more:]; changed != 0; changed &= changed - 1 {
		i := 1
		for changed>>(i-1)&1 == 0 {
			i++
		}
		difference, size := binary.Varint(data)
		if size <= 0 || i >= len(c.last) {
			return errMalformed
		}
		c.last[i], data = c.last[i]+difference, data[size:]
	}
	return nil
}

// check refuses a status that would make a member spin, or hold a grant for ever.
func check(status *protocol.Status) error {
	var ttls []lease.Duration
	for _, request := range status.Requests {
		ttls = append(ttls, request.TTL)
	}
	if p := status.Profile; p != nil {
		if p.Stance == nil || slices.ContainsFunc(p.Stance.Honours, func(line lease.Line) bool { return len(line.Current) == 0 }) {
			return errors.New("a profile lacks its terms")
		}
		ttls = append(ttls, p.TTL, p.Pace, cmp.Or(p.Stance.Own.TTL, p.TTL))
		for terms := range p.Stance.Honours.Terms() {
			if ttls = append(ttls, terms.TTL); len(terms.Voters) == 0 || len(terms.Voters) > protocol.MaxVoters {
				return fmt.Errorf("a profile has terms with %d voters", len(terms.Voters))
			}
		}
	}
	for _, ttl := range ttls {
		if err := driver.CheckTTL("TTL", time.Duration(ttl)); err != nil {
			return err
		}
	}
	return nil
}
