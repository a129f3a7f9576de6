package budget

import (
	"io/fs"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
)

// allowance is what the process may use.
type allowance struct {
	bytes   int64
	source  string // the cap that sets bytes
	threads int    // how many may run Go code at once
}

// least lets a small election run under any cap that the program can start under.
const least = 32 << 20

func (a *allowance) lower(bytes int64, source string) {
	if bytes < a.bytes {
		a.bytes, a.source = max(bytes, least), source
	}
}

func (a allowance) part(percent int64) int64 { return a.bytes / 100 * percent }

// systemAllowance finds the lowest cap. Only Linux has the files that it reads.
func systemAllowance(root fs.FS, goLimit int64, cores int) allowance {
	a := allowance{bytes: math.MaxInt, source: "the address space", threads: cores}
	a.lower(goLimit, "GOMEMLIMIT")
	if available, known := number(root, "proc/meminfo", "MemAvailable:"); known {
		a.lower(available<<10, "the machine's free memory")
	}
	a.heedGroups(root)
	a.heedLimit(root, "Max address space", "VmSize:", "ulimit -v", threadSpace)
	a.heedLimit(root, "Max data size", "VmData:", "ulimit -d", threadStack)
	return a
}

// heedLimit applies a limit on address space. The runtime has reserved over a
// gigabyte of that before it allocates anything, and each thread will take more.
func (a *allowance) heedLimit(root fs.FS, limitName, usedName, source string, perThread int64) {
	limit, limited := number(root, "proc/self/limits", limitName)
	if !limited {
		return
	}
	used, _ := number(root, "proc/self/status", usedName)
	started, _ := number(root, "proc/self/status", "Threads:")
	room := limit - used<<10
	// Threads may have a quarter of the room. The runtime keeps a few beside those that work.
	const spare = 5
	a.threads = int(max(1, min(int64(a.threads), room/4/perThread+started-spare)))
	room -= max(0, int64(a.threads)+spare-started) * perThread
	// The heap never gives addresses back, and a growing array cannot use the holes that it leaves.
	a.lower(room/4*3, source)
}

// heedGroups applies the limits of the process's control group and those above it.
func (a *allowance) heedGroups(root fs.FS) {
	groups, _ := fs.ReadFile(root, "proc/self/cgroup")
	for line := range strings.Lines(string(groups)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) < 3 {
			continue
		}
		mount, limitFile, usedName := "sys/fs/cgroup", "memory.max", "anon "
		if slices.Contains(strings.Split(fields[1], ","), "memory") { // version 1
			mount, limitFile, usedName = "sys/fs/cgroup/memory", "memory.limit_in_bytes", "total_rss "
		} else if fields[1] != "" {
			continue
		}
		for group := path.Join(mount, fields[2]); strings.HasPrefix(group, mount); group = path.Dir(group) {
			if limit, limited := number(root, path.Join(group, limitFile), ""); limited {
				used, _ := number(root, path.Join(group, "memory.stat"), usedName)
				a.lower(limit-used, "the control group's limit")
			}
		}
	}
}

// number reads the number that follows a prefix in a file. "max" and "unlimited" are none.
func number(root fs.FS, file, prefix string) (value int64, found bool) {
	text, _ := fs.ReadFile(root, file)
	for line := range strings.Lines(string(text)) {
		if rest, found := strings.CutPrefix(line, prefix); found {
			word, _, _ := strings.Cut(strings.TrimSpace(rest), " ")
			value, err := strconv.ParseInt(word, 10, 64)
			return value, err == nil
		}
	}
	return 0, false
}
