package quorum

import (
	"context"
	"fmt"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/status"
)

// request is what a client asks of a member, on the members' own port.
type request struct {
	Verb     string       `cbor:"1,keyasint"`
	Election string       `cbor:"2,keyasint"`
	Heir     string       `cbor:"3,keyasint,omitempty"`
	Tenure   lease.Tenure `cbor:"4,keyasint,omitzero"`
}

const (
	verbStatus  = "status"
	verbResign  = "resign"
	verbRelease = "release"
)

type reply struct {
	Error  string        `cbor:"1,keyasint,omitempty"`
	Report status.Report `cbor:"2,keyasint,omitzero"`
	Token  uint64        `cbor:"3,keyasint,omitempty"`
}

// encode is for this package's own types, which hold nothing that can fail.
func encode[T request | reply | *frame](value T) []byte {
	encoded, err := wire.Marshal(value)
	if err != nil {
		panic(err)
	}
	return encoded
}

// ticket is the request that releases a tenure, ready for a guard to send.
func ticket(election string, tenure lease.Tenure) []byte {
	return encode(request{Verb: verbRelease, Election: election, Tenure: tenure})
}

func (n *Node) serve(_ context.Context, frame []byte) []byte {
	answer, err := n.answer(frame)
	if err != nil {
		answer.Error = err.Error()
	}
	return encode(answer)
}

func (n *Node) answer(frame []byte) (reply, error) {
	var r request
	if err := wire.Unmarshal(frame, &r); err != nil {
		return reply{}, err
	}
	if err := wire.ValidateName(r.Election); err != nil {
		return reply{}, err
	}
	n.mutex.Lock()
	joined := n.seats[r.Election]
	n.mutex.Unlock()

	switch {
	case r.Verb == verbStatus && joined != nil:
		return reply{Report: joined.host.Status()}, nil
	case r.Verb == verbStatus:
		return reply{Report: n.report(r.Election)}, nil
	case r.Verb == verbResign && joined != nil:
		token, err := joined.host.Resign(r.Heir)
		return reply{Token: token}, err
	case r.Verb == verbResign:
		return reply{}, nil
	case r.Verb == verbRelease:
		n.update(func(protocol.Time) { n.member.Bury(r.Election, r.Tenure) })
		return reply{}, nil
	default:
		return reply{}, fmt.Errorf("this member does not know the request %q", r.Verb)
	}
}
