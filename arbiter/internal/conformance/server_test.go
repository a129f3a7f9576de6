//go:build servers && linux

package conformance

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/hustings/hustings"
	fleetcommand "github.com/hustings/hustings/arbiter/internal/fleet"
	"github.com/hustings/hustings/driver/drivertest"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/status"
)

const (
	subject  = drivertest.Subject // the Lease that the shipped Role names
	ttl      = drivertest.TTL
	patience = drivertest.Patience
)

func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "12") // these tests mostly wait; the command line still wins
	testcluster.Main(m, fleetcommand.Targets()...)
}

// must is for setting up, where a failure is no finding about the product.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeFile(tb testing.TB, name string, content []byte) string {
	path := filepath.Join(tb.TempDir(), name)
	if err := os.WriteFile(path, content, 0o600); err != nil {
		tb.Fatal(err)
	}
	return path
}

// reserveAddress returns a loopback address that stays the test's across
// restarts: the port is bound with SO_REUSEADDR, but never listened on.
func reserveAddress(tb testing.TB) string {
	socket := must(syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0))
	tb.Cleanup(func() { _ = syscall.Close(socket) })
	loopback := [4]byte{127, 0, 0, 1}
	if err := errors.Join(
		syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1),
		syscall.Bind(socket, &syscall.SockaddrInet4{Addr: loopback}),
	); err != nil {
		tb.Fatal(err)
	}
	return fmt.Sprint("127.0.0.1:", must(syscall.Getsockname(socket)).(*syscall.SockaddrInet4).Port)
}

// server is a real one, which a test may stop and start.
type server struct {
	tb        testing.TB
	arguments []string
	log       *os.File
	cmd       *exec.Cmd
	as        *syscall.Credential
	halt      syscall.Signal // ends it at once, if SIGKILL would leave children
}

func startServer(tb testing.TB, arguments ...string) *server {
	return new(server).start(tb, arguments...)
}

func (s *server) start(tb testing.TB, arguments ...string) *server {
	s.tb, s.arguments, s.log = tb, arguments, must(os.Create(filepath.Join(tb.TempDir(), "log")))
	s.launch()
	tb.Cleanup(func() {
		s.kill()
		if said := must(os.ReadFile(s.log.Name())); tb.Failed() {
			tb.Logf("%s said at the last:\n%s", arguments[0], said[max(0, len(said)-2000):])
		}
		s.log.Close()
	})
	return s
}

func (s *server) launch() {
	s.cmd = exec.Command(s.arguments[0], s.arguments[1:]...)
	s.cmd.Env = []string{} // ETCD_* variables would change it
	s.cmd.Stdout, s.cmd.Stderr, s.cmd.SysProcAttr = s.log, s.log, &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Credential: s.as}
	if err := s.cmd.Start(); err != nil {
		s.tb.Fatal(err)
	}
}

func (s *server) kill() {
	_ = s.cmd.Process.Signal(cmp.Or(s.halt, syscall.SIGKILL)) // it may be down already
	_ = s.cmd.Wait()
}

// cable carries one member's connections. While it is cut they stay open and
// carry nothing; healing resets them, as they have lost bytes.
type cable struct {
	mutex       sync.Mutex
	healed      chan struct{} // nil unless cut
	connections []*cabled
	routes      *sync.Map
}

// cables are those of a bed's members.
type cables struct{ byName, routes sync.Map }

// route sends new connections for one address to another, as a moved name would.
func (c *cables) route(from, to string) { c.routes.Store(from, to) }

func (c *cables) of(name string) *cable {
	found, _ := c.byName.LoadOrStore(name, &cable{routes: &c.routes})
	return found.(*cable)
}

func (c *cables) Cut(name string) {
	cable := c.of(name)
	cable.mutex.Lock()
	defer cable.mutex.Unlock()
	cable.healed = make(chan struct{})
}

func (c *cables) Heal(name string) {
	cable := c.of(name)
	cable.mutex.Lock()
	defer cable.mutex.Unlock()
	for _, connection := range cable.connections {
		connection.Close()
	}
	if cable.healed != nil {
		close(cable.healed)
	}
	cable.healed, cable.connections = nil, nil
}

func (c *cables) Forget(name string) {
	cable := c.of(name)
	cable.mutex.Lock()
	defer cable.mutex.Unlock()
	for _, connection := range cable.connections {
		connection.forgotten.Store(true)
	}
}

func (c *cable) outage() chan struct{} {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.healed
}

