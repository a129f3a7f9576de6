package spawn_test

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hustings/hustings/algorithm"
	"github.com/hustings/hustings/election"
	"github.com/hustings/hustings/internal/e2e/testcluster"
	"github.com/hustings/hustings/internal/lab/instance"
	"github.com/hustings/hustings/internal/lab/netrun/spawn"
	"github.com/hustings/hustings/internal/lab/resolve"
	"github.com/hustings/hustings/internal/lab/simulator"
	"github.com/hustings/hustings/internal/lab/trace"
)

func TestMain(m *testing.M) { testcluster.Main(m) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// racy reports whether the count of messages depends on the schedule: on which of
// two fragments, waves or tokens gets somewhere first, or on chance. That of an
// algorithm with timeouts does not, as it runs in lock step.
func racy(s *instance.Setup) bool {
	name := s.Algorithm.Name
	return s.Algorithm.Model.Draws || name == "ghs" || (name == "extinction" || name == "kkm") && len(s.Initiators) > 1
}

// electAsSimulated holds a real election, and compares it with the simulator's.
func electAsSimulated(t *testing.T, spec instance.Spec, route func(string) string) {
	spec.IDs, spec.Seed = "3,1,4,2", 1
	s := must(resolve.Resolve(spec))
	spec.Topology = s.Graph.Name()
	var file bytes.Buffer
	got, err := spawn.Run(t.Context(), spawn.Config{
		Spec: spec, Setup: s, Command: []string{os.Args[0], "elect", "--child"},
		Timeout: testcluster.Patience, Trace: trace.NewWriter(&file), Route: route,
	})
	if err != nil || !got.OK {
		t.Fatalf("%+v, %v", got, err)
	}
	want := must(simulator.Run(t.Context(), s, must(resolve.SimOptions(spec))))
	if !racy(s) && got.Messages != want.Messages {
		t.Errorf("it sent %+v, and the simulator %+v", got.Messages, want.Messages)
	}
	if s.Algorithm.Model.SpanningTree && !slices.Equal(got.Tree, want.Tree) {
		t.Errorf("its tree is %v, and the simulator's %v", got.Tree, want.Tree)
	}

	var merged trace.Trace
	if err := trace.Read(spec.Algorithm, &file, &merged); err != nil { // which refuses a delivery before its send
		t.Fatal(err)
	}
	counts := map[trace.Kind]int64{}
	for _, event := range merged.Events {
		counts[event.Kind]++
	}
	if counts[trace.Start] != 4 || counts[trace.Send] != got.Messages.Total || counts[trace.Deliver] != got.Messages.Total {
		t.Errorf("the trace holds %v, of %d messages", counts, got.Messages.Total)
	}
	if last := merged.Events[len(merged.Events)-1].Tick; s.Algorithm.Model.Timing != election.Asynchronous && !racy(s) && last != want.Ticks {
		t.Errorf("the trace ends at tick %d, and the simulator at %d", last, want.Ticks)
	}
}

func TestEveryAlgorithmElectsAmongRealProcesses(t *testing.T) {
	for _, name := range algorithm.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			electAsSimulated(t, instance.Spec{Algorithm: name}, nil)
		})
	}
}

func TestOneInitiatorWakesTheRest(t *testing.T) {
	for _, name := range []string{"extinction", "kkm", "bully"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			electAsSimulated(t, instance.Spec{Algorithm: name, Initiators: "2"}, nil)
		})
	}
}

func TestEveryAlgorithmElectsThroughRelaysThatCutConnections(t *testing.T) {
	for _, name := range algorithm.Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var cuts atomic.Int64
			electAsSimulated(t, instance.Spec{Algorithm: name}, func(address string) string { return relay(t, address, &cuts) })
			if cuts.Load() == 0 {
				t.Error("no connection was cut")
			}
		})
	}
}

