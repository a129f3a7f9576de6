//go:build linux && netns

package torture

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
)

// part is what of its victim a fault breaks. A part has one fault at a time.
type part int

const (
	nothing part = iota // the victim is still expected to vote and lead
	processes
	disk
)

// mend ends a fault, and reports whether it was seen to take effect.
type mend func() (felt bool)

type kind struct {
	name   string
	breaks part
	begin  func(*rig, blow) mend
}

var kinds = []kind{
	{"full partition", nothing, fullPartition},
	{"partial partition", nothing, partialPartition},
	{"one-way partition", nothing, oneWayPartition},
	{"packet loss", nothing, packetLoss},
	{"delay", nothing, delay},
	{"flood", nothing, flood},
	{"kill node", processes, killNode},
	{"kill guard", processes, killGuard},
	{"freeze node", processes, freezeNode},
	{"freeze guard", processes, freezeGuard},
	{"kill both", processes, killBoth},
	{"freeze both", processes, freezeBoth},
	{"restart", processes, restart},
	{"restart wiped", processes, restartWiped},
	{"restart restored", processes, restartRestored},
	{"edit voters", processes, editVoters},
	{"edit TTL", processes, editTTL},
	{"blocked log", nothing, blockLog},
	{"full disk", disk, fullDisk},
}

func oneWay(from, to []int) (links []link) {
	for _, f := range from {
		for _, t := range to {
			if f != t {
				links = append(links, link{f, t})
			}
		}
	}
	return links
}

func bothWays(these, those []int) []link {
	return append(oneWay(these, those), oneWay(those, these)...)
}

func (r *rig) impose(on *rule) mend {
	r.network.add(on)
	return func() bool { return r.network.remove(on) }
}

func fullPartition(r *rig, b blow) mend {
	o := b.order
	shapes := [][]link{
		bothWays(o[:1], o[1:]),
		bothWays(o[:2], o[2:]),
		append(bothWays(o[:2], o[2:]), bothWays(o[2:4], o[4:])...), // no majority
	}
	return r.impose(&rule{links: shapes[b.variant%len(shapes)], loss: 1})
}

func partialPartition(r *rig, b blow) mend {
	o := b.order
	shapes := [][]link{
		bothWays(o[:2], o[3:]), // two majorities, with one member in both
		bothWays(o[:1], o[2:]), // the victim keeps one neighbour
		oneWay(o[:4], o[:4]),   // a star, whose hub alone reaches a majority
	}
	return r.impose(&rule{links: shapes[b.variant%len(shapes)], loss: 1})
}

func oneWayPartition(r *rig, b blow) mend {
	o := b.order
	shapes := [][]link{oneWay(o[:1], o[1:]), oneWay(o[1:], o[:1]), oneWay(o[:2], o[2:])}
	return r.impose(&rule{links: shapes[b.variant%len(shapes)], loss: 1})
}

// victimsOrAll returns the victim's links, or now and then everybody's.
func victimsOrAll(b blow) []link {
	if b.variant < 2 {
		return oneWay(b.order, b.order)
	}
	return bothWays(b.order[:1], b.order[1:])
}

func packetLoss(r *rig, b blow) mend {
	return r.impose(&rule{links: victimsOrAll(b), loss: between(0.05, 0.7, b.strength)})
}

func delay(r *rig, b blow) mend {
	return r.impose(&rule{links: victimsOrAll(b), delay: ttls(between(0.03, 1, b.strength))})
}

// halt signals a node, and returns a mend that starts it again with its directory.
func (r *rig) halt(m *local.Member, signal unix.Signal, meanwhile func() bool) mend {
	r.Must(m.Signal(signal))
	return func() bool {
		code, err := m.Wait(r.Context())
		r.Must(err)
		// A TERM that comes before the node has a handler ends it as KILL does.
		if code != -1 && (code != 0 || signal != unix.SIGTERM) {
			r.t.Errorf("%s answered %q with exit code %d", m.Name, signal, code)
		}
		felt := meanwhile()
		r.Must(m.Start())
		return felt
	}
}

func statePath(m *local.Member) string { return filepath.Join(m.DataDir, "slots") }

func hasState(m *local.Member) bool {
	_, err := os.Stat(statePath(m))
	return err == nil
}

func killNode(r *rig, b blow) mend {
	m := r.members[b.victim()]
	return r.halt(m, unix.SIGKILL, func() bool { return hasState(m) })
}

func restart(r *rig, b blow) mend {
	m := r.members[b.victim()]
	return r.halt(m, unix.SIGTERM, func() bool { return hasState(m) })
}

