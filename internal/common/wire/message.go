package wire

import (
	"fmt"
	"reflect"

	"github.com/fxamacker/cbor/v2"

	"github.com/hustings/hustings/election"
)

// EncodeMessage returns the name of a message's type, and its fields as CBOR.
func EncodeMessage(message election.Message) (kind string, body []byte, err error) {
	if message == nil {
		return "", nil, fmt.Errorf("a nil message cannot be sent")
	}
	body, err = cbor.Marshal(message)
	return reflect.TypeOf(message).Name(), body, err
}

// DecodeMessage rebuilds a message as the one of the known types that kind names.
func DecodeMessage(known []election.Message, kind string, body []byte) (election.Message, error) {
	for _, example := range known {
		if t := reflect.TypeOf(example); t != nil && t.Name() == kind {
			message := reflect.New(t)
			if err := cbor.Unmarshal(body, message.Interface()); err != nil {
				return nil, fmt.Errorf("malformed %s message: %w", kind, err)
			}
			return message.Elem().Interface(), nil
		}
	}
	return nil, fmt.Errorf("the algorithm has no message of kind %q", kind)
}
