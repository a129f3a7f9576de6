package quorum

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/cluster/lease"
	"github.com/hustings/hustings/internal/cluster/protocol"
	"github.com/hustings/hustings/internal/common/wire"
)

var (
	fixtureTenure = lease.Tenure{Member: "a", Incarnation: 77, Token: 1798220429210713}
	fixtureStatus = &protocol.Status{
		Sent: 9e9, Echo: 8e9, EchoAge: 1e6, Shortest: 2e9, Longest: 3e9, MaxTTL: 4e9, Witness: true,
		Contacts: []protocol.Contact{{Name: "c", Incarnation: 78, Age: 5e9}},
		Entries: []protocol.Entry{{
			Election: "job",
			State: protocol.State{
				Standing: protocol.Eligible, Priority: -3, Leads: 5, Heir: "b",
				Waiting: true, Promise: 6, Grant: fixtureTenure, GrantWon: true, GrantPriority: 4,
			},
			GrantLeft:   1e9,
			Releases:    []lease.Tenure{fixtureTenure},
			Request:     &lease.Request{Renew: true, Tenure: fixtureTenure, Sequence: 2, TTL: 2e9},
			Answer:      &lease.Answer{Tenure: fixtureTenure, Sequence: 2, Verdict: lease.Taken, Grantee: &fixtureTenure, Promise: 6},
			Nominations: []protocol.Nomination{{Nominator: "bully", Vacancy: 5, Kind: "OK", Body: []byte{0xa0}}},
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

// steadyStatus has a batch of two renewals, one of a grant, and one of neither.
func steadyStatus() *protocol.Status {
	entry := func(election string, token lease.Token) protocol.Entry {
		state := protocol.State{Standing: protocol.Eligible, Promise: token, Grant: fixtureTenure, GrantWon: true}
		state.Grant.Token = token
		return protocol.Entry{Election: election, State: state, GrantLeft: 2e9}
	}
	entries := []protocol.Entry{entry("w", 500), entry("x", 600), entry("y", 700), entry("z", 800)}
	for i := range 2 {
		entries[i].Leads = entries[i].Grant.Token
		entries[i].Request = &lease.Request{Renew: true, Tenure: entries[i].Grant, Sequence: uint64(7 + i), TTL: 2e9}
	}
	entries[2].Answer = &lease.Answer{Tenure: entries[2].Grant, Sequence: 9, Verdict: lease.Granted}
	return &protocol.Status{Sent: 9e9, Shortest: 2e9, Longest: 2e9, MaxTTL: 2e9, Entries: entries}
}

// The fixtures are frames of wire version 1. They are never regenerated.
func TestVersion1FramesStillOpen(t *testing.T) {
	for name, want := range map[string]*protocol.Status{"status-v1.hex": fixtureStatus, "batches-v1.hex": steadyStatus()} {
		if got, err := decodeStatus(readFixture(t, name), nil); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s reads as %+v (%v), want %+v, which is now sent as %x", name, got, err, want, encodeStatus(want))
		}
	}
	var got request
	if err := wire.Unmarshal(readFixture(t, "release-v1.hex"), &got); err != nil || got != fixtureRelease {
		t.Errorf("the release reads as %+v (%v), want %+v", got, err, fixtureRelease)
	}
}

func TestBatchingLosesNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	// So few values make entries alike, and tokens meet the 1 that stands for them.
	coin := func() bool { return random.IntN(2) == 0 }
	token := func() lease.Token { return lease.Token(random.IntN(4)) }
	tenure := func() lease.Tenure { return lease.Tenure{Member: "a", Token: token()} }
	sent := &protocol.Status{Shortest: 2e9, Longest: 2e9, MaxTTL: 2e9}
	for i := range protocol.MaxElections {
		entry := protocol.Entry{
			Election: fmt.Sprintf("%04d", i),
			State:    protocol.State{Leads: token(), Promise: token(), Grant: tenure(), GrantWon: coin()},
		}
		if coin() {
			entry.Request = &lease.Request{Renew: coin(), Tenure: tenure(), Sequence: random.Uint64N(3), TTL: 2e9}
		}
		if coin() {
			entry.Answer = &lease.Answer{Tenure: tenure(), Sequence: random.Uint64N(3), Verdict: lease.Verdict(random.IntN(3)), Promise: token()}
		}
		if random.IntN(4) == 0 {
			entry.Releases = []lease.Tenure{tenure()}
		}
		sent.Entries = append(sent.Entries, entry)
	}
	data := encodeStatus(sent)
	if plain := encode(&frame{Status: *sent}); bytes.Equal(data, plain) {
		t.Fatal("nothing was batched")
	}
	got, err := decodeStatus(data, nil)
	if err != nil || len(got.Entries) != len(sent.Entries) {
		t.Fatalf("the entries did not all arrive: %v", err)
	}
	slices.SortFunc(got.Entries, func(a, b protocol.Entry) int { return strings.Compare(a.Election, b.Election) })
	for i, want := range sent.Entries {
		if !reflect.DeepEqual(got.Entries[i], want) {
			t.Fatalf("%+v arrived as %+v", want, got.Entries[i])
		}
	}
}

func TestARaggedBatchIsRefused(t *testing.T) {
	ragged := &frame{Status: protocol.Status{Shortest: 2e9}, Batches: []batch{{Elections: []string{"x"}, Tokens: []lease.Token{5}}}}
	if _, err := decodeStatus(encode(ragged), nil); err == nil {
		t.Error("a batch with no sequence for its election was taken")
	}
}

// No frame that decodes may crash a member.
func FuzzStatus(f *testing.F) {
	f.Add(readFixture(f, "status-v1.hex"))
	f.Add(readFixture(f, "batches-v1.hex"))
	f.Fuzz(func(t *testing.T, frame []byte) {
		status, err := decodeStatus(frame, nil)
		if err != nil {
			return
		}
		m := protocol.New(1, protocol.Config{Name: "b", Incarnation: 1, Voters: []string{"a", "b", "c"}, TTL: 2e9, MaxTTL: 2e9, Floor: 1})
		m.Join("job", protocol.Settings{TTL: 2e9})
		m.Campaign("job", true)
		for now := protocol.Time(9e9); now < 14e9; now += 1e9 {
			m.Receive(now, "a", 77, status)
			if wake := m.Advance(now, 1).Wake; wake <= now {
				t.Fatalf("at %d it asks to be woken at %d", now, wake)
			}
			m.Describe(now, "job")
		}
	})
}
