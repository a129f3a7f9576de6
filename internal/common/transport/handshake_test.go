package transport

import (
	"bytes"
	"crypto/tls"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/hustings/hustings/internal/common/wire"
)

func TestDisagreementIsRefusedWithItsCauseAtBothEnds(t *testing.T) {
	for name, test := range map[string]struct {
		change      func(a, b *Config)
		kind, cause string
	}{
		"secret": {
			func(a, b *Config) { a.Credentials, b.Credentials = secrets(t, "one"), secrets(t, "two") },
			BadCredentials, "wrong secret",
		},
		"secret accepted one way only": {
			func(a, b *Config) { a.Credentials, b.Credentials = secrets(t, "one"), secrets(t, "two", "one") },
			BadCredentials, "wrong secret",
		},
		"no secret": {
			func(a, _ *Config) { a.Credentials = secrets(t, "one") },
			BadCredentials, "wrong secret: only one side has credentials",
		},
		"cluster": {func(a, _ *Config) { a.Cluster = "other" }, OtherCluster, `different clusters: "other" and "test"`},
		"terms": {
			func(a, b *Config) {
				a.Terms, b.Terms = map[string]string{"mode": "quorum"}, map[string]string{"mode": "available"}
			},
			OtherTerms, `mode is "quorum" on a but "available" on b`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := configs(t, "a", "b")
			test.change(&c[0], &c[1])
			for peer, m := range map[string]*member{"b": start(t, c[0]), "a": start(t, c[1])} {
				eventually(t, "the refusal of "+peer+" shows", func() bool {
					return m.link(peer).Cause == test.cause && m.Refusals()[test.kind] > 0 && m.logged("link down") > 0
				})
				if _, changes := m.history(); len(changes) > 0 {
					t.Errorf("changes = %q", changes)
				}
			}
		})
	}
}

func TestTheDialledPeerMustBeTheOneExpected(t *testing.T) {
	c := configs(t, "a", "b", "c")
	c[0].Peers["b"], c[0].Peers["c"] = c[0].Peers["c"], c[0].Peers["b"]
	c[2].Dial = unreachable
	a := start(t, c[0])
	start(t, c[2])
	eventually(t, "a says so", func() bool { return a.link("b").Cause == "the address given for b leads to c" })
}

func TestMembersLinkWhateverTheirLists(t *testing.T) {
	c := configs(t, "a", "new")
	delete(c[0].Peers, "new")
	c[1].Peers["x"], c[1].Peers["y"] = listen(t).Addr().String(), listen(t).Addr().String()
	a, added := start(t, c[0]), start(t, c[1])
	converse(t, a, added)
	if l := a.link("new"); !l.Up || l.Address != "" || !l.Guest || l.OwnAddress != added.Addr().String() {
		t.Errorf("link = %+v", l)
	}
	_ = added.Close()
	eventually(t, "it is forgotten", func() bool { return len(a.Links()) == 0 })
}

func TestAMeshWithoutGuestsAdmitsOnlyItsPeers(t *testing.T) {
	c := configs(t, "a", "b", "c")
	for i := range c {
		c[i].MaxGuests = 0
	}
	delete(c[0].Peers, "c")
	a, b, stranger := start(t, c[0]), start(t, c[1]), start(t, c[2])
	converse(t, a, b)
	eventually(t, "c is refused", func() bool { return stranger.link("a").Cause == "c is not among the peers of a" })
}

func TestEachStepOfASecretRotationLinks(t *testing.T) {
	steps := [][]string{{"old"}, {"old", "new"}, {"new", "old"}, {"new"}}
	for i := range len(steps) - 1 {
		for dialler := range 2 {
			c := configs(t, "a", "b")
			c[0].Credentials, c[1].Credentials = secrets(t, steps[i]...), secrets(t, steps[i+1]...)
			c[1-dialler].Dial = unreachable
			converse(t, start(t, c[0]), start(t, c[1]))
		}
	}
}

func TestShortSecretsAreRefused(t *testing.T) {
	long := bytes.Repeat([]byte("x"), MinSecret)
	for _, given := range [][][]byte{nil, {long[1:]}, {long, nil}} {
		if _, err := Secrets(given...); !errors.Is(err, ErrShortSecret) {
			t.Errorf("Secrets(%q) = %v", given, err)
		}
	}
}

func dialTLS(t *testing.T, m *member) *tls.Conn {
	t.Helper()
	config, _ := m.config.Credentials.tlsConfig()
	conn, err := tls.Dial("tcp", m.Addr().String(), config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { hangUp(conn) })
	return conn
}

func TestABadHelloIsRefusedAndCounted(t *testing.T) {
	a := start(t, configs(t, "a")[0])
	for kind, data := range map[string][]byte{
		OtherVersion: appendFrame(nil, must(wire.Marshal(map[int]int{1: 3, 2: 7}))),
		Malformed:    appendFrame(nil, []byte("hello")),
		Oversized:    {0, 1, 0, 0},
	} {
		conn := dialTLS(t, a)
		if _, err := conn.Write(data); err != nil {
			t.Fatal(err)
		}
		_, err := readGreeting(conn)
		if refusal, ok := errors.AsType[*RefusedError](err); !ok || refusal.Kind != kind {
			t.Errorf("got %v, want a refusal of kind %s", err, kind)
		}
		eventually(t, kind+" is counted", func() bool { return a.Refusals()[kind] == 1 })
	}
}

