//go:build linux || darwin || freebsd || openbsd

package guard

import (
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"sync"
	"time"

	"golang.org/x/sys/unix"
)

const startTimeout = 30 * time.Second

// guards are this process's, so that one job does not take another's for an orphan.
var guards = roster{processes: map[int]*os.Process{}}

type roster struct {
	mutex     sync.Mutex
	processes map[int]*os.Process
}

func (r *roster) start(cmd *exec.Cmd) error {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	err := cmd.Start()
	if err == nil {
		r.processes[cmd.Process.Pid] = cmd.Process
	}
	return err
}

func (r *roster) forget(process *os.Process) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.processes[process.Pid] == process { // its id may have been used again
		delete(r.processes, process.Pid)
	}
}

// guardProcess is the node's hold on its guard.
type guardProcess struct {
	process *os.Process
	orders  chan order    // so that the node never waits on the pipe
	reports chan report   // closed after gone
	gone    chan struct{} // closed once it is reaped, and its children are the node's
}

// startGuard returns a guard that is ready for orders.
func startGuard(env []string) (*guardProcess, error) {
	g, err := spawn(env)
	if err != nil {
		return nil, fmt.Errorf("cannot start the guard: %w", err)
	}
	defer time.AfterFunc(startTimeout, g.kill).Stop()
	switch hello, alive := <-g.reports; {
	case !alive:
		return nil, errors.New("the guard ended as it started")
	case hello.Version != version:
		g.end()
		return nil, fmt.Errorf("the guard speaks version %d and the node %d: restart after an upgrade", hello.Version, version)
	}
	return g, nil
}

func spawn(env []string) (*guardProcess, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	theirOrders, orders, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer theirOrders.Close()
	reports, theirReports, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, orders.Close())
	}
	defer theirReports.Close()
	cmd := &exec.Cmd{
		Path: self, Args: []string{os.Args[0], Subcommand}, Env: env,
		Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr, ExtraFiles: []*os.File{theirOrders, theirReports},
		// Its own session keeps it from the terminal's Ctrl-C and Ctrl-Z. Should
		// it be stopped all the same, the node's death wakes it.
		SysProcAttr: ownSession(unix.SIGCONT),
	}
	if err := guards.start(cmd); err != nil {
		return nil, errors.Join(err, orders.Close(), reports.Close())
	}

	// A lease is renewed about ten times in its length, so the queue fills only
	// if the guard has read nothing for several leases.
	g := &guardProcess{cmd.Process, make(chan order, 64), make(chan report), make(chan struct{})}
	go g.write(orders)
	go func() {
		_ = receive(gob.NewDecoder(reports), g.reports) // whatever the cause, the guard is of no more use
		reports.Close()
		g.kill()
		_ = cmd.Wait()
		guards.forget(cmd.Process)
		close(g.gone)
		close(g.reports)
	}()
	return g, nil
}

// write keeps the pipe open for as long as the guard lives, because the guard
// takes its end as proof that the node is dead.
func (g *guardProcess) write(pipe *os.File) {
	defer pipe.Close()
	for encoder := gob.NewEncoder(pipe); ; {
		select {
		case next := <-g.orders:
			_ = encoder.Encode(next) // the guard's death shows on the other pipe
		case <-g.gone:
			return
		}
	}
}

func (g *guardProcess) send(next order) {
	select {
	case g.orders <- next:
	default:
		g.kill()
	}
}

// offer drops an order if the guard is behind, so that a storm of signals cannot
// fill the queue.
func (g *guardProcess) offer(next order) {
	if len(g.orders) < cap(g.orders)/4 {
		g.send(next)
	}
}

func (g *guardProcess) kill() { _ = g.process.Kill() } // it may have gone

// end kills the guard and waits for it. Any tree that it had is then the node's.
func (g *guardProcess) end() {
	g.kill()
	for alive := true; alive; {
		_, alive = <-g.reports
	}
}
