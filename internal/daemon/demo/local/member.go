package local

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"syscall"

	"github.com/hustings/hustings/internal/daemon/config"
)

// Member is one member, through all its restarts. Its fields take effect at its
// next start.
type Member struct {
	Name          string
	Address, HTTP string
	Voters        []string // by default, every member
	SecretFiles   []string
	DataDir       string
	Flags         []string // come last, and so override the rest
	Command       []string // if set, the member is "run" and not "node"
	Verb          string   // stands in for "run"
	Prefix        []string // a program that execs the member, such as "ip netns exec N"
	Env           []string

	cluster *Cluster

	mutex   sync.Mutex
	process *process // the latest; nil before the first
	frozen  bool
}

type process struct {
	cmd  *exec.Cmd
	done chan struct{} // closed once it has been reaped
}

// State is what has been done to a member's process.
type State string

// The states.
const (
	Down    State = "down"
	Running State = "running"
	Frozen  State = "frozen"
)

// State returns the member's state.
func (m *Member) State() State {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	switch {
	case !m.up():
		return Down
	case m.frozen:
		return Frozen
	default:
		return Running
	}
}

func (m *Member) up() bool {
	if m.process == nil {
		return false
	}
	select {
	case <-m.process.done:
		return false
	default:
		return true
	}
}

// PID returns the id of the member's latest process, or zero.
func (m *Member) PID() int {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.process == nil {
		return 0
	}
	return m.process.cmd.Process.Pid
}

// Start starts, or restarts, the member's process. It does not wait for it.
func (m *Member) Start() error {
	arguments, err := m.arguments()
	if err != nil {
		return err
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if m.cluster.isClosed() {
		return errClosed
	}
	if m.up() {
		return fmt.Errorf("%s is already running", m.Name)
	}
	output, sink, err := os.Pipe()
	if err != nil {
		return err
	}
	defer sink.Close()
	cmd := exec.Command(arguments[0], arguments[1:]...)
	cmd.Env, cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = append(Environ(), m.Env...), sink, sink, ownGroup()
	if err := cmd.Start(); err != nil {
		output.Close()
		return fmt.Errorf("cannot start %s: %w", m.Name, err)
	}
	p, name := &process{cmd, make(chan struct{})}, m.Name
	m.process, m.frozen = p, false
	m.cluster.janitor.track(cmd.Process.Pid, true)
	go m.cluster.history.read(name, cmd.Process.Pid, output)
	go func() {
		_ = cmd.Wait() // the outcome is in ProcessState
		m.cluster.janitor.track(cmd.Process.Pid, false)
		close(p.done)
	}()
	return nil
}

// Environ returns this process's environment without the HUSTINGS_* variables,
// which could point a local member at a real cluster's files or hooks.
func Environ() []string {
	return slices.DeleteFunc(os.Environ(), func(variable string) bool { return strings.HasPrefix(variable, "HUSTINGS_") })
}

func (m *Member) arguments() ([]string, error) {
	peers, err := m.peers()
	if err != nil {
		return nil, err
	}
	spec, verb, command := m.cluster.Spec, "node", []string(nil)
	if len(m.Command) > 0 {
		verb, command = cmp.Or(m.Verb, "run"), append([]string{"--"}, m.Command...)
	}
	if len(m.Command) > 0 && spec.Schedule != "" {
		verb, command = "cron", append([]string{spec.Schedule}, command...)
	}
	own := []string{spec.Binary, verb, "--name", m.Name, "--ttl", spec.TTL.String(), "--http", m.HTTP, "--log-format", "json"}
	if len(peers) > 0 {
		own = append(own, "--peers", peers.String())
	}
	for _, file := range m.SecretFiles {
		own = append(own, "--secret-file", file)
	}
	if m.DataDir != "" {
		own = append(own, "--data-dir", m.DataDir)
	}
	if spec.Evidence {
		own = append(own, "--log-level", "debug")
	}
	return slices.Concat(m.Prefix, own, m.Flags, command), nil
}

// peers returns the voters at the addresses where this member reaches them. With
// Voters empty but not nil there are none, as under an arbiter.
func (m *Member) peers() (config.Peers, error) {
	all := m.cluster.Peers()
	voters := m.Voters
	if voters == nil {
		voters = all.Names()
	}
	peers := config.Peers{}
	for _, name := range voters {
		address, known := all[name]
		switch {
		case !known:
			return nil, fmt.Errorf("the voter %q has not been added to the cluster", name)
		case name == m.Name:
			address = m.Address
		case m.cluster.Spec.Relays:
			r, err := m.cluster.relay(route{m.Name, name})
			if err != nil {
				return nil, err
			}
			address = r.listener.Addr().String()
		}
		peers[name] = address
	}
	return peers, nil
}

// Signal sends a signal to the member's own process, and not to its children.
func (m *Member) Signal(signal os.Signal) error {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	if !m.up() {
		return fmt.Errorf("%s is not running", m.Name)
	}
	if signal == freezeSignal || signal == wakeSignal {
		m.frozen = signal == freezeSignal
	}
	return m.process.cmd.Process.Signal(signal)
}

// Freeze stops the process where it is, as a long pause of its machine would.
func (m *Member) Freeze() error { return m.Signal(freezeSignal) }

// Wake lets a frozen process go on.
func (m *Member) Wake() error { return m.Signal(wakeSignal) }

// Kill ends the process with no warning, and waits until it is gone.
func (m *Member) Kill() error { return m.end(context.Background(), os.Kill) }

// Stop asks the process to end in good order, and waits until it has.
func (m *Member) Stop(ctx context.Context) error { return m.end(ctx, syscall.SIGTERM) }

func (m *Member) end(ctx context.Context, signal os.Signal) error {
	if err := m.Signal(signal); err != nil {
		return err
	}
	_, err := m.Wait(ctx)
	return err
}

// Wait returns the exit code of the latest process, or -1 if a signal ended it.
func (m *Member) Wait(ctx context.Context) (int, error) {
	m.mutex.Lock()
	p := m.process
	m.mutex.Unlock()
	if p == nil {
		return 0, fmt.Errorf("%s was never started", m.Name)
	}
	select {
	case <-p.done:
		return p.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return 0, fmt.Errorf("%s has not ended: %w", m.Name, context.Cause(ctx))
	}
}
