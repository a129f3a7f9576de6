package quorum

import (
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
)

const second = lease.Duration(time.Second)

// beat returns the status that an idle member sends at its nth beat.
func beat(n int) *protocol.Status {
	sent, echo := lease.Time(1e15+n*200_013_000), lease.Time(7e13+n*200_027_000)
	return &protocol.Status{
		Number: uint64(100_000 + n), Sent: sent, Echo: echo, EchoAge: lease.Duration(199e6 + n%2*90_000), Flags: protocol.Prompt | protocol.Holds, Edition: 9,
		Requests: []lease.Request{{TTL: 2 * second, Epoch: 1 << 62, Sequence: uint64(5000 + 3*n), Sent: sent}},
		Answers:  []lease.Answer{{TTL: 2 * second, Epoch: 1 << 61, Sequence: uint64(7000 + 3*n), Sent: echo}},
	}
}

// fullStatus has one of everything.
func fullStatus() *protocol.Status {
	s, terms := beat(0), lease.Terms{Voters: []string{"a", "b", "c"}, TTL: 2 * second}
	rank := protocol.Rank{Standing: protocol.Eligible, Priority: -1, Name: "b"}
	s.Requests[0].Asks = []lease.Ask{{Verb: lease.Acquire, Election: "job", Attempt: 4, Value: 17}}
	s.Answers[0].Replies = []lease.Reply{{Attempt: 3, Verdict: lease.Stale, Value: 16}}
	s.Profile = &protocol.Profile{
		Started: 5, TTL: 2 * second, Pace: second, Book: map[string]string{"a": "a:1"}, Witness: true, Full: true,
		Contacts: []protocol.Contact{{Name: "b", Incarnation: 8, Met: 6}},
		Stance:   &lease.Stance{Own: terms, Honours: lease.Charter{{Founding: 7, Generation: 1, Current: []lease.Terms{terms}}}, Floor: 15, Wait: 2 * second},
	}
	s.Stands = []protocol.Stand{{Election: "job", Candidacy: protocol.Candidacy{
		Serial: 1, Standing: protocol.Reserve, Priority: 2, Aside: 15, Heir: "b", Leads: 16, TTL: second, Address: "http://a", Note: "n",
	}}}
	s.Dockets = []protocol.Docket{{Election: "job", Yours: true, Left: second, Roster: true, Entry: protocol.Entry{
		Promise: 16, Grantee: rank, Silent: true, Next: rank, Leader: protocol.Leader{Name: "a", Token: 16, TTL: second, Address: "http://a"},
	}}}
	s.Colleagues = []protocol.Colleague{{Election: "set=", Name: "w", Bearing: protocol.Bearing{Standing: protocol.Eligible, Note: "n"}}}
	s.Owners = []protocol.Owner{{Election: "set=k", Name: "w", Token: 16}}
	s.Nominations = []protocol.Nomination{{Election: "job", Nominator: "bully", Vacancy: 16, Kind: "Answer", Body: []byte{0xa0}}}
	s.Resignations = []protocol.Resignation{{Election: "job", Heir: "b", Token: 16}}
	return s
}

// fixtureFrames are fullStatus and the beat after it.
func fixtureFrames(tb testing.TB) (frames [][]byte) {
	text, err := os.ReadFile(filepath.Join("testdata", "statuses-v2.hex"))
	for line := range strings.FieldsSeq(string(text)) {
		frame, malformed := hex.DecodeString(line)
		frames, err = append(frames, frame), errors.Join(err, malformed)
	}
	if err != nil {
		tb.Fatal(err)
	}
	return frames
}

func TestVersion2FramesStillOpen(t *testing.T) {
	var in codec
	frames := fixtureFrames(t)
	for i, want := range []*protocol.Status{fullStatus(), beat(1)} {
		if got, err := in.decode(frames[i]); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("frame %d is %+v, %v", i, got, err)
		}
	}
}

func TestIdleStatusesAreShortAndLoseNothing(t *testing.T) {
	var out, in codec
	for n := range 50 {
		frame := out.encode(protocol.Envelope{Status: beat(n)})
		if got, err := in.decode(frame); err != nil || !reflect.DeepEqual(got, beat(n)) {
			t.Fatalf("beat %d came as %+v, %v", n, got, err)
		}
		if n > 0 && len(frame) > 22 {
			t.Fatalf("beat %d takes %d bytes", n, len(frame))
		}
	}
}

func TestAShortFrameIsNeverReadAgainstTheWrongStatus(t *testing.T) {
	var out, in codec
	pass := func(n int, whole bool) error {
		_, err := in.decode(out.encode(protocol.Envelope{Status: beat(n), Whole: whole}))
		return err
	}
	first := pass(0, false)
	out.encode(protocol.Envelope{Status: beat(1)})
	if got := []error{first, pass(2, false), pass(3, false), pass(4, true), pass(5, false)}; !reflect.DeepEqual(got, []error{nil, errMissed, errMissed, nil, nil}) {
		t.Errorf("the frames around a lost one gave %v", got)
	}
}

// FuzzStatus gives a running member whatever two frames decode to.
func FuzzStatus(f *testing.F) {
	frames := fixtureFrames(f)
	f.Add(frames[0], frames[1])
	f.Fuzz(func(t *testing.T, first, second []byte) {
		const ttl = lease.Duration(2 * time.Second)
		member := protocol.New(1, protocol.Config{
			Identity: lease.Identity{Name: "a", Incarnation: 1}, Voters: map[string]string{"a": "", "b": ""}, TTL: ttl, MaxTTL: ttl,
		})
		var in codec
		for i, frame := range [][]byte{first, second} {
			now := lease.Time(ttl) * lease.Time(2+i)
			if status, err := in.decode(frame); err == nil {
				member.Receive(now, 1<<50, "b", 2, status)
			}
			if wake := member.Advance(now, 1<<50).Wake; wake <= now {
				t.Errorf("the member would spin")
			}
			member.Describe(now, "job")
		}
	})
}
