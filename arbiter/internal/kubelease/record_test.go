package kubelease

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	coordinationv1 "k8s.io/api/coordination/v1"

	"github.com/hustings/hustings/arbiter/internal/remote"
)

var noon = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// stored returns a write as the server would answer it.
func stored(t *testing.T, lease *coordinationv1.Lease) record {
	t.Helper()
	version, _ := strconv.Atoi(lease.ResourceVersion)
	lease.UID, lease.ResourceVersion = "uid", strconv.Itoa(version+1)
	r, err := parse(lease)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// held returns a Lease of three seconds, with a line.
func held(t *testing.T, holder string, line ...string) record {
	r := stored(t, absent("job", 0).acquired(holder, "", 2*time.Second, noon))
	for _, identity := range line {
		r = stored(t, r.enrolled(identity))
	}
	return r
}

func TestVersionOneIsStillRead(t *testing.T) {
	data, err := os.ReadFile("testdata/lease-v1.json")
	if err != nil {
		t.Fatal(err)
	}
	var lease coordinationv1.Lease
	if err := json.Unmarshal(data, &lease); err != nil {
		t.Fatal(err)
	}
	want := remote.Sight{
		Revision: 1290, Token: 1234, Resign: true, Holder: remote.Candidate{ID: "web_1_AAAA", Name: "web_1"},
		Line: []remote.Candidate{{ID: "b_BBBB", Name: "b"}},
	}
	if r, err := parse(&lease); err != nil || !reflect.DeepEqual(r.sight(0), want) {
		t.Errorf("got %+v (%v), want %+v", r.sight(0), err, want)
	}
}

func TestTheDurationIsTheTTLRoundedUpAndASecond(t *testing.T) {
	for ttl, want := range map[time.Duration]time.Duration{
		50 * time.Millisecond: 2 * time.Second, 2 * time.Second: 3 * time.Second, 2001 * time.Millisecond: 4 * time.Second,
	} {
		if got := stored(t, absent("job", 0).acquired("a", "", ttl, noon)).duration(); got != want {
			t.Errorf("a TTL of %v is written as %v, want %v", ttl, got, want)
		}
	}
}

func TestTheTokenSurvivesOthersWritesButNotAnotherClientsWin(t *testing.T) {
	r := held(t, "a_1", "b_1", "c_1")
	if r.note.Token != 1 || r.revision != 3 {
		t.Errorf("the token is %d at version %d", r.note.Token, r.revision)
	}
	taken := r.lease.DeepCopy()
	taken.Spec.HolderIdentity = new("pod_uuid")
	if sight := stored(t, taken).sight(0); sight.Token != 0 || sight.Holder.Name != "pod_uuid" || len(sight.Line) != 2 {
		t.Errorf("after client-go's write: %+v", sight)
	}
}

func TestARenewalChangesTheRecordThoughTheWallClockStands(t *testing.T) {
	r := held(t, "a_1")
	if renewed := r.renewed(1, "", noon); renewed.Spec.RenewTime.Equal(r.lease.Spec.RenewTime) {
		t.Error("the renewal changes nothing")
	}
}

func TestAWinnerDropsThoseWhoMissedTheirTurn(t *testing.T) {
	r := held(t, "a", "b", "c", "d")
	for winner, want := range map[string][]string{"b": {"c", "d"}, "c": {"d"}, "outsider": nil} {
		if got := stored(t, r.acquired(winner, "", time.Second, noon)).note.Line; !slices.Equal(got, want) {
			t.Errorf("%s leaves the line %v, want %v", winner, got, want)
		}
	}
}

func TestAnOpaqueVersionIsFatal(t *testing.T) {
	for _, version := range []string{"", "abc", "18446744073709551616"} {
		if _, err := parseVersion(version); !remote.IsFatal(err) {
			t.Errorf("%q gives %v", version, err)
		}
	}
}

func TestTheCountRestartsOnlyOnARenewal(t *testing.T) {
	const second = time.Second
	r := held(t, "a")
	first := view{}.next(r, 10*second)
	for name, test := range map[string]struct {
		next record
		free time.Duration
	}{
		"the same":     {r, 13 * second},
		"an enrolment": {stored(t, r.enrolled("b")), 13 * second},
		"a renewal":    {stored(t, r.renewed(1, "", noon.Add(-time.Hour))), 15 * second},
		"a release":    {stored(t, r.without("a")), 12 * second},
		"a deletion":   {absent("job", 9), 15 * second},
	} {
		if got := first.next(test.next, 12*second).free; got != test.free {
			t.Errorf("after %s the Lease is free at %v, want %v", name, got, test.free)
		}
	}
}
