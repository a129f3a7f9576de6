package transport

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// patience is a Silence that no test reaches, so that load drops no link.
const patience = time.Minute

// A member is a mesh that records what happens to it.
type member struct {
	*Mesh

	mutex   sync.Mutex
	log     bytes.Buffer
	frames  []string
	changes []string
}

func (m *member) Write(line []byte) (int, error) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return m.log.Write(line)
}

func (m *member) logged(text string) int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return strings.Count(m.log.String(), text)
}

func (m *member) history() (frames, changes []string) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	return slices.Clone(m.frames), slices.Clone(m.changes)
}

func countDowns(changes []string) int { return strings.Count(strings.Join(changes, ","), " false") }

func (m *member) link(name string) Link {
	for _, l := range m.Links() {
		if l.Name == name {
			return l
		}
	}
	return Link{}
}

// start fills in what a test leaves out of a configuration.
func start(t *testing.T, config Config) *member {
	t.Helper()
	m := &member{}
	config.Logger = slog.New(slog.NewTextHandler(m, nil))
	config.Incarnation = rand.Uint64()
	if config.Receive == nil {
		config.Receive = func(from string, _ uint64, frame []byte) error {
			m.mutex.Lock()
			defer m.mutex.Unlock()
			m.frames = append(m.frames, from+":"+string(frame))
			return nil
		}
	}
	changed := config.Changed
	config.Changed = func(peer string, up bool) {
		if changed != nil {
			changed(peer, up)
		}
		m.mutex.Lock()
		defer m.mutex.Unlock()
		m.changes = append(m.changes, fmt.Sprint(peer, " ", up))
	}
	var err error
	if m.Mesh, err = Start(config); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = m.Close() })
	return m
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// configs returns a configuration for each name, on loopback.
func configs(t *testing.T, names ...string) []Config {
	t.Helper()
	peers := map[string]string{}
	var all []Config
	for _, name := range names {
		listener := listen(t)
		peers[name] = listener.Addr().String()
		all = append(all, Config{Cluster: "test", Name: name, Listener: listener, Silence: patience, MaxGuests: 8})
	}
	for i := range all {
		all[i].Peers = maps.Clone(peers)
	}
	return all
}

func eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	poll := time.NewTicker(time.Millisecond)
	defer poll.Stop()
	for deadline := time.Now().Add(30 * time.Second); !condition(); <-poll.C {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// converse waits until a new frame has crossed in each direction.
func converse(t *testing.T, a, b *member) {
	t.Helper()
	word := fmt.Sprint(rand.Uint64())
	for _, pair := range [][2]*member{{a, b}, {b, a}} {
		from, to := pair[0], pair[1]
		eventually(t, to.own.Name+" hears "+from.own.Name, func() bool {
			from.Send(to.own.Name, []byte(word))
			frames, _ := to.history()
			return slices.Contains(frames, from.own.Name+":"+word)
		})
	}
}

func secrets(t *testing.T, words ...string) Credentials {
	t.Helper()
	var all [][]byte
	for _, word := range words {
		all = append(all, []byte(word+strings.Repeat(".", MinSecret)))
	}
	credentials, err := Secrets(all...)
	if err != nil {
		t.Fatal(err)
	}
	return credentials
}

// unreachable is the Dial of a member behind a firewall that drops its packets.
func unreachable(ctx context.Context, _ string) (net.Conn, error) {
	<-ctx.Done()
	return nil, ctx.Err()
}

func echo(_ context.Context, request []byte) []byte { return request }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
