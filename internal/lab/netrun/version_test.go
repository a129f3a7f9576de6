package netrun

import (
	"fmt"
	"maps"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fxamacker/cbor/v2"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/lab/instance"
)

// The fixtures are what released nodes say. They are never regenerated: a change
// that breaks them needs a new version.

// The frame holds an item of every kind.
func TestAFrameOfVersion1(t *testing.T) {
	data, err := os.ReadFile("testdata/frame.v1")
	if err != nil {
		t.Fatal(err)
	}
	want := frame{First: 2, Received: 3, Resend: true, Items: []item{
		{Kind: kindMessage, Type: "Token", Body: []byte("\xa1\x62ID\x07")},
		{Kind: kindCredit}, {Kind: kindHurry}, {Kind: kindBegin, Living: []election.ID{1, 2}},
		{Kind: kindPoll}, {Kind: kindVote, Leader: 7}, {Kind: kindEnd, Problem: "no"},
	}}
	var got frame
	if err := wire.Unmarshal(data, &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v, %v", got, err)
	}
}

func TestAnExchangeOfVersion1(t *testing.T) {
	want, err := os.ReadFile("testdata/exchange.v1")
	if err != nil {
		t.Fatal(err)
	}
	if got := exchange(t, "lcr", 3) + exchange(t, "bully", 2); got != string(want) {
		t.Errorf("the nodes said:\n%s", got)
	}
}

// exchange returns the terms and every frame of an election in which the nodes
// speak in turn, with the frames in CBOR's diagnostic notation.
func exchange(t *testing.T, algorithm string, size int) string {
	s := resolved(t, instance.Spec{Algorithm: algorithm}, size)
	var text strings.Builder
	agreed := terms(s, nil)
	for _, key := range slices.Sorted(maps.Keys(agreed)) {
		fmt.Fprintf(&text, "%s: %s\n", key, agreed[key])
	}
	nodes := map[election.ID]*node{}
	for _, id := range s.IDs {
		nodes[id] = nodeAt(s, id)
		nodes[id].muster(nodes[id].neighbours, false)
	}
	for before := -1; before != text.Len(); {
		before = text.Len()
		for _, from := range s.IDs {
			for _, to := range nodes[from].neighbours {
				if c := nodes[from].channels[to]; c.due() {
					notation, f := carry(t, c.nextFrame())
					fmt.Fprintf(&text, "%d > %d %s\n", from, to, notation)
					nodes[to].receive(from, f)
				}
			}
		}
	}
	return text.String()
}

func carry(t *testing.T, sent frame) (notation string, received frame) {
	data, err := wire.Marshal(sent)
	if err == nil {
		notation, err = cbor.Diagnose(data)
	}
	if err == nil {
		err = wire.Unmarshal(data, &received)
	}
	if err != nil {
		t.Fatal(err)
	}
	return notation, received
}
