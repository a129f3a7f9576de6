package netrun

import (
	"net"
	"strings"
	"testing"
	"time"

	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/common/transport"
	"github.com/hustings/hustings/internal/common/wire"
	"github.com/hustings/hustings/internal/lab/instance"
)

// A pair is the two nodes of an election. Node 1 runs, and the test plays node 2.
type pair struct {
	t       *testing.T
	second  Config
	outcome chan error
}

func startPair(t *testing.T, timeout time.Duration) *pair {
	listener := listen(t)
	first := Config{
		Setup: resolved(t, instance.Spec{Algorithm: "lcr"}, 2), ID: 1, Listener: listener, Timeout: timeout,
		// Node 2 does the dialling, so its own port can change.
		Peers: map[election.ID]string{1: listener.Addr().String(), 2: listen(t).Addr().String()},
	}
	p := &pair{t: t, second: first, outcome: make(chan error, 1)}
	p.second.ID = 2
	go func() {
		_, err := Run(t.Context(), first)
		p.outcome <- err
	}()
	return p
}

func listen(t *testing.T) net.Listener {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	return listener
}

// link starts a new incarnation of node 2, and returns once it has heard from node 1.
func (p *pair) link() (*transport.Mesh, <-chan frame) {
	p.second.Listener = listen(p.t)
	_, links, err := p.second.resolve()
	if err != nil {
		p.t.Fatal(err)
	}
	frames := make(chan frame, 1000) // more than node 1 sends before it gives up
	links.Silence, links.Receive = time.Minute, func(_ string, _ uint64, data []byte) error {
		var f frame
		err := wire.Unmarshal(data, &f)
		frames <- f
		return err
	}
	mesh, err := transport.Start(links)
	if err != nil {
		p.t.Fatal(err)
	}
	p.t.Cleanup(func() { _ = mesh.Close() })
	p.await(frames, 0)
	return mesh, frames
}

// await waits for a frame that confirms so many items.
func (p *pair) await(frames <-chan frame, received uint64) {
	for {
		select {
		case f := <-frames:
			if f.Received >= received {
				return
			}
		case err := <-p.outcome:
			p.t.Fatalf("node 1 ended too soon: %v", err)
		}
	}
}

func (p *pair) expect(want string) {
	p.t.Helper()
	if err := <-p.outcome; err == nil || !strings.Contains(err.Error(), want) {
		p.t.Errorf("got %v, want %q", err, want)
	}
}

func TestAFrameThatIsNotCBORIsAnError(t *testing.T) {
	t.Parallel()
	p := startPair(t, time.Minute)
	mesh, _ := p.link()
	mesh.Send("1", []byte("nonsense"))
	p.expect("node 1: bad message from 2: ")
}

func TestANeighbourThatRestartsIsAnError(t *testing.T) {
	t.Parallel()
	p := startPair(t, time.Minute)
	credit, _ := wire.Marshal(frame{Items: []item{{Kind: kindCredit}}})
	mesh, frames := p.link()
	mesh.Send("1", credit)
	p.await(frames, 1)
	_ = mesh.Close()
	mesh, _ = p.link()
	mesh.Send("1", credit)
	p.expect("it has restarted")
}

func TestANeighbourThatDiesIsNamed(t *testing.T) {
	t.Parallel()
	p := startPair(t, 2*time.Second)
	mesh, _ := p.link()
	_ = mesh.Close()
	p.expect("node 1: waited 2s for neighbour 2")
}
