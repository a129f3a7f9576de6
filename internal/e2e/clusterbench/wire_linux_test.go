package clusterbench

import (
	"fmt"
	"os"
	"strconv"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// headers is what Ethernet, IPv4 and TCP with timestamps add to a segment.
const headers = 14 + 20 + 32

// idle returns the largest share of a core that a member uses over a span, and
// the bytes that all send in a second, with headers and acknowledgements.
func idle(b *testing.B, c *testcluster.Cluster, span time.Duration) (busiest, traffic float64) {
	before := map[string]time.Duration{}
	began := time.Now()
	for _, m := range c.Members() {
		before[m.Name], traffic = processorTime(b, m), traffic-sent(b, m)
	}
	time.Sleep(time.Until(began.Add(span)))
	elapsed := time.Since(began).Seconds()
	for _, m := range c.Members() {
		busiest = max(busiest, (processorTime(b, m)-before[m.Name]).Seconds()/elapsed)
		traffic += sent(b, m)
	}
	return busiest, traffic / elapsed
}

// sent returns the bytes that a member's open connections have put on the wire. It
// borrows each of its descriptors, and asks the kernel.
func sent(b *testing.B, m *local.Member) (total float64) {
	process, err := unix.PidfdOpen(m.PID(), 0)
	if err != nil {
		b.Fatal(err)
	}
	defer unix.Close(process)
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", m.PID()))
	for _, entry := range entries {
		theirs, _ := strconv.Atoi(entry.Name()) // it is all digits
		var ours int
		if ours, err = unix.PidfdGetfd(process, theirs, 0); err != nil {
			continue // it may have been closed since
		}
		if info, err := unix.GetsockoptTCPInfo(ours, unix.IPPROTO_TCP, unix.TCP_INFO); err == nil {
			total += float64(info.Bytes_sent) + headers*float64(info.Segs_out)
		}
		_ = unix.Close(ours)
	}
	if total == 0 {
		b.Fatalf("cannot count what %s has sent: %v", m.Name, err)
	}
	return total
}
