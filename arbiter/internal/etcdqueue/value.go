package etcdqueue

import (
	"encoding/json"

	"github.com/hustings/hustings/arbiter/internal/remote"
	"github.com/hustings/hustings/driver"
)

// keySuffix marks the key of a candidate that touches it when it begins to lead,
// so that a dead one at the head of the queue is not taken for a leader. Any
// further write to a candidate's key is a request to resign.
const keySuffix = ".2"

// value is what a candidate writes in its key. Version 1 is the bare name, and is
// still written when there is no more to say, as other clients of the queue show
// it. Version 2 is JSON, which its commas keep from passing for a name.
type value struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	Address string `json:"address,omitempty"`
	Offset  uint64 `json:"offset,omitempty"` // see [remote.Era]
	Note    string `json:"note,omitempty"`   // on a shard set's roster
}

const valueVersion = 2

func (v value) String() string {
	if v == (value{Name: v.Name}) {
		return v.Name
	}
	v.Version = valueVersion
	text, _ := json.Marshal(v) // plain data
	return string(text)
}

// parseValue reports false for another client's value: a lock has none, and a
// proposal may be anything.
func parseValue(text []byte) (v value, ours bool) {
	if driver.CheckName(string(text)) == nil {
		return value{Name: string(text)}, true
	}
	if json.Unmarshal(text, &v) != nil || v.Version != valueVersion || v.Offset >= remote.MostOffset || driver.CheckName(v.Name) != nil || driver.CheckAdvertise(v.Address) != nil {
		return value{}, false
	}
	v.Version = 0
	return v, true
}
