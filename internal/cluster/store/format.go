package store

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/crc32"

	"github.com/fxamacker/cbor/v2"
)

// The file is the magic, a version, CBOR, and a checksum of all three. Every
// version keeps that envelope, so that damage is never taken for a newer file.
const (
	magic      = "HUSTINGS"
	version    = 1
	headerSize = len(magic) + 4
	maxSize    = 64 << 20
	maxRecords = 1 << 20
)

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

type contents struct {
	Cluster string   `cbor:"1,keyasint"`
	Member  string   `cbor:"2,keyasint"`
	Floor   uint64   `cbor:"3,keyasint"`
	Records []Record `cbor:"4,keyasint,omitempty"`
}

func encode(c contents) ([]byte, error) {
	body, err := cbor.Marshal(c)
	if err != nil {
		return nil, err
	}
	data := seal(version, body)
	if len(data) > maxSize || len(c.Records) > maxRecords {
		return nil, fmt.Errorf("the state of %d elections is over the limit of %d elections or %d MiB",
			len(c.Records), maxRecords, maxSize>>20)
	}
	return data, nil
}

func seal(version uint32, body []byte) []byte {
	data := append(binary.BigEndian.AppendUint32([]byte(magic), version), body...)
	return binary.BigEndian.AppendUint32(data, crc32.Checksum(data, castagnoli))
}

func decode(data []byte) (contents, error) {
	end := len(data) - crc32.Size
	switch {
	case end < headerSize:
		return damaged("the file is cut short")
	case len(data) > maxSize || !bytes.HasPrefix(data, []byte(magic)):
		return damaged("it is not a Hustings state file")
	case binary.BigEndian.Uint32(data[end:]) != crc32.Checksum(data[:end], castagnoli):
		return damaged("its checksum is wrong")
	}
	switch found := binary.BigEndian.Uint32(data[len(magic):]); {
	case found > version:
		return contents{}, fmt.Errorf("%w: its format is %d and this release reads %d; run the newer release, or empty it (%s)",
			ErrNewer, found, version, remedy)
	case found < version:
		return damaged("it has no version")
	}
	mode, err := cbor.DecOptions{
		DupMapKey:        cbor.DupMapKeyEnforcedAPF,
		MaxArrayElements: maxRecords,
		UTF8:             cbor.UTF8DecodeInvalid, // whatever was written must read back
	}.DecMode()
	if err != nil {
		return contents{}, err
	}
	var c contents
	if err := mode.Unmarshal(data[headerSize:end], &c); err != nil {
		return damaged(err.Error())
	}
	for i := 1; i < len(c.Records); i++ {
		if c.Records[i-1].Election >= c.Records[i].Election {
			return damaged("its records are out of order")
		}
	}
	return c, nil
}

func damaged(how string) (contents, error) {
	return contents{}, fmt.Errorf("%w: %s; empty the directory and start again (%s)", ErrDamaged, how, remedy)
}