// restartWiped mostly brings the member back at once, while what it has forgotten
// is still in force.
func restartWiped(r *rig, b blow) mend {
	m := r.members[b.victim()]
	start := r.halt(m, unix.SIGKILL, func() bool {
		if !hasState(m) || !r.operator.mayForget(m, false) {
			return false
		}
		r.Must(os.RemoveAll(m.DataDir))
		return true
	})
	return nowOrLater(b, start)
}

func nowOrLater(b blow, start mend) mend {
	if b.variant < 2 {
		return start
	}
	felt := start()
	return func() bool { return felt }
}

// stopped reports whether a process is frozen.
func stopped(pid int) bool {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)) // it may have gone
	return strings.Contains(string(status), "State:\tT")
}

func gone(pid int) bool { return unix.Kill(pid, 0) != nil }

func freezeNode(r *rig, b blow) mend {
	m := r.members[b.victim()]
	r.Must(m.Freeze())
	return func() bool {
		felt := stopped(m.PID())
		r.Must(m.Wake())
		return felt
	}
}

// children returns a node's guards, and whether it has any other child.
func (r *rig) children(m *local.Member) (guards []int, others bool) {
	output, err := exec.Command("pgrep", "--list-name", "--parent", strconv.Itoa(m.PID())).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 { // 1 is for none
		r.Must(err)
	}
	for line := range strings.Lines(string(output)) {
		if pid, isGuard := strings.CutSuffix(line, " hustings-guard\n"); isGuard {
			guard, err := strconv.Atoi(pid)
			r.Must(err)
			guards = append(guards, guard)
		} else {
			others = true
		}
	}
	return guards, others
}

// signalGuard returns zero if there is no guard, as when the last was killed and
// the member has not led since.
func (r *rig) signalGuard(m *local.Member, signal unix.Signal) (guard int) {
	guards, _ := r.children(m)
	if len(guards) == 0 || unix.Kill(guards[0], signal) != nil {
		return 0
	}
	return guards[0]
}

// signalBoth strikes a node and its guards together. The node is frozen a little
// before, as a guard needs that long to see a process group that has just been made.
func (r *rig) signalBoth(m *local.Member, signal unix.Signal) (guards []int) {
	const search = 250 * time.Millisecond
	r.Must(m.Freeze())
	time.Sleep(search)
	guards, _ = r.children(m)
	return slices.DeleteFunc(guards, func(guard int) bool { return unix.Kill(guard, signal) != nil })
}

func killBoth(r *rig, b blow) mend {
	m := r.members[b.victim()]
	guards := r.signalBoth(m, unix.SIGKILL)
	return r.halt(m, unix.SIGKILL, func() bool { return len(guards) > 0 })
}

func freezeBoth(r *rig, b blow) mend {
	m := r.members[b.victim()]
	guards := r.signalBoth(m, unix.SIGSTOP)
	return func() bool {
		for _, guard := range guards {
			_ = unix.Kill(guard, unix.SIGCONT) // its timer may have killed it
		}
		r.Must(m.Wake())
		return len(guards) > 0
	}
}

// awaitOrphans demands that a node ends what a dead guard has left.
func (r *rig) awaitOrphans(m *local.Member, guard int) {
	ended := r.eventually(bound(), func() bool {
		if !gone(guard) {
			return false
		}
		_, others := r.children(m)
		return !others
	})
	if !ended {
		r.t.Errorf("%s did not end what its guard left behind", m.Name)
	}
}

func killGuard(r *rig, b blow) mend {
	m := r.members[b.victim()]
	guard := r.signalGuard(m, unix.SIGKILL)
	return func() bool {
		if guard != 0 {
			r.awaitOrphans(m, guard)
		}
		return guard != 0
	}
}

func freezeGuard(r *rig, b blow) mend {
	m := r.members[b.victim()]
	guard := r.signalGuard(m, unix.SIGSTOP)
	return func() bool {
		if guard == 0 {
			return false
		}
		felt := stopped(guard)
		if unix.Kill(guard, unix.SIGCONT) != nil { // the node has given up on it
			r.awaitOrphans(m, guard)
			return true
		}
		return felt
	}
}

// fullDisk should be nothing to a member that has its state file, whose room is allocated.
func fullDisk(r *rig, b blow) mend {
	m := r.members[b.victim()]
	ballast := filepath.Join(filepath.Dir(r.operator.directories[m]), "ballast")
	if err := os.WriteFile(ballast, make([]byte, 2*diskSize), 0o600); !errors.Is(err, unix.ENOSPC) {
		r.t.Fatalf("the disk of %s did not fill: %v", m.Name, err)
	}
	return func() bool {
		r.Must(os.Remove(ballast))
		return hasState(m)
	}
}
