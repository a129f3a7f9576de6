package clusterbench

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/hustings/hustings/internal/daemon/demo/local"
	"github.com/hustings/hustings/internal/e2e/testcluster"
)

// BenchmarkIdle watches three members with the default TTL and data directories,
// for a second an iteration. Traffic is all that they write: TLS records, without
// the headers of TCP and IP.
func BenchmarkIdle(b *testing.B) {
	c := testcluster.Start(b, local.Spec{Binary: testcluster.Build(b), Size: 3, Disk: true})
	settle(c, rand.New(rand.NewPCG(1, 1)))
	written := func() (total float64) {
		for _, m := range c.Members() {
			total += figure(b, m, "io", "wchar")
		}
		return total
	}
	began, before, lines := time.Now(), written(), len(c.Events())
	for b.Loop() {
		time.Sleep(time.Second)
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((written()-before)/1000/time.Since(began).Seconds(), "kB/s")
	b.ReportMetric(float64(len(c.Events())-lines), "log-lines")

	var resident, touched float64
	for _, m := range c.Members() {
		resident = max(resident, figure(b, m, "status", "VmRSS")/1024)
	}
	b.ReportMetric(resident, "MiB-each")
	c.Must(filepath.Walk(c.Dir, func(_ string, file fs.FileInfo, err error) error {
		if err == nil && file.ModTime().After(began) {
			touched++
		}
		return err
	}))
	b.ReportMetric(touched, "files-written")
}

// figure returns a number that the kernel keeps on a member's process.
func figure(b *testing.B, m *local.Member, file, key string) float64 {
	text, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", m.PID(), file))
	match := regexp.MustCompile(key + `:\s+([1-9]\d*)`).FindSubmatch(text)
	if match == nil {
		b.Fatalf("this kernel does not count %s: %v", key, err)
	}
	value, _ := strconv.ParseFloat(string(match[1]), 64) // it is all digits
	return value
}