func (c *cable) dial(ctx context.Context, address string) (net.Conn, error) {
	if healed := c.outage(); healed != nil {
		select {
		case <-healed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
	if moved, ok := c.routes.Load(address); ok {
		address = moved.(string)
	}
	connection, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	carried := &cabled{Conn: connection, cable: c}
	c.connections = append(c.connections, carried)
	return carried, nil
}

type cabled struct {
	net.Conn
	cable     *cable
	forgotten atomic.Bool
}

func (c *cabled) silent() bool { return c.forgotten.Load() || c.cable.outage() != nil }

func (c *cabled) Read(buffer []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(buffer); err != nil || !c.silent() {
			return n, err
		}
	}
}

func (c *cabled) Write(data []byte) (int, error) {
	if c.silent() {
		return len(data), nil
	}
	return c.Conn.Write(data)
}

// remoteBed is a bed on a real server.
type remoteBed interface {
	drivertest.Bed
	// counted returns how many requests members have tried: writes other than
	// renewals, and reads of the whole election.
	counted() *tally
	// flags point hustings-fleet at the election.
	flags() []string
}

type tally struct{ writes, reads, requests atomic.Int64 }

// each runs tests side by side, each on a bed of its own.
func each[B drivertest.Bed](t *testing.T, tests map[string]func(*drivertest.Fleet, B), newBed func(testing.TB) B) {
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := newBed(t)
			test(drivertest.NewFleet(t, b), b)
		})
	}
}

// conform runs what every arbiter on a server must pass.
func conform(t *testing.T, newBed func(testing.TB) remoteBed) {
	drivertest.Run(t, func(tb testing.TB) drivertest.Bed { return newBed(tb) })
	tests := maps.Clone(commandSuite)
	tests["ASteadyFleetNeitherRereadsNorWrites"] = func(f *drivertest.Fleet, b remoteBed) {
		first := f.Elect("a", "b", "c")
		reads, writes := b.counted().reads.Load(), b.counted().writes.Load()
		f.Lasts(first, 2*ttl)
		if reads, writes = b.counted().reads.Load()-reads, b.counted().writes.Load()-writes; reads+writes > 0 {
			f.Errorf("a steady fleet made %d reads and %d writes besides its renewals", reads, writes)
		}
	}
	tests["ADeadCandidateIsPassedOver"] = func(f *drivertest.Fleet, _ remoteBed) {
		first := f.Elect("a", "b", "c")
		f.Cut("b")
		first.Withdraw()
		f.NextIs("c")
		f.Heal("b")
	}
	tests["AMemberThatCouldNotTakeOverIsNotReady"] = func(f *drivertest.Fleet, _ remoteBed) {
		f.Elect("a", "b")
		standby := f.Members["b"]
		ready := func(report status.Report) bool { return report.Ready }
		for _, fault := range []struct{ begin, end func() }{
			{func() { f.Cut("b") }, func() { f.Heal("b") }},
			{func() { standby.SetHealth(errors.New("sick")) }, func() { standby.SetHealth(nil) }},
		} {
			f.Until(standby, "b is ready", ready)
			fault.begin()
			f.Until(standby, "b is not ready", func(report status.Report) bool { return !report.Ready && report.NotReady != "" })
			fault.end()
		}
		f.Until(standby, "b is ready", ready)
	}
	tests["NamesakesDoNotOverlap"] = func(f *drivertest.Fleet, _ remoteBed) {
		first := f.Elect("a")
		f.Campaign(f.Join("a"))
		f.Until(first.Member, "the namesake is noticed", func(report status.Report) bool { return len(report.Warnings) == 1 })
		f.Lasts(first, ttl)
		first.Withdraw()
		f.Next()
	}
	each(t, tests, newBed)
}

// surviveRestart stops the server for longer than a lease, and starts it again.
func surviveRestart(f *drivertest.Fleet, s *server) {
	first := f.Elect("a", "b", "c")
	s.kill()
	f.Stopped(first, hustings.ErrLost)
	for _, m := range f.Members {
		f.Until(m, m.Name+" says why nobody leads", func(report status.Report) bool {
			return report.Leader == nil && !report.Ready && strings.Contains(report.Reason, "connection refused")
		})
	}
	s.launch()
	second := f.Next()
	for _, m := range f.Members {
		f.Hears(m, second)
	}
	second.Withdraw()
	f.Next()
}

func mentions(tb testing.TB, text string, wanted ...string) {
	tb.Helper()
	for _, part := range wanted {
		if !strings.Contains(text, part) {
			tb.Errorf("%q is not in: %s", part, text)
		}
	}
}
