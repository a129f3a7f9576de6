//go:build linux || darwin || freebsd || openbsd

package guard

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hustings/hustings/internal/cluster/clock"
)

const releaseTimeout = 5 * time.Second

// guard is the state of the guard process. It never logs while there is a tree:
// a full standard error would keep it from its deadline.
type guard struct {
	orders  chan order // closed when the node has gone
	reports *gob.Encoder
	alarm   *alarm
	fuse    fuse
}

// Guard is the main function of the guard process. It returns once the node has
// died, the tree is gone and the last tenure has been released.
func Guard(release Release) error {
	orders, reports, err := inheritPipes()
	if err != nil {
		return err
	}
	// A supervisor may signal every process, but the node decides. They are
	// caught, not ignored, because the command would inherit that.
	signal.Notify(make(chan os.Signal, 1), unix.SIGTERM, unix.SIGINT, unix.SIGHUP, unix.SIGQUIT, unix.SIGPIPE)
	reserveThreads()
	nameProcess("hustings-guard")
	if err := adoptOrphans(); err != nil {
		return err
	}
	g := &guard{orders: make(chan order), reports: gob.NewEncoder(reports)}
	if g.alarm, err = newAlarm(); err != nil {
		return err
	}
	defer g.alarm.close()
	if g.fuse, err = newFuse(); err != nil {
		return err
	}

	var silence error
	go func() {
		silence = receive(gob.NewDecoder(orders), g.orders)
		close(g.orders)
	}()
	ticket := g.serve()

	// Only the end of the pipe proves that the node is dead.
	if !errors.Is(silence, io.EOF) && !errors.Is(silence, io.ErrUnexpectedEOF) {
		return fmt.Errorf("the guard cannot understand its node: %w", silence)
	}
	if ticket == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), releaseTimeout)
	defer cancel()
	if err := release(ctx, ticket); err != nil {
		return fmt.Errorf("the node died and its command has been ended, but the lease may have to run out: %w", err)
	}
	return nil
}

func inheritPipes() (orders, reports *os.File, err error) {
	for _, descriptor := range []int{ordersDescriptor, reportsDescriptor} {
		var file unix.Stat_t
		if unix.Fstat(descriptor, &file) != nil || file.Mode&unix.S_IFMT != unix.S_IFIFO {
			return nil, nil, errors.New(`only "hustings run" can start a guard`)
		}
		syscall.CloseOnExec(descriptor)
	}
	return os.NewFile(ordersDescriptor, "orders"), os.NewFile(reportsDescriptor, "reports"), nil
}

// serve runs one tree after another until the node has gone. It returns the
// last ticket even if that tree ended earlier, as the node may have died before
// it could release.
func (g *guard) serve() (ticket []byte) {
	g.report(report{Version: version})
	for next := range g.orders {
		// Any other order crossed with the outcome of the last tree.
		if next.Start != nil {
			ticket = next.Start.Ticket
			g.report(report{Outcome: new(g.watch(next.Start, next.Deadline))})
		}
	}
	return ticket
}

// watch starts a command, and returns when its whole tree is gone.
func (g *guard) watch(command *launch, deadline time.Duration) outcome {
	t := newTree(deadline, command.Grace, g.fuse)
	defer t.close()
	if !t.start(command) {
		return t.outcome
	}
	g.report(report{Command: t.command, Held: deadline})
	exited := make(chan unix.WaitStatus)
	go reapTree(t.command, exited)

	for orders := g.orders; ; {
		g.alarm.set(t.enforce())
		if t.rounds == stuckRounds {
			g.report(report{Command: t.command, Held: t.deadline, Stuck: true})
		}
		select {
		case <-g.alarm.rings:
		case next, alive := <-orders:
			if !alive {
				orders = nil
				t.stop(0)
				continue
			}
			t.obey(next)
			g.report(report{Command: t.command, Held: t.deadline})
		case status, more := <-exited:
			if !more {
				t.outcome.Killed = clock.System() >= t.killAt // by either process
				return t.outcome
			}
			t.commandExited(status)
		}
	}
}

// report cannot fill the pipe of a frozen node, which sends no orders to answer.
func (g *guard) report(r report) {
	_ = g.reports.Encode(r) // the node's death shows on the other pipe
}
