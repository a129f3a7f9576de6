package node

import (
	"encoding/hex"
	"os"
	"reflect"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/lease"
	"github.com/hustings/hustings/internal/member"
	"github.com/hustings/hustings/internal/transport"
)

var (
	fixtureTenure = lease.Tenure{Member: "a", Incarnation: 77, Token: 1798220429210713}
	fixtureStatus = &member.Status{
		Sent: 9e9, Echo: 8e9, EchoAge: 1e6, Shortest: 2e9, Longest: 3e9, Witness: true, Unheard: []string{"c"},
		Entries: []member.Entry{{
			Election: "job",
			State: member.State{
				Standing: member.Eligible, Priority: -3, Leads: 5, Heir: "b",
				Waiting: true, Promise: 6, Grant: fixtureTenure, GrantWon: true, GrantPriority: 4,
			},
			GrantLeft:   1e9,
			Releases:    []lease.Tenure{fixtureTenure},
			Request:     &lease.Request{Renew: true, Tenure: fixtureTenure, Sequence: 2, TTL: 2e9},
			Answer:      &lease.Answer{Tenure: fixtureTenure, Sequence: 2, Verdict: lease.Taken, Grantee: &fixtureTenure, Promise: 6},
			Nominations: []member.Nomination{{Nominator: "bully", Vacancy: 5, Kind: "OK", Body: []byte{0xa0}}},
		}},
	}
	fixtureRelease = request{Verb: verbRelease, Election: "job", Tenure: fixtureTenure}
)

func readFixture(tb testing.TB, name string) []byte {
	text, err := os.ReadFile("testdata/" + name)
	if err != nil {
		tb.Fatal(err)
	}
	frame, err := hex.DecodeString(strings.TrimSpace(string(text)))
	if err != nil {
		tb.Fatal(err)
	}
	return frame
}

func opensAs[T *member.Status | request](t *testing.T, name string, want T) {
	var got T
	if err := transport.Unmarshal(readFixture(t, name), &got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("%s reads as %+v (%v), want %+v, which is now sent as %x", name, got, err, want, encode(want))
	}
}

// The fixtures are frames of wire version 1. They are never regenerated.
func TestVersion1FramesStillOpen(t *testing.T) {
	opensAs(t, "status-v1.hex", fixtureStatus)
	opensAs(t, "release-v1.hex", fixtureRelease)
}

// No frame that decodes may crash a member.
func FuzzStatus(f *testing.F) {
	f.Add(readFixture(f, "status-v1.hex"))
	f.Fuzz(func(t *testing.T, frame []byte) {
		status, err := decodeStatus(frame)
		if err != nil {
			return
		}
		m := member.New(1, member.Config{Name: "b", Incarnation: 1, Voters: []string{"a", "b", "c"}, TTL: 2e9, MaxTTL: 2e9, Floor: 1})
		m.Join("job", member.Settings{TTL: 2e9})
		m.Campaign("job", true)
		for now := member.Time(9e9); now < 14e9; now += 1e9 {
			m.Receive(now, "a", 77, status)
			if wake := m.Advance(now, 1).Wake; wake <= now {
				t.Fatalf("at %d it asks to be woken at %d", now, wake)
			}
			m.Describe(now, "job")
		}
	})
}
