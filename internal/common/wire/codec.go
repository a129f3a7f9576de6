// Package wire holds what every format agrees on: the CBOR codec, what a name may
// be, and how an algorithm's messages become bytes. It does no I/O.
package wire

import "github.com/fxamacker/cbor/v2"

// The options are constants, so making the modes cannot fail.
var (
	encoding, _ = cbor.CoreDetEncOptions().EncMode()
	decoding, _ = cbor.DecOptions{
		DupMapKey:        cbor.DupMapKeyEnforcedAPF,
		IndefLength:      cbor.IndefLengthForbidden,
		TagsMd:           cbor.TagsForbidden,
		MaxNestedLevels:  16,
		MaxArrayElements: 1 << 16,
		MaxMapPairs:      1 << 16,
	}.DecMode()
)

// Marshal encodes a value as deterministic CBOR.
func Marshal(value any) ([]byte, error) { return encoding.Marshal(value) }

// Unmarshal decodes CBOR from a peer, within limits on nesting and length.
// It skips fields it does not know, so that a later release may add some.
func Unmarshal(data []byte, into any) error { return decoding.Unmarshal(data, into) }
