package quorum

import (
	"cmp"
	"errors"
	"slices"
	"time"

	"github.com/hustings/hustings/driver"
	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/common/wire"
)

// ageUnit is fine enough to tell which of two twins came first, and saves four
// bytes for each voter in each frame.
const ageUnit = protocol.Duration(time.Millisecond)

// frame is a status on the wire. The entries of steady elections differ only in
// name, token and sequence, so they travel in batches that say the rest once.
type frame struct {
	protocol.Status
	Batches []batch `cbor:"9,keyasint,omitempty"`
}

// batch is a shape, and a column for each thing that varies.
type batch struct {
	Shape     shape         `cbor:"1,keyasint"`
	Elections []string      `cbor:"2,keyasint"`
	Tokens    []lease.Token `cbor:"3,keyasint"`
	Sequences []uint64      `cbor:"4,keyasint"`
}

// shape is an entry with 1 for the token of its grant, and no sequence. Its keys
// are those of an entry.
type shape struct {
	protocol.State
	GrantLeft protocol.Duration `cbor:"11,keyasint,omitempty"`
	Request   lease.Request     `cbor:"13,keyasint,omitzero"` // zero for none
	Answer    lease.Answer      `cbor:"14,keyasint,omitzero"` // likewise
}

// swap exchanges a token with 1 throughout, so it undoes itself.
func (s *shape) swap(token lease.Token) {
	for _, field := range [...]*lease.Token{&s.Leads, &s.Promise, &s.Grant.Token, &s.Request.Tenure.Token, &s.Answer.Tenure.Token} {
		switch *field {
		case token:
			*field = 1
		case 1:
			*field = token
		}
	}
}

// shapeOf takes an entry apart, if it is the kind that a steady election repeats.
func shapeOf(entry *protocol.Entry) (s shape, sequence uint64, steady bool) {
	s = shape{State: entry.State, GrantLeft: entry.GrantLeft}
	switch request, answer := entry.Request, entry.Answer; {
	case !entry.GrantWon || entry.Grant.Token == 0 || len(entry.Releases)+len(entry.Nominations) > 0:
		return s, 0, false
	case request == nil && answer == nil:
	case answer == nil && request.Renew:
		s.Request = *request
		sequence, s.Request.Sequence = request.Sequence, 0
	case request == nil && answer.Verdict == lease.Granted:
		s.Answer = *answer
		sequence, s.Answer.Sequence = answer.Sequence, 0
	default:
		return s, 0, false
	}
	s.swap(entry.Grant.Token)
	return s, sequence, true
}

func encodeStatus(status *protocol.Status) []byte {
	f := frame{Status: *status}
	f.Entries, f.Contacts = nil, slices.Clone(f.Contacts)
	for i := range f.Contacts {
		f.Contacts[i].Age /= ageUnit
	}
	if f.Longest == f.Shortest && f.MaxTTL == f.Shortest { // as is usual
		f.Longest, f.MaxTTL = 0, 0
	}
	index, indexes := -1, map[shape]int{}
	for i := range status.Entries {
		entry := &status.Entries[i]
		s, sequence, steady := shapeOf(entry)
		if !steady {
			f.Entries = append(f.Entries, *entry)
			continue
		}
		if index < 0 || s != f.Batches[index].Shape { // comparing is cheaper than hashing
			var known bool
			if index, known = indexes[s]; !known {
				index, f.Batches = len(f.Batches), append(f.Batches, batch{Shape: s})
				indexes[s] = index
			}
		}
		b := &f.Batches[index]
		b.Elections, b.Tokens, b.Sequences = append(b.Elections, entry.Election), append(b.Tokens, entry.Grant.Token), append(b.Sequences, sequence)
	}
	return encode(&f)
}

// decodeStatus puts the status's entries in buffer, if they fit.
func decodeStatus(data []byte, buffer []protocol.Entry) (*protocol.Status, error) {
	var f frame
	if err := wire.Unmarshal(data, &f); err != nil {
		return nil, err
	}
	f.Longest, f.MaxTTL = cmp.Or(f.Longest, f.Shortest), cmp.Or(f.MaxTTL, f.Shortest)
	for i := range f.Contacts {
		f.Contacts[i].Age *= ageUnit
	}
	count := len(f.Entries)
	for _, b := range f.Batches {
		if count += len(b.Elections); count > protocol.MaxElections || len(b.Tokens) != len(b.Elections) || len(b.Sequences) != len(b.Elections) {
			return nil, errors.New("a batch of elections is too long, or its columns differ in length")
		}
	}
	f.Entries = append(slices.Grow(buffer[:0], count), f.Entries...)
	for i := range f.Batches {
		f.Entries = f.Batches[i].appendEntries(f.Entries)
	}
	// A peer sets this member's pace, so it must not be able to make it spin.
	return &f.Status, driver.CheckTTL("TTL", time.Duration(f.Shortest))
}

func (b *batch) appendEntries(entries []protocol.Entry) []protocol.Entry {
	for i, election := range b.Elections {
		s := b.Shape
		s.swap(b.Tokens[i])
		s.Request.Sequence, s.Answer.Sequence = b.Sequences[i], b.Sequences[i]
		entry := protocol.Entry{Election: election, State: s.State, GrantLeft: s.GrantLeft}
		if s.Request.Renew {
			entry.Request = new(s.Request)
		}
		if s.Answer.Verdict != 0 {
			entry.Answer = new(s.Answer)
		}
		entries = append(entries, entry)
	}
	return entries
}
