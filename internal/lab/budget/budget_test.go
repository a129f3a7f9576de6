package budget

import (
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
)

func machine(files map[string]string) fstest.MapFS {
	root := fstest.MapFS{
		"proc/meminfo":     {Data: []byte("MemTotal:  9000000 kB\nMemAvailable:  8388608 kB\n")},
		"proc/self/status": {Data: []byte("VmSize:\t 1048576 kB\nVmData:\t 0 kB\nThreads:\t7\n")},
		"proc/self/limits": {Data: []byte("Max data size  unlimited  unlimited  bytes\nMax address space  unlimited  unlimited  bytes\n")},
	}
	for name, text := range files {
		root[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return root
}

func TestTheLowestCapCounts(t *testing.T) {
	for _, test := range []struct {
		files     map[string]string
		goLimit   int64
		mebibytes int64
		source    string
	}{
		{nil, math.MaxInt64, 8192, "the machine's free memory"},
		{nil, 1 << 30, 1024, "GOMEMLIMIT"},
		{nil, 1, 32, "GOMEMLIMIT"},
		{map[string]string{"proc/self/limits": "Max address space  3221225472  unlimited  bytes\n"}, math.MaxInt64, 1536, "ulimit -v"},
		{map[string]string{"proc/self/limits": "Max data size  1073741824  unlimited  bytes\n"}, math.MaxInt64, 768, "ulimit -d"},
		{map[string]string{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n",
			"sys/fs/cgroup/a/memory.max": "536870912\n", "sys/fs/cgroup/a/memory.stat": "anon_thp 9\nanon 12582912\n",
		}, math.MaxInt64, 500, "the control group's limit"},
		{map[string]string{ // a container sees its own group at the root
			"proc/self/cgroup": "5:cpu:/x\n4:memory:/docker/1\n", "sys/fs/cgroup/memory/memory.limit_in_bytes": "268435456\n",
		}, math.MaxInt64, 256, "the control group's limit"},
	} {
		if got := systemAllowance(machine(test.files), test.goLimit, 2); got != (allowance{test.mebibytes << 20, test.source, 2}) {
			t.Errorf("got %+v, want %d MiB by %s", got, test.mebibytes, test.source)
		}
	}
}

func TestManyCoresLeaveRoomForData(t *testing.T) {
	const room = 2 << 30
	got := systemAllowance(machine(map[string]string{"proc/self/limits": "Max address space  3221225472  unlimited  bytes\n"}), math.MaxInt64, 1024)
	if got.threads < 2 || got.bytes < room/2 || got.bytes+int64(got.threads)*threadSpace > room {
		t.Errorf("got %+v", got)
	}
}

func TestCheckCountsWhatIsHeldAndNotGarbage(t *testing.T) {
	defer Enforce(100 << 20)()
	held := make([]byte, 40<<20)
	runtime.GC()
	if err := Check(40 << 20); !errors.Is(err, ErrExceeded) {
		t.Errorf("80 MiB fit in 70: %v", err)
	}
	runtime.KeepAlive(held)
	if err := Check(40 << 20); err != nil {
		t.Error(err)
	}
}

func TestLargeWorkTakesTurns(t *testing.T) {
	defer Enforce(100 << 20)()
	var running atomic.Int32
	var group sync.WaitGroup
	for range 100 {
		group.Go(func() {
			err := Share(t.Context(), 30<<20, func(bool) error {
				defer running.Add(-1)
				if runtime.Gosched(); running.Add(1) > 1 {
					return errors.New("two ran at once")
				}
				runtime.Gosched()
				return nil
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
}

func TestWorkThatRunsOutIsTriedAlone(t *testing.T) {
	var attempts []bool
	err := Share(t.Context(), 1, func(alone bool) error {
		attempts = append(attempts, alone)
		return ErrExceeded
	})
	if !errors.Is(err, ErrExceeded) || !slices.Equal(attempts, []bool{false, true}) {
		t.Errorf("got %v after %v", err, attempts)
	}
}
