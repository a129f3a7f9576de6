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

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/daemon/demo/local"
)

// part is what of its victim a fault breaks. A part has one fault at a time. For
// processes that is a limit of the product: if node and guard both fail at once,
// only a supervisor can end the command's children.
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
	{"restart", processes, restart},
	{"restart wiped", processes, restartWiped},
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

func hasState(m *local.Member) bool {
	_, err := os.Stat(filepath.Join(m.DataDir, "state"))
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
		had := hasState(m)
		r.Must(os.RemoveAll(m.DataDir))
		return had
	})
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

// children returns a node's guard, or zero, and whether it has any other child.
func (r *rig) children(m *local.Member) (guard int, others bool) {
	output, err := exec.Command("pgrep", "--list-name", "--parent", strconv.Itoa(m.PID())).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); !ok || exit.ExitCode() != 1 { // 1 is for none
		r.Must(err)
	}
	for line := range strings.Lines(string(output)) {
		if pid, isGuard := strings.CutSuffix(line, " hustings-guard\n"); isGuard {
			guard, err = strconv.Atoi(pid)
			r.Must(err)
		} else {
			others = true
		}
	}
	return guard, others
}

// signalGuard returns zero if there is no guard, as when the last was killed and
// the member has not led since.
func (r *rig) signalGuard(m *local.Member, signal unix.Signal) (guard int) {
	if guard, _ = r.children(m); guard == 0 || unix.Kill(guard, signal) != nil {
		return 0
	}
	return guard
}

// awaitOrphans gives a node time to end what a dead guard has left, so that the
// next fault does not make a double failure of it.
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

// fullDisk is felt only if the member tries to write, which takes an election.
func fullDisk(r *rig, b blow) mend {
	m, seen := r.members[b.victim()], len(r.Events())
	ballast := filepath.Join(filepath.Dir(m.DataDir), "ballast")
	if err := os.WriteFile(ballast, make([]byte, 2*diskSize), 0o600); !errors.Is(err, unix.ENOSPC) {
		r.t.Fatalf("the disk of %s did not fill: %v", m.Name, err)
	}
	return func() bool {
		r.Must(os.Remove(ballast))
		return slices.ContainsFunc(r.Events()[seen:], func(e local.Event) bool {
			return e.Member == m.Name && strings.Contains(e.Line, unix.ENOSPC.Error())
		})
	}
}
