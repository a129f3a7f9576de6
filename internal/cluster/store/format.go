package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/fxamacker/cbor/v2"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/common/wire"
)

// The file called state is the magic, a version, CBOR, and a checksum of all three.
// Every version keeps that envelope, so that damage is never taken for a newer file.
const (
	magic      = "HUSTINGS"
	version    = 2
	headerSize = len(magic) + 4
	maxSize    = 64 << 20
	maxRecords = 1 << 20
	slotSize   = 64 << 10
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// owner is the body of the file called state.
type owner struct {
	Cluster string `cbor:"1,keyasint"`
	Member  string `cbor:"2,keyasint"`

	// Version 1 kept its promises here too.
	Floor  lease.Token `cbor:"3,keyasint,omitempty"`
	Grants []struct {
		Token   lease.Token    `cbor:"4,keyasint"`
		TTL     lease.Duration `cbor:"5,keyasint"`
		Promise lease.Token    `cbor:"6,keyasint"`
	} `cbor:"4,keyasint,omitempty"`
}

// migrate folds version 1's promises into one bound, and its grants into a wait.
func (o owner) migrate() (state State) {
	state.Bounds.Token = o.Floor
	for _, grant := range o.Grants {
		state.Bounds.Token, state.Wait = max(state.Bounds.Token, grant.Token, grant.Promise), max(state.Wait, grant.TTL)
	}
	return state
}

func withChecksum(data []byte) []byte {
	return binary.BigEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

func checksummed(data []byte) bool {
	end := len(data) - crc32.Size
	return binary.BigEndian.Uint32(data[end:]) == crc32.Checksum(data[:end], castagnoli)
}

func seal(version uint32, body []byte) []byte {
	return withChecksum(append(binary.BigEndian.AppendUint32([]byte(magic), version), body...))
}

func decodeOwner(data []byte) (o owner, found uint32, err error) {
	switch {
	case len(data) < headerSize+crc32.Size:
		return o, 0, damaged("the file is cut short")
	case len(data) > maxSize || !bytes.HasPrefix(data, []byte(magic)):
		return o, 0, damaged("it is not a Hustings state file")
	case !checksummed(data):
		return o, 0, damaged("its checksum is wrong")
	}
	switch found = binary.BigEndian.Uint32(data[len(magic):]); {
	case found > version:
		return o, 0, fmt.Errorf("%w: its format is %d and this release reads %d; run the newer release, or empty it (%s)",
			ErrNewer, found, version, remedy)
	case found == 0:
		return o, 0, damaged("it has no version")
	}
	mode, _ := cbor.DecOptions{DupMapKey: cbor.DupMapKeyEnforcedAPF, MaxArrayElements: maxRecords}.DecMode() // constants cannot fail
	if err := mode.Unmarshal(data[headerSize:len(data)-crc32.Size], &o); err != nil {
		return o, 0, damaged(err.Error())
	}
	return o, found, nil
}

// slot is one of the two halves of the file called slots. On disk it is a length,
// that much CBOR, and a checksum of both.
type slot struct {
	Sequence uint64            `cbor:"1,keyasint"`
	Bounds   lease.Bounds      `cbor:"2,keyasint"`
	Honours  lease.Charter     `cbor:"3,keyasint,omitempty"`
	Wait     lease.Duration    `cbor:"4,keyasint,omitempty"`
	Book     map[string]string `cbor:"5,keyasint,omitempty"`
}

func (s slot) state() State {
	return State{State: lease.State{Bounds: s.Bounds, Honours: s.Honours, Wait: s.Wait}, Book: s.Book}
}

func encodeSlot(sequence uint64, state State) ([]byte, error) {
	body, err := wire.Marshal(slot{sequence, state.Bounds, state.Honours, state.Wait, state.Book})
	data := withChecksum(append(binary.BigEndian.AppendUint32(nil, uint32(len(body))), body...))
	if err == nil && len(data) > slotSize {
		err = fmt.Errorf("the terms take %d bytes, and the limit is %d", len(data), slotSize)
	}
	return data, err
}

// decodeSlots returns the later of the slots that are whole. A crash can tear only one.
func decodeSlots(data []byte) (latest slot, err error) {
	if len(data) != 2*slotSize {
		return latest, damaged("the file called slots has the wrong size")
	}
	for half := range slices.Chunk(data, slotSize) {
		var s slot
		end := 4 + int64(binary.BigEndian.Uint32(half))
		if end+crc32.Size <= slotSize && checksummed(half[:end+crc32.Size]) && wire.Unmarshal(half[4:end], &s) == nil && s.Sequence > latest.Sequence {
			latest = s
		}
	}
	if latest.Sequence == 0 || slices.ContainsFunc(latest.Honours, func(line lease.Line) bool { return len(line.Current) == 0 }) {
		return latest, damaged("neither slot is whole")
	}
	return latest, nil
}

func damaged(how string) error {
	return fmt.Errorf("%w: %s; empty the directory and start again (%s)", ErrDamaged, how, remedy)
}