func TestAHugeFrameDropsTheLink(t *testing.T) {
	c := configs(t, "a", "b")
	a := start(t, c[0])
	conn := dialTLS(t, a)
	if _, err := (Credentials{}).introduce(conn, c[1].hello(), ""); err != nil {
		t.Fatal(err)
	}
	_ = writeGreeting(conn, hello{Version: version, Generation: 1})
	_, _ = conn.Write([]byte{0xff, 0xff, 0xff, 0xff})
	eventually(t, "it is counted", func() bool { return a.Refusals()[Oversized] == 1 && !a.link("b").Up })
}

func TestAFloodDoesNotLockMembersOut(t *testing.T) {
	c := configs(t, "a", "b")
	c[0].Credentials, c[1].Credentials = secrets(t, "one"), secrets(t, "one")
	c[0].Dial = unreachable
	a := start(t, c[0])
	connect := func() net.Conn {
		conn, err := net.Dial("tcp", a.Addr().String())
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = conn.Close() })
		return conn
	}
	const garbage, excess = 50, 10
	for i := range garbage {
		conn := connect()
		_, _ = fmt.Fprintf(conn, "GET /%d HTTP/1.1\r\n\r\n", i)
		_, _ = io.Copy(io.Discard, conn)
	}
	for range a.silent.size + excess { // these stop half way through TLS
		config, _ := Credentials{}.tlsConfig()
		_ = tls.Client(deaf{connect()}, config).Handshake()
	}
	eventually(t, "the oldest are pushed out", func() bool { return a.Refusals()[Abandoned] >= excess })
	for range a.silent.size + excess {
		connect()
	}
	converse(t, a, start(t, c[1]))
	eventually(t, "all is counted", func() bool {
		return a.Refusals()[Malformed] == garbage && a.Refusals()[Abandoned] >= 2*excess
	})
	if a.logged("connection rejected") != 1 {
		t.Errorf("log:\n%s", &a.log)
	}
}

type deaf struct{ net.Conn }

func (deaf) Read([]byte) (int, error) { return 0, io.EOF }

// The fixture is what a version 2 dialler sends inside TLS: members of later
// releases must go on understanding it.
func TestVersion2(t *testing.T) {
	fixture, err := os.ReadFile("testdata/handshake.v2")
	if err != nil {
		t.Fatal(err)
	}
	reader, written := bytes.NewReader(fixture), &bytes.Buffer{}
	for _, want := range []hello{
		{
			Version: 2, Cluster: "test", Name: "b", Incarnation: 7,
			Terms: map[string]string{"mode": "quorum"}, Address: "[::1]:7400", To: "a",
		},
		{Version: 2, Generation: 1},
	} {
		if got, err := readGreeting(reader); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("read %+v, %v", got, err)
		}
		if err := writeGreeting(written, want); err != nil {
			t.Fatal(err)
		}
	}
	q := queue{buffer: appendFrame(written.Bytes(), []byte("lo"))}
	q.mark(gapMark)
	if q.push([]byte("hi")); !bytes.Equal(q.buffer, fixture) {
		t.Errorf("wrote %x", q.buffer)
	}

	config := configs(t, "a", "b")[0]
	config.Terms = map[string]string{"mode": "quorum"}
	a := start(t, config)
	if _, err := dialTLS(t, a).Write(fixture); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the frames arrive, with a gap between them", func() bool {
		frames, changes := a.history()
		return slices.Equal(frames, []string{"b:lo", "b:hi"}) && slices.Equal(changes, []string{"b true", "b true"})
	})

	leaf := must(derive([]byte("0123456789abcdef"))).Leaf
	if got := hex.EncodeToString(leaf.RawSubjectPublicKeyInfo); got != "302a300506032b6570032100d5dc826f5e085e6f041fa2f3e4afd75574afdb43cd20e7d528d6914c3c74b3d8" {
		t.Errorf("a secret now derives the key %s", got)
	}
}

func FuzzFrames(f *testing.F) {
	f.Add(must(os.ReadFile("testdata/handshake.v1")))
	f.Add(must(os.ReadFile("testdata/handshake.v2")))
	f.Add(appendFrame(nil, must(wire.Marshal(hello{Version: version, Refusal: &RefusedError{"?", "\x1b[2J"}}))))
	own := hello{Version: version, Cluster: "test", Name: "a"}
	f.Fuzz(func(t *testing.T, data []byte) {
		if frame, err := readFrame(bytes.NewReader(data), maxGreeting); err == nil && !bytes.HasPrefix(data, appendFrame(nil, frame)) {
			t.Errorf("read the frame %x", frame)
		}
		theirs, err := readGreeting(bytes.NewReader(data))
		refusal, _ := errors.AsType[*RefusedError](err)
		for _, r := range []*RefusedError{refusal, checkDestination(theirs, own), checkAgreement(own, theirs)} {
			if r != nil && (!slices.Contains(kinds, r.Kind) || strings.ContainsAny(r.Message, "\x1b\n")) {
				t.Errorf("refusal = %q", *r)
			}
		}
	})
}
