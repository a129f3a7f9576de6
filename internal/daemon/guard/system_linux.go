package guard

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// adoptOrphans makes this process the parent of any descendant that loses its
// own, so that none can leave the tree, and having no child proves it empty.
func adoptOrphans() error {
	// Ids from another namespace's /proc would send signals to strangers.
	if self, err := os.Readlink("/proc/self"); err != nil || self != strconv.Itoa(os.Getpid()) {
		return errors.New("cannot follow a command's children: /proc is not mounted, or belongs to another PID namespace")
	}
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return fmt.Errorf("cannot adopt a command's orphans: %w", err)
	}
	return nil
}

// awaitOrphans has nothing to wait for: they were all adopted.
func awaitOrphans(int) {}

// nameProcess sets the name that ps shows and killall matches.
func nameProcess(name string) { _ = os.WriteFile("/proc/self/comm", []byte(name), 0) }

// executable names this very program, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// ownSession starts a child in a new session, to be sent a signal if this process dies.
func ownSession(orphaned syscall.Signal) *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setsid: true, Pdeathsig: orphaned}
}

// targets yields arguments of kill(2) that together reach the guard's descendants.
func targets(guard, _ int) iter.Seq[int] {
	children := childLister()
	return groups(children(guard), children)
}

// groups yields, once each, the process groups of some processes and of their
// descendants, as arguments of kill(2). No fork escapes a signal to its group.
// A group comes before its children are read, so that a caller who kills it is
// not chasing a tree that grows.
func groups(pending []int, children func(int) []int) iter.Seq[int] {
	return func(yield func(int) bool) {
		seen := map[int]bool{}
		for ; len(pending) > 0; pending = pending[1:] {
			group, err := unix.Getpgid(pending[0])
			if err != nil {
				continue
			}
			target := -group
			if group <= 1 { // to kill(2), these mean "my own group" and "everyone"
				target = pending[0]
			}
			if !seen[target] && !yield(target) {
				return
			}
			seen[target] = true
			pending = append(pending, children(pending[0])...)
		}
	}
}

var kernelListsChildren = sync.OnceValue(func() bool {
	_, err := os.Stat("/proc/thread-self/children")
	return err == nil
})

// childLister returns a way to find children, good for one search.
func childLister() func(parent int) []int {
	if kernelListsChildren() {
		return listedChildren
	}
	return scanChildren()
}

// listedChildren is quick however busy the machine is, but can miss a child
// while another is being reaped. The first thread adopts the orphans, so it is
// read last and its newest child comes first: in a chain whose every link forks
// and exits, that one is alive, and only for a moment.
func listedChildren(parent int) (children []int) {
	for _, thread := range slices.Backward(numberedEntries(fmt.Sprintf("/proc/%d/task", parent))) {
		list, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%d/children", parent, thread)) // it may have gone
		children = append(children, numbers(strings.Fields(string(list)))...)
	}
	slices.Reverse(children)
	return children
}

// scanChildren reads the parent of every process on the machine.
func scanChildren() func(parent int) []int {
	children := map[int][]int{}
	for _, pid := range numberedEntries("/proc") {
		stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)) // it may have gone
		// The state and the parent follow a name in brackets, which may hold anything.
		var state string
		var parent int
		if _, err := fmt.Sscan(string(stat[bytes.LastIndexByte(stat, ')')+1:]), &state, &parent); err == nil {
			children[parent] = append(children[parent], pid)
		}
	}
	return func(parent int) []int { return children[parent] }
}

func numberedEntries(path string) []int {
	dir, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(0) // its process may go meanwhile
	return numbers(names)
}

func numbers(words []string) (found []int) {
	for _, word := range words {
		if number, err := strconv.Atoi(word); err == nil {
			found = append(found, number)
		}
	}
	return found
}