// relay returns an address that leads to the target. It cuts its first link at
// the dialler's first frame, and its second at the second, losing those frames.
func relay(t *testing.T, target string, cuts *atomic.Int64) string {
	// ClientHello, ChangeCipherSpec, Certificate, CertificateVerify and Finished,
	// then the hello and the confirmation.
	const handshakeRecords = 7
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	t.Cleanup(func() { _ = listener.Close() })
	var made atomic.Int64
	carry := func(dialler net.Conn) {
		defer dialler.Close()
		acceptor, err := net.Dial("tcp", target)
		if err != nil {
			return
		}
		defer acceptor.Close()
		go func() {
			_, _ = io.Copy(dialler, acceptor)
			_ = dialler.Close()
		}()
		for frame := int64(-handshakeRecords); ; frame++ {
			header := make([]byte, 5)
			if _, err := io.ReadFull(dialler, header); err != nil {
				return
			}
			if (frame == 0 || frame == 1) && made.CompareAndSwap(frame, frame+1) {
				cuts.Add(1)
				return
			}
			record := io.MultiReader(bytes.NewReader(header), io.LimitReader(dialler, int64(binary.BigEndian.Uint16(header[3:]))))
			if _, err := io.Copy(acceptor, record); err != nil {
				return
			}
		}
	}
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go carry(conn)
		}
	}()
	return listener.Addr().String()
}

func TestAChildThatDiesIsNamed(t *testing.T) {
	spec := instance.Spec{Algorithm: "lcr", Topology: "ring:2"}
	_, err := spawn.Run(t.Context(), spawn.Config{Spec: spec, Setup: must(resolve.Resolve(spec)), Command: []string{os.Args[0], "nonsense"}})
	if err == nil || !strings.Contains(err.Error(), "node 1 ended early") || !strings.Contains(err.Error(), "nonsense") {
		t.Errorf("err = %v", err)
	}
}

func TestAChildDoesNotOutliveItsParent(t *testing.T) {
	silent := must(net.Listen("tcp", "127.0.0.1:0"))
	defer silent.Close()
	orders := `{"Election": {"Spec": {"algorithm": "lcr", "topology": "ring:2"}}, "ID": 1,
		"Peers": {"1": "127.0.0.1:1", "2": "` + silent.Addr().String() + `"}}`
	var output strings.Builder
	if err := spawn.Serve(t.Context(), strings.NewReader(orders), &output); err != nil || !strings.Contains(output.String(), "context canceled") {
		t.Errorf("%s, %v", &output, err)
	}
}

// BenchmarkGHSOn100Nodes times the whole command, start-up included.
func BenchmarkGHSOn100Nodes(b *testing.B) {
	hustings := testcluster.Build(b)
	for _, topology := range []string{"random:100", "grid:10x10"} {
		b.Run(topology, func(b *testing.B) {
			var cpu float64
			for b.Loop() {
				command := exec.Command(hustings, "elect", "ghs", "--local", "--topology", topology)
				if output, err := command.CombinedOutput(); err != nil {
					b.Fatalf("%v\n%s", err, output)
				}
				cpu += (command.ProcessState.UserTime() + command.ProcessState.SystemTime()).Seconds()
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(b.Elapsed().Seconds()/float64(b.N), "s/election")
			b.ReportMetric(cpu/float64(b.N), "cpu-s/election")
		})
	}
}

func TestAKilledLeaderIsReplaced(t *testing.T) {
	for _, name := range []string{"bully", "ring-list", "raft"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			spec := instance.Spec{Algorithm: name, Topology: "complete:3"}
			ctx, stop := context.WithTimeout(t.Context(), testcluster.Patience)
			defer stop()
			var killed, heir election.ID
			err := spawn.Keep(ctx, spawn.Config{
				Spec: spec, Setup: must(resolve.Resolve(spec)), Command: []string{os.Args[0], "elect", "--child"},
				Timeout: testcluster.Patience, MaxDelay: 50 * time.Millisecond,
			}, func(e spawn.Event) {
				switch {
				case e.Kind != spawn.Leader:
				case killed == election.None:
					killed = e.ID
					_ = must(os.FindProcess(e.PID)).Kill()
				default:
					heir = e.ID
					stop()
				}
			})
			if err != nil || heir == election.None || heir == killed {
				t.Errorf("%d was killed, and %d leads: %v", killed, heir, err)
			}
		})
	}
}
